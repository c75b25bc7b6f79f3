//! What the pages and the TUI offer to choose from.

use crate::wire::ExportFormat;

/// The choices of a date filter: a value for `since`, and its name.
pub const PERIODS: [(&str, &str); 5] = [
    ("today", "Today"),
    ("7d", "Past week"),
    ("30d", "Past month"),
    ("90d", "Past quarter"),
    ("365d", "Past year"),
];

/// The exports on offer: a name, a format, and whether it has the tool calls.
pub const EXPORTS: [(&str, ExportFormat, bool); 6] = [
    ("Markdown", ExportFormat::Markdown, false),
    ("Markdown with tool calls", ExportFormat::Markdown, true),
    ("HTML", ExportFormat::Html, true),
    ("Plain text", ExportFormat::Text, false),
    ("JSON", ExportFormat::Json, true),
    ("Source log", ExportFormat::Jsonl, true),
];
