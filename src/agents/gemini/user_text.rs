//! What Gemini CLI, and Qwen Code after it, put in the conversation in another's name.

use crate::agents::content::inside;
use crate::agents::slots::{notice, prompt};
use crate::model::{Event, Notice};

/// Put in the model's mouth after the summary of a compressed conversation.
pub const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";
const PASTED_FILES: &str = "--- Content from referenced files ---";
const STEERING: &str = "User steering update:";
const OPENINGS: &[(&str, Notice)] = &[
    ("I ran the following shell command:\n```", Notice::Command),
    ("Here is the user's editor context as a JSON object.", Notice::Context),
    ("Here is a summary of changes in the user's editor context,", Notice::Context),
];

pub fn user_event(text: &str, is_subagent: bool) -> Option<Event> {
    if is_snapshot(text) {
        return notice(Notice::Compaction, text);
    }
    if let Some((_, kind)) = OPENINGS.iter().find(|(opening, _)| text.starts_with(opening)) {
        return notice(*kind, text);
    }
    let hint = text.strip_prefix(STEERING).and_then(|rest| inside(rest, "user_input"));
    let before_files = text.split_once(PASTED_FILES).map(|(typed, _)| typed.trim_end());
    prompt(hint.or(before_files).unwrap_or(text), is_subagent)
}

/// The model wrote it, and may have put its notes first or a fence around it.
pub fn is_snapshot(text: &str) -> bool {
    let text = text.trim_start().trim_start_matches("```xml").trim_start();
    text.starts_with("<state_snapshot>")
        || (text.starts_with("<scratchpad>") && text.contains("<state_snapshot>"))
}
