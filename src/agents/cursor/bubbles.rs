//! The editor's messages. One reply spans several of them.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::TOOLS;
use super::messages::Delegated;
use super::questions;
use super::todos::Todos;
use crate::agents::documents::Draft;
use crate::agents::slots::{Slots, Tokens, notice, or_images, prompt, reply, response};
use crate::agents::tools::{exited_badly, input_from_text, output_text};
use crate::model::json::lenient;
use crate::model::{Effect, Event, Notice, RawJson, SubagentCall, Timestamp, Upload};

/// The reason for the message that is sent when the person has a plan carried out.
const PLAN_EXECUTION: u32 = 1;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Bubble {
    bubble_id: Option<String>,
    id: Option<String>,
    /// 1 or `"user"` for the user.
    #[serde(rename = "type")]
    author: Option<RawJson>,
    text: Option<String>,
    raw_text: Option<String>,
    /// Cursor wrote it in the user's name.
    #[serde(deserialize_with = "lenient")]
    is_simulated_msg: bool,
    #[serde(deserialize_with = "lenient")]
    simulated_msg_reason: u32,
    #[serde(deserialize_with = "lenient")]
    images: Vec<IgnoredAny>,
    #[serde(deserialize_with = "lenient")]
    created_at: Option<Timestamp>,
    #[serde(deserialize_with = "lenient")]
    token_count: Option<Tokens>,
    #[serde(deserialize_with = "lenient")]
    tool_former_data: Option<ToolUse>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolUse {
    name: String,
    tool_call_id: Option<String>,
    status: Option<String>,
    user_decision: Option<String>,
    params: Option<RawJson>,
    raw_args: Option<RawJson>,
    result: Option<RawJson>,
    error: Option<RawJson>,
    additional_data: Option<RawJson>,
}

pub struct Bubbles {
    pub draft: Draft,
    model: Option<String>,
    /// The first bubble of the response under way, which a tool's result or a prompt ends.
    response_id: Option<String>,
    count: usize,
    todos: Todos,
}

impl Bubbles {
    pub fn new(session: Upload, model: Option<String>) -> Self {
        let model = model.filter(|model| model != "default");
        let mut draft = Draft::new(session);
        draft.drops_undone = true;
        Self { draft, model, response_id: None, count: 0, todos: Todos::default() }
    }

    pub fn add(&mut self, json: &str) {
        self.count += 1;
        let Some(bubble) = self.draft.parse::<Bubble>(json) else { return };
        let id = bubble.bubble_id.or(bubble.id).unwrap_or_else(|| self.count.to_string());
        let text =
            bubble.text.filter(|text| !text.is_empty()).or(bubble.raw_text).unwrap_or_default();
        let is_prompt =
            bubble.author.is_some_and(|author| matches!(author.text(), "1" | "\"user\""));
        let response_id = self.response_id.take().unwrap_or_else(|| id.clone());
        let is_injected = bubble.is_simulated_msg && bubble.simulated_msg_reason != PLAN_EXECUTION;
        let mut slots = if is_prompt && is_injected {
            vec![notice(Notice::Context, text)]
        } else if is_prompt {
            vec![prompt(&or_images(&text, bubble.images.len()), self.draft.session.is_sidechain)]
        } else {
            self.response_id = bubble.tool_former_data.is_none().then(|| response_id.clone());
            let started = bubble.tool_former_data.as_ref().and_then(ToolUse::subagent_call);
            self.draft.session.findings.subagent_calls.extend(started);
            let tool = bubble.tool_former_data.into_iter().flat_map(ToolUse::into_slots);
            let usage = bubble.token_count.map(Tokens::usage);
            response(
                &response_id,
                self.model.as_deref(),
                usage,
                [reply(text)].into_iter().chain(tool),
            )
        };
        self.todos.follow(&mut slots);
        self.draft.add(&id, bubble.created_at, slots);
    }
}

impl ToolUse {
    fn subagent_call(&self) -> Option<SubagentCall> {
        let result = self.result.as_ref().filter(|_| self.name == "task_v2");
        let Delegated { agent_id } = unwrapped(result.cloned())?.read()?;
        Some(SubagentCall { subagent: agent_id, call_id: self.tool_call_id.clone()? })
    }

    /// The call, its result, and what the person answered to it.
    fn into_slots(self) -> Slots {
        let [params, raw_args, result, error] =
            [self.params, self.raw_args, self.result, self.error].map(unwrapped);
        let input = params.as_ref().or(raw_args.as_ref());
        let answer = input.filter(|_| self.name == questions::EDITORS_TOOL).and_then(|input| {
            questions::answered_in_editor(input, result.as_ref(), self.additional_data.as_ref())
        });
        let id = self.tool_call_id;
        let call_with = |input| TOOLS.call(self.name.clone(), input, id.clone());
        // The model's own arguments say more; the editor's version of them may alone have the path.
        let mut call = call_with(raw_args.or_else(|| params.clone()));
        if call.effects.is_empty() {
            call.effects = match self.name.as_str() {
                "apply_patch" => patched_file(params),
                _ => call_with(params).effects,
            };
        }
        let failed = match self.status.as_deref() {
            Some("completed") => Some(
                exited_badly(result.as_ref()) || self.user_decision.as_deref() == Some("rejected"),
            ),
            Some("error" | "cancelled") => Some(true),
            _ => None,
        };
        let output = output_text(error.or(result));
        let failed = failed.map(|failed| failed || TOOLS.reports_bad_exit(&output));
        vec![Some(call), failed.map(|failed| Event::result(output, failed, id)), answer]
    }
}

fn patched_file(params: Option<RawJson>) -> Vec<Effect> {
    params.and_then(|params| TOOLS.path_in(&params)).into_iter().map(Effect::Edit).collect()
}

/// These fields hold JSON in a string, plain text, or an empty string for nothing.
fn unwrapped(value: Option<RawJson>) -> Option<RawJson> {
    match value.as_ref()?.read::<String>() {
        Some(text) if text.is_empty() => None,
        Some(text) if text.starts_with('{') => input_from_text(&text),
        _ => value,
    }
}
