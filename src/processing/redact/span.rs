//! Where a secret is, and what takes its place.

use std::cmp::Reverse;
use std::ops::Range;

/// For a secret that is known by its surroundings and not by its shape.
pub const REDACTED: &str = "[REDACTED]";

#[derive(Clone, Debug)]
pub struct Span {
    pub range: Range<usize>,
    /// Needs no escaping in JSON.
    pub placeholder: &'static str,
}

impl Span {
    pub fn new(range: Range<usize>, placeholder: &'static str) -> Self {
        Self { range, placeholder }
    }

    /// `part` is a slice of `text`.
    pub fn over(text: &str, part: &str) -> Self {
        Self::new(0..part.len(), REDACTED).moved(offset(text, part))
    }

    pub fn moved(self, by: usize) -> Self {
        Self::new(self.range.start + by..self.range.end + by, self.placeholder)
    }
}

/// Where a slice of `text` begins in it.
pub fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

#[derive(Clone, Copy, PartialEq)]
pub enum LineBreaks {
    Keep,
    Drop,
}

/// Sorts spans and joins those that overlap. Of equal spans, one that names the kind wins, and of
/// those the one found last, since a header comes before the token that it carries.
pub fn merge(mut spans: Vec<Span>) -> Vec<Span> {
    spans.reverse();
    spans.sort_by_key(|it| (it.range.start, Reverse(it.range.end), it.placeholder == REDACTED));
    spans.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    spans
}

/// Takes merged spans.
pub fn replace(text: &str, spans: &[Span], line_breaks: LineBreaks) -> String {
    let mut redacted = String::with_capacity(text.len());
    let mut copied = 0;
    for span in spans {
        let start = text.floor_char_boundary(span.range.start).max(copied);
        let end = text.ceil_char_boundary(span.range.end).max(start);
        redacted.push_str(&text[copied..start]);
        redacted.push_str(span.placeholder);
        if line_breaks == LineBreaks::Keep {
            redacted.extend(text[start..end].matches('\n'));
        }
        copied = end;
    }
    redacted + &text[copied..]
}
