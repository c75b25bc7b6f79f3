//! OpenCode's sessions, messages and parts, which have much the same shape in all its stores.

use serde::Deserialize;

use super::PROVIDER;
use crate::agents::content::{Text, join_lines};
use crate::agents::documents::Draft;
use crate::agents::slots::{Slots, interruption, notice, prompt, reply, response};
use crate::agents::tools::{common_call, exited_badly, output_text};
use crate::model::json::lenient;
use crate::model::{Event, Notice, RawJson, Timestamp, Upload, Usage};

#[derive(Deserialize)]
pub struct Session {
    pub id: String,
    #[serde(rename = "parentID")]
    pub parent_id: Option<String>,
    pub directory: Option<String>,
    pub title: Option<String>,
    pub version: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub role: String,
    #[serde(deserialize_with = "lenient")]
    pub time: Times,
    #[serde(rename = "modelID")]
    model_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    model: Model,
    #[serde(deserialize_with = "lenient")]
    tokens: Option<Tokens>,
    #[serde(deserialize_with = "lenient")]
    error: Option<Failure>,
    /// `true` on the reply that sums up a compacted session, or the summary itself.
    summary: Option<RawJson>,
    text: Text,
    #[serde(rename = "content")]
    pub parts: Vec<Part>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Times {
    #[serde(alias = "start")]
    pub created: Option<Timestamp>,
    #[serde(alias = "end")]
    completed: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
struct Model {
    id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input: u64,
    output: u64,
    reasoning: u64,
    cache: Cache,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cache {
    read: u64,
    write: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Failure {
    #[serde(alias = "type")]
    name: String,
    message: Option<String>,
    data: Option<RawJson>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Part {
    #[serde(rename = "type")]
    kind: String,
    text: String,
    synthetic: bool,
    id: Option<String>,
    #[serde(rename = "callID")]
    call_id: Option<String>,
    tool: Option<String>,
    name: Option<String>,
    #[serde(deserialize_with = "lenient")]
    state: State,
    #[serde(deserialize_with = "lenient")]
    time: Times,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    status: String,
    input: Option<RawJson>,
    output: Option<RawJson>,
    content: Option<RawJson>,
    error: Option<RawJson>,
    metadata: Option<RawJson>,
    #[serde(deserialize_with = "lenient")]
    time: Times,
}

impl Session {
    pub fn into_draft(self) -> Draft {
        let is_placeholder = |title: &str| {
            ["New session - ", "Child session - "].iter().any(|start| title.starts_with(start))
        };
        Draft::new(Upload {
            is_sidechain: self.parent_id.is_some(),
            parent_id: self.parent_id,
            cwd: self.directory,
            title: self.title.filter(|title| !is_placeholder(title)),
            version: self.version,
            ..Upload::new(PROVIDER, self.id)
        })
    }
}

impl Message {
    pub fn add_to(self, draft: &mut Draft, id: &str) {
        let at = self.time.created;
        let slots = match self.role.as_str() {
            "user" => self.into_prompt(draft.session.is_sidechain),
            "assistant" => self.into_response(id),
            "compaction" => vec![notice(Notice::Compaction, output_text(self.summary))],
            _ => vec![notice(Notice::Context, self.text.0)],
        };
        draft.add(id, at, slots);
    }

    fn into_prompt(self, is_subagent: bool) -> Slots {
        let texts = self.parts.into_iter().filter(|part| part.kind == "text");
        let (injected, typed): (Vec<_>, _) = texts.partition(|part| part.synthetic);
        let [injected, typed] =
            [injected, typed].map(|parts| join_lines(parts.into_iter().map(|part| part.text)));
        vec![
            prompt(&unquoted(self.text.0 + &typed), is_subagent),
            notice(Notice::Context, injected),
        ]
    }

    /// Only text and tools take slots, so keys stay the same when a session moves to a newer store.
    fn into_response(self, id: &str) -> Slots {
        let is_summary = self.summary.is_some_and(|summary| summary.text() == "true");
        let parts = self.parts.into_iter().flat_map(|part| match part.kind.as_str() {
            "text" if is_summary => vec![notice(Notice::Compaction, part.text)],
            "text" if part.synthetic => vec![notice(Notice::Context, part.text)],
            "text" => vec![reply(part.text)],
            "tool" => part.into_call_and_result(),
            _ => Vec::new(),
        });
        let ending = self.error.map(|error| match error.name.to_lowercase().contains("abort") {
            true => interruption(),
            false => {
                let message = error.message.unwrap_or_else(|| output_text(error.data));
                Event::notice(Notice::ApiError, format!("{} {message}", error.name).trim())
            }
        });
        let usage = self.tokens.map(|tokens| Usage {
            input: tokens.input,
            output: tokens.output.saturating_add(tokens.reasoning),
            cache_read: tokens.cache.read,
            cache_creation: tokens.cache.write,
            reasoning: tokens.reasoning,
        });
        response(id, self.model_id.or(self.model.id).as_deref(), usage, parts.chain([ending]))
    }
}

impl Part {
    fn into_call_and_result(self) -> Slots {
        let (id, state) = (self.call_id.or(self.id), self.state);
        let result = matches!(state.status.as_str(), "completed" | "error").then(|| {
            let failed = state.status == "error" || exited_badly(state.metadata.as_ref());
            let output = output_text(state.error.or(state.output).or(state.content));
            let timestamp = state.time.completed.or(self.time.completed);
            Event { timestamp, ..Event::result(output, failed, id.clone()) }
        });
        vec![self.tool.or(self.name).map(|name| common_call(name, state.input, id)), result]
    }
}

/// `opencode run` puts quotes around an argument that has spaces, and escapes the quotes in it.
fn unquoted(prompt: String) -> String {
    let inner = prompt.trim_end().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    match inner.filter(|inner| inner.contains(' ') && !inner.replace("\\\"", "").contains('"')) {
        Some(inner) => inner.replace("\\\"", "\""),
        None => prompt,
    }
}

#[test]
fn only_added_quotes_are_removed() {
    assert_eq!(unquoted("\"say \\\"hi\\\"\"\n".into()), "say \"hi\"");
    assert_eq!(unquoted(r#""a b" or "c""#.into()), r#""a b" or "c""#);
}
