//! Splits text into the words that are indexed and searched for.
//!
//! A word is a run of letters and digits, in lower case and without accents. The parts of a
//! `camelCase` word are indexed at its position too. Scripts that write no spaces are indexed a
//! character at a time, and searched as phrases.

use std::ops::Range;

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Holds a SHA-256 hash. A longer word is known by its start.
const MAX_WORD_BYTES: usize = 64;
/// More parts than this is base64, not a name.
const MAX_PARTS: usize = 8;

#[derive(Clone, Default)]
pub struct WordTokenizer(Token);

impl Tokenizer for WordTokenizer {
    type TokenStream<'a> = Words<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Words<'a> {
        self.0.reset();
        Words { text, at: 0, parts: 0..0, token: &mut self.0 }
    }
}

pub struct Words<'a> {
    text: &'a str,
    at: usize,
    /// What is left of a `camelCase` word to give as parts.
    parts: Range<usize>,
    token: &'a mut Token,
}

impl TokenStream for Words<'_> {
    fn advance(&mut self) -> bool {
        while !self.parts.is_empty() {
            let start = self.parts.start;
            self.parts.start += first_part(&self.text.as_bytes()[self.parts.clone()]);
            if self.parts.start - start > 1 {
                self.set(start..self.parts.start, true);
                return true;
            }
        }
        let Some((word, shape)) = next_word(self.text, self.at) else { return false };
        self.at = word.end;
        self.token.position = self.token.position.wrapping_add(1);
        if shape.has_inner_capital
            && shape.is_ascii
            && has_parts(&self.text.as_bytes()[word.clone()])
        {
            self.parts = word.clone();
        }
        self.set(word, shape.is_ascii);
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}

impl Words<'_> {
    fn set(&mut self, range: Range<usize>, is_ascii: bool) {
        (self.token.offset_from, self.token.offset_to) = (range.start, range.end);
        let (word, folded) = (&self.text[range], &mut self.token.text);
        let word = &word[..word.floor_char_boundary(if is_ascii {
            MAX_WORD_BYTES
        } else {
            4 * MAX_WORD_BYTES
        })];
        folded.clear();
        if is_ascii {
            folded.push_str(word);
            folded.make_ascii_lowercase();
        } else {
            fold(word, folded);
            folded.truncate(folded.floor_char_boundary(MAX_WORD_BYTES));
        }
    }
}

fn fold(word: &str, folded: &mut String) {
    let is_accent = |letter: &char| matches!(letter, '\u{300}'..='\u{36f}' | '\u{fe0f}');
    for letter in word.nfkd().flat_map(char::to_lowercase).filter(|letter| !is_accent(letter)).nfc()
    {
        match letter {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            other => folded.push(other),
        }
    }
}

#[derive(Clone, Copy)]
struct Shape {
    is_ascii: bool,
    has_inner_capital: bool,
}

fn next_word(text: &str, mut at: usize) -> Option<(Range<usize>, Shape)> {
    let bytes = text.as_bytes();
    let letter_at = |at: usize| text[at..].chars().next();
    loop {
        match *bytes.get(at)? {
            byte if byte.is_ascii_alphanumeric() => break,
            0x1b => at += colour_code(&bytes[at..]),
            0..0x80 => at += 1,
            _ => match letter_at(at)? {
                // Arrows and box drawing fill tool output, and the tables below are slow.
                symbol @ ('\u{2190}'..='\u{23ff}' | '\u{2500}'..='\u{25ff}') => {
                    at += symbol.len_utf8()
                }
                letter if stands_alone(letter) => {
                    let marks = text[at + letter.len_utf8()..]
                        .chars()
                        .take_while(|next| continues_character(*next));
                    let end = at + letter.len_utf8() + marks.map(char::len_utf8).sum::<usize>();
                    return Some((at..end, Shape { is_ascii: false, has_inner_capital: false }));
                }
                letter if letter.is_alphanumeric() => break,
                other => at += other.len_utf8(),
            },
        }
    }
    let start = at;
    let mut shape = Shape { is_ascii: true, has_inner_capital: false };
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'a'..=b'z' | b'0'..=b'9' => at += 1,
            b'A'..=b'Z' => {
                shape.has_inner_capital |= at > start;
                at += 1;
            }
            0..0x80 => break,
            _ => match letter_at(at)? {
                letter
                    if !stands_alone(letter)
                        && (letter.is_alphanumeric() || is_combining_mark(letter)) =>
                {
                    shape.is_ascii = false;
                    at += letter.len_utf8();
                }
                _ => break,
            },
        }
    }
    Some((start..at, shape))
}

