//! Codex: `~/.codex/sessions/<date>/rollout-<time>-<thread>.jsonl`, perhaps archived or compressed.
//!
//! Each message is logged twice: as the model saw it, among injected context, and as an event for
//! the person. Text is taken from the events.

mod hooks;
mod records;
mod restore;
mod titles;
mod tools;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use self::records::{Header, HeaderRecord, Payload, Record, Subagent, text};
use self::tools::OpenCalls;
use super::lines::{self, LineParser, Occurrences};
use super::slots::interruption;
use super::tools::command_line;
use super::wrappers::user_event;
use super::{Agent, Archived, Connector, Environment, Head, Pieces, file_name};
use crate::model::{Event, Notice, Role, Timestamp, Upload, Usage, paths};

const PROVIDER: &str = "codex";

pub const AGENT: Agent = Agent {
    provider: PROVIDER,
    aliases: &[],
    name: "Codex",
    connector: &Codex,
    tools: tools::TOOLS,
    hooks: Some(&hooks::HOOKS),
    resume_command: Some("codex resume"),
};

struct Codex;

impl Connector for Codex {
    fn roots(&self, environment: &Environment) -> Vec<PathBuf> {
        ["sessions", "archived_sessions"].map(|name| hooks::folder(environment).join(name)).into()
    }

    fn is_log(&self, path: &Path) -> bool {
        let name = file_name(path).to_ascii_lowercase();
        name.ends_with(".jsonl") || name.ends_with(".jsonl.zst")
    }

    fn recognises(&self, path: &Path, head: &Head) -> bool {
        self.is_log(path) && head.has("session_meta") && head.has("payload")
    }

    fn surroundings(&self, path: &Path) -> Option<u64> {
        titles::title_of(path).map(|title| xxh3_64(title.as_bytes()))
    }

    fn read(&self, path: &Path, state: Option<&str>) -> anyhow::Result<Pieces> {
        lines::read::<Parser>(path, state)
    }

