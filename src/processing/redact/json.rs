//! Finds secrets in the strings of JSON that may be cut short, decoding only those with a clue.

use std::ops::Range;

use memchr::{memchr, memchr2};

use super::clue::Clue;
use super::line::ITEM_BREAK;
use super::name::Name;
use super::span::{self, Span};
use super::value::{self, Form};
use super::{field, manifest};

/// How many strings may stand between a `name` field and its `value`.
const NEAR_STRINGS: usize = 8;
/// How many strings may stand between a resource's kind and its values.
const RESOURCE_STRINGS: usize = 64;

/// A string's content, still escaped.
struct Literal {
    range: Range<usize>,
    link: Link,
}

/// What lies between a string and the one before it.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    Nothing,
    Colon,
    Comma,
    /// The string is the first key of a field's object.
    Opening,
    /// The string begins a field's array.
    FirstItem,
    /// An object ended.
    Closing,
    Other,
}

/// `None` if that part of the text is not JSON. `find_inside` searches a decoded string.
pub fn find(
    text: &str,
    part: Range<usize>,
    clues: &[Clue],
    find_inside: &dyn Fn(&str) -> Vec<Span>,
) -> Option<Vec<Span>> {
    let literals = literals(&text.as_bytes()[..part.end], part.start)?;
    let has_clue = |range: Range<usize>| {
        let next = clues.get(clues.partition_point(|clue| clue.start < range.start));
        next.is_some_and(|clue| clue.start < range.end)
    };
    let mut spans = Vec::new();
    for (index, literal) in literals.iter().enumerate().filter(|(_, it)| it.link == Link::Colon) {
        if matches!(&text[literal.range.clone()], "Secret" | field::GENERATED_PASSWORD) {
            find_in_resource(text, &literals, index, &mut spans);
        }
    }
    let mut next = 0;
    while let Some(first) = literals.get(next) {
        let index = next;
        next += 1;
        while first.link != Link::Colon && literals.get(next).is_some_and(is_later_item) {
            next += 1;
        }
        let items = &literals[index..next];
        let name = names_of(text, &literals, index)
            .filter(|name| has_clue(name.range.clone()))
            .find_map(|name| Name::read(&decode(&text[name.range.clone()])));
        if name.is_some() || has_clue(first.range.start..literals[next - 1].range.end) {
            find_in_items(text, items, name, find_inside, &mut spans);
        }
    }
    Some(spans)
}

/// The values of a Kubernetes `Secret` or of a password in Terraform's state, whose kind is the
/// string at `kind`.
fn find_in_resource(text: &str, literals: &[Literal], kind: usize, spans: &mut Vec<Span>) {
    let written = |at: usize| &text[literals[at].range.clone()];
    let end = literals.len().min(kind + RESOURCE_STRINGS);
    let is_value = |at: &usize| literals[*at].link == Link::Colon;
    let mut redact = |at: usize| spans.push(Span::over(text, written(at)));
    if written(kind - 1) == "type" && written(kind) == field::GENERATED_PASSWORD {
        let result = (kind..end).filter(is_value).find(|at| written(at - 1) == "result");
        result.filter(|&at| value::is_password(written(at))).into_iter().for_each(redact);
    } else if written(kind - 1) == "kind" {
        let is_data = |at: &usize| {
            literals[*at].link == Link::Opening && manifest::DATA_FIELDS.contains(&written(at - 1))
        };
        let near = (kind.saturating_sub(RESOURCE_STRINGS)..end).filter(is_data);
        let Some(first) = near.min_by_key(|at| at.abs_diff(kind)) else { return };
        let entries = (first..end).take_while(|&at| literals[at].link != Link::Closing);
        for at in entries.filter(is_value) {
            if manifest::is_secret(written(at - 1), written(at)) {
                redact(at);
            }
        }
    }
}

fn is_later_item(literal: &Literal) -> bool {
    literal.link == Link::Comma
}

/// What may name a string: its key. If that is `value` or the like, also the object's own key,
/// and the X of a `"name": "X"` in the same object.
fn names_of<'a>(
    text: &'a str,
    literals: &'a [Literal],
    index: usize,
) -> impl Iterator<Item = &'a Literal> {
    let written = move |at: usize| &text[literals[at].range.clone()];
    let is_value = matches!(literals[index].link, Link::Colon | Link::FirstItem);
    let key = index.checked_sub(1).filter(|_| is_value);
    let others = key.filter(|&key| field::holds_value(written(key))).map(move |key| {
        let is_inside =
            move |at: &usize| !matches!(literals[*at].link, Link::Opening | Link::Closing);
        let before = (1..=key).rev().take(NEAR_STRINGS).take_while(is_inside).count();
        let after = (index + 1..literals.len()).take(NEAR_STRINGS).take_while(is_inside).count();
        let first = key - before;
        let siblings = (first + 1..=index + after).filter(move |&at| {
            literals[at].link == Link::Colon && field::holds_name(written(at - 1))
        });
        first
            .checked_sub(1)
            .filter(|_| literals[first].link == Link::Opening)
            .into_iter()
            .chain(siblings)
    });
    key.into_iter().chain(others.into_iter().flatten()).map(|at| &literals[at])
}

