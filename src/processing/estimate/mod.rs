//! A token count that needs no tokenizer to be loaded, for processes that live for milliseconds.
//!
//! Guessing from lengths is either wasteful on prose or wrong on hashes, so this runs the real
//! algorithm against tables that are part of the binary and are paged in as they are touched.

mod layout;
mod pieces;
mod vocabulary;

use vocabulary::{CL100K, O200K, Vocabulary};

/// At least the number of tokens in `text` in either encoding, and seldom much more. The ceilings
/// of lines, each with its newline, add up to a ceiling for the lines joined.
pub fn token_ceiling(text: &str) -> usize {
    let exact = count(text, pieces::cl100k, &CL100K).max(count(text, pieces::o200k, &O200K));
    exact + text.split_inclusive('\n').map(joining_allowance).sum::<usize>()
}

fn count(mut text: &str, first_piece: fn(&str) -> usize, vocabulary: &Vocabulary) -> usize {
    let mut tokens = 0;
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.ceil_char_boundary(first_piece(text).max(1)));
        tokens += vocabulary.count(piece.as_bytes());
        text = rest;
    }
    tokens
}

/// A blank line, or a slash that starts one, becomes part of the piece that ends the line before,
/// and the two can cost more together than apart.
fn joining_allowance(line: &str) -> usize {
    let content = line.trim_start();
    let indent = &line[..line.len() - content.len()];
    if line.starts_with('/') {
        4
    } else if content.is_empty() || indent.contains('\r') {
        indent.len() + 1
    } else {
        0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::processing::{Encoding, count_tokens};

    const MIXED: &str = "(\\PC|[a-zA-Z]{1,9}|[0-9a-f]{8}|[ \t\r\n]{1,3}|[ -/:-@]{1,3}|'(s|LL|ſ)|\
                         [一-龥ぁ-ん]{1,5}|[😀-🙏]|[\u{300}\u{a0}ǅʰÉé]|\n/|the){0,40}";

    fn true_count(text: &str) -> usize {
        count_tokens(text, Encoding::Cl100kBase).max(count_tokens(text, Encoding::O200kBase))
    }

    #[test]
    fn ordinary_notes_are_counted_closely() {
        let text = "• 2h ago: Fixed the retry loop in src/ingest.rs (commit 9f3c2ab)\n  \
                    Tests pass; the migration for Postgres is still open.\n"
            .repeat(20);
        assert_eq!(token_ceiling(&text), true_count(&text));
    }

    #[test]
    fn a_very_long_word_is_still_covered() {
        let text = "xq".repeat(2000);
        assert!(token_ceiling(&text) >= true_count(&text));
    }

    proptest! {
        #![proptest_config(crate::seeded(1500))]

        #[test]
        fn the_tables_agree_with_the_tokenizer(text in MIXED) {
            let counts = [count(&text, pieces::cl100k, &CL100K), count(&text, pieces::o200k, &O200K)];
            let encodings = [Encoding::Cl100kBase, Encoding::O200kBase];
            prop_assert_eq!(counts, encodings.map(|encoding| count_tokens(&text, encoding)));
        }

        #[test]
        fn lines_add_up_to_a_ceiling(text in prop_oneof![MIXED, "([ -/:-@]{1,3}\n{1,3}/?[a-z]{0,5}){1,2}"]) {
            let sum: usize = text.split_inclusive('\n').map(token_ceiling).sum();
            prop_assert!(sum.min(token_ceiling(&text)) >= true_count(&text));
        }
    }
}
