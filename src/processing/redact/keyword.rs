//! The table of all keywords, which is built at compile time.
//!
//! There are too many for a SIMD searcher, and an automaton takes longer to build than a hook takes
//! to run. So a keyword is filed under a hash of three of its bytes, its anchor. A filter knows
//! the anchor with the byte before it and with the byte after it, so that only every second place
//! needs a look.

use super::clue::Kind;
use super::command::COMMANDS;
use super::rule::{self, Shape};
use super::{manifest, name, pem, pipe};

const SLOT_BITS: u32 = 18;
const CHAINS: usize = 8192;
/// Three bytes without their letter case.
const ANCHOR_MASK: u32 = 0x005f_5f5f;
/// Fewer bits of the outer bytes count, since a short keyword takes a slot for each of their values.
const FILTER_MASK: u32 = 0x0f5f_5f1f;
/// More would fail to compile.
const MOST_KEYWORDS: usize = 640;
const END: u16 = u16::MAX;

#[derive(Clone, Copy)]
pub struct Keyword {
    pub word: &'static str,
    pub kind: Kind,
    /// Where the three bytes are in the word.
    pub anchor: u8,
    /// The position of the next in its chain, or `END`.
    next: u16,
}

pub struct Table {
    /// For the hash of four bytes, a bit for each of the first two that an anchor may begin at.
    filter: [u8; 1 << SLOT_BITS],
    chains: [u16; CHAINS],
    count: usize,
}

/// Apart from the table, since its addresses must be fixed up whenever the program starts.
type Keywords = [Option<Keyword>; MOST_KEYWORDS];

pub static TABLE: Table = build().0;
static KEYWORDS: Keywords = build().1;

const fn build() -> (Table, Keywords) {
    let mut built = (Table { filter: [0; _], chains: [END; _], count: 0 }, [None; _]);
    let mut index = 0;
    while index < rule::COUNT {
        if !matches!(rule::get(index).shape, Shape::Long | Shape::Short) {
            add(&mut built, rule::get(index).keywords, Kind::Rule(index));
        }
        index += 1;
    }
    index = 0;
    while index < COMMANDS.len() {
        add(&mut built, COMMANDS[index].names, Kind::Command(index));
        index += 1;
    }
    add(&mut built, name::KEYWORDS, Kind::Name);
    add(&mut built, pipe::KEYWORDS, Kind::Pipe);
    add(&mut built, manifest::KEYWORDS, Kind::Manifest);
    add(&mut built, &["://"], Kind::Url);
    add(&mut built, &[pem::KEYWORD], Kind::PrivateKey);
    add(&mut built, &["\\u00", ":\\/"], Kind::Escape);
    built
}

const fn add((table, keywords): &mut (Table, Keywords), mut words: &[&'static str], kind: Kind) {
    while let [word, rest @ ..] = words {
        let (bytes, anchor) = (word.as_bytes(), rarest_anchor(word.as_bytes()));
        let [one, two, three] = [bytes[anchor], bytes[anchor + 1], bytes[anchor + 2]];
        table.admit([Some(one), Some(two), Some(three), byte_at(bytes, Some(anchor + 3))], 0);
        table.admit([byte_at(bytes, anchor.checked_sub(1)), Some(one), Some(two), Some(three)], 1);
        let chain = chain_of([one, two, three, 0]);
        let next = std::mem::replace(&mut table.chains[chain], table.count as u16);
        keywords[table.count] = Some(Keyword { word, kind, anchor: anchor as u8, next });
        table.count += 1;
        words = rest;
    }
}

/// With a byte on either side, if the word is long enough.
const fn rarest_anchor(word: &[u8]) -> usize {
    let (mut rarest, mut least, mut anchor) = (if word.len() > 3 { 1 } else { 0 }, u8::MAX, 1);
    while anchor + 3 < word.len() {
        let inner =
            commonness(word[anchor]) + commonness(word[anchor + 1]) + commonness(word[anchor + 2]);
        let sum = 2 * inner + commonness(word[anchor - 1]) + commonness(word[anchor + 3]);
        if sum < least {
            (rarest, least) = (anchor, sum);
        }
        anchor += 1;
    }
    rarest
}

/// A rough rank in code and English.
const fn commonness(byte: u8) -> u8 {
    match byte.to_ascii_lowercase() {
        b'e' | b't' | b's' | b'a' | b'o' | b'i' | b'n' | b'r' => 4,
        b'c' | b'd' | b'l' | b'p' | b'u' | b'm' | b'h' | b' ' => 3,
        b'b' | b'f' | b'g' | b'k' | b'v' | b'w' | b'y' => 2,
        _ => 0,
    }
}

const fn byte_at(bytes: &[u8], at: Option<usize>) -> Option<u8> {
    match at {
        Some(at) if at < bytes.len() => Some(bytes[at]),
        _ => None,
    }
}

impl Table {
    /// `None` stands for any byte.
    const fn admit(&mut self, bytes: [Option<u8>; 4], anchor: usize) {
        let mut any = 0;
        while any <= FILTER_MASK.to_le_bytes()[0] {
            let mut filled = [any; 4];
            let mut at = 0;
            while at < filled.len() {
                if let Some(byte) = bytes[at] {
                    filled[at] = byte;
                }
                at += 1;
            }
            self.filter[slot_of(filled)] |= 1 << anchor;
            any += 1;
        }
    }

    /// A bit for each of the first two bytes, set if an anchor may begin there.
    #[inline(always)]
    pub fn possible_anchors(&self, bytes: [u8; 4]) -> u64 {
        self.filter[slot_of(bytes)].into()
    }

    /// The last added first, so that the earlier of two rules that match names the span.
    pub fn anchored_at(&self, bytes: [u8; 4]) -> impl Iterator<Item = &'static Keyword> {
        let get = |index: u16| KEYWORDS.get(usize::from(index))?.as_ref();
        std::iter::successors(get(self.chains[chain_of(bytes)]), move |keyword| get(keyword.next))
    }
}

#[inline(always)]
const fn slot_of(bytes: [u8; 4]) -> usize {
    hash(u32::from_le_bytes(bytes) & FILTER_MASK, SLOT_BITS)
}

#[inline(always)]
const fn chain_of(bytes: [u8; 4]) -> usize {
    hash(u32::from_le_bytes(bytes) & ANCHOR_MASK, CHAINS.ilog2())
}

#[inline(always)]
const fn hash(value: u32, bits: u32) -> usize {
    // Of xxHash's primes, the one under which common text hits the fewest slots.
    const PRIME: u32 = 0xC2B2_AE3D;
    (value.wrapping_mul(PRIME) >> (u32::BITS - bits)) as usize
}
