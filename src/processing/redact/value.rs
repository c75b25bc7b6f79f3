//! Tells a secret from the code, prose or placeholder that can stand in its place.

use super::name::{Holds, Name};
use super::span::{REDACTED, Span};
use super::wording::{
    ends_in_filler, is_generated, is_made_up, is_mixed_case, is_opaque, is_scrambled, is_wordy,
    words,
};

const SHORTEST_KEY: usize = 8;
const SHORTEST_BARE_PASSWORD: usize = 4;
const SHORTEST_WORDY_KEY: usize = 12;
const SHORTEST_HEADER_VALUE: usize = 16;
const AWS_SECRET_LENGTH: usize = 40;

const SCHEMES: [&str; 5] = ["bearer ", "basic ", "token ", "apikey ", "bot "];
const TEMPLATE_MARKS: [&str; 11] =
    ["::", "${", "$(", "{{", "#{", "%(", "...", "…", "***", "•••", "://"];
const PLACEHOLDER_MARKS: [&str; 9] =
    ["xxxx", "your_", "your-", "yourpass", "placeholder", "changeme", "redacted", "_here", "-here"];
/// Types, constants and the words of a schema or a form.
#[rustfmt::skip]
const NON_SECRETS: &[&str] = &[
    "string", "str", "text", "bytes", "bool", "boolean", "number", "any", "unknown", "true",
    "false", "yes", "no", "none", "null", "nil", "undefined", "required", "optional", "hidden",
    "empty", "unset", "missing", "invalid", "incorrect", "include", "omit", "same-origin",
    "inherit", "password", "passwd", "passphrase", "pass", "pwd", "pw", "secret", "token",
    "example", "xxx", "value", "0", "1",
];
const SECRET_WORDS: [&str; 10] =
    ["password", "passwd", "pass", "pwd", "secret", "token", "key", "credential", "auth", "hash"];
const PROSE_WORDS: [&str; 12] =
    ["password", "the", "is", "a", "must", "not", "to", "of", "for", "your", "and", "or"];

/// How a value is attached to its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Quoted,
    /// `<name>value</name>`
    Tag,
    /// `name=value`
    Tight,
    /// `name: value` or `name=value`, alone on its line.
    Setting,
    /// `name: value` or `--name value` among other words.
    Loose,
    /// `name = value`
    Code,
    /// Near the name, where other words stand too: in a sentence, a list or a table.
    Nearby,
}

/// The part of a named value that is secret.
pub fn secret(name: Name, value: &str, form: Form) -> Option<Span> {
    let start = scheme_length(name, value);
    let (scheme, found) = value.split_at(start);
    if is_stand_in(found) {
        return None;
    }
    let is_literal = matches!(form, Form::Quoted | Form::Tag);
    let is_variable = name.is_upper
        && (form == Form::Tight || form == Form::Setting)
        && !is_reference(found, form);
    let is_data = is_literal || is_variable || !is_code(found);
    let is_unsure = name.is_vague || form == Form::Nearby;
    let is_secret = match name.holds {
        Holds::Cookie => {
            let mut values = found.split(';').filter_map(|pair| Some(pair.split_once('=')?.1));
            values.any(|it| it.len() >= SHORTEST_HEADER_VALUE && is_opaque(it))
        }
        Holds::Password if is_unsure => is_made_up(found),
        Holds::Token if name.is_vague && name.is_upper && form != Form::Nearby => {
            is_generated(found) || is_short_token(found)
        }
        _ if is_unsure => is_generated(found),
        Holds::Password if is_literal || is_variable => is_password(found),
        Holds::Password => {
            let is_word = found.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
            found.len() >= SHORTEST_BARE_PASSWORD
                && (is_data || (is_word && form == Form::Setting))
                && is_password(found)
        }
        _ if found.len() < SHORTEST_KEY || found.contains(char::is_whitespace) => false,
        Holds::AwsSecret if found.len() == AWS_SECRET_LENGTH && is_mixed_case(found) => true,
        Holds::Key | Holds::Token | Holds::AwsSecret if is_variable => true,
        Holds::Key | Holds::AwsSecret if is_literal && found.len() >= SHORTEST_WORDY_KEY => {
            is_opaque(found) || !names_a_secret(found)
        }
        Holds::Authorization if start > 0 => {
            found.len() >= SHORTEST_HEADER_VALUE || found.ends_with('=') || is_opaque(found)
        }
        _ => is_data && is_opaque(found),
    };
    let placeholder = match name.holds {
        Holds::AwsSecret => "[AWS_SECRET]",
        _ if scheme.eq_ignore_ascii_case("bearer ") => "[BEARER_TOKEN]",
        _ => REDACTED,
    };
    is_secret.then(|| Span::new(start..value.len(), placeholder))
}

