//! The pass over every byte: finds the few places where a secret could be.

use super::keyword::{Keyword, TABLE};
use super::long_word::{self, PIECE};
use super::rule::{self, Shape};
use super::{command, hint, name, pattern, short_mark, url};

const BLOCK: usize = u64::BITS as usize;
/// So many blocks are filtered before any hit is followed, which lets their lookups overlap.
const BATCH: usize = 32;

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
    let bytes = text.as_bytes();
    let mut clues = Vec::new();
    let mut words = long_word::Reader::default();
    for first in (0..bytes.len()).step_by(BATCH * BLOCK) {
        let (mut anchors, mut dense, mut blocks_hit) = ([0; BATCH], [0; BATCH], 0);
        for (number, start) in (first..bytes.len()).step_by(BLOCK).take(BATCH).enumerate() {
            if !words.is_deep_in_base64(start) {
                (anchors[number], dense[number]) = filter(&bytes[start..]);
                blocks_hit |= u64::from(anchors[number] | dense[number] != 0) << number;
            }
        }
        for number in ones(blocks_hit) {
            let start = first + number * BLOCK;
            if words.is_deep_in_base64(start) {
                continue;
            }
            ones(anchors[number]).for_each(|at| find_keywords(text, start + at, &mut clues));
            ones(dense[number])
                .for_each(|piece| words.examine(text, start + piece * PIECE, &mut clues));
        }
    }
    short_mark::find(bytes, &mut clues);
    clues.sort_by_key(|clue| clue.start);
    clues.dedup_by(|next, kept| {
        matches!((next.kind, kept.kind), (Kind::Name, Kind::Name)) && next.end == kept.end
    });
    clues
}

/// For the block that the bytes begin with: a bit for each place where a keyword's anchor may be,
/// and one for each piece that may be in a long word. Branches would often be guessed wrong.
#[inline(always)]
fn filter(bytes: &[u8]) -> (u64, u64) {
    let mut padded: [u8; BLOCK + 2];
    let block = if let Some(block) = bytes.first_chunk() {
        block
    } else {
        padded = [0; _];
        padded[..bytes.len()].copy_from_slice(bytes);
        &padded
    };
    let (mut anchors, mut dense) = (0, 0);
    for (number, piece) in block.as_chunks::<PIECE>().0.iter().enumerate() {
        let start = number * PIECE;
        let in_piece = (0..PIECE / 2).rev().fold(0, |bits, pair| {
            let four = block[start + 2 * pair..].first_chunk().copied().unwrap_or_default();
            bits * 4 + TABLE.possible_anchors(four)
        });
        anchors |= in_piece << start;
        dense |= u64::from(long_word::is_dense(piece)) << number;
    }
    (anchors, dense)
}

fn find_keywords(text: &str, anchor: usize, clues: &mut Vec<Clue>) {
    let Some(&[one, two, three]) = text.as_bytes().get(anchor..anchor + 3) else { return };
    for keyword in TABLE.anchored_at([one, two, three, 0]) {
        if let Some(clue) = confirm(text, anchor, keyword) {
            clues.push(clue);
        }
    }
}

/// The positions of the bits that are set.
fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}

#[inline(never)]
fn confirm(text: &str, hit: usize, &Keyword { word, kind, anchor, .. }: &Keyword) -> Option<Clue> {
    let bytes = text.as_bytes();
    let start = hit.checked_sub(anchor.into())?;
    let mut end = start + word.len();
    let found = bytes.get(start..end)?;
    if !found.iter().zip(word.bytes()).all(|(one, other)| one.eq_ignore_ascii_case(&other)) {
        return None;
    }
    let is_exact = || found == word.as_bytes();
    let is_clue = match kind {
        Kind::Rule(index) => match rule::get(index).shape {
            Shape::Token | Shape::Long => is_exact() && pattern::may_start_token(bytes, start),
            Shape::Marked | Shape::Short => is_exact(),
            Shape::Phrase => pattern::may_start_phrase(bytes, start, index),
            Shape::Amid => true,
        },
        Kind::Name => {
            end = name::end_of(bytes, end)?;
            hint::may_have_value(text, start..start + word.len(), end)
        }
        Kind::Command(index) => {
            is_exact()
                && pattern::starts_word(bytes, start)
                && command::may_have_password(bytes, end, index)
        }
        Kind::Url => url::user_info(bytes, end).is_some(),
        Kind::PrivateKey | Kind::Pipe | Kind::Manifest | Kind::PrefixedWord => is_exact(),
        Kind::Escape => word.ends_with('/') || may_hide_keyword(&bytes[end..]),
    };
    is_clue.then_some(Clue { start, end, kind })
}

/// Takes what follows `\u00`. Go writes every `<`, `>` and `&` so, and no keyword has them.
fn may_hide_keyword(digits: &[u8]) -> bool {
    matches!(digits, [b'2'..=b'7', ..])
        && !matches!(digits, [b'3', b'c' | b'e', ..] | [b'2', b'6', ..])
}
