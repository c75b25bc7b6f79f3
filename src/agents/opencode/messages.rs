//! OpenCode's messages and parts, which have much the same shape in all its stores.

use serde::Deserialize;

use crate::agents::content::{Text, join_lines};
use crate::agents::documents::Draft;
use crate::agents::slots::{
    Slots, answers, feedback, interruption, notice, or_images, prompt, reply, response, with_cost,
    with_typed,
};
use crate::agents::tools::{Tools, common_call, exited_badly, output_text};
use crate::model::json::lenient;
use crate::model::{Event, Notice, RawJson, SubagentCall, Timestamp, Usage};

/// Between a refusal and the person's reason for it.
const FEEDBACK_LABEL: &str = "this specific tool call with the following feedback: ";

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
    #[serde(deserialize_with = "lenient")]
    cost: Option<f64>,
    #[serde(deserialize_with = "lenient")]
    files: Vec<Part>,
    /// Of a shell escape.
    command: Text,
    output: Option<RawJson>,
    #[serde(rename = "content")]
    pub parts: Vec<Part>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Times {
    #[serde(alias = "start")]
    pub created: Option<Timestamp>,
    #[serde(alias = "end")]
    pub completed: Option<Timestamp>,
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
    /// Shown, but not sent to the model.
    ignored: bool,
    mime: Option<String>,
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

#[derive(Deserialize)]
struct Answered {
    answers: Vec<Vec<String>>,
}

#[derive(Deserialize)]
struct Delegated {
    #[serde(rename = "sessionId", alias = "sessionID")]
    session_id: String,
}

impl Message {
    pub fn add_to(self, draft: &mut Draft, id: &str) {
        let at = self.time.created;
        let started = self.parts.iter().filter_map(Part::subagent_call);
        draft.session.findings.subagent_calls.extend(started);
        let slots = match self.role.as_str() {
            "user" => self.into_prompt(draft.session.is_sidechain),
            "assistant" => self.into_response(id),
            "compaction" => vec![notice(Notice::Compaction, output_text(self.summary))],
            "shell" => {
                let escape = format!("!{}\n{}", self.command.0, output_text(self.output));
                vec![notice(Notice::Command, escape)]
            }
            _ => vec![notice(Notice::Context, self.text.0)],
        };
        draft.add(id, at, slots);
    }

    fn into_prompt(self, is_subagent: bool) -> Slots {
        let types = self.parts.iter().chain(&self.files).filter_map(|part| part.mime.as_ref());
        let images = types.filter(|mime| mime.starts_with("image/")).count();
        let texts = self.parts.into_iter().filter(|part| part.kind == "text");
        let (injected, typed): (Vec<_>, _) = texts.partition(|part| part.synthetic || part.ignored);
        let [injected, typed] =
            [injected, typed].map(|parts| join_lines(parts.into_iter().map(|part| part.text)));
        vec![
            prompt(&or_images(&unquoted(self.text.0 + &typed), images), is_subagent),
            notice(Notice::Context, injected),
        ]
    }

    /// Only text and tools take slots, so keys stay the same when a session moves to a newer store.
    fn into_response(self, id: &str) -> Slots {
        let is_summary = self.summary.is_some_and(|summary| summary.text() == "true");
        let typed = self.parts.iter().filter(|part| part.kind == "tool").map(Part::typed).collect();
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
        let model = self.model_id.or(self.model.id);
        let slots = response(id, model.as_deref(), usage, parts.chain([ending]));
        with_typed(with_cost(slots, self.cost), typed)
    }
}

impl Part {
    fn tool_name(&self) -> Option<&str> {
        self.tool.as_deref().or(self.name.as_deref())
    }

    /// What the person said to this call.
    fn typed(&self) -> Option<Event> {
        let state = &self.state;
        if state.error.is_some() {
            return feedback(output_text(state.error.clone()).split_once(FEEDBACK_LABEL)?.1);
        }
        self.tool_name().filter(|name| *name == "question")?;
        let Answered { answers: chosen } = state.metadata.as_ref()?.read()?;
        let questions = Tools::COMMON.questions_in(state.input.as_ref());
        answers(questions.into_iter().zip(chosen.iter().map(|choices| choices.join(", "))))
    }

    fn subagent_call(&self) -> Option<SubagentCall> {
        self.tool_name().filter(|name| matches!(*name, "task" | "subagent"))?;
        let Delegated { session_id } = self.state.metadata.as_ref()?.read()?;
        let call_id = self.call_id.as_ref().or(self.id.as_ref())?.clone();
        Some(SubagentCall { subagent: session_id, call_id })
    }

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
