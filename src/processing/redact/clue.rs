//! The one pass over every byte: finds the few places where a secret could be.
//!
//! There are too many keywords for a SIMD searcher, and an automaton takes longer to build than a
//! hook takes to run. So each three bytes are looked up in a hash table of how keywords begin.

use std::sync::LazyLock;

use super::rules::{RULES, Shape};
use super::{assignment, name, pattern, pem, url};

const SLOT_BITS: u32 = 14;
const BLOCK: usize = u64::BITS as usize;

#[derive(Clone, Copy)]
pub enum Kind {
    /// An index into `RULES`.
    Rule(usize),
    Name,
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

struct Keywords {
    /// One more than an index into `groups`, or 0.
    slots: Box<[u8; 1 << SLOT_BITS]>,
    groups: Vec<Vec<(&'static str, Kind)>>,
}

static KEYWORDS: LazyLock<Keywords> = LazyLock::new(|| {
    // Later rules first, so that the earlier of two that match is found last and names the span.
    let of_rules = (RULES.iter().enumerate().rev())
        .flat_map(|(index, rule)| rule.keywords.iter().map(move |&word| (word, Kind::Rule(index))));
    let of_names = name::ENDINGS.iter().map(|&word| (word, Kind::Name));
    let others = [
        ("://", Kind::Url),
        (pem::KEYWORD, Kind::PrivateKey),
        ("\\u00", Kind::Escape),
        (":\\/", Kind::Escape),
    ];
    let mut keywords = Keywords { slots: Box::new([0; _]), groups: Vec::new() };
    for (word, kind) in of_rules.chain(of_names).chain(others) {
        let mut first = [0; 4];
        first.iter_mut().zip(word.bytes()).for_each(|(to, from)| *to = from);
        let slot = &mut keywords.slots[slot_of(first)];
        if *slot == 0 {
            keywords.groups.push(Vec::new());
            *slot = keywords.groups.len() as u8;
        }
        keywords.groups[usize::from(*slot) - 1].push((word, kind));
    }
    keywords
});

/// Hashes the first three bytes, without their letter case.
#[inline(always)]
fn slot_of(bytes: [u8; 4]) -> usize {
    // The factor's low byte is zero, which pushes the fourth byte out.
    ((u32::from_le_bytes(bytes) | 0x0020_2020).wrapping_mul(0x9E37_7900) >> (32 - SLOT_BITS))
        as usize
}

/// In order. What is a clue in a decoded JSON string is one in the escaped string too.
pub fn find(text: &str) -> Vec<Clue> {
    let (bytes, keywords) = (text.as_bytes(), &*KEYWORDS);
    let slots = &*keywords.slots;
    let mut clues = Vec::new();
    for start in (0..bytes.len()).step_by(BLOCK) {
        let rest = &bytes[start..];
        let mut padded = [0; BLOCK + 3];
        let block = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let group_at =
            |at: usize| block[at..].first_chunk().map_or(0, |&four| slots[slot_of(four)]);
        // One bit for each place, since a branch for each would often be guessed wrong. Loops of
        // eight are unrolled.
        let eight_from = |first: usize| {
            (0..8).rev().fold(0, |hits, at| hits * 2 + u64::from(group_at(first + at) != 0))
        };
        let mut hits = (0..BLOCK / 8).fold(0, |hits, at| hits | eight_from(at * 8) << (at * 8));
        while hits != 0 {
            let at = hits.trailing_zeros() as usize;
            hits &= hits - 1;
            confirm(text, start + at, &keywords.groups[usize::from(group_at(at)) - 1], &mut clues);
        }
    }
    clues
}

#[inline(never)]
fn confirm(text: &str, start: usize, group: &[(&str, Kind)], clues: &mut Vec<Clue>) {
    let bytes = text.as_bytes();
    for &(word, kind) in group {
        let end = start + word.len();
        let Some(found) = bytes.get(start..end) else { continue };
        if !found.eq_ignore_ascii_case(word.as_bytes()) {
            continue;
        }
        let is_exact = || found == word.as_bytes();
        let is_clue = match kind {
            Kind::Rule(index) => match RULES[index].shape {
                Shape::Token => is_exact() && pattern::may_start_token(bytes, start),
                Shape::Phrase => pattern::starts_word(bytes, start),
            },
            Kind::Name => assignment::may_follow_name(text, end),
            Kind::Url => url::user_info(bytes, end).is_some(),
            Kind::PrivateKey => is_exact(),
            Kind::Escape => word.ends_with('/') || matches!(bytes.get(end), Some(b'2'..=b'7')),
        };
        if is_clue {
            clues.push(Clue { start, end, kind });
        }
    }
}
