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

#[derive(Clone, Copy)]
pub struct ExportChoice {
    pub label: &'static str,
    pub format: ExportFormat,
    pub has_tools: bool,
}

pub const EXPORTS: [ExportChoice; 6] = [
    ExportChoice { label: "Markdown", format: ExportFormat::Markdown, has_tools: false },
    ExportChoice {
        label: "Markdown with tool calls",
        format: ExportFormat::Markdown,
        has_tools: true,
    },
    ExportChoice { label: "HTML", format: ExportFormat::Html, has_tools: true },
    ExportChoice { label: "Plain text", format: ExportFormat::Text, has_tools: false },
    ExportChoice { label: "JSON", format: ExportFormat::Json, has_tools: true },
    ExportChoice { label: "Source log", format: ExportFormat::Jsonl, has_tools: true },
];
