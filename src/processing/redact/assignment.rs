//! Reads the value that plain text gives to a name: `A=b`, `"a": "b"`, `--a b` or `<a>b</a>`.

use super::name::{self, Holds, Name};
use super::span::Span;
use super::value::{self, Form, ITEM_BREAK};

/// A quote inside three levels of JSON strings has this many backslashes.
const MOST_BACKSLASHES: usize = 7;
const WIDEST_GAP: usize = 48;
const LONGEST_COOKIE: usize = 8192;
const STRING_TYPES: [&str; 5] = ["string", "String", "str", "&str", "&'static str"];

/// A cheap test that holds whether or not the text is escaped.
pub fn may_follow_name(text: &str, end: usize) -> bool {
    let rest = &text.as_bytes()[end..];
    let gap = run(rest, WIDEST_GAP, |byte| b"\\\"' \t]".contains(&byte));
    let has_value = match rest.get(gap) {
        Some(b':' | b'=' | b'>') => true,
        Some(b',' | b'\n') => rest.starts_with(b"\"") || rest.starts_with(b"\\"),
        Some(&ITEM_BREAK) => true,
        _ => gap > 0 && (rest[0] == b'\\' || name::ending_at(text, end).starts_with("--")),
    };
    has_value && Name::read(name::ending_at(text, end)).is_some()
}

#[derive(Default)]
pub struct Reader {
    /// Where the last value without quotes ended.
    value_end: usize,
    /// Kept apart, since a cookie takes the rest of its line, where other names may be.
    cookie_end: usize,
}

impl Reader {
    pub fn find(&mut self, text: &str, name_end: usize) -> Option<Span> {
        let written = name::ending_at(text, name_end);
        let name = Name::read(written)?;
        let read_to =
            if name.holds == Holds::Cookie { &mut self.cookie_end } else { &mut self.value_end };
        if name_end < *read_to {
            return None;
        }
        let before = &text[..name_end - written.len()];
        let (rest, form) = after_separator(before, written, &text[name_end..])?;
        let (rest, length, mut form) = match quoted(rest) {
            Some((rest, length)) => (rest, length?, Form::Quoted),
            None if name.holds == Holds::Cookie => {
                let is_part = |byte: u8| byte >= b' ' && !b"\"'`\\".contains(&byte);
                (rest, run(rest.as_bytes(), LONGEST_COOKIE, is_part), form)
            }
            None if name.is_upper
                && form == Form::Tight
                && let Some(length) = bracketed_word(rest) =>
            {
                (rest, length, form)
            }
            None => {
                let scheme = value::scheme_length(name, rest);
                (rest, scheme + bare_length(&rest.as_bytes()[scheme..], form), form)
            }
        };
        let start = text.len() - rest.len();
        let (mut found, after) = rest.split_at_checked(length)?;
        if form != Form::Quoted {
            *read_to = start + length;
            let goes_on = match form {
                Form::Tag => !after.starts_with("</"),
                _ => after.starts_with(['(', '[', '{', '<']),
            };
            if goes_on {
                return None;
            }
            found = found.trim_end_matches(['.', ':', ',', ';']);
            let ends_line = after.bytes().next().is_none_or(|byte| byte < b' ');
            let may_be_setting = form == Form::Loose || (form == Form::Tight && !name.is_upper);
            if may_be_setting && ends_line && found.len() == length && is_setting(before) {
                form = Form::Setting;
            }
        }
        let span = value::secret(name, found, form)?;
        (!name::is_respelt(written, found)).then(|| span.moved(start))
    }
}

