//! Our entries in an agent's `hooks` object.

use std::path::PathBuf;

use jsonc_parser::cst::{CstInputValue, CstObject};
use jsonc_parser::json;

use super::command::{Launcher, PROMPT, SESSION_START, STOP, our_hook_program};
use super::{Agent, json};
use crate::hooks::protocol::HookEvent;

const HOOKS: &str = "hooks";
const REPLY_SECONDS: u32 = 5;
/// The most that Codex allows at the end of a session.
const STOP_SECONDS: u32 = 3;

pub struct Wanted {
    event: &'static str,
    command: String,
    seconds: u32,
}

/// One of our hooks, as found in the settings.
pub struct Installed {
    pub event: String,
    pub command: String,
    pub program: PathBuf,
    /// The index of its group among the event's, and its own in that group.
    pub position: (usize, usize),
    pub entry: CstObject,
    /// Copilot CLI has no groups.
    pub group: Option<CstObject>,
}

/// The events that brief a session and archive it.
pub fn essential_events(agent: Agent) -> [&'static str; 3] {
    let (turn_end, session_end) = match agent {
        Agent::Copilot => ("agentStop", "sessionEnd"),
        Agent::Gemini => ("AfterAgent", "SessionEnd"),
        Agent::Claude | Agent::Codex | Agent::Qwen => ("Stop", "SessionEnd"),
    };
    [HookEvent::SessionStart.name(agent), turn_end, session_end]
}

pub fn wanted(agent: Agent, launcher: &Launcher, prompt_hook: bool) -> anyhow::Result<Vec<Wanted>> {
    let [start, turn_end, session_end] = essential_events(agent);
    let essential = [
        (start, SESSION_START, REPLY_SECONDS),
        (turn_end, STOP, STOP_SECONDS),
        (session_end, STOP, STOP_SECONDS),
    ];
    let prompt = prompt_hook.then_some((HookEvent::Prompt.name(agent), PROMPT, REPLY_SECONDS));
    (essential.into_iter().chain(prompt))
        .map(|(event, action, seconds)| {
            Ok(Wanted { event, command: launcher.hook_command(agent, action)?, seconds })
        })
        .collect()
}

pub fn installed(agent: Agent, settings: &CstObject) -> Vec<Installed> {
    let mut found = Vec::new();
    for property in settings.object_value(HOOKS).iter().flat_map(CstObject::properties) {
        let (Some(event), Some(list)) = (property.decoded_name(), property.array_value()) else {
            continue;
        };
        for (outer, element) in list.elements().into_iter().enumerate() {
            let (group, entries) = match element.as_object().and_then(|it| it.array_value(HOOKS)) {
                Some(entries) => (element.as_object(), entries.elements()),
                None => (None, vec![element]),
            };
            found.extend(entries.iter().enumerate().filter_map(|(inner, entry)| {
                let entry = entry.as_object()?;
                let command: String = json::get(&entry, command_key(agent))?;
                Some(Installed {
                    event: event.clone(),
                    program: our_hook_program(&command)?,
                    command,
                    position: (outer, inner),
                    entry,
                    group: group.clone(),
                })
            }));
        }
    }
    found
}

/// Entries are updated where they stand and added last, because Codex records trust by position.
/// Only the command of an entry is updated, so a timeout or matcher that the user chose stays.
pub fn reconcile(
    agent: Agent,
    settings: &CstObject,
    wanted: &[Wanted],
    log: &mut Vec<String>,
) -> anyhow::Result<()> {
    let mut unclaimed = installed(agent, settings);
    for hook in wanted {
        let Wanted { event, command, .. } = hook;
        match unclaimed.iter().position(|old| old.event == *event).map(|at| unclaimed.remove(at)) {
            Some(old) if old.command == *command => {}
            Some(old) => {
                json::set(&old.entry, command_key(agent), command);
                log.push(format!("~ hook {event}: {command}"));
            }
            None => {
                if agent == Agent::Copilot && settings.get("version").is_none() {
                    json::set(settings, "version", 1);
                }
                let events = json::object_at(settings, HOOKS)?;
                json::array_at(&events, event)?.append(new_entry(agent, hook));
                log.push(format!("+ hook {event}: {command}"));
            }
        }
    }
    for old in unclaimed {
        log.push(format!("- hook {}: {}", old.event, old.command));
        remove(settings, old);
    }
    if agent == Agent::Copilot && settings.properties().len() == 1 {
        json::remove(settings, "version");
    }
    Ok(())
}

fn command_key(agent: Agent) -> &'static str {
    if agent == Agent::Copilot { "bash" } else { "command" }
}

fn new_entry(agent: Agent, hook: &Wanted) -> CstInputValue {
    let (command, seconds) = (&hook.command, hook.seconds);
    let timeout = match agent {
        Agent::Copilot => return json!({"type": "command", "bash": command, "timeoutSec": seconds}),
        // Qwen Code has moved to seconds, but every version reads 1000 or more as milliseconds.
        Agent::Gemini | Agent::Qwen => seconds * 1000,
        Agent::Claude | Agent::Codex => seconds,
    };
    json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]})
}

fn remove(settings: &CstObject, hook: Installed) {
    hook.entry.remove();
    if let Some(group) = hook.group
        && group.array_value(HOOKS).is_some_and(|entries| entries.elements().is_empty())
    {
        group.remove();
    }
    if let Some(events) = settings.object_value(HOOKS) {
        json::remove_if_empty(&events, &hook.event);
    }
    json::remove_if_empty(settings, HOOKS);
}