fn find_in_items(
    text: &str,
    items: &[Literal],
    name: Option<Name>,
    find_inside: &dyn Fn(&str) -> Vec<Span>,
    spans: &mut Vec<Span>,
) {
    let decoded: Vec<_> = items.iter().map(|item| decode(&text[item.range.clone()])).collect();
    let joined = decoded.join(char::from(ITEM_BREAK).encode_utf8(&mut [0; 4]));
    // A list under such a name often holds the names of secrets.
    let form = if items[0].link == Link::Colon { Form::Quoted } else { Form::Nearby };
    let named = name.and_then(|it| value::secret(it, &decoded[0], form));
    let found = span::merge(named.into_iter().chain(find_inside(&joined)).collect());

    let mut found = found.as_slice();
    let mut start = 0;
    for (item, decoded) in items.iter().zip(&decoded) {
        let end = start + decoded.len();
        found = &found[found.partition_point(|span| span.range.end <= start)..];
        let mut offsets = Offsets { escaped: &text[item.range.clone()], at: 0, decoded_at: 0 };
        for span in found.iter().take_while(|span| span.range.start < end) {
            let from = offsets.escaped_offset(span.range.start.saturating_sub(start));
            let to = offsets.escaped_offset(span.range.end.min(end) - start);
            let placeholder = if span.range.start < start { "" } else { span.placeholder };
            if from < to {
                spans.push(Span::new(from..to, placeholder).moved(item.range.start));
            }
        }
        start = end + 1;
    }
}

fn literals(bytes: &[u8], mut at: usize) -> Option<Vec<Literal>> {
    let mut literals = Vec::new();
    let mut link = Link::Other;
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        link = match byte {
            b'"' => {
                let end = string_end(bytes, at);
                literals.push(Literal { range: at..end, link });
                at = end + 1;
                Link::Nothing
            }
            b' ' | b'\t' | b'\r' | b'\n' => link,
            b':' if link == Link::Nothing => Link::Colon,
            b',' if link == Link::Nothing => Link::Comma,
            b'{' if link == Link::Colon => Link::Opening,
            b'[' if link == Link::Colon => Link::FirstItem,
            b'}' => Link::Closing,
            _ if link == Link::Closing && b"{[],".contains(&byte) => Link::Closing,
            b'{' | b'[' | b']' | b':' | b',' => Link::Other,
            b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E' => Link::Other,
            _ => {
                let rest = &bytes[at - 1..];
                let mut words = ["true", "false", "null"].into_iter().map(str::as_bytes);
                at +=
                    words.find(|word| rest.starts_with(word) || word.starts_with(rest))?.len() - 1;
                Link::Other
            }
        };
    }
    Some(literals)
}

/// The closing quote, or the end of a string that is cut.
fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(offset) = bytes.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        if bytes[at + offset] == b'"' {
            return at + offset;
        }
        at += offset + 2;
    }
    bytes.len()
}

/// Unlike a JSON parser it accepts broken escapes, and agrees with `Offsets` on every length.
fn decode(mut escaped: &str) -> String {
    let mut decoded = String::with_capacity(escaped.len());
    while let Some(at) = memchr(b'\\', escaped.as_bytes()) {
        let (character, length) = unescape(&escaped[at..]);
        decoded.push_str(&escaped[..at]);
        decoded.push(character);
        escaped = &escaped[at + length..];
    }
    decoded + escaped
}

/// The character that a leading escape stands for, and the escape's length.
fn unescape(escape: &str) -> (char, usize) {
    let unit =
        |at: usize| u16::from_str_radix(escape.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    match escape.as_bytes().get(1) {
        Some(b'n') => ('\n', 2),
        Some(b't') => ('\t', 2),
        Some(b'r') => ('\r', 2),
        Some(b'b') => ('\u{8}', 2),
        Some(b'f') => ('\u{c}', 2),
        Some(&byte @ (b'"' | b'\\' | b'/')) => (byte.into(), 2),
        _ => match char::decode_utf16([0, 6].into_iter().map_while(unit)).next() {
            Some(Ok(character)) => (character, 6 * character.len_utf16()),
            Some(Err(_)) => (char::REPLACEMENT_CHARACTER, 6),
            None => ('\\', 1),
        },
    }
}

/// Turns rising offsets in a decoded string into offsets in its escaped form.
struct Offsets<'a> {
    escaped: &'a str,
    at: usize,
    decoded_at: usize,
}

impl Offsets<'_> {
    fn escaped_offset(&mut self, decoded_offset: usize) -> usize {
        while self.decoded_at < decoded_offset
            && let Some(&byte) = self.escaped.as_bytes().get(self.at)
        {
            let (decoded, escaped) = if byte == b'\\' {
                let (character, length) = unescape(&self.escaped[self.at..]);
                (character.len_utf8(), length)
            } else {
                (1, 1)
            };
            self.decoded_at += decoded;
            self.at += escaped;
        }
        self.at
    }
}
