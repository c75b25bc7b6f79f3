//! Pairs Codex's tool calls with their results.
//!
//! A command or patch may be reported twice, in either order: as an item, which has the exit code,
//! the absolute paths and the uncut output, and as the output that the model saw. The first is
//! kept. A command that outlasts its call is polled by others, whose results are the first call's.

use serde::{Deserialize, Serialize};

use super::outputs::{self, Handle, exit_status};
use super::records::{Payload, text, texts};
use super::scripts::Script;
use crate::agents::files::{parse, path_in_url};
use crate::agents::tools::{Field, Tool, Tools, command_line, input_from_text};
use crate::model::{Effect, Event};

const MAX_OPEN_CALLS: usize = 64;
const MAX_RUNNING: usize = 16;
const MAX_EXITED: usize = 16;

pub const TOOLS: Tools = Tools {
    names: &[("spawn_agent", Tool::Delegate), ("request_user_input", Tool::Ask)],
    fields: &[("message", Field::Task)],
    exit_status,
    ..Tools::COMMON
};

#[derive(Default, Serialize, Deserialize)]
pub struct Calls {
    open: Vec<OpenCall>,
    running: Vec<Running>,
    /// The latest calls whose exit has been reported.
    exited: Vec<String>,
    /// The last script that started a command. It need not print the id of one that goes on.
    latest_starter: Option<Call>,
    /// Older versions write items only for patches.
    has_command_items: bool,
}

/// Results name their tool here, since the archive forgets a call's at its first result.
#[derive(Clone, Serialize, Deserialize)]
struct Call {
    id: String,
    tool: String,
}

#[derive(Serialize, Deserialize)]
struct OpenCall {
    call: Call,
    is_script: bool,
    has_item: bool,
    polls: Option<Running>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Running {
    handle: Handle,
    started_by: Call,
}

/// A result, and the call by which it is keyed. That is not its own if it reports on another.
pub struct Answer {
    pub result: Event,
    pub call_id: Option<String>,
}

#[derive(Deserialize)]
struct Poll {
    session_id: Option<u64>,
    cell_id: Option<String>,
}

impl Calls {
    pub fn call(&mut self, payload: Payload, cwd: Option<&str>) -> Event {
        let kind = payload.kind.as_deref().unwrap_or_default();
        let name = payload.name.unwrap_or_else(|| kind.trim_end_matches("_call").to_owned());
        let name = match payload.namespace {
            Some(namespace) if namespace.starts_with("mcp__") => {
                format!("{}__{name}", namespace.trim_end_matches('_'))
            }
            _ => name,
        };
        let written = text(payload.arguments.or(payload.input).or(payload.action));
        let script = if name == "exec" { Script::read(&written, cwd) } else { Script::default() };
        let handle = match name.as_str() {
            "write_stdin" | "wait" => parse(&written).and_then(Poll::handle),
            _ => script.polls.map(Handle::Process),
        };
        let is_script = name == "exec" || matches!(handle, Some(Handle::Cell(_)));
        if let Some(id) = payload.call_id.clone() {
            let polls = handle.and_then(|handle| self.polled(handle, is_script));
            let call = Call { id, tool: name.clone() };
            if is_script && written.contains("tools.exec_command(") {
                self.latest_starter = Some(call.clone());
            }
            let open = OpenCall { call, is_script, has_item: false, polls };
            push_within(MAX_OPEN_CALLS, &mut self.open, open);
        }
        let call = Event::call(name, input_from_text(&written), payload.call_id);
        Event { effects: script.effects, ..call }
    }

    fn polled(&mut self, handle: Handle, by_script: bool) -> Option<Running> {
        if let Some(known) = self.running.iter().rfind(|running| running.handle == handle) {
            return Some(known.clone());
        }
        let is_unannounced = by_script && matches!(handle, Handle::Process(_));
        let started_by = self.latest_starter.clone().filter(|_| is_unannounced)?;
        let running = Running { handle, started_by };
        push_within(MAX_RUNNING, &mut self.running, running.clone());
        Some(running)
    }

