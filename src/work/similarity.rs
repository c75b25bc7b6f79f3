//! Whether two short texts are about the same thing.

use xxhash_rust::xxh3::xxh3_64;

use crate::model::is_stop_word;

/// Hashes of the stems of a text's meaningful words, in order and each once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Words(Vec<u64>);

impl Words {
    pub fn of(text: &str) -> Self {
        let text = text.to_lowercase();
        let words = text.split(|letter: char| !letter.is_alphanumeric());
        let words = words.filter(|word| !word.is_empty() && !is_stop_word(word));
        let mut stems = Vec::from_iter(words.map(|word| xxh3_64(stem(word).as_bytes())));
        stems.sort_unstable();
        stems.dedup();
        Self(stems)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn shared_with(&self, other: &Words) -> usize {
        self.0.iter().filter(|stem| other.0.binary_search(stem).is_ok()).count()
    }

    /// The share of these words that `other` has too.
    pub fn share_in(&self, other: &Words) -> f32 {
        self.shared_with(other) as f32 / self.0.len().max(1) as f32
    }

    /// Each has most of the other's words.
    pub fn resembles(&self, other: &Words) -> bool {
        self.share_in(other).min(other.share_in(self)) >= 0.75
    }

    /// Whether these add nothing to what was `said`.
    pub fn repeat(&self, said: &Words) -> bool {
        self.share_in(said) >= 0.6
    }
}

/// Cruder than the stemmer that search uses, which would take half of a briefing's time.
fn stem(word: &str) -> &str {
    const SHORTEST: usize = 3;
    let stems = ["ing", "ed", "es", "s", "e"].iter().filter_map(|ending| word.strip_suffix(ending));
    stems.into_iter().find(|stem| stem.len() >= SHORTEST).unwrap_or(word)
}

pub fn repeats(text: &str, said: &str) -> bool {
    Words::of(text).repeat(&Words::of(said))
}
