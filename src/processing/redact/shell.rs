//! Splits a command into its words.

use super::extent;
use super::line::{self, ITEM_BREAK};

/// How far a command's password may be from the command's name.
pub const REACH: usize = 400;

/// The words that begin within reach and before the command's end, without their quotes.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = &text[..text.floor_char_boundary(2 * REACH)];
    let last_start = rest.len().saturating_sub(REACH);
    std::iter::from_fn(move || {
        rest = next_word(rest).filter(|it| it.len() > last_start || last_start == 0)?;
        let word;
        (word, rest) = split_word(rest)?;
        Some(word)
    })
}

/// `None` unless a space or a continued line comes first.
fn next_word(text: &str) -> Option<&str> {
    let mut rest = text.trim_start_matches([' ', '\t', char::from(ITEM_BREAK)]);
    while let Some(after) = rest.strip_prefix('\\').filter(|it| line::is_at_end(it)) {
        let next_line = line::without_margin(line::split(after).1?);
        rest = next_line.strip_prefix('+').unwrap_or(next_line).trim_start_matches([' ', '\t']);
    }
    (rest.len() < text.len()).then_some(rest)
}

/// A quote inside a word, as in `-p'a b'`, stays in it.
fn split_word(text: &str) -> Option<(&str, &str)> {
    let is_end = |it: char| it.is_whitespace() || "\"'`\\".contains(it);
    let (bare, rest) = text.split_at(text.find(is_end).unwrap_or(text.len()));
    if bare.starts_with(['|', '&', ';', '>', '#']) || bare.starts_with("2>") {
        return None;
    }
    if let Some((content, Some(length))) = extent::quoted(rest).filter(|_| !rest.starts_with('`'))
        && (bare.is_empty() || bare.starts_with('-') || bare.ends_with([':', '%', '=']))
        && !content.starts_with(' ')
        && let Some(after) = content[length..].trim_start_matches('\\').get(1..)
    {
        let start = if bare.is_empty() { text.len() - content.len() } else { 0 };
        return Some((&text[start..text.len() - content.len() + length], after));
    }
    let word = bare.trim_end_matches([';', ',']);
    let word = if word.contains('(') { word } else { word.trim_end_matches(')') };
    (!word.is_empty()).then(|| text.split_at(word.len()))
}
