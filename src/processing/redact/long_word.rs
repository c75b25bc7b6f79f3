//! Tokens that no keyword leads to: their prefix is too common, or in no table.

use std::ops::Range;
use std::sync::LazyLock;

use super::clue::{Clue, Kind};
use super::line::run;
use super::name::is_among;
use super::rule::{self, Shape};
use super::{pattern, wording};

/// A word is seen if it covers an aligned piece of this length, which any of `SHORTEST` does.
pub const PIECE: usize = 16;
const SHORTEST: usize = 2 * PIECE - 1;
/// A word is read no further than this.
const LONGEST: usize = 256;
/// The longest end of an escape or a colour code that can stick to a word.
const LONGEST_LEAD: usize = 5;
/// No secret begins further than this inside base64, so the rest of it is skipped.
const BASE64_EDGE: usize = 128;
const MANY_CAPITALS: u8 = 4;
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

/// The keywords of the rules of shape `Long`, each with its rule.
static KEYWORDS: LazyLock<Vec<(&str, usize)>> = LazyLock::new(|| {
    let rules = rule::all().enumerate().filter(|(_, rule)| rule.shape == Shape::Long);
    rules.flat_map(|(index, rule)| rule.keywords.iter().map(move |&word| (word, index))).collect()
});

#[inline(always)]
fn is_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'_') | (byte == b'-') | (byte == b'.')
}

/// A first, rough test: no space or quote, and a capital or no sign, unlike a UUID or a path.
/// Without branches, so that the bytes are tested at once.
#[inline(always)]
pub fn is_dense(piece: &[u8; PIECE]) -> bool {
    let all = |is_kind: fn(u8) -> bool| piece.iter().fold(true, |all, &byte| all & is_kind(byte));
    let is_unbroken = all(|byte| (byte >= b'0') & (byte != b'_'));
    all(|byte| byte >= b'-') & (is_unbroken | !all(|byte| !byte.is_ascii_uppercase()))
}

/// Whether the piece is all one word, with a digit or more capitals than an identifier has.
fn may_be_random(piece: &[u8; PIECE]) -> bool {
    let count = |is_kind: fn(&u8) -> bool| piece.iter().map(|it| u8::from(is_kind(it))).sum::<u8>();
    let is_word = piece.iter().fold(true, |all, &byte| all & is_part(byte));
    is_word & ((count(u8::is_ascii_digit) > 0) | (count(u8::is_ascii_uppercase) >= MANY_CAPITALS))
}

#[derive(Default)]
pub struct Reader {
    word_end: usize,
    /// The last stretch of base64.
    base64: Range<usize>,
}

impl Reader {
    pub fn is_deep_in_base64(&self, at: usize) -> bool {
        self.base64.start + BASE64_EDGE <= at && at + BASE64_EDGE <= self.base64.end
    }

    /// Looks at the word around the dense piece that begins at an offset.
    pub fn examine(&mut self, text: &str, piece: usize, clues: &mut Vec<Clue>) {
        let rest = &text.as_bytes()[piece..];
        let is_inside_base64 = (self.base64.start + BASE64_EDGE..self.base64.end).contains(&piece);
        if piece < self.word_end
            || is_inside_base64
            || !rest.first_chunk().is_some_and(may_be_random)
        {
            return;
        }
        if piece >= self.base64.end {
            self.base64 = piece..piece + base64_length(rest);
        }
        self.word_end = read_word(text, piece, clues);
    }
}

/// In whole pieces, whose bytes are tested at once.
fn base64_length(bytes: &[u8]) -> usize {
    let is_part = |it: u8| {
        it.is_ascii_alphanumeric() | (it == b'+') | (it == b'/') | (it == b'-') | (it == b'_')
    };
    let is_base64 =
        |piece: &&[u8; PIECE]| piece.iter().fold(true, |all, &byte| all & is_part(byte));
    bytes.as_chunks().0.iter().take_while(is_base64).count() * PIECE
}

/// Returns where the word ends.
fn read_word(text: &str, piece: usize, clues: &mut Vec<Clue>) -> usize {
    let bytes = text.as_bytes();
    let start =
        piece - bytes[..piece].iter().rev().take(LONGEST).take_while(|&&it| is_part(it)).count();
    let end = piece
        + PIECE
        + bytes[piece + PIECE..].iter().take(LONGEST).take_while(|&&it| is_part(it)).count();
    if end - start >= SHORTEST && piece - start < LONGEST && !pattern::is_in_base64(bytes, start) {
        let has_lead = bytes[start] == b'-'
            || matches!(bytes[..start].last(), Some(b'\\' | b'[' | b';' | b'%'));
        let last_start = (start + if has_lead { LONGEST_LEAD } else { 0 }).min(end - SHORTEST);
        let is_escape = |at: usize| bytes[..at].ends_with(b"\\");
        for start in
            (start..=last_start).filter(|&at| !is_escape(at) && pattern::starts_word(bytes, at))
        {
            add_clues(text, start..end, clues);
        }
    }
    end
}

fn add_clues(text: &str, Range { start, end }: Range<usize>, clues: &mut Vec<Clue>) {
    let word = text[start..end].trim_end_matches('.');
    for &(keyword, index) in KEYWORDS.iter() {
        let begins = word.bytes().next() == keyword.bytes().next() && word.starts_with(keyword);
        if begins && wording::is_generated(word) {
            clues.push(Clue { start, end: start + keyword.len(), kind: Kind::Rule(index) });
        }
    }
    if word.len() < LONGEST && is_prefixed_token(word) && !is_called_id(&text[..start]) {
        clues.push(Clue { start, end: start + word.len(), kind: Kind::PrefixedWord });
    }
}

/// Logs join their records by such fields.
fn is_called_id(before: &str) -> bool {
    let name = before.trim_end_matches(['"', '\\', ':', '=', ' ']);
    ["\"id", "_id", "Id", "ID"].iter().any(|ending| name.ends_with(ending))
}

/// `acme_live_` or the like, and then more random characters than an identifier has.
fn is_prefixed_token(word: &str) -> bool {
    let is_prefix = |it: u8| it.is_ascii_lowercase() || it.is_ascii_digit() || b"_-".contains(&it);
    let lead = &word[..run(word.as_bytes(), LONGEST_PREFIX, is_prefix)];
    let Some(sign) = lead.rfind(['_', '-']) else { return false };
    let (prefix, body) = word.split_at(sign + 1);
    let is_one_piece = body.bytes().all(|it| it.is_ascii_alphanumeric());
    let has = |words| prefix.split(['_', '-']).any(|it| is_among(it, words));
    body.len() >= SHORTEST_BODY
        && (is_one_piece || (wording::is_scrambled(body) && !body.contains('.')))
        && prefix.starts_with(|first: char| first.is_ascii_lowercase())
        && !has(PUBLIC_PREFIXES)
        && wording::is_generated(body)
        && !wording::ends_in_filler(body)
        && (has(SECRET_PREFIXES)
            || (prefix.ends_with('_') && !body.bytes().all(|it| it.is_ascii_hexdigit())))
}
