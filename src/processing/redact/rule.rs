//! What a line in the tables of tokens and phrases says.
//!
//! In a sample, `<a20>` stands for 20 letters and digits, `<h20>` for hex digits, `<U20>` for
//! capitals and digits and `<d20>` for digits, so that no scanner takes a table for a leak.

use super::phrases::PHRASES;
use super::span::REDACTED;
use super::tokens::TOKENS;
use super::value::{is_password, is_random};

pub const COUNT: usize = TOKENS.len() + PHRASES.len();

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// The whole match is the secret, and begins with a keyword in the same letter case.
    Token,
    /// A token whose keyword is too short or common to search for, so only long words are tried.
    Long,
    /// A token with the keyword inside it or at its end.
    Marked,
    /// A marked token whose keyword is too short for the table. Each costs a search of its own.
    Short,
    /// The first group that took part in the match is the secret. Keywords are in any case.
    Phrase,
    /// A phrase that begins before its keyword.
    Amid,
}

pub struct Rule {
    pub placeholder: &'static str,
    /// Three bytes or more, unless the shape is `Long` or `Short`.
    pub keywords: &'static [&'static str],
    pub pattern: &'static str,
    pub shape: Shape,
    /// Text that every match of a phrase holds, for a keyword that is common without it.
    pub needs: &'static str,
    /// Tells a phrase's secret from a word or a variable in its place.
    pub accepts: fn(&str) -> bool,
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: &'static str,
}

impl Rule {
    pub const fn accepting(self, accepts: fn(&str) -> bool) -> Self {
        Self { accepts, ..self }
    }

    pub const fn needing(self, needs: Text) -> Self {
        Self { needs, ..self }
    }
}

pub fn all() -> impl Iterator<Item = &'static Rule> {
    TOKENS.iter().chain(PHRASES)
}

/// The rule at a position in [`all`].
pub const fn get(index: usize) -> &'static Rule {
    if index < TOKENS.len() { &TOKENS[index] } else { &PHRASES[index - TOKENS.len()] }
}

type Text = &'static str;
type Texts = &'static [Text];

pub const fn token(placeholder: Text, keywords: Texts, pattern: Text, sample: Text) -> Rule {
    Rule {
        placeholder,
        keywords,
        pattern,
        shape: Shape::Token,
        needs: "",
        accepts: |_| true,
        sample,
    }
}

pub const fn long(placeholder: Text, keywords: Texts, pattern: Text, sample: Text) -> Rule {
    Rule { shape: Shape::Long, ..token(placeholder, keywords, pattern, sample) }
}

pub const fn marked(placeholder: Text, keywords: Texts, pattern: Text, sample: Text) -> Rule {
    Rule { shape: Shape::Marked, ..token(placeholder, keywords, pattern, sample) }
}

pub const fn short(placeholder: Text, keywords: Texts, pattern: Text, sample: Text) -> Rule {
    Rule { shape: Shape::Short, ..token(placeholder, keywords, pattern, sample) }
}

pub const fn phrase(placeholder: Text, keywords: Texts, pattern: Text, sample: Text) -> Rule {
    Rule {
        shape: Shape::Phrase,
        accepts: is_random,
        ..token(placeholder, keywords, pattern, sample)
    }
}

pub const fn password(keywords: Texts, pattern: Text, sample: Text) -> Rule {
    Rule { accepts: is_password, ..phrase(REDACTED, keywords, pattern, sample) }
}

pub const fn amid(keywords: Texts, pattern: Text, sample: Text) -> Rule {
    Rule { shape: Shape::Amid, ..password(keywords, pattern, sample) }
}
