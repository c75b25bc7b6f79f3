//! The table in which each three bytes of a text are looked up.
//!
//! There are too many keywords for a SIMD searcher, and an automaton takes longer to build than a
//! hook takes to run. So a keyword is filed under a hash of its rarest three bytes.

use std::sync::LazyLock;

use super::clue::Kind;
use super::rule::{self, Shape};
use super::{command, manifest, name, pem, pipe};

const SLOT_BITS: u32 = 16;
/// Slots share this many chains of keywords.
const CHAINS: usize = 1024;

pub struct Keyword {
    pub word: &'static str,
    pub kind: Kind,
    /// Where the three bytes are in the word.
    pub anchor: u8,
    slot: u16,
    next: Option<u16>,
}

pub struct Table {
    /// 1 if a keyword is filed there.
    pub slots: Box<[u8; 1 << SLOT_BITS]>,
    chains: [Option<u16>; CHAINS],
    keywords: Vec<Keyword>,
}

pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { slots: Box::new([0; _]), chains: [None; _], keywords: Vec::new() };
    for (index, rule) in rule::all().enumerate().filter(|(_, rule)| rule.shape != Shape::Long) {
        table.add(rule.keywords, Kind::Rule(index));
    }
    for (index, command) in command::COMMANDS.iter().enumerate() {
        table.add(command.names, Kind::Command(index));
    }
    table.add(name::KEYWORDS, Kind::Name);
    table.add(pipe::KEYWORDS, Kind::Pipe);
    table.add(&[manifest::KEYWORD], Kind::Manifest);
    table.add(&["://"], Kind::Url);
    table.add(&[pem::KEYWORD], Kind::PrivateKey);
    table.add(&["\\u00", ":\\/"], Kind::Escape);
    table
});

impl Table {
    fn add(&mut self, words: &[&'static str], kind: Kind) {
        for word in words {
            let threes = word.as_bytes().array_windows().zip(0..);
            let commonness = |three: &[u8; 3]| three.iter().map(|&it| commonness(it)).sum::<u8>();
            let Some((&[a, b, c], anchor)) = threes.min_by_key(|(three, _)| commonness(three)) else {
                continue;
            };
            let slot = slot_of([a, b, c, 0].map(fold));
            self.slots[slot] = 1;
            let next = self.chains[slot % CHAINS].replace(self.keywords.len() as u16);
            self.keywords.push(Keyword { word, kind, anchor, slot: slot as u16, next });
        }
    }

    /// The last added first, so that the earlier of two rules that match names the span.
    pub fn filed_under(&self, slot: usize) -> impl Iterator<Item = &Keyword> {
        let get = |index: Option<u16>| self.keywords.get(usize::from(index?));
        std::iter::successors(get(self.chains[slot % CHAINS]), move |keyword| get(keyword.next))
            .filter(move |keyword| usize::from(keyword.slot) == slot)
    }
}

/// A rough rank in code and English.
fn commonness(byte: u8) -> u8 {
    match byte.to_ascii_lowercase() {
        b'e' | b't' | b's' | b' ' => 4,
        b'a' | b'o' | b'i' | b'n' | b'r' => 3,
        b'c' | b'd' | b'l' | b'p' | b'u' | b'm' => 2,
        b'q' | b'x' | b'z' | b'j' => 0,
        _ => 1,
    }
}

/// Drops the letter case.
#[inline(always)]
pub fn fold(byte: u8) -> u8 {
    byte | 0x20
}

/// Hashes the first three of these folded bytes.
#[inline(always)]
pub fn slot_of(bytes: [u8; 4]) -> usize {
    // The factor's low byte is zero, which pushes the fourth byte out.
    (u32::from_le_bytes(bytes).wrapping_mul(0x9E37_7900) >> (32 - SLOT_BITS)) as usize
}