    fn restore_path(
        &self,
        environment: &Environment,
        session: &Archived,
    ) -> Option<anyhow::Result<PathBuf>> {
        Some(restore::place(session).map(|place| hooks::folder(environment).join(place)))
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Parser {
    /// From the first header; a subagent's file holds its parent's as well.
    session: Option<Upload>,
    /// Records below this are a subagent's copy of its parent's history.
    first_own_ordinal: u64,
    has_messages: bool,
    latest_at: Option<Timestamp>,
    title: Option<String>,
    model: Option<String>,
    /// The response under way. Codex gives it no id, so it takes the key of its first event.
    response_id: Option<String>,
    total_usage: Usage,
    calls: OpenCalls,
    occurrences: Occurrences,
}

impl LineParser for Parser {
    fn record(
        &mut self,
        _: &Path,
        _: i64,
        json: &str,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<()> {
        let Record { timestamp, ordinal, kind, payload } = serde_json::from_str(json)?;
        if kind == "session_meta" && self.session.is_none() {
            self.begin(serde_json::from_str::<HeaderRecord>(json)?.payload, timestamp);
        }
        if ordinal.is_some_and(|ordinal| ordinal < self.first_own_ordinal) {
            return Ok(());
        }
        self.latest_at = timestamp.or(self.latest_at);
        let event = match kind.as_str() {
            "event_msg" => self.event(payload),
            "response_item" => self.response_item(payload),
            "compacted" => Some(Event::notice(Notice::Compaction, text(payload.message))),
            "turn_context" => {
                self.model = payload.model.or(self.model.take());
                None
            }
            _ => None,
        };
        events.extend(event.map(|event| self.finish(event)));
        Ok(())
    }

    fn session(&self, path: &Path) -> Option<Upload> {
        self.has_messages.then_some(())?;
        let mut session = self.session.clone().unwrap_or_else(|| Upload::new(PROVIDER, ""));
        if session.provider_session_id.as_deref().is_none_or(str::is_empty) {
            let own_id = titles::thread_of(path).unwrap_or(file_name(path));
            session.provider_session_id = Some(own_id.to_owned());
        }
        session.title = titles::title_of(path).or_else(|| self.title.clone());
        Some(session)
    }
}

impl Parser {
    fn begin(&mut self, header: Header, at: Option<Timestamp>) {
        let subagent = header.source.subagent;
        let spawned_by = subagent.as_ref().and_then(|source| source.read::<Subagent>());
        // A rewind goes on in a second file with the same id.
        let continues = header.history_base.is_some() && header.forked_from_id.is_none();
        self.first_own_ordinal = header.subagent_history_start_ordinal.unwrap_or(0);
        self.session = Some(Upload {
            is_sidechain: subagent.is_some() || header.parent_thread_id.is_some(),
            parent_id: (header.parent_thread_id)
                .or(spawned_by.map(|source| source.thread_spawn.parent_thread_id))
                .or(header.forked_from_id),
            cwd: header.cwd,
            git_branch: header.git.branch,
            git_repo: header.git.repository_url.as_deref().and_then(paths::normalise_remote),
            version: header.cli_version,
            part: at.filter(|_| continues).map_or(0, Timestamp::micros),
            ..Upload::new(PROVIDER, header.id.unwrap_or_default())
        });
    }

    fn is_subagent(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.is_sidechain)
    }

    fn event(&mut self, payload: Payload) -> Option<Event> {
        match payload.kind.as_deref()? {
            "item_completed" => self.event(*payload.item?),
            "user_message" | "UserMessage" => {
                let prompt = text(payload.message.or(payload.content));
                Some(match self.is_subagent() {
                    true => Event::notice(Notice::Task, prompt),
                    false => user_event(&prompt),
                })
            }
            "agent_message" | "AgentMessage" => {
                Some(Event::message(Role::Assistant, text(payload.message.or(payload.content))))
            }
            "exec_command_end" | "CommandExecution" => Some(match payload.source.as_deref() {
                Some("user_shell") => {
                    let command = command_line(&payload.command);
                    let output = payload.aggregated_output.unwrap_or_default();
                    Event::notice(Notice::Command, format!("!{command}\n{output}"))
                }
                _ => self.calls.command(payload),
            }),
            "patch_apply_end" | "FileChange" => self.calls.patch(payload),
            "token_count" => {
                // The total restarts and repeats; only a change in it means a new request.
                let info = payload.info?;
                let total = Usage::from(info.total_token_usage);
                let is_new = std::mem::replace(&mut self.total_usage, total) != total;
                is_new.then(|| Event::spent(self.model.clone(), info.last_token_usage.into()))
            }
            "turn_aborted" => {
                self.calls.abandon();
                Some(interruption())
            }
            "task_complete" => {
                self.calls.abandon();
                self.response_id = None;
                Some(Event::notice(Notice::ApiError, payload.error?.message))
            }
            "error" => Some(Event::notice(Notice::ApiError, text(payload.message))),
            "thread_name_updated" => {
                self.title = payload.thread_name;
                None
            }
            _ => None,
        }
    }

    fn response_item(&mut self, payload: Payload) -> Option<Event> {
        match payload.kind.as_deref()? {
            kind if kind.ends_with("_call") => Some(self.calls.call(payload)),
            kind if kind.ends_with("_output") => {
                self.response_id = None;
                self.calls.output(payload)
            }
            // Between a session and its subagents. The payload is encrypted, so only its heading can be kept.
            "agent_message" => {
                let is_task = self.is_subagent() && !self.has_messages;
                let notice = if is_task { Notice::Task } else { Notice::Context };
                Some(Event::notice(notice, text(payload.content)))
            }
            _ => None,
        }
    }

    /// Gives an event its time and key. Ids are left out of keys: a migration invents them.
    fn finish(&mut self, mut event: Event) -> Event {
        let name = match (&event.tool_call_id, event.is_shown()) {
            (Some(call), _) => format!("{}:{call}", event.role),
            (None, true) => event.role.to_string(),
            (None, false) => "usage".to_owned(),
        };
        let key = self.occurrences.key(self.latest_at, &name);
        match event.role {
            Role::Assistant => {
                event.response_id =
                    Some(self.response_id.get_or_insert_with(|| key.clone()).clone());
                event.model.clone_from(&self.model);
            }
            Role::User => self.response_id = None,
            Role::Tool | Role::System => {}
        }
        self.has_messages |= event.is_shown();
        Event { key: Some(key), timestamp: self.latest_at, ..event }
    }
}
