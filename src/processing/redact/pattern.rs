//! Applies the table of rules. A rule's regex is compiled when it first has a clue.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::rules::{RULES, Shape};
use super::span::Span;
use super::value;

const SHORTEST_TOKEN: usize = 16;
/// How far a command's password may be from the command's name.
const PHRASE_REACH: usize = 400;
const BASE64_EVIDENCE: usize = 64;

static COMPILED: [OnceLock<Option<Regex>>; RULES.len()] = [const { OnceLock::new() }; _];

fn compiled(index: usize) -> Option<&'static Regex> {
    let compile = || {
        let pattern = format!("^(?:{})", RULES[index].pattern);
        RegexBuilder::new(&pattern).unicode(false).build().ok()
    };
    COMPILED[index].get_or_init(compile).as_ref()
}

#[derive(Default)]
pub struct Matcher {
    last_token: std::ops::Range<usize>,
}

impl Matcher {
    pub fn find(&mut self, text: &str, start: usize, index: usize) -> Option<Span> {
        let (rule, rest) = (&RULES[index], &text.as_bytes()[start..]);
        let range = match rule.shape {
            Shape::Token if self.last_token.start < start && start < self.last_token.end => {
                return None;
            }
            Shape::Token => {
                let end = start + compiled(index)?.find(rest)?.end();
                self.last_token = start..end;
                let is_whole = !text.as_bytes().get(end).is_some_and(u8::is_ascii_alphanumeric);
                let keyword = rule.keywords.iter().find(|it| rest.starts_with(it.as_bytes()))?;
                let body = text.get(start + keyword.len()..end)?;
                (is_whole && value::is_token_body(body)).then_some(start..end)?
            }
            Shape::Phrase => {
                let groups = compiled(index)?.captures(&rest[..rest.len().min(PHRASE_REACH)])?;
                let secret = groups.iter().skip(1).flatten().next()?;
                let mut end = start + secret.end();
                if secret.end() == PHRASE_REACH {
                    end += text.as_bytes()[end..].iter().take_while(|it| is_token_byte(it)).count();
                }
                let range = start + secret.start()..end;
                (rule.accepts)(text.get(range.clone())?).then_some(range)?
            }
        };
        Some(Span::new(range, rule.placeholder))
    }
}

fn is_token_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.+/=:~".contains(byte)
}

/// Spares most regexes their compilation, and keeps tokens from being seen inside base64.
pub fn may_start_token(bytes: &[u8], start: usize) -> bool {
    let is_long = (bytes.get(start..start + SHORTEST_TOKEN))
        .is_some_and(|run| run.iter().all(|byte| is_token_byte(byte) || *byte == b'\\'));
    let is_in_base64 = || {
        matches!(bytes[..start].last(), Some(b'+' | b'/'))
            && bytes[..start].last_chunk::<BASE64_EVIDENCE>().is_some_and(|run| {
                run.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte))
            })
    };
    is_long && starts_word(bytes, start) && !is_in_base64()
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
