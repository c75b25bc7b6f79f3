//! Private keys in PEM armour: whole or cut at either end, and with line numbers, diff signs or
//! quotes between their lines.

use std::ops::Range;

use memchr::memmem;

use super::span::Span;

pub const KEYWORD: &str = "PRIVATE KEY";
const DASHES: &str = "-----";
const LONGEST_LABEL: usize = 32;
/// Room between two lines of a key for a file name, or for the headers of an encrypted key.
const WIDEST_GAP: usize = 200;
const FULL_LINE: usize = 40;
const SHORT_LINE: usize = 16;

struct Armour {
    range: Range<usize>,
    opens: bool,
}

/// `keyword` is where [`KEYWORD`] starts. A marker with no key beside it is only a mention.
pub fn find(text: &str, keyword: usize) -> Option<Span> {
    let bytes = text.as_bytes();
    let armour = armour(bytes, keyword)?;
    let range = if armour.opens {
        armour.range.start..key_end(bytes, armour.range.end)?
    } else {
        key_start(bytes, armour.range.start)?..armour.range.end
    };
    Some(Span::new(range, "[PRIVATE_KEY]"))
}

fn armour(bytes: &[u8], keyword: usize) -> Option<Armour> {
    let from = keyword.saturating_sub(LONGEST_LABEL);
    let start = from + memmem::rfind(&bytes[from..keyword], DASHES.as_bytes())?;
    let label = &bytes[start + DASHES.len()..keyword];
    let rest = &bytes[keyword + KEYWORD.len()..];
    let rest = rest.strip_prefix(b" BLOCK").unwrap_or(rest).strip_prefix(DASHES.as_bytes())?;
    let opens = label.starts_with(b"BEGIN ");
    (opens || label.starts_with(b"END "))
        .then_some(Armour { range: start..bytes.len() - rest.len(), opens })
}

fn key_end(bytes: &[u8], start: usize) -> Option<usize> {
    let limit =
        memmem::find(&bytes[start..], DASHES.as_bytes()).map_or(bytes.len(), |at| start + at);
    let mut end = start;
    for run in runs(bytes, start..limit) {
        if !is_gap(&bytes[end..run.start]) {
            break;
        }
        let follows_directly = || runs(bytes, end..run.start).all(|it| is_line_number(&bytes[it]));
        let shortest = if follows_directly() { SHORT_LINE } else { FULL_LINE };
        if is_key_line(&bytes[run.clone()], shortest) {
            end = run.end;
        }
    }
    let label = &bytes[limit..bytes.len().min(limit + LONGEST_LABEL + KEYWORD.len())];
    let closing = memmem::find(label, KEYWORD.as_bytes())
        .and_then(|at| armour(bytes, limit + at))
        .filter(|armour| !armour.opens);
    match closing {
        Some(closing) if end > start && is_gap(&bytes[end..limit]) => Some(closing.range.end),
        Some(closing) if is_only_base64(&bytes[start..limit]) => Some(closing.range.end),
        _ => (end > start).then_some(end),
    }
}

fn key_start(bytes: &[u8], end: usize) -> Option<usize> {
    let limit = memmem::rfind(&bytes[..end], DASHES.as_bytes()).unwrap_or(0);
    let lines = runs(bytes, limit..end).filter(|run| is_key_line(&bytes[run.clone()], FULL_LINE));
    let key = lines.reduce(|key, line| {
        if is_gap(&bytes[key.end..line.start]) { key.start..line.end } else { line }
    })?;
    is_gap(&bytes[key.end..end]).then_some(key.start)
}

/// Runs of base64 characters, without the letter of an escape such as `\n`.
fn runs(bytes: &[u8], within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut at = within.start;
    bytes[within].split(|byte| !is_base64(byte)).filter_map(move |run| {
        let is_escaped = bytes[..at].ends_with(b"\\") && matches!(run, [b'n' | b'r' | b't', ..]);
        let range = at + usize::from(is_escaped)..at + run.len();
        at = range.end + 1;
        (!range.is_empty()).then_some(range)
    })
}

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(byte)
}

fn is_only_base64(body: &[u8]) -> bool {
    body.iter().all(|byte| is_base64(byte) || byte.is_ascii_whitespace())
        && body.contains(&b'\n')
        && body.iter().any(u8::is_ascii_alphabetic)
}

/// Paths and identifiers have fewer capitals.
fn is_key_line(run: &[u8], shortest: usize) -> bool {
    run.len() >= shortest && run.iter().filter(|it| it.is_ascii_uppercase()).count() * 5 > run.len()
}

fn is_line_number(run: &[u8]) -> bool {
    !run.iter().any(u8::is_ascii_alphabetic)
}

/// A bracket means that code or a line of JSON comes between.
fn is_gap(gap: &[u8]) -> bool {
    gap.len() <= WIDEST_GAP && !gap.iter().any(|byte| b"{}[]".contains(byte))
}
