//! The words of a query, each with the other ways in which it may be indexed.

use std::ops::Range;

use super::parts;
use super::tokenizer::{Shape, next_word, spell};

/// Keeps a vast name from becoming a vast term.
const MAX_JOINED_WORDS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub text: String,
    /// Its `camelCase` parts, or itself.
    pub humps: Vec<String>,
    /// Those, with letters apart from digits.
    pub runs: Vec<String>,
    /// A number such as `1.2` that begins in it.
    pub dotted: Option<String>,
    /// A value follows, as in `timeout: 5` or `timeout=5`.
    pub is_label: bool,
}

pub fn words(text: &str) -> Vec<Word> {
    word_ranges(text).map(|(word, shape)| Word::at(text, word, shape.is_ascii)).collect()
}

/// A name's words as one, however it is spelt.
pub fn joined(name: &str) -> String {
    let words = word_ranges(name).take(MAX_JOINED_WORDS);
    words.map(|(word, shape)| spelt(&name[word], shape.is_ascii)).collect()
}

fn spelt(word: &str, is_ascii: bool) -> String {
    let mut spelt = String::new();
    spell(word, is_ascii, &mut spelt);
    spelt
}

fn word_ranges(text: &str) -> impl Iterator<Item = (Range<usize>, Shape)> {
    std::iter::successors(next_word(text, 0), |(word, _)| next_word(text, word.end))
}

impl Word {
    fn at(text: &str, word: Range<usize>, is_ascii: bool) -> Self {
        let bytes = text.as_bytes();
        let spelt = |range: Range<usize>| spelt(&text[range], is_ascii);
        let mut humps: Vec<_> =
            parts::humps(bytes, word.clone()).filter(|hump| is_ascii && hump.len() > 1).collect();
        if humps.is_empty() {
            humps.push(word.clone());
        }
        let runs = humps.iter().flat_map(|hump| {
            let mut runs: Vec<_> =
                parts::runs(bytes, hump.clone()).filter(|_| is_ascii).map(spelt).collect();
            // `v2` is just 2, but `h2` is not.
            runs.retain(|run| run != "v");
            let is_split =
                !runs.is_empty() && runs.iter().all(|run| parts::is_part(run.as_bytes()));
            if is_split { runs } else { vec![spelt(hump.clone())] }
        });
        Self {
            text: spelt(word.clone()),
            runs: runs.collect(),
            humps: humps.into_iter().map(spelt).collect(),
            is_label: text[word.end..].trim_start_matches('"').starts_with([':', '=']),
            dotted: parts::dotted(bytes, word).filter(|_| is_ascii).map(spelt),
        }
    }
}

pub fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}
