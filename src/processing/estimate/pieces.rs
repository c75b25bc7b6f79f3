//! Where each encoding splits text before it merges bytes. The tokenizer does this with a regex
//! that takes milliseconds to compile. Every function gives a length from the start of its text.

use super::layout::{CASELESS, LOWER, MARK, NUMBER, SPACE, UPPER};

const LETTER: u8 = UPPER | LOWER | CASELESS;
const LINE_ENDS: [char; 2] = ['\r', '\n'];

static ASCII: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/characters.ascii"));
static RANGES: &[[u8; 4]] =
    include_bytes!(concat!(env!("OUT_DIR"), "/characters.ranges")).as_chunks().0;

pub fn cl100k(text: &str) -> usize {
    let letters = |text: &str| Some(run(text, LETTER)).filter(|&length| length > 0);
    contraction(text)
        .or_else(|| with_lead(text, letters))
        .or_else(|| digits(text))
        .or_else(|| punctuation(text, &LINE_ENDS))
        .unwrap_or_else(|| if run(text, SPACE) == text.len() { text.len() } else { spaces(text) })
}

pub fn o200k(text: &str) -> usize {
    let capitals = |text: &str| Some(run(text, UPPER | CASELESS | MARK)).filter(|&end| end > 0);
    with_lead(text, word_ending_in_lower_case)
        .or_else(|| with_lead(text, capitals))
        .map(|word| word + contraction(&text[word..]).unwrap_or(0))
        .or_else(|| digits(text))
        .or_else(|| punctuation(text, &['\r', '\n', '/']))
        .unwrap_or_else(|| spaces(text))
}

fn is(letter: char, classes: u8) -> bool {
    let class = ASCII.get(letter as usize).copied().unwrap_or_else(|| {
        let after =
            RANGES.partition_point(|entry| u32::from_le_bytes(*entry) >> 8 <= letter as u32);
        RANGES[after - 1][0]
    });
    class & classes != 0
}

fn run(text: &str, classes: u8) -> usize {
    text.find(|letter| !is(letter, classes)).unwrap_or(text.len())
}

/// A word takes in the one space or symbol before it.
fn with_lead(text: &str, word: impl Fn(&str) -> Option<usize>) -> Option<usize> {
    text.strip_prefix(|lead| !is(lead, LETTER | NUMBER) && !LINE_ENDS.contains(&lead))
        .and_then(|rest| Some(text.len() - rest.len() + word(rest)?))
        .or_else(|| word(text))
}

/// Letters without case count as both upper and lower.
fn word_ending_in_lower_case(text: &str) -> Option<usize> {
    let upper = run(text, UPPER | CASELESS | MARK);
    let lower = run(&text[upper..], LOWER | CASELESS | MARK);
    let word = text[..upper + lower].trim_end_matches(|letter| is(letter, UPPER));
    Some(word.len()).filter(|&length| length > 0)
}

fn contraction(text: &str) -> Option<usize> {
    let rest = text.strip_prefix('\'')?;
    ["s", "ſ", "d", "m", "t", "ll", "ve", "re"]
        .iter()
        .find(|ending| rest.get(..ending.len()).is_some_and(|it| it.eq_ignore_ascii_case(ending)))
        .map(|ending| 1 + ending.len())
}

fn digits(text: &str) -> Option<usize> {
    let digits = text.chars().take(3).take_while(|&letter| is(letter, NUMBER));
    Some(digits.map(char::len_utf8).sum()).filter(|&length| length > 0)
}

fn punctuation(text: &str, trailing: &[char]) -> Option<usize> {
    let symbols = text.strip_prefix(' ').unwrap_or(text);
    let rest = symbols.trim_start_matches(|letter| !is(letter, LETTER | NUMBER | SPACE));
    (rest.len() < symbols.len()).then(|| text.len() - rest.trim_start_matches(trailing).len())
}

/// Up to the last line end; without one, the last space is left for the next word.
fn spaces(text: &str) -> usize {
    let spaces = &text[..run(text, SPACE)];
    match (spaces.rfind(LINE_ENDS), spaces.char_indices().next_back()) {
        (Some(line_end), _) => line_end + 1,
        (None, Some((last @ 1.., _))) if spaces.len() < text.len() => last,
        _ => spaces.len(),
    }
}
