//! Splits text into the words that are indexed and searched for.
//!
//! A word is a run of letters and digits, in lower case and without accents. Its [`parts`] are
//! indexed at its position too. Scripts that write no spaces are indexed a character at a time, and
//! searched as phrases.

use std::ops::Range;

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::parts;

/// Holds a SHA-256 hash. A longer word is known by its start.
const MAX_WORD_BYTES: usize = 64;

#[derive(Clone, Default)]
pub struct WordTokenizer {
    token: Token,
    /// Those of the current word that are yet to be given, the next one last.
    parts: Vec<Range<usize>>,
}

impl Tokenizer for WordTokenizer {
    type TokenStream<'a> = Words<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Words<'a> {
        self.token.reset();
        self.parts.clear();
        Words { text, at: 0, parts: &mut self.parts, token: &mut self.token }
    }
}

pub struct Words<'a> {
    text: &'a str,
    at: usize,
    parts: &'a mut Vec<Range<usize>>,
    token: &'a mut Token,
}

impl TokenStream for Words<'_> {
    fn advance(&mut self) -> bool {
        if let Some(part) = self.parts.pop() {
            self.set(part, true);
            return true;
        }
        let Some((word, shape)) = next_word(self.text, self.at) else { return false };
        self.at = word.end;
        self.token.position = self.token.position.wrapping_add(1);
        let bytes = self.text.as_bytes();
        let follows_escape = || parts::after_escape(bytes, word.clone()).is_some();
        if shape.is_ascii && (shape.may_have_parts || follows_escape()) {
            parts::add_all(bytes, word.clone(), self.parts);
            self.parts.sort_unstable_by_key(|part| std::cmp::Reverse((part.start, part.end)));
            self.parts.dedup();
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
        self.token.text.clear();
        spell(&self.text[range], is_ascii, &mut self.token.text);
    }
}

pub(super) fn spell(word: &str, is_ascii: bool, spelt: &mut String) {
    if is_ascii {
        spelt.push_str(&word[..word.len().min(MAX_WORD_BYTES)]);
        spelt.make_ascii_lowercase();
    } else {
        fold(&word[..word.floor_char_boundary(4 * MAX_WORD_BYTES)], spelt);
        spelt.truncate(spelt.floor_char_boundary(MAX_WORD_BYTES));
    }
}

fn fold(word: &str, folded: &mut String) {
    for letter in
        word.nfkd().flat_map(char::to_lowercase).filter(|letter| !is_accent(*letter)).nfc()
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

/// The vowel marks of Hebrew and Arabic count, since they are mostly left out.
fn is_accent(letter: char) -> bool {
    matches!(letter,
        '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}' | '\u{fe0f}')
}

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub is_ascii: bool,
    /// It has a digit, or a capital after its start.
    may_have_parts: bool,
}

pub(super) fn next_word(text: &str, mut at: usize) -> Option<(Range<usize>, Shape)> {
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
                    return Some((at..end, Shape { is_ascii: false, may_have_parts: false }));
                }
                letter if letter.is_alphanumeric() => break,
                other => at += other.len_utf8(),
            },
        }
    }
    let start = at;
    let mut shape = Shape { is_ascii: true, may_have_parts: false };
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'a'..=b'z' => at += 1,
            b'A'..=b'Z' | b'0'..=b'9' => {
                shape.may_have_parts |= at > start || byte.is_ascii_digit();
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn tokens(text: &str) -> String {
        let (mut tokens, mut position) = (String::new(), None);
        WordTokenizer::default().token_stream(text).process(&mut |token| {
            let is_part = position.replace(token.position) == Some(token.position);
            tokens.extend([if is_part { "+" } else { " " }, &token.text]);
        });
        tokens.trim().to_owned()
    }

    #[test]
    fn numbers_and_escapes() {
        assert_eq!(tokens("sha256sum v1.22.3"), "sha256sum+sha+256+sum v1+1+1.22 22+22.3 3");
        assert_eq!(tokens("OAuth2Client"), "oauth2client+oauth+auth+auth2+2+client");
        assert_eq!(tokens("3f2a 0x10 a1x2y3"), "3f2a 0x10 a1x2y3");
        assert_eq!(
            tokens(r"a\n\tgetUser %20docs"),
            "a n tgetuser+tget+get+getuser+user 20docs+20+docs"
        );
        assert_eq!(tokens(r"\u003cdiv C:\temp"), "u003cdiv+003+cdiv+div c temp+emp");
    }

    #[test]
    fn names_accents_and_scripts() {
        assert_eq!(tokens("src/HTTPServer.rs get_user"), "src httpserver+http+server rs get user");
        assert_eq!(tokens("Crème bru\u{302}lée Straße ＡＢ"), "creme brulee strasse ab");
        assert_eq!(tokens("用Rust写 か\u{3099} \u{1112}\u{1161}\u{11ab}글"), "用 rust 写 が 한 글");
        assert_eq!(tokens("\x1b[1;31merror\x1b[0m"), "error");
        assert_eq!(tokens("خَطَأ"), tokens("خطأ"));
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn tokens_lie_within_the_text(text in r"(?s)([aB1.%;nm\\é語\x1b\[\u{301} ]|\PC){0,100}") {
            crate::search::keywords::word::words(&text);
            let mut start = 0;
            WordTokenizer::default().token_stream(&text).process(&mut |token| {
                assert!(std::mem::replace(&mut start, token.offset_from) <= token.offset_from);
                assert!(text.get(token.offset_from..token.offset_to).is_some_and(|word| !word.is_empty()));
                assert!(token.text.len() <= MAX_WORD_BYTES);
            });
        }
    }
}
