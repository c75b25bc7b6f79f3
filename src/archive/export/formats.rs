//! How each format writes a session.

use std::fmt::Write;

use console::strip_ansi_codes;
use maud::{DOCTYPE, PreEscaped, html};
use serde::Serialize;

use crate::model::{Notice, RawJson, Role, Session, StoredEvent, Timestamp, Zone};
use crate::present::{self, markdown};
use crate::processing::text;
use crate::wire::ExportFormat;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

#[derive(Clone, Copy)]
pub struct Document {
    pub format: ExportFormat,
    pub has_tools: bool,
    pub zone: Zone,
}

impl Document {
    pub fn opening(&self, session: &Session) -> String {
        let (title, details) = (&session.headline, present::details(session, self.zone));
        let list = |bullet: &str| {
            details
                .iter()
                .map(|(label, value)| format!("{bullet}{label}: {}\n", text::one_line(value)))
                .collect::<String>()
        };
        match self.format {
            ExportFormat::Markdown => format!("# {title}\n\n{}", list("- ")),
            ExportFormat::Text => format!("{title}\n\n{}", list("")),
            ExportFormat::Json => "[".to_owned(),
            ExportFormat::Jsonl => String::new(),
            ExportFormat::Html => {
                html! {
                    (DOCTYPE) (PreEscaped("<html lang=\"en\">"))
                    head {
                        meta charset="utf-8";
                        meta name="viewport" content="width=device-width, initial-scale=1";
                        meta http-equiv="Content-Security-Policy" content=(POLICY);
                        title { (title) }
                        style { (PreEscaped(include_str!("export.css"))) }
                    }
                    (PreEscaped("<body><main>"))
                    h1 { (title) }
                    dl { @for (label, value) in &details { div { dt { (label) } dd { (strip_ansi_codes(value)) } } } }
                }
                .0
            }
        }
    }

    pub fn closing(&self) -> &'static str {
        match self.format {
            ExportFormat::Json => "\n]\n",
            ExportFormat::Html => "</main></body></html>\n",
            _ => "",
        }
    }

    pub fn write(&self, event: &StoredEvent, text: &mut String) {
        let message = event.content_text.as_deref().filter(|_| event.role != Role::Tool);
        let is_asked = event.role != Role::System
            || matches!(event.notice, None | Some(Notice::Command | Notice::Task));
        if !self.has_tools && (message.is_none() || !is_asked) {
            return;
        }

        let tools = if self.has_tools { tool_parts(event) } else { Vec::new() };
        let tools =
            tools.into_iter().map(|(label, body)| (present::marked(&label, event.undone), body));
        let time = || self.zone.clock(event.timestamp).format("%Y-%m-%d %H:%M:%S");
        let speaker = match event.role {
            Role::User => "User",
            Role::Assistant => "Assistant",
            Role::Tool | Role::System => "System",
        };
        let speaker = &present::marked(speaker, event.undone);
        match self.format {
            ExportFormat::Jsonl => text.extend([&as_line(event), "\n"]),
            ExportFormat::Json => {
                let bare = StoredEvent { tool_name: None, tool_input_json: None, tool_output_text: None, ..event.clone() };
                let json = serde_json::to_string(&Message { content: message, event: if self.has_tools { event } else { &bare } });
                text.extend([",\n", &json.unwrap_or_default()]);
            }
            ExportFormat::Text => {
                for (label, body) in message.map(|message| (speaker.to_owned(), message.to_owned())).into_iter().chain(tools) {
                    let _ = write!(text, "\n[{}] {label}:\n{body}\n", time());
                }
            }
            ExportFormat::Markdown => {
                if let Some(message) = message {
                    let _ = write!(text, "\n## {speaker} · {}\n\n{message}\n", time());
                    text.extend(markdown::missing_fence(message).into_iter().flat_map(|fence| [fence, "\n"]));
                }
                for (label, body) in tools {
                    let fence = fence(&body);
                    let _ = write!(text, "\n### {label}\n\n{fence}\n{body}\n{fence}\n");
                }
            }
            ExportFormat::Html => text.push_str(
                &html! {
                    @if let Some(message) = message {
                        article class=(event.role.as_str()) {
                            header { (speaker) time { (time()) } }
                            @if event.role == Role::Assistant { (markdown::html(message)) } @else { p.typed { (message) } }
                        }
                    }
                    @for (label, body) in tools { details { summary { (label) } pre { (strip_ansi_codes(&body)) } } }
                }
                .0,
            ),
        }
    }
}

#[derive(Serialize)]
struct Message<'a> {
    content: Option<&'a str>,
    #[serde(flatten)]
    event: &'a StoredEvent,
}

/// A label and a body for the event's call and for its result.
fn tool_parts(event: &StoredEvent) -> Vec<(String, String)> {
    let name = event.tool_name.as_deref().filter(|_| event.role != Role::Tool);
    let input = || event.tool_input_json.as_ref().map(RawJson::named_values).unwrap_or_default();
    let call = name.map(|name| (format!("Tool call: {}", text::one_line(name)), input()));
    let output = event
        .tool_output_text
        .as_ref()
        .or(event.content_text.as_ref().filter(|_| event.role == Role::Tool));
    let result = output.map(|output| {
        (if event.is_error { "Tool error" } else { "Tool result" }.to_owned(), output.clone())
    });
    call.into_iter().chain(result).collect()
}

/// Longer than any run of backticks in the text.
fn fence(text: &str) -> String {
    let runs = memchr::memmem::find_iter(text.as_bytes(), "```").scan(0, |end, start| {
        let length = if start < *end {
            0
        } else {
            text[start..].bytes().take_while(|byte| *byte == b'`').count()
        };
        *end = (*end).max(start + length);
        Some(length)
    });
    "`".repeat(runs.max().unwrap_or(2) + 1)
}

/// Stands in for the source line of an event that came without one.
pub fn as_line(event: &StoredEvent) -> String {
    #[derive(Serialize)]
    struct Line<'a> {
        role: Role,
        timestamp: Timestamp,
        #[serde(skip_serializing_if = "Option::is_none")]
        content: &'a Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        tool_name: &'a Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        tool_input: &'a Option<RawJson>,
        #[serde(skip_serializing_if = "Option::is_none")]
        tool_output: &'a Option<String>,
    }
    let StoredEvent {
        role,
        timestamp,
        content_text: content,
        tool_name,
        tool_input_json: tool_input,
        tool_output_text: tool_output,
        ..
    } = event;
    let line =
        Line { role: *role, timestamp: *timestamp, content, tool_name, tool_input, tool_output };
    // A tool's input is kept as it was written, perhaps over several lines.
    serde_json::to_string(&line).unwrap_or_default().replace(['\n', '\r'], " ")
}