/// Where the value begins, and how it is attached if it has no quotes.
fn after_separator<'a>(before: &str, name: &str, rest: &'a str) -> Option<(&'a str, Form)> {
    if name.starts_with("--") {
        let value = rest.strip_prefix(['=', ' ', char::from(ITEM_BREAK)])?;
        let form = if rest.starts_with('=') { Form::Tight } else { Form::Loose };
        return (!value.starts_with('-') && !name.starts_with("--no-")).then_some((value, form));
    }
    if before.ends_with('<') {
        return Some((rest.strip_prefix('>')?, Form::Tag));
    }
    let closing = run(rest.as_bytes(), MOST_BACKSLASHES + 2, |byte| b"\\\"']".contains(&byte));
    // In `"Password:" + name` and `"token=" + token` the quote closes a string.
    let is_in_string = closing == 0 && before.ends_with(['"', '\'']);
    let separator = skip_blanks(&rest[closing..]);
    let (value, form) = match separator.as_bytes() {
        [b'=', b'=' | b'~', ..] | [b':', b':' | b'-' | b'?' | b'+', ..] => return None,
        [b'=', b'>', ..] if before.ends_with("::") => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => (&separator[2..], Form::Code),
        [b'=', ..] if separator.len() == rest.len() => (&separator[1..], Form::Tight),
        [b'=', ..] => (&separator[1..], Form::Code),
        // A path such as `/etc/passwd:12:`, or the branches of `a ? token : other`.
        [b':', ..] if before.ends_with(['/', ':']) => return None,
        [b':', ..] if before.ends_with("? ") || before.ends_with("? \"") => return None,
        [b':', b'*', b'*', ..] if before.ends_with("**") => (&separator[3..], Form::Loose),
        [b':', ..] => match after_type(&separator[1..]) {
            Some(value) => (value, Form::Code),
            None => (&separator[1..], Form::Loose),
        },
        _ => return None,
    };
    let value = if form == Form::Tight { value } else { skip_blanks(value) };
    let closes = is_in_string && before.bytes().last() == value.bytes().next();
    (!closes).then_some((value, form))
}

fn after_type(text: &str) -> Option<&str> {
    let text = skip_blanks(text);
    STRING_TYPES.iter().find_map(|name| text.strip_prefix(name)?.strip_prefix(" ="))
}

/// If the value has quotes: what follows the opening one, and the length if that line closes it
/// or the text is cut there.
fn quoted(text: &str) -> Option<(&str, Option<usize>)> {
    let text = text.strip_prefix('b').filter(|it| it.starts_with(['"', '\''])).unwrap_or(text);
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

fn bare_length(bytes: &[u8], form: Form) -> usize {
    let ends_value = |at: usize| match bytes[at] {
        b',' | b';' | b'&' | b'|' => form != Form::Tight || starts_another(&bytes[at + 1..]),
        byte => !byte.is_ascii_graphic() || b"\"'`\\()[]{}<>".contains(&byte),
    };
    (0..bytes.len()).find(|&at| ends_value(at)).unwrap_or(bytes.len())
}

/// The length of a generated password such as `k(9]x`, which no call or index looks like.
fn bracketed_word(text: &str) -> Option<usize> {
    let is_part = |byte: u8| byte.is_ascii_graphic() && !b"\"'`\\".contains(&byte);
    let (word, after) = text.split_at(run(text.as_bytes(), WIDEST_GAP, is_part));
    let is_password = word.contains(['(', ')', '[', ']', '{', '}'])
        && word.starts_with(char::is_alphanumeric)
        && !word.ends_with(['(', ')', '[', ']', '{', '}', ',', ';', '.', ':'])
        && !word.contains('.')
        && after.bytes().next().is_none_or(|byte| byte < b' ');
    is_password.then_some(word.len())
}

/// Whether the punctuation before these bytes parts two settings, and is not in a password.
fn starts_another(bytes: &[u8]) -> bool {
    let word = run(bytes, WIDEST_GAP, |byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    word == 0 || matches!(bytes.get(word), Some(b'=' | b';'))
}

/// Whether the name is the first word of its line, as in YAML.
fn is_setting(before: &str) -> bool {
    let mut line = before.bytes().rev().take(WIDEST_GAP).take_while(|&it| it >= b' ');
    !line.any(|byte| byte.is_ascii_alphabetic())
}

fn skip_blanks(text: &str) -> &str {
    &text[run(text.as_bytes(), WIDEST_GAP, |byte| byte == b' ' || byte == b'\t')..]
}

fn run(bytes: &[u8], most: usize, is_part: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take(most).take_while(|&&byte| is_part(byte)).count()
}
