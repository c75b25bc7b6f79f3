//! Tokens that no keyword leads to: their prefix is too common, or in no table.

use std::ops::Range;
use std::sync::LazyLock;

use super::clue::{Clue, Kind};
use super::name::is_among;
use super::rule::{self, Shape};
use super::{pattern, wording};

/// A word is seen if it covers an aligned piece of this length, which any of `SHORTEST` does.
pub const PIECE: usize = 16;
const SHORTEST: usize = 2 * PIECE - 1;
const LONGEST: usize = 256;
/// The longest end of an escape or a colour code that can stick to a word.
const LONGEST_LEAD: usize = 5;
const SHORTEST_BODY: usize = 32;
const LONGEST_PREFIX: usize = 24;

/// In a prefix, these say that a secret follows.
#[rustfmt::skip]
const SECRET_PREFIXES: &[&str] = &[
    "sk", "key", "api", "apikey", "pat", "secret", "token", "tok", "live", "private", "priv",
];
/// These begin identifiers and public keys.
#[rustfmt::skip]
const PUBLIC_PREFIXES: &[&str] = &[
    "id", "msg", "call", "toolu", "srvtoolu", "tool", "tooluse", "resp", "req", "rs", "fc", "ws",
    "chatcmpl", "gen", "run", "thread", "task", "file", "item", "event", "evt", "session", "ses",
    "sess", "user", "org", "proj", "dpl", "prj", "cs", "pk", "pub", "public", "publishable", "phc",
    "cache", "sha", "hash",
];

/// The rules of shape `Long`, once for each keyword.
static RULES: LazyLock<Vec<(&str, usize)>> = LazyLock::new(|| {
    let rules = rule::all().enumerate().filter(|(_, rule)| rule.shape == Shape::Long);
    rules.flat_map(|(index, rule)| rule.keywords.iter().map(move |&word| (word, index))).collect()
});

/// Without branches, so that many bytes are tested at once.
#[inline(always)]
pub fn is_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'_') | (byte == b'-') | (byte == b'.')
}

/// Looks at the word around a piece, and returns where it ends.
pub fn examine(text: &str, piece: usize, clues: &mut Vec<Clue>) -> usize {
    let bytes = text.as_bytes();
    let start = piece - bytes[..piece].iter().rev().take(LONGEST).take_while(|&&it| is_part(it)).count();
    let end = piece + PIECE + bytes[piece + PIECE..].iter().take(LONGEST).take_while(|&&it| is_part(it)).count();
    if (SHORTEST..LONGEST).contains(&(end - start)) && !pattern::is_in_base64(bytes, start) {
        let has_lead = bytes[start] == b'-' || matches!(bytes[..start].last(), Some(b'\\' | b'[' | b';' | b'%'));
        let last_start = (start + if has_lead { LONGEST_LEAD } else { 0 }).min(end - SHORTEST);
        for start in (start..=last_start).filter(|&at| pattern::starts_word(bytes, at)) {
            add_clues(text, start..end, clues);
        }
    }
    end
}

fn add_clues(text: &str, Range { start, end }: Range<usize>, clues: &mut Vec<Clue>) {
    let word = text[start..end].trim_end_matches('.');
    for &(keyword, index) in RULES.iter() {
        let begins = word.bytes().next() == keyword.bytes().next() && word.starts_with(keyword);
        if begins && wording::is_generated(word) {
            clues.push(Clue { start, end: start + keyword.len(), kind: Kind::Rule(index) });
        }
    }
    if is_prefixed_token(word) {
        clues.push(Clue { start, end: start + word.len(), kind: Kind::PrefixedWord });
    }
}

/// `acme_live_` or the like, and then more random characters than an identifier has.
fn is_prefixed_token(word: &str) -> bool {
    let body = word.bytes().rev().take_while(u8::is_ascii_alphanumeric).count();
    let (prefix, body) = word.split_at(word.len() - body);
    let is_prefix = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"_-".contains(&byte);
    let has = |words| prefix.split(['_', '-']).any(|it| is_among(it, words));
    body.len() >= SHORTEST_BODY
        && prefix.len() <= LONGEST_PREFIX
        && prefix.starts_with(|first: char| first.is_ascii_lowercase())
        && prefix.bytes().all(is_prefix)
        && !has(PUBLIC_PREFIXES)
        && wording::is_generated(body)
        && !wording::ends_in_filler(body)
        && (has(SECRET_PREFIXES) || (prefix.ends_with('_') && wording::is_mixed_case(body) && body.contains(char::is_lowercase)))
}
