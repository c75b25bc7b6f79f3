//! Applies the tables of rules. A rule's regex is compiled when it first has a clue.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;
use regex::bytes::{Regex, RegexBuilder};

use super::rule::{self, Shape};
use super::span::Span;
use super::wording;

const SHORTEST_TOKEN: usize = 16;
/// How far a match may go on after its keyword, unless it is a token that begins with it.
const REACH: usize = 400;
/// How far a match may begin before its keyword.
const REACH_BACK: usize = 96;
const BASE64_EVIDENCE: usize = 64;

static COMPILED: [OnceLock<Option<Box<Regex>>>; rule::COUNT] = [const { OnceLock::new() }; _];

fn compiled(index: usize) -> Option<&'static Regex> {
    let compile = || {
        let rule = rule::get(index);
        let anchor =
            if matches!(rule.shape, Shape::Marked | Shape::Short | Shape::Amid) { "" } else { "^" };
        let pattern = format!("{anchor}(?:{})", rule.pattern);
        RegexBuilder::new(&pattern).unicode(false).build().ok().map(Box::new)
    };
    COMPILED[index].get_or_init(compile).as_deref()
}

#[derive(Default)]
pub struct Matcher {
    last_token: Range<usize>,
}

impl Matcher {
    /// `keyword` is where one of the rule's keywords stands.
    pub fn find(&mut self, text: &str, keyword: Range<usize>, index: usize) -> Option<Span> {
        let rule = rule::get(index);
        let range = match rule.shape {
            Shape::Token | Shape::Long => self.token(text, keyword, index)?,
            Shape::Marked | Shape::Short => marked_token(text, keyword.start, index)?,
            Shape::Phrase => phrase(text, keyword.start, keyword.start, index)?,
            Shape::Amid => phrase(text, word_start(text, keyword.start), keyword.start, index)?,
        };
        (rule.accepts)(text.get(range.clone())?).then(|| Span::new(range, rule.placeholder))
    }

    fn token(&mut self, text: &str, keyword: Range<usize>, index: usize) -> Option<Range<usize>> {
        let start = keyword.start;
        if self.last_token.start < start && start < self.last_token.end {
            return None;
        }
        let end = start + compiled(index)?.find(&text.as_bytes()[start..])?.end();
        self.last_token = start..end;
        let body = text.get(keyword.end..end)?;
        (ends_word(text, end) && wording::is_token_body(body)).then_some(start..end)
    }
}

fn marked_token(text: &str, mark: usize, index: usize) -> Option<Range<usize>> {
    let from = word_start(text, mark);
    let found = compiled(index)?.find(&text.as_bytes()[from..text.len().min(mark + REACH)])?;
    let (start, end) = (from + found.start(), from + found.end());
    let is_whole = starts_word(text.as_bytes(), start)
        && !is_in_base64(text.as_bytes(), start)
        && ends_word(text, end);
    (start <= mark && is_whole && wording::is_token_body(text.get(start..end)?))
        .then_some(start..end)
}

fn phrase(text: &str, from: usize, keyword: usize, index: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let groups = compiled(index)?.captures(&bytes[from..bytes.len().min(keyword + REACH)])?;
    let secret = groups.iter().skip(1).flatten().next()?;
    let mut end = from + secret.end();
    if end == keyword + REACH {
        end += bytes[end..].iter().take_while(|it| is_token_byte(it)).count();
    }
    (from + groups.get_match().start() <= keyword).then_some(from + secret.start()..end)
}

/// Where the printable characters before an offset begin, after any quote or escape.
fn word_start(text: &str, at: usize) -> usize {
    let before = &text.as_bytes()[..at];
    let is_part = |byte: &&u8| byte.is_ascii_graphic() && !b"\"'`\\".contains(byte);
    let start = at - before.iter().rev().take(REACH_BACK).take_while(is_part).count();
    start + usize::from(start < at && before[..start].ends_with(b"\\"))
}

fn ends_word(text: &str, end: usize) -> bool {
    !text.as_bytes().get(end).is_some_and(u8::is_ascii_alphanumeric)
}

fn is_token_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.+/=:~$%".contains(byte)
}

/// Spares most regexes their compilation, and keeps tokens from being seen inside base64.
pub fn may_start_token(bytes: &[u8], start: usize) -> bool {
    let is_long = (bytes.get(start..start + SHORTEST_TOKEN))
        .is_some_and(|run| run.iter().all(|byte| is_token_byte(byte) || *byte == b'\\'));
    is_long && starts_word(bytes, start) && !is_in_base64(bytes, start)
}

pub fn may_start_phrase(bytes: &[u8], start: usize, index: usize) -> bool {
    let reach = &bytes[start..bytes.len().min(start + 2 * REACH)];
    starts_word(bytes, start) && memmem::find(reach, rule::get(index).needs.as_bytes()).is_some()
}

pub fn is_in_base64(bytes: &[u8], start: usize) -> bool {
    matches!(bytes[..start].last(), Some(b'+' | b'/'))
        && bytes[..start].last_chunk::<BASE64_EVIDENCE>().is_some_and(|run| {
            run.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte))
        })
}

/// An escape or a colour code ends in a letter or digit, but is no part of the next word.
pub fn starts_word(bytes: &[u8], start: usize) -> bool {
    let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let before = &bytes[..start];
    // A diff's minus sign, or the one of `${NAME:-default}`.
    match before.strip_suffix(b"-").unwrap_or(before) {
        [.., b'\\', b'n' | b'r' | b't' | b'f' | b'b'] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'%', b'0'..=b'3', low] if low.is_ascii_hexdigit() => true,
        [code @ .., b'm'] => {
            let mut code = code.iter().rev().take(16);
            code.find(|byte| !matches!(byte, b'0'..=b'9' | b';')) == Some(&b'[')
        }
        before => !before.last().is_some_and(is_inside),
    }
}
