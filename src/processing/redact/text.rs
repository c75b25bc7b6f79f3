//! Follows each clue in a text, and hands the lines that are JSON to the JSON reader.

use memchr::{memchr2, memrchr2};
use serde::de::IgnoredAny;

use super::clue::{self, Clue, Kind};
use super::line::ITEM_BREAK;
use super::span::{self, REDACTED, Span};
use super::{assignment, command, json, manifest, pattern, pem, pipe, table, url};

/// JSON inside more strings than this is read as plain text.
const DEEPEST_JSON: usize = 6;

/// Merged spans. `depth` is the number of JSON strings that the text was inside.
pub fn find(text: &str, depth: usize) -> Vec<Span> {
    let clues = clue::find(text);
    if clues.is_empty() {
        return Vec::new();
    }
    let reads_json = depth < DEEPEST_JSON;
    let find_inside = |string: &str| find(string, depth + 1);
    if reads_json
        && is_json_document(text)
        && let Some(spans) = json::find(text, 0..text.len(), &clues, &find_inside)
    {
        return span::merge(spans);
    }

    let bytes = text.as_bytes();
    let mut spans = Vec::new();
    let mut readers = Readers::default();
    let mut rest = clues.as_slice();
    while let Some(first) = rest.first() {
        let start = memrchr2(b'\n', ITEM_BREAK, &bytes[..first.start]).map_or(0, |at| at + 1);
        let end = memchr2(b'\n', ITEM_BREAK, &bytes[first.end..])
            .map_or(bytes.len(), |at| first.end + at);
        let on_line;
        (on_line, rest) = rest.split_at(rest.partition_point(|clue| clue.start < end));
        let may_be_json = reads_json && text[start..end].trim_start().starts_with(['{', '[']);
        match may_be_json.then(|| json::find(text, start..end, on_line, &find_inside)).flatten() {
            Some(found) => spans.extend(found),
            None => follow(text, on_line, &mut readers, &mut spans),
        }
    }
    span::merge(spans)
}

/// A lone string or a value over several lines, neither of which shows line by line.
fn is_json_document(text: &str) -> bool {
    let text = text.trim();
    (text.starts_with('"') || (text.starts_with(['{', '[']) && text.contains('\n')))
        && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// None of them reads a long stretch twice, which keeps the time linear.
#[derive(Default)]
struct Readers {
    values: assignment::Reader,
    tables: table::Reader,
    manifests: manifest::Reader,
    patterns: pattern::Matcher,
}

fn follow(text: &str, clues: &[Clue], readers: &mut Readers, spans: &mut Vec<Span>) {
    let Readers { values, tables, manifests, patterns } = readers;
    for &Clue { start, end, kind } in clues {
        match kind {
            Kind::Rule(index) => spans.extend(patterns.find(text, start..end, index)),
            Kind::PrefixedWord => spans.push(Span::new(start..end, REDACTED)),
            Kind::Name => {
                spans.extend(values.find(text, end));
                tables.find(text, end, spans);
            }
            Kind::Command(index) => spans.extend(command::find(text, end, index)),
            Kind::Pipe => spans.extend(pipe::find(text, start)),
            Kind::Manifest => manifests.find(text, start, end, spans),
            Kind::Url => spans.extend(url::find(text, end)),
            Kind::PrivateKey => spans.extend(pem::find(text, start)),
            Kind::Escape => {}
        }
    }
}
