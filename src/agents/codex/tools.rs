//! Codex's tool calls and results.
//!
//! A command or patch may be reported twice: as an item, which has the exit code, the absolute
//! paths and the uncut output, and as the output that the model saw. The item is kept. Inside an
//! `exec` script, items are the only record of what really ran.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::records::{Payload, text, texts};
use crate::agents::tools::{Field, Tool, Tools, command_line, input_from_text};
use crate::model::{Effect, Event, PlanItem};

const SCRIPT_TOOL: &str = "exec";
const MAX_OPEN_CALLS: usize = 64;
/// The most lines that Codex puts before a command's own output.
const PREAMBLE_LINES: usize = 5;

pub const TOOLS: Tools = Tools {
    names: &[("spawn_agent", Tool::Delegate), ("request_user_input", Tool::Ask)],
    fields: &[("message", Field::Task)],
    exit_status,
    ..Tools::COMMON
};

#[derive(Default, Serialize, Deserialize)]
pub struct OpenCalls(Vec<OpenCall>);

#[derive(Serialize, Deserialize)]
struct OpenCall {
    id: String,
    is_script: bool,
    has_item: bool,
}

impl OpenCalls {
    pub fn call(&mut self, payload: Payload) -> Event {
        let kind = payload.kind.as_deref().unwrap_or_default();
        let name = payload.name.unwrap_or_else(|| kind.trim_end_matches("_call").to_owned());
        let name = match payload.namespace {
            Some(namespace) if namespace.starts_with("mcp__") => {
                format!("{}__{name}", namespace.trim_end_matches('_'))
            }
            _ => name,
        };
        let is_script = name == SCRIPT_TOOL;
        let written = text(payload.arguments.or(payload.input).or(payload.action));
        let input = input_from_text(&written);
        if let Some(id) = payload.call_id.clone() {
            if self.0.len() == MAX_OPEN_CALLS {
                self.0.remove(0);
            }
            self.0.push(OpenCall { id, is_script, has_item: false });
        }
        let plan = is_script.then(|| plan_in_script(&written)).flatten();
        Event { effects: plan.into_iter().collect(), ..Event::call(name, input, payload.call_id) }
    }

    pub fn command(&mut self, item: Payload) -> Event {
        let failed = item.exit_code.is_some_and(|code| code != 0);
        let call_id = self.answer(item.call_id.or(item.id));
        Event {
            effects: vec![Effect::Command(command_line(&item.command))],
            ..Event::result(item.aggregated_output.unwrap_or_default(), failed, call_id)
        }
    }

    /// `None` for a patch that failed: the output that follows says why.
    pub fn patch(&mut self, item: Payload) -> Option<Event> {
        item.success.or(item.status.map(|status| status == "completed")).filter(|ok| *ok)?;
        let paths: Vec<String> = item.changes.into_keys().collect();
        let output = format!("Updated:\n{}", paths.join("\n"));
        let result = Event::result(output, false, self.answer(item.call_id.or(item.id)));
        Some(Event { effects: paths.into_iter().map(Effect::Edit).collect(), ..result })
    }

    /// `None` if items have said it all.
    pub fn output(&mut self, payload: Payload) -> Option<Event> {
        let index = self.0.iter().position(|call| Some(&call.id) == payload.call_id.as_ref());
        let Outcome { output, failed } = match index.map(|index| self.0.remove(index)) {
            Some(OpenCall { is_script: true, has_item, .. }) => {
                script_output(texts(payload.output), has_item)?
            }
            Some(OpenCall { has_item: true, .. }) => return None,
            _ => direct_output(text(payload.output)),
        };
        Some(Event::result(output, failed, payload.call_id))
    }

    /// The call that an item belongs to. Items inside a script have ids of their own.
    fn answer(&mut self, id: Option<String>) -> Option<String> {
        let named = self.0.iter().position(|call| Some(&call.id) == id.as_ref());
        let Some(index) = named.or_else(|| self.0.iter().position(|call| call.is_script)) else {
            return id;
        };
        self.0[index].has_item = true;
        Some(self.0[index].id.clone())
    }

    /// Calls that an ended turn left open will never be answered.
    pub fn abandon(&mut self) {
        self.0.clear();
    }
}

/// An output that Codex wrapped in JSON.
#[derive(Deserialize)]
struct Wrapped {
    output: String,
    chunk_id: Option<String>,
    exit_code: Option<i64>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    exit_code: i64,
}

fn wrapped(output: &str) -> Option<Wrapped> {
    output.starts_with('{').then(|| serde_json::from_str(output).ok()).flatten()
}

struct Outcome {
    output: String,
    failed: bool,
}

fn exit_status(output: &str) -> Option<i64> {
    let mut preamble = output.lines().take(PREAMBLE_LINES).take_while(|line| *line != "Output:");
    let status = preamble.find_map(|line| {
        line.strip_prefix("Exit code: ").or_else(|| line.strip_prefix("Process exited with code "))
    });
    status?.parse().ok()
}

fn direct_output(output: String) -> Outcome {
    if let Some(Wrapped { output, metadata: Some(metadata), .. }) = wrapped(&output) {
        return Outcome { output, failed: metadata.exit_code != 0 };
    }
    let refusals = [
        "apply_patch verification failed",
        "failed to parse",
        "aborted",
        "exec command rejected",
        "patch rejected",
        "unsupported call",
    ];
    let failed = exit_status(&output).map_or_else(
        || refusals.iter().any(|refusal| output.starts_with(refusal)),
        |status| status != 0,
    );
    Outcome { output, failed }
}

fn script_output(blocks: Vec<String>, has_item: bool) -> Option<Outcome> {
    let failed = blocks.first().is_some_and(|block| block.starts_with("Script failed"));
    let news: Vec<String> = blocks
        .into_iter()
        .filter(|block| !(block.starts_with("Script ") && block.ends_with("Output:\n")))
        .filter_map(|block| match wrapped(&block) {
            Some(Wrapped { chunk_id: Some(_), exit_code, output, .. }) => {
                (!has_item || exit_code.is_none()).then_some(output)
            }
            _ => (block != "{}").then_some(block),
        })
        .collect();
    (!has_item || !news.is_empty()).then(|| Outcome { output: news.join("\n"), failed })
}

/// The plan exists only as JavaScript, whose keys may be bare and whose quotes may be single.
fn plan_in_script(script: &str) -> Option<Effect> {
    static FIELD: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"\b(step|status)["']?\s*:\s*(?:("(?:[^"\\]|\\.)*")|['`]([^'`]*)['`])"#).ok()
    });
    let (_, arguments) = script.rsplit_once("tools.update_plan(")?;
    let (mut steps, mut statuses) = (Vec::new(), Vec::new());
    for field in FIELD.as_ref()?.captures_iter(arguments) {
        let value: String = match field.get(2) {
            Some(quoted) => serde_json::from_str(quoted.as_str()).ok()?,
            None => field.get(3)?.as_str().to_owned(),
        };
        if &field[1] == "step" { &mut steps } else { &mut statuses }.push(value);
    }
    let items = steps.into_iter().zip(statuses);
    let items: Vec<_> =
        items.map(|(text, status)| PlanItem { text, done: status == "completed" }).collect();
    (!items.is_empty()).then_some(Effect::Plan(items))
}