    /// `None` if the output that the model saw has said it all.
    pub fn command(&mut self, item: Payload, cwd: Option<&str>) -> Option<Answer> {
        self.has_command_items = true;
        let own_id = item.call_id.or(item.id);
        if own_id.as_ref().is_some_and(|id| self.exited.contains(id)) {
            return None;
        }
        let during = self.answer(own_id.as_ref());
        let call_id = during.as_ref().map(|call| call.id.clone()).or(own_id);
        let process = item.process_id.map(Handle::Process);
        let running = self.running.iter().rfind(|it| Some(&it.handle) == process.as_ref());
        let started_by = running.map(|running| running.started_by.clone());
        if let Some(call) = &started_by {
            push_within(MAX_EXITED, &mut self.exited, call.id.clone());
        }
        let failed = item.exit_code.is_some_and(|code| code != 0);
        let output = item.aggregated_output.unwrap_or_default();
        let result =
            result_of(started_by.or(during), Event::result(output, failed, call_id.clone()));
        let folder = item.cwd.map(|cwd| {
            if cwd.starts_with("file:") { path_in_url(&cwd).unwrap_or(cwd) } else { cwd }
        });
        let command = Effect::command_in(folder.as_deref(), cwd, command_line(&item.command));
        Some(Answer { result: Event { effects: vec![command], ..result }, call_id })
    }

    /// `None` for a patch that failed: the output that follows says why.
    pub fn patch(&mut self, item: Payload) -> Option<Event> {
        item.success.or(item.status.map(|status| status == "completed")).filter(|ok| *ok)?;
        let paths: Vec<String> = item.changes.into_keys().collect();
        let output = format!("Updated:\n{}", paths.join("\n"));
        let own_id = item.call_id.or(item.id);
        let result = result_of(self.answer(own_id.as_ref()), Event::result(output, false, own_id));
        Some(Event { effects: paths.into_iter().map(Effect::Edit).collect(), ..result })
    }

    /// `None` if items have said it all.
    pub fn output(&mut self, payload: Payload) -> Option<Answer> {
        let index = self.index_of(payload.call_id.as_ref());
        let Some(call) = index.map(|index| self.open.remove(index)) else {
            let outcome = outputs::of_call(text(payload.output));
            let result = Event::result(outcome.output, outcome.failed, payload.call_id.clone());
            return Some(Answer { result, call_id: payload.call_id });
        };
        let outcome = match call.is_script {
            true => {
                outputs::of_script(texts(payload.output), call.has_item && self.has_command_items)
            }
            false => outputs::of_call(text(payload.output)),
        };
        // A poll that was itself turned down says nothing of the command.
        let reports = call.is_script || outcome.has_exited || !outcome.running.is_empty();
        let polled = call.polls.filter(|_| reports).map(|running| running.started_by);
        let is_poll = polled.is_some();
        let subject = polled.unwrap_or(call.call);
        let is_repeated = match call.is_script {
            true => call.has_item && outcome.output.is_empty(),
            false => call.has_item || (is_poll && self.exited.contains(&subject.id)),
        };
        for handle in outcome.running {
            self.running.retain(|running| running.handle != handle);
            let running = Running { handle, started_by: subject.clone() };
            push_within(MAX_RUNNING, &mut self.running, running);
        }
        if outcome.has_exited && !call.is_script {
            push_within(MAX_EXITED, &mut self.exited, subject.id.clone());
        }
        let result = result_of(Some(subject), Event::result(outcome.output, outcome.failed, None));
        (!is_repeated).then_some(Answer { result, call_id: payload.call_id })
    }

    /// The call that an item came during. Items inside a script have ids of their own.
    fn answer(&mut self, id: Option<&String>) -> Option<Call> {
        let index = self.index_of(id).or_else(|| self.open.iter().position(|it| it.is_script))?;
        self.open[index].has_item = true;
        Some(self.open[index].call.clone())
    }

    fn index_of(&self, id: Option<&String>) -> Option<usize> {
        self.open.iter().position(|open| Some(&open.call.id) == id)
    }

    /// Calls that an ended turn left open will never be answered.
    pub fn abandon(&mut self) {
        self.open.clear();
    }
}

impl Poll {
    fn handle(self) -> Option<Handle> {
        let process = self.session_id.map(|id| Handle::Process(id.to_string()));
        process.or(self.cell_id.map(Handle::Cell))
    }
}

fn result_of(call: Option<Call>, result: Event) -> Event {
    match call {
        Some(Call { id, tool }) => {
            Event { tool_call_id: Some(id), tool_name: Some(tool), ..result }
        }
        None => result,
    }
}

fn push_within<T>(most: usize, list: &mut Vec<T>, item: T) {
    if list.len() == most {
        list.remove(0);
    }
    list.push(item);
}