/// Letters and digits that read as no word. `_PAT` also ends the names of patterns, which have signs.
fn is_short_token(value: &str) -> bool {
    value.len() >= SHORTEST_KEY
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && value.contains(|it: char| it.is_ascii_digit())
        && is_opaque(value)
}

/// The length of a leading `Bearer ` or the like.
pub fn scheme_length(name: Name, value: &str) -> usize {
    let leads = |it: &&str| value.get(..it.len()).is_some_and(|s| s.eq_ignore_ascii_case(it));
    SCHEMES.into_iter().find(leads).filter(|_| name.holds != Holds::Password).map_or(0, str::len)
}

/// For text that stands where only a password, or something in place of one, can.
pub fn is_password(value: &str) -> bool {
    let is_prose = value.contains(char::is_whitespace)
        && (!(value.starts_with(|first: char| first.is_ascii_lowercase())
            || value.split(' ').any(is_made_up))
            || value.contains(['\n', '(', ':', '='])
            || value.split(' ').any(|word| PROSE_WORDS.contains(&word)));
    value.bytes().any(|byte| byte.is_ascii_alphanumeric()) && !is_prose && !is_stand_in(value)
}

/// For text that stands where a password, or any other word, can.
pub fn is_likely_password(value: &str) -> bool {
    is_made_up(value) && !is_stand_in(value)
}

/// For text that stands where a generated secret, or a word, can.
pub fn is_random(value: &str) -> bool {
    is_opaque(value) && !is_stand_in(value)
}

/// A variable, a template, a path or a placeholder, ours included.
pub fn is_stand_in(value: &str) -> bool {
    let is_variable = |name: &str| {
        let is_identifier = name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
        is_identifier || (is_wordy(name) && !name.contains(['!', '@', '#', '%', '^']))
    };
    let is_marked = match value.as_bytes() {
        [] | [b'[', .., b']'] | [b'<', .., b'>'] | [b'{', .., b'}'] | [b'%', .., b'%'] => true,
        [b'%', _] | [b'.', b'/', ..] | [b'.', b'.', b'/', ..] | [b'~', b'/', ..] => true,
        [b'$', ..] => is_variable(&value[1..]),
        [b'\\', b'$', ..] | [_, b':', b'\\', ..] => true,
        [b'/', ..] => !is_mixed_case(value) || value.contains(['.', '-', '_']) || is_wordy(value),
        _ => false,
    };
    let lower = value.to_ascii_lowercase();
    let is_constant = value.contains('_') && value == value.to_ascii_uppercase() && is_wordy(value);
    (is_marked && !is_scrambled(value))
        || is_constant
        || ends_in_filler(value)
        || NON_SECRETS.contains(&lower.as_str())
        || TEMPLATE_MARKS.iter().any(|mark| value.contains(mark))
        || (PLACEHOLDER_MARKS.iter().any(|mark| lower.contains(mark)) && is_wordy(value))
}

/// `settings.secret` or `db_password`, after a name in capitals.
fn is_reference(value: &str, form: Form) -> bool {
    is_code(value)
        && (value.contains('.')
            || (form == Form::Setting && value.contains(|it: char| it == '_' || it.is_uppercase())))
}

/// Whether a value without quotes reads as an expression.
fn is_code(value: &str) -> bool {
    let path =
        value.trim_start_matches(['&', '*', '!', '@', '-', '+']).trim_end_matches(['?', '!']);
    let is_path = !path.starts_with(|first: char| first.is_ascii_digit())
        && path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:?-/".contains(&byte));
    let has_digit = path.contains(|it: char| it.is_ascii_digit());
    // People make passwords so, and name few variables so.
    if path.starts_with(char::is_uppercase)
        && path.ends_with(char::is_numeric)
        && !path.contains('.')
    {
        return false;
    }
    let (is_qualified, is_named) = (path.contains(['.', ':']), names_a_secret(path));
    is_path
        && if is_wordy(path) {
            !has_digit || is_qualified || is_named
        } else {
            is_qualified && is_named
        }
}

pub fn names_a_secret(value: &str) -> bool {
    words(value).any(|word| {
        let singular = word.strip_suffix('s').unwrap_or(word);
        SECRET_WORDS
            .iter()
            .any(|it| it.eq_ignore_ascii_case(word) || it.eq_ignore_ascii_case(singular))
    })
}
