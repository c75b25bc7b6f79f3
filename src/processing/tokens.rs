//! Exact token counts, and cutting text to a number of tokens.
//!
//! The first use of an encoding loads its vocabulary, which blocks for tens of milliseconds.

use std::collections::HashSet;
use std::str::FromStr;

use tiktoken_rs::{CoreBPE, Rank};

const SANDWICH_HEAD_PERCENT: usize = 67;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Cl100kBase,
    O200kBase,
}

#[derive(Debug, thiserror::Error)]
#[error("an encoding is cl100k_base or o200k_base")]
pub struct UnknownEncoding;

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(name: &str) -> Result<Self, UnknownEncoding> {
        match name {
            "cl100k_base" => Ok(Self::Cl100kBase),
            "o200k_base" => Ok(Self::O200kBase),
            _ => Err(UnknownEncoding),
        }
    }
}

impl Encoding {
    fn tokenizer(self) -> &'static CoreBPE {
        match self {
            Self::Cl100kBase => tiktoken_rs::cl100k_base_singleton(),
            Self::O200kBase => tiktoken_rs::o200k_base_singleton(),
        }
    }

    /// Special tokens are read as ordinary text.
    fn encode(self, text: &str) -> Vec<Rank> {
        match self.tokenizer().encode(text, &HashSet::new()) {
            Ok((tokens, _)) => tokens,
            // A run of about a million spaces overflows the stack of the tokenizer's regex.
            Err(_) => match text.split_at(text.floor_char_boundary(text.len() / 2)) {
                ("", _) => Vec::new(),
                (first, second) => [self.encode(first), self.encode(second)].concat(),
            },
        }
    }

    fn byte_length(self, tokens: &[Rank]) -> usize {
        self.tokenizer().decode_bytes(tokens).map_or(0, |bytes| bytes.len())
    }
}

/// The part of a text that is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    Head,
    #[default]
    Tail,
    /// Both ends, around a marker that says how much is missing.
    Sandwich,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Truncated {
    pub text: String,
    pub tokens: usize,
    pub was_truncated: bool,
}

pub fn count_tokens(text: &str, encoding: Encoding) -> usize {
    encoding.encode(text).len()
}

/// Cuts between characters, to at most `max_tokens`. Text that fits is unchanged.
pub fn truncate(
    text: &str,
    max_tokens: usize,
    strategy: Strategy,
    encoding: Encoding,
) -> Truncated {
    let tokens = encoding.encode(text);
    if tokens.len() <= max_tokens {
        return Truncated { text: text.to_owned(), tokens: tokens.len(), was_truncated: false };
    }
    let whole = Encoded { text, tokens: &tokens, encoding };
    let mut allowance = max_tokens;
    loop {
        let text = match strategy {
            Strategy::Head => whole.head(allowance).to_owned(),
            Strategy::Tail => whole.tail(allowance).to_owned(),
            Strategy::Sandwich => whole.sandwich(allowance),
        };
        // Text may split differently next to a cut, so only a new count can be trusted.
        let tokens = count_tokens(&text, encoding);
        if tokens <= max_tokens {
            return Truncated { text, tokens, was_truncated: true };
        }
        allowance = allowance.saturating_sub(tokens - max_tokens);
    }
}

/// A text with more tokens than will be asked of it.
struct Encoded<'a> {
    text: &'a str,
    tokens: &'a [Rank],
    encoding: Encoding,
}

impl Encoded<'_> {
    fn head(&self, count: usize) -> &str {
        let length = self.encoding.byte_length(&self.tokens[..count]);
        &self.text[..self.text.floor_char_boundary(length)]
    }

    fn tail(&self, count: usize) -> &str {
        let length = self.encoding.byte_length(&self.tokens[self.tokens.len() - count..]);
        &self.text[self.text.ceil_char_boundary(self.text.len().saturating_sub(length))..]
    }

    fn sandwich(&self, count: usize) -> String {
        let longest_marker = count_tokens(&marker(self.tokens.len()), self.encoding);
        let Some(kept) = count.checked_sub(longest_marker).filter(|&kept| kept > 0) else {
            return self.head(count).to_owned();
        };
        let head = kept.min(count * SANDWICH_HEAD_PERCENT / 100);
        [self.head(head), &marker(self.tokens.len() - kept), self.tail(kept - head)].concat()
    }
}

fn marker(missing: usize) -> String {
    let mut number = missing.to_string();
    for at in (1..number.len()).rev().skip(2).step_by(3) {
        number.insert(at, ',');
    }
    format!("\n\n[...{number} tokens truncated...]\n\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{prop_assert, prop_assert_eq, proptest};

    use super::*;

    #[test]
    fn encodings_count_differently() {
        let count = |text, name: &str| count_tokens(text, name.parse().unwrap());
        assert_eq!(count("お誕生日おめでとう", "cl100k_base"), 9);
        assert_eq!(count("お誕生日おめでとう", "o200k_base"), 8);
        assert!(count("<|endoftext|>", "cl100k_base") > 1);
    }

    #[test]
    fn the_strategy_names_what_is_kept() {
        let text = format!("one two{} nine ten", " and".repeat(2000));
        let cut = |max, strategy| truncate(&text, max, strategy, Encoding::Cl100kBase).text;
        assert_eq!(cut(2, Strategy::Head), "one two");
        assert_eq!(cut(2, Strategy::Tail), " nine ten");
        assert_eq!(cut(2, Strategy::Sandwich), "one two");
        assert_eq!(cut(0, Strategy::Tail), "");
        let sandwich = cut(40, Strategy::Sandwich);
        assert!(sandwich.starts_with("one two") && sandwich.ends_with("nine ten"));
        assert!(sandwich.contains("and\n\n[...1,97"), "{sandwich}");
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn a_cut_fits(text in "(\\PC|[a-z \n]{4}){0,40}", max in 0..60_usize) {
            for strategy in [Strategy::Head, Strategy::Tail, Strategy::Sandwich] {
                let cut = truncate(&text, max, strategy, Encoding::Cl100kBase);
                prop_assert!(cut.tokens <= max);
                prop_assert_eq!(cut.tokens, count_tokens(&cut.text, Encoding::Cl100kBase));
                prop_assert_eq!(cut.was_truncated, cut.text != text);
            }
        }
    }
}
