//! An event as a transcript shows it.

use serde_json::Value;

use super::{safe, start_of};
use crate::model::{Notice, Role, StoredEvent, command_line, patch};

/// The fields of a tool's input that best say what it was asked, best first.
#[rustfmt::skip]
const SUBJECT_FIELDS: &[&str] = &[
    "command", "cmd", "pattern", "file_path", "filePath", "notebook_path", "path", "query", "url",
    "description", "prompt",
];

const SUBJECT_BYTES: usize = 240;

impl StoredEvent {
    pub fn is_call(&self) -> bool {
        self.role.is_call_to(self.tool_name.as_deref())
    }

    /// A prompt, a reply or a subagent's task, which a transcript shows unfolded.
    pub fn is_message(&self) -> bool {
        (matches!(self.role, Role::User | Role::Assistant) && !self.is_call())
            || self.notice == Some(Notice::Task)
    }

    /// A message's text or a tool's output.
    pub fn body(&self) -> &str {
        self.tool_output_text.as_deref().or(self.content_text.as_deref()).unwrap_or_default()
    }

    /// Who or what it is from.
    pub fn speaker(&self) -> &str {
        match (self.role, self.notice) {
            (Role::User, _) => "User",
            (Role::Assistant, _) => self.tool_name.as_deref().unwrap_or("Assistant"),
            (Role::Tool, _) => "Result",
            (_, Some(Notice::Command)) => "Command",
            (_, Some(Notice::Task)) => "Task",
            (_, Some(Notice::Interrupt)) => "Interrupted",
            (_, Some(Notice::ApiError)) => "Model error",
            (_, Some(Notice::Compaction)) => "Compacted",
            _ => "Context",
        }
    }

    /// The event in one line: a call's command or file, else how its text begins. Paths are from
    /// the session's `folder`.
    pub fn subject(&self, folder: Option<&str>) -> String {
        let input = self.tool_input_json.as_ref().filter(|_| self.is_call());
        let asked = input.map(|input| {
            let named = input.read().as_ref().and_then(named_subject);
            let text = named.unwrap_or_else(|| input.values());
            match text.contains(patch::OPENING) {
                true => patch::files(&text).collect::<Vec<_>>().join(", "),
                false => text,
            }
        });
        let text = start_of(asked.as_deref().unwrap_or(self.body()).trim_start(), SUBJECT_BYTES);
        let inside = folder.filter(|folder| folder.len() > 1).map(|folder| format!("{folder}/"));
        let text = inside.map_or_else(|| text.to_owned(), |inside| text.replace(&inside, ""));
        safe(&text).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

fn named_subject(input: &Value) -> Option<String> {
    SUBJECT_FIELDS.iter().find_map(|field| match input.get(field)? {
        Value::String(text) => Some(text.clone()),
        words => Some(command_line(&serde_json::from_value::<Vec<String>>(words.clone()).ok()?)),
    })
}

#[test]
fn a_call_is_told_by_its_command_or_its_files() {
    let subject = |input: &str| {
        let call = StoredEvent {
            role: Role::Assistant,
            tool_name: Some("tool".into()),
            tool_input_json: crate::model::RawJson::parse(input),
            ..StoredEvent::default()
        };
        call.subject(Some("/app"))
    };
    assert_eq!(subject(r#"{"command": ["bash", "-lc", "ls\n  -l"]}"#), "ls -l");
    assert_eq!(subject(r#"{"input": "*** Begin Patch\n*** Add File: /app/a.rs\n+b"}"#), "a.rs");
    assert_eq!(subject(r#"{"other": "\u001b[31mred"}"#), "red");
}
