//! The words inside an ASCII word, by which it is found too.

use std::iter::successors;
use std::ops::Range;

/// More humps than this is base64, not a name.
const MAX_HUMPS: usize = 8;
const MAX_NAME_BYTES: usize = 64;

/// Whether this is indexed when it stands inside another word.
pub fn is_part(word: &[u8]) -> bool {
    word.is_ascii() && (word.len() > 1 || word.first().is_some_and(u8::is_ascii_digit))
}

/// Adds all that is indexed at a word's position besides the word, in no order.
pub fn add_all(text: &[u8], word: Range<usize>, parts: &mut Vec<Range<usize>>) {
    add_name_parts(text, word.clone(), parts);
    // `\ntotal` may be a new line or a folder, so it is indexed both ways.
    if let Some(rest) = after_escape(text, word.clone()) {
        parts.push(rest.clone());
        add_name_parts(text, rest, parts);
    }
    parts.extend(dotted(text, word));
}

fn add_name_parts(text: &[u8], word: Range<usize>, parts: &mut Vec<Range<usize>>) {
    let mut initial = None;
    for hump in humps(text, word.clone()) {
        parts.extend((hump != word && hump.len() > 1).then(|| hump.clone()));
        parts.extend(runs(text, hump.clone()).filter(|run| is_part(&text[run.clone()])));
        // `OAuth` is one word, though it looks like two.
        let letters = text[hump.clone()].iter().take_while(|byte| byte.is_ascii_alphabetic());
        let joined = initial.map(|start| start..hump.start + letters.count());
        parts.extend(joined.filter(|joined| *joined != word));
        initial = (hump.len() == 1 && text[hump.start].is_ascii_uppercase()).then_some(hump.start);
    }
}

/// `HTTPServer` is `HTTP` and `Server`, and `utf8Decode` is `utf8` and `Decode`. What is no name has
/// none.
pub fn humps(text: &[u8], word: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let end = word.end;
    let humps = split(word.clone(), move |at| {
        text[at].is_ascii_uppercase()
            && (!text[at - 1].is_ascii_uppercase()
                || (at + 1 < end && text[at + 1].is_ascii_lowercase()))
    });
    let is_name = word.len() <= MAX_NAME_BYTES && humps.clone().nth(MAX_HUMPS).is_none();
    humps.take_while(move |_| is_name)
}

/// The letters and the digits of `utf8` or `sha256sum`. A hash has none, nor has a plain word.
pub fn runs(text: &[u8], hump: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let bytes = &text[hump.clone()];
    let runs = split(hump, |at| text[at].is_ascii_digit() != text[at - 1].is_ascii_digit());
    let is_hash =
        bytes.starts_with(b"0x") || (bytes.len() > 3 && bytes.iter().all(u8::is_ascii_hexdigit));
    let is_mixed = !is_hash && (2..=3).contains(&runs.clone().count());
    runs.take_while(move |_| is_mixed)
}

/// The number that ends this word, a dot and another number. Without it `1.2` could not be told from
/// the list `1, 2`.
pub fn dotted(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let is_digit = |byte: &&u8| byte.is_ascii_digit();
    let after = text[word.end..].strip_prefix(b".")?.iter().take_while(is_digit).count();
    let before = text[word.clone()].iter().rev().take_while(is_digit).count();
    (before > 0 && after > 0).then(|| word.end - before..word.end + 1 + after)
}

/// What follows `\n`, `\u003c`, `%2F` or `[31m`, which tools print as they stand in JSON and URLs.
#[inline]
pub fn after_escape(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let is_hex =
        |digits: Option<&[u8]>| digits.is_some_and(|it| it.iter().all(u8::is_ascii_hexdigit));
    let length = match (text[..word.start].last()?, &text[word.clone()]) {
        (b'\\', [b'n' | b'r' | b't', ..]) => 1,
        (b'\\', [b'u', rest @ ..]) if is_hex(rest.get(..4)) => 5,
        (b'%', [b'0' | b'2'..=b'7', second, ..]) if second.is_ascii_hexdigit() => 2,
        (b'[' | b';', [b'0'..=b'9', b'm', ..]) => 2,
        (b'[' | b';', [b'0'..=b'9', b'0'..=b'9', b'm', ..]) => 3,
        _ => return None,
    };
    Some(word.start + length..word.end).filter(|rest| rest.len() > 1)
}

fn split(
    whole: Range<usize>,
    begins_part: impl Fn(usize) -> bool + Clone,
) -> impl Iterator<Item = Range<usize>> + Clone {
    let end = whole.end;
    let part_from = move |start: usize| {
        (start < end).then(|| start..(start + 1..end).find(|at| begins_part(*at)).unwrap_or(end))
    };
    successors(part_from(whole.start), move |part| part_from(part.end))
}
