//! The one pass over every byte: finds the few places where a secret could be.

use super::keyword::{self, Keyword, TABLE, Table};
use super::long_word::{self, PIECE};
use super::rule::{self, Shape};
use super::{assignment, command, name, pattern, url};

const BLOCK: usize = u64::BITS as usize;
/// A block is skipped if it, the next and the two before are base64, where no secret begins.
const BLOCKS_OF_BASE64: usize = 4;

#[derive(Clone, Copy)]
pub enum Kind {
    /// An index for `rule::get`.
    Rule(usize),
    /// A token that no rule needs to confirm.
    PrefixedWord,
    Name,
    /// An index into `COMMANDS`.
    Command(usize),
    Pipe,
    Manifest,
    Url,
    PrivateKey,
    /// A JSON escape that may hide a keyword.
    Escape,
}

#[derive(Clone, Copy)]
pub struct Clue {
    pub start: usize,
    pub end: usize,
    pub kind: Kind,
}

/// In order. What is a clue in a decoded JSON string is one in the escaped string too.
pub fn find(text: &str) -> Vec<Clue> {
    let (bytes, table) = (text.as_bytes(), &*TABLE);
    let mut clues = Vec::new();
    let (mut base64_blocks, mut word_end) = (0, 0);
    for start in (0..bytes.len()).step_by(BLOCK) {
        let rest = &bytes[start..];
        let is_base64_next = rest.get(BLOCK..2 * BLOCK).is_some_and(is_base64);
        base64_blocks = if is_base64_next { base64_blocks + 1 } else { 0 };
        if base64_blocks >= BLOCKS_OF_BASE64 {
            continue;
        }
        let mut padded = [0; BLOCK + 3];
        let block = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        find_keywords(text, start, block, table, &mut clues);
        for (piece, at) in block.as_chunks::<PIECE>().0.iter().zip((start..).step_by(PIECE)) {
            if all(piece, long_word::is_part) && at >= word_end {
                word_end = long_word::examine(text, at, &mut clues);
            }
        }
    }
    clues.sort_by_key(|clue| clue.start);
    clues.dedup_by(|next, kept| {
        matches!((next.kind, kept.kind), (Kind::Name, Kind::Name)) && next.end == kept.end
    });
    clues
}

fn is_base64(block: &[u8]) -> bool {
    let is_part = |it: u8| it.is_ascii_alphanumeric() | (it == b'+') | (it == b'/') | (it == b'-') | (it == b'_');
    block.as_chunks().0.iter().all(|piece| all(piece, is_part))
}

/// Does not stop early, so that the bytes are tested at once.
#[inline(always)]
fn all(piece: &[u8; PIECE], is_part: impl Fn(u8) -> bool) -> bool {
    piece.iter().fold(true, |all, &byte| all & is_part(byte))
}

fn find_keywords(text: &str, start: usize, block: &[u8; BLOCK + 3], table: &Table, clues: &mut Vec<Clue>) {
    let (folded, slots) = (block.map(keyword::fold), &*table.slots);
    let slot_at = |at: usize| folded[at..].first_chunk().map_or(0, |&four| keyword::slot_of(four));
    // One bit for each place, since a branch for each would often be guessed wrong. Loops of
    // eight are unrolled.
    let eight_from = |first: usize| {
        (0..8).rev().fold(0, |hits, at| hits * 2 + u64::from(slots[slot_at(first + at)]))
    };
    let mut hits = (0..BLOCK / 8).fold(0, |hits, at| hits | eight_from(at * 8) << (at * 8));
    while hits != 0 {
        let at = hits.trailing_zeros() as usize;
        hits &= hits - 1;
        clues.extend(table.filed_under(slot_at(at)).filter_map(|it| confirm(text, start + at, it)));
    }
}

#[inline(never)]
fn confirm(text: &str, hit: usize, &Keyword { word, kind, anchor, .. }: &Keyword) -> Option<Clue> {
    let bytes = text.as_bytes();
    let start = hit.checked_sub(anchor.into())?;
    let mut end = start + word.len();
    let found = bytes.get(start..end).filter(|it| it.eq_ignore_ascii_case(word.as_bytes()))?;
    let is_exact = || found == word.as_bytes();
    let is_clue = match kind {
        Kind::Rule(index) => match rule::get(index).shape {
            Shape::Token | Shape::Long => is_exact() && pattern::may_start_token(bytes, start),
            Shape::Marked => is_exact(),
            Shape::Phrase => pattern::starts_word(bytes, start),
            Shape::Amid => true,
        },
        Kind::Name => {
            end = name::end_of(bytes, end)?;
            assignment::may_have_value(text, end)
        }
        Kind::Command(index) => {
            is_exact() && pattern::starts_word(bytes, start) && command::may_have_password(bytes, end, index)
        }
        Kind::Url => url::user_info(bytes, end).is_some(),
        Kind::PrivateKey | Kind::Pipe | Kind::Manifest | Kind::PrefixedWord => is_exact(),
        Kind::Escape => word.ends_with('/') || matches!(bytes.get(end), Some(b'2'..=b'7')),
    };
    is_clue.then_some(Clue { start, end, kind })
}
