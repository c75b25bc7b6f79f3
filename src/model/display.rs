//! Stored values as the commands, the pages and the TUI all put them to people.

use serde_json::Value;

use super::{ExportFormat, Hit, Notice, Role, StoredEvent, Timestamp, command_line, patch};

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
/// The fields of a tool's input that best say what it was asked, best first.
#[rustfmt::skip]
const SUBJECT_FIELDS: &[&str] = &[
    "command", "cmd", "pattern", "file_path", "filePath", "notebook_path", "path", "query", "url",
    "description", "prompt",
];
const SUBJECT_BYTES: usize = 240;

/// Without anything that could control a terminal.
pub fn safe_lines(text: &str) -> String {
    let is_dangerous = |letter: char| {
        letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let text = console::strip_ansi_codes(text).replace("\r\n", "\n");
    text.chars()
        .map(|letter| {
            if is_dangerous(letter) && !matches!(letter, '\n' | '\t') { '\u{fffd}' } else { letter }
        })
        .collect()
}

/// On one line.
pub fn safe(text: &str) -> String {
    safe_lines(text).replace(['\n', '\t'], " ")
}

pub fn number(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// `1 session`, `2,000 sessions`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// `950`, `12.4k`, `3.1M`.
pub fn rounded(count: u64) -> String {
    let units = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")];
    match units.into_iter().find(|(size, _)| count as f64 >= *size) {
        Some((size, unit)) => format!("{:.1}{unit}", count as f64 / size),
        None => count.to_string(),
    }
}

pub fn agent_name(provider: &str) -> &str {
    match provider {
        "aider" => "Aider",
        "amp" => "Amp",
        "chatgpt" => "ChatGPT",
        "claude_code" => "Claude Code",
        "cline" => "Cline",
        "codex" => "Codex",
        "copilot" => "Copilot",
        "cursor" => "Cursor",
        "gemini" => "Gemini",
        "opencode" => "OpenCode",
        "pi_agent" => "Pi",
        "qwen" => "Qwen",
        other => other,
    }
}

/// At most `bytes` from the start, and whole characters.
pub fn start_of(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

impl Hit {
    pub fn label(&self) -> &str {
        self.title.as_deref().filter(|title| !title.is_empty()).unwrap_or("Untitled session")
    }

    pub fn time(&self) -> Timestamp {
        Timestamp::from_micros(self.created_at.unwrap_or_default().saturating_mul(1000))
    }

    /// Like [`Self::snippet_runs`], without the Markdown that clutters a message on one line.
    pub fn readable_runs(&self) -> impl Iterator<Item = (String, bool)> {
        let is_prose = self.tool_name.as_deref().is_none_or(str::is_empty);
        self.snippet_runs().into_iter().map(move |(run, is_match)| match is_prose {
            true => (run.replace("**", "").replace('`', ""), is_match),
            false => (run.to_owned(), is_match),
        })
    }

    /// The tool, else the role.
    pub fn speaker(&self) -> &str {
        let tool = self.tool_name.as_deref().filter(|name| !name.is_empty());
        tool.unwrap_or(self.role.unwrap_or_default().as_str())
    }
}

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
            tool_input_json: super::RawJson::parse(input),
            ..StoredEvent::default()
        };
        call.subject(Some("/app"))
    };
    assert_eq!(subject(r#"{"command": ["bash", "-lc", "ls\n  -l"]}"#), "ls -l");
    assert_eq!(subject(r#"{"input": "*** Begin Patch\n*** Add File: /app/a.rs\n+b"}"#), "a.rs");
    assert_eq!(subject(r#"{"other": "\u001b[31mred"}"#), "red");
}
