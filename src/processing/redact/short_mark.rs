//! Tokens whose only fixed part is a byte or two, and which are too short for `long_word`.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::clue::{Clue, Kind};
use super::line::run;
use super::pattern;
use super::rule::{self, Shape};

/// What follows the mark is at least so long, and is read no further than the other.
const SHORTEST_BODY: usize = 24;
const LONGEST_BODY: usize = 64;

/// The keywords of the rules of shape `Short`, each with its rule.
static MARKS: LazyLock<Vec<(Finder, usize)>> = LazyLock::new(|| {
    let rules = rule::all().enumerate().filter(|(_, rule)| rule.shape == Shape::Short);
    rules
        .flat_map(|(index, rule)| rule.keywords.iter().map(move |word| (Finder::new(word), index)))
        .collect()
});

pub fn find(bytes: &[u8], clues: &mut Vec<Clue>) {
    let searched = &bytes[..bytes.len().saturating_sub(SHORTEST_BODY)];
    for (mark, index) in MARKS.iter() {
        for start in mark.find_iter(searched) {
            let end = start + mark.needle().len();
            if (!is_part(bytes[start]) || pattern::starts_word(bytes, start))
                && may_be_body(&bytes[end..])
            {
                clues.push(Clue { start, end, kind: Kind::Rule(*index) });
            }
        }
    }
}

/// Before a bracket, it is the name of a method.
fn may_be_body(bytes: &[u8]) -> bool {
    let length = run(bytes, LONGEST_BODY, is_part);
    length >= SHORTEST_BODY && bytes.get(length) != Some(&b'(')
}

fn is_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(&byte)
}
