//! How much a text says, and how much of it can be quoted.

use std::borrow::Cow;

use super::filler::is_stock_word;

use crate::model::{WordSet, is_stop_word};

/// A quote takes no further sentence that would make it longer than this.
pub const QUOTE_CHARS: usize = 260;
pub const SENTENCE_CHARS: usize = 400;
const HASH_DIGITS: usize = 40;

/// How many of a text's words tell what it is about.
pub fn telling_words(text: &str) -> usize {
    weigh(text, |_| true)
}

/// In scripts that pack a word into two or three letters, or set no spaces, four letters count as one.
fn weigh(text: &str, counts: impl Fn(&str) -> bool) -> usize {
    let text =
        if text.contains('’') { text.replace('’', "'").into() } else { Cow::Borrowed(text) };
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '\'');
    let weight = |word: &str| match word.chars().filter(|letter| *letter >= '\u{2e80}').count() {
        0 => usize::from(
            word.len() > 1 && !is_stop_word(word) && !is_stock_word(word) && counts(word),
        ),
        letters => letters.div_ceil(4),
    };
    words.map(weight).sum()
}

/// Unlike a log, code or data.
pub fn is_prose(text: &str) -> bool {
    let is_word = |word: &&str| {
        let word = word
            .trim_matches(['"', '\'', '`', '“', '”', '(', ')', '*', '.', ',', ';', ':', '!', '?']);
        word.chars().all(|letter| letter.is_alphabetic() || matches!(letter, '\'' | '’' | '-'))
    };
    let words = || text.split(' ');
    !text.starts_with(['{', '[', '<', '$', '❯', '|', '+', ':', '-'])
        && words().filter(is_word).count() * 2 >= words().count()
}

/// That the checks pass, or where a commit is, says nothing of what was done.
pub fn findings(sentence: &str) -> usize {
    #[rustfmt::skip]
    static ROUTINE: WordSet = WordSet::of(&[
        "test", "tests", "pass", "passes", "passed", "passing", "lint", "linter", "linting", "clean", "cleanly",
        "including", "unit", "integration", "issues", "checks", "green", "build", "summary", "branch",
        "status", "fix", "errors", "error", "run", "implement", "option", "options",
    ]);
    let mut words = sentence.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    let has_hash =
        words.any(|word| word.len() >= HASH_DIGITS && word.iter().all(u8::is_ascii_hexdigit));
    if has_hash { 0 } else { weigh(sentence, |word| !ROUTINE.has(word)) }
}

/// As many as fit.
pub fn leading<'a>(sentences: impl Iterator<Item = &'a str>) -> String {
    let mut quote = String::new();
    for sentence in sentences {
        let room = if quote.is_empty() { SENTENCE_CHARS } else { QUOTE_CHARS };
        if quote.chars().count() + sentence.chars().count() > room {
            break;
        }
        quote.extend([if quote.is_empty() { "" } else { " " }, sentence]);
    }
    quote
}