/// The length of a terminal escape, whose last letter would otherwise begin the next word.
fn colour_code(bytes: &[u8]) -> usize {
    let Some(parameters) = bytes.strip_prefix(b"\x1b[") else { return 1 };
    let length =
        parameters.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b';' | b'?')).count();
    2 + length + usize::from(parameters.get(length).is_some_and(u8::is_ascii_alphabetic))
}

/// Chinese, Japanese, Korean, Thai, Lao, Khmer and emoji.
pub fn stands_alone(letter: char) -> bool {
    matches!(letter,
        '\u{e00}'..='\u{eff}' | '\u{1100}'..='\u{11ff}' | '\u{1780}'..='\u{17ff}' | '\u{2600}'..='\u{27bf}'
        | '\u{3005}'..='\u{3007}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{318f}' | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}'
        | '\u{1f300}'..='\u{1faff}' | '\u{20000}'..='\u{323af}')
}

/// Marks, and the vowels and finals of a Korean syllable that is spelt out.
fn continues_character(letter: char) -> bool {
    is_combining_mark(letter) || matches!(letter, '\u{1160}'..='\u{11ff}' | '\u{ff9e}' | '\u{ff9f}')
}

/// `HTTPServer` begins with `HTTP`, and `utf8Decode` with `utf8`.
fn first_part(word: &[u8]) -> usize {
    let begins_part = |&at: &usize| {
        word[at].is_ascii_uppercase()
            && (!word[at - 1].is_ascii_uppercase()
                || word.get(at + 1).is_some_and(u8::is_ascii_lowercase))
    };
    (1..word.len()).find(begins_part).unwrap_or(word.len())
}

fn has_parts(word: &[u8]) -> bool {
    let rests = std::iter::successors(Some(word), |rest| {
        Some(&rest[first_part(rest)..]).filter(|rest| !rest.is_empty())
    });
    word.len() <= MAX_WORD_BYTES && (2..=MAX_PARTS).contains(&rests.count())
}

/// A word of a query.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub text: String,
    /// Empty unless it is `camelCase`.
    pub parts: Vec<String>,
}

pub fn words(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    WordTokenizer::default().token_stream(text).process(&mut |token| match words
        .get_mut(token.position)
    {
        Some(word) => word.parts.push(token.text.clone()),
        None => words.push(Word { text: token.text.clone(), parts: Vec::new() }),
    });
    words
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn spelt(text: &str) -> String {
        let word = |word: Word| [vec![word.text], word.parts].concat().join("+");
        words(text).into_iter().map(word).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn names_accents_and_scripts() {
        assert_eq!(spelt("src/HTTPServer.rs get_user"), "src httpserver+http+server rs get user");
        assert_eq!(spelt("Crème bru\u{302}lée Straße ＡＢ"), "creme brulee strasse ab");
        assert_eq!(spelt("用Rust写 か\u{3099} \u{1112}\u{1161}\u{11ab}글"), "用 rust 写 が 한 글");
        assert_eq!(spelt("\x1b[1;31merror\x1b[0m"), "error");
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn tokens_lie_within_the_text(text in r"(?s)([aB1é語\x1b\[\u{301} ]|\PC){0,100}") {
            WordTokenizer::default().token_stream(&text).process(&mut |token| {
                assert!(text.get(token.offset_from..token.offset_to).is_some_and(|word| !word.is_empty()));
                assert!(token.text.len() <= MAX_WORD_BYTES);
            });
        }
    }
}
