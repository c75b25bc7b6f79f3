//! Whether two short texts are about the same thing.

use std::collections::BTreeSet;

use rust_stemmers::{Algorithm, Stemmer};

use crate::model::is_stop_word;

/// The stems of a text's meaningful words.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Words(BTreeSet<String>);

impl Words {
    pub fn of(text: &str) -> Self {
        let stemmer = Stemmer::create(Algorithm::English);
        let text = text.to_lowercase();
        let words = text.split(|letter: char| !letter.is_alphanumeric());
        let words = words.filter(|word| !word.is_empty() && !is_stop_word(word));
        Self(words.map(|word| stemmer.stem(word).into_owned()).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn shared_with(&self, other: &Words) -> usize {
        self.0.intersection(&other.0).count()
    }

    /// The share of these words that `other` has too.
    pub fn share_in(&self, other: &Words) -> f32 {
        self.shared_with(other) as f32 / self.0.len().max(1) as f32
    }

    /// Each has most of the other's words.
    pub fn resembles(&self, other: &Words) -> bool {
        self.share_in(other).min(other.share_in(self)) >= 0.75
    }
}

/// Whether `text` adds nothing to `said`.
pub fn repeats(text: &str, said: &str) -> bool {
    const REPEATED_SHARE: f32 = 0.6;
    Words::of(text).share_in(&Words::of(said)) >= REPEATED_SHARE
}
