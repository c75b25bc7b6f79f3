//! Finds where a value ends.

use super::line::{self, ITEM_BREAK, WIDEST_GAP, run};
use super::value::Form;
use super::wording;

/// A quote inside three levels of JSON strings has this many backslashes.
pub const MOST_BACKSLASHES: usize = 7;
const LONGEST_WORD: usize = 128;
#[rustfmt::skip]
const CODE_MARKS: &[&str] =
    &["\",", "',", "\")", "')", "\"]", "\"}", "\".", "</", "&&", "||", "…", "→", "—"];

/// If the value has quotes: what follows the opening one, and the length if that line closes it
/// or the text is cut there.
pub fn quoted(text: &str) -> Option<(&str, Option<usize>)> {
    let text = text
        .strip_prefix(['b', 'r', 'N', '@'])
        .filter(|it| it.starts_with(['"', '\'']))
        .unwrap_or(text);
    let level = run(text.as_bytes(), MOST_BACKSLASHES, |byte| byte == b'\\');
    let quote = *text.as_bytes().get(level).filter(|byte| b"\"'`".contains(byte))?;
    let content = &text[level + 1..];
    let mut backslashes = 0;
    for (at, byte) in content.bytes().enumerate() {
        if byte == quote && (backslashes <= level || (level == 0 && backslashes % 2 == 0)) {
            return Some((content, Some(at - backslashes.min(level))));
        }
        if byte == b'\n' || byte == ITEM_BREAK {
            return Some((content, None));
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    Some((content, (!content.contains(' ')).then_some(content.len())))
}

pub fn bare_length(bytes: &[u8], form: Form) -> usize {
    let ends_value = |at: usize| match bytes[at] {
        b',' | b';' | b'&' | b'|' => form != Form::Tight || starts_another(&bytes[at + 1..]),
        byte => !byte.is_ascii_graphic() || b"\"'`\\()[]{}<>".contains(&byte),
    };
    (0..bytes.len()).find(|&at| ends_value(at)).unwrap_or(bytes.len())
}

/// A password with signs that end other values, such as `k(9]x;q`, unless it reads as code.
pub fn punctuated_word(text: &str) -> Option<&str> {
    let is_part = |byte: u8| byte > b' ' && byte != b'\\' && byte != b'`';
    let word = text.get(..run(text.as_bytes(), LONGEST_WORD, is_part))?;
    let is_last = line::is_blank_or_comment(&text[word.len()..]);
    let word = if is_last { word } else { word.split(['"', '\'']).next()? };
    let word = first_setting(word).trim_end_matches([',', ';', '.', ':', '"', '\'']);
    let only_closes = |(open, close)| word.ends_with(close) && !word.contains(open);
    let is_code = [('(', ')'), ('[', ']'), ('{', '}')].into_iter().any(only_closes)
        || word.starts_with(['[', '{', '<', '('])
        || word.ends_with('<')
        || CODE_MARKS.iter().any(|it| word.contains(it))
        || wording::is_expression(word);
    let has_digit = word.contains(|it: char| it.is_ascii_digit());
    let is_password =
        wording::is_scrambled(word) || (!is_code && (has_digit || wording::is_made_up(word)));
    (is_password && word.len() > bare_length(text.as_bytes(), Form::Loose)).then_some(word)
}

/// Up to a `;Port=` or the like.
fn first_setting(word: &str) -> &str {
    let begins_setting = |rest: &str| {
        let name =
            run(rest.as_bytes(), WIDEST_GAP, |it| it.is_ascii_alphabetic() || b"_-".contains(&it));
        let is_last_word = name == rest.len() && word[..word.len() - name].ends_with(';');
        name > 2
            && wording::is_wordy(&rest[..name])
            && (rest[name..].starts_with('=') || is_last_word && name > 3)
    };
    let mut signs = word.match_indices([',', ';', '&']).map(|(at, _)| at);
    signs.find(|at| begins_setting(&word[at + 1..])).map_or(word, |at| &word[..at])
}

/// ODBC puts braces around a password with a semicolon in it.
pub fn braced(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('{')?;
    let (password, after) = inside
        .split_at(run(inside.as_bytes(), LONGEST_WORD, |it| it.is_ascii_graphic() && it != b'}'));
    (after.starts_with('}') && password.contains([';', '@', '#']) && !password.contains('('))
        .then_some(password)
}

/// Whether the punctuation before these bytes parts two settings, and is not in a password.
fn starts_another(bytes: &[u8]) -> bool {
    let word = run(bytes, WIDEST_GAP, |byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    word == 0 || matches!(bytes.get(word), Some(b'=' | b';'))
}
