//! Claude Code: `~/.claude/projects/<folder>/<session>.jsonl`, with subagents in files of their own.

mod hooks;
mod records;
mod restore;

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use uuid::Uuid;

use self::records::{Attachment, Message, Origin, Record, Snapshot};
use super::content::Content;
use super::lines::{self, LineParser, Occurrences};
use super::tools::is_stub;
use super::wrappers::{typed_part, user_event};
use super::{
    Agent, Archived, Connector, Environment, Head, Pieces, Tools, file_name, has_extension,
};
use crate::model::{Event, Notice, Role, Timestamp, Upload, Usage, paths};

const PROVIDER: &str = "claude_code";
/// Begins the name of a subagent's log, by which some clients know the subagent.
pub const SUBAGENT_PREFIX: &str = "agent-";
const MAX_SPILLED_BYTES: u64 = 32 << 20;

pub const AGENT: Agent = Agent {
    provider: PROVIDER,
    aliases: &["claude", "claude-code"],
    name: "Claude Code",
    connector: &Claude,
    tools: Tools::COMMON,
    hooks: Some(&hooks::HOOKS),
    resume_command: Some("claude --resume"),
};

struct Claude;

impl Connector for Claude {
    fn roots(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![hooks::folder(environment).join("projects")]
    }

    fn is_log(&self, path: &Path) -> bool {
        has_extension(path, "jsonl")
    }

    fn may_hold_logs(&self, folder: &Path) -> bool {
        file_name(folder) != "tool-results"
    }

    fn recognises(&self, path: &Path, head: &Head) -> bool {
        let has = |word| head.has(word);
        let has_messages = || has("message") && has("content") && (has("user") || has("assistant"));
        self.is_log(path)
            && (has("isSidechain")
                || has("file-history-snapshot")
                || has("queue-operation")
                || (has_messages() && (has("sessionId") || has("uuid")) && !has("payload")))
    }

    fn subagent_folder(&self, log: &Path) -> Option<PathBuf> {
        Some(log.with_extension("").join("subagents"))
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
    started_at: Option<Timestamp>,
    latest_at: Option<Timestamp>,
    /// As the first message gives it; in a subagent's file this is the parent.
    session_id: Option<String>,
    #[serde(rename = "agent_id")]
    subagent_id: Option<String>,
    cwd: Option<String>,
    git_branch: Option<String>,
    version: Option<String>,
    custom_title: Option<String>,
    ai_title: Option<String>,
    /// The title that `/clear` carried over from the session before.
    stale_title: Option<String>,
    has_messages: bool,
    is_warm_up: bool,
    occurrences: Occurrences,
}

impl LineParser for Parser {
    fn record(
        &mut self,
        path: &Path,
        _: i64,
        json: &str,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<()> {
        let mut record: Record = serde_json::from_str(json)?;
        if self.started_at.is_none() {
            let snapshot = || Some(read::<Snapshot>(record.snapshot)?.timestamp);
            self.started_at = record.timestamp.or_else(snapshot);
        }
        let first = events.len();
        let message = record.message.take().unwrap_or_default();
        match record.kind.as_deref().unwrap_or_default() {
            "user" => {
                self.note_context(&record);
                self.user(path, &record, message.content, events);
            }
            "assistant" => {
                self.note_context(&record);
                assistant(&record, message, events);
            }
            "attachment" => events.extend(read(record.attachment).and_then(queued_prompt)),
            "system" if record.subtype.as_deref() == Some("local_command") => {
                events.extend(read::<String>(record.content).map(|text| {
                    Event::notice(typed_part(&text).err().unwrap_or(Notice::Context), text)
                }));
            }
            "custom-title" => self.custom_title = record.custom_title.take(),
            "ai-title" => self.ai_title = record.ai_title.take(),
            _ => {}
        }
        if events.len() > first {
            self.finish(&record, &mut events[first..]);
        }
        Ok(())
    }

    fn session(&self, path: &Path) -> Option<Upload> {
        if !self.has_messages || self.is_warm_up {
            return None;
        }
        let stem = path.file_stem()?.to_string_lossy();
        let named_by_file = Uuid::try_parse(&stem).is_ok();
        let subagent = stem.strip_prefix(SUBAGENT_PREFIX).or(self.subagent_id.as_deref());
        // A fork's first records may still name its parent, so the file's name is trusted first.
        let own_id = match subagent {
            _ if named_by_file => &stem,
            Some(subagent) => subagent,
            None => self.session_id.as_deref().unwrap_or(&stem),
        };
        let custom_title =
            self.custom_title.clone().filter(|_| self.custom_title != self.stale_title);
        Some(Upload {
            is_sidechain: subagent.is_some(),
            parent_id: self.session_id.clone().filter(|id| subagent.is_some() && id != own_id),
            cwd: self.cwd.clone(),
            git_branch: self.git_branch.clone(),
            version: self.version.clone(),
            title: custom_title.or_else(|| self.ai_title.clone()),
            log_started_at: self.started_at,
            ..Upload::new(PROVIDER, own_id)
        })
    }
}

impl Parser {
    /// These follow the agent's `cd` and `git checkout`; the session keeps the first of each.
    fn note_context(&mut self, record: &Record) {
        if record.is_meta {
            return;
        }
        for (kept, given) in [
            (&mut self.session_id, &record.session_id),
            (&mut self.cwd, &record.cwd),
            (&mut self.git_branch, &record.git_branch),
            (&mut self.version, &record.version),
        ] {
            if kept.is_none() {
                *kept = given.clone().filter(|value| !value.is_empty());
            }
        }
        if !self.has_messages {
            self.subagent_id.clone_from(&record.subagent_id);
        }
    }

    fn user(&mut self, path: &Path, record: &Record, content: Content, events: &mut Vec<Event>) {
        let origin = match record {
            Record { is_compact_summary: true, .. } => Some(Notice::Compaction),
            _ if record.is_meta || !is_human(record.origin.as_ref()) => Some(Notice::Context),
            _ => None,
        };
        let mut prompt: Option<String> = None;
        for block in content.0 {
            match (block.kind.as_str(), block.text) {
                ("tool_result", _) => {
                    let output = block.content.0;
                    let output = spilled_output(path, &output).unwrap_or(output);
                    events.push(Event::result(output, block.is_error, block.tool_use_id));
                }
                ("text", Some(text)) => match (typed_part(&text), origin) {
                    (Err(notice), None) | (_, Some(notice)) => {
                        events.push(Event::notice(notice, text))
                    }
                    (Ok(typed), None) => match &mut prompt {
                        Some(prompt) if !prompt.is_empty() => prompt.extend(["\n", typed]),
                        _ => prompt = Some(typed.to_owned()),
                    },
                },
                ("image" | "document", _) if origin.is_none() => {
                    prompt.get_or_insert_default();
                }
                _ => {}
            }
        }
        let Some(prompt) = prompt else { return };
        if record.is_sidechain || file_name(path).starts_with(SUBAGENT_PREFIX) {
            self.is_warm_up |= !self.has_messages && prompt == "Warmup";
            events.push(Event::notice(Notice::Task, prompt));
        } else {
            events.push(Event::message(Role::User, prompt));
        }
    }

    /// Gives the events of one record their time and keys.
    fn finish(&mut self, record: &Record, events: &mut [Event]) {
        self.latest_at = record.timestamp.or(self.latest_at);
        let id = match &record.uuid {
            Some(uuid) if Uuid::try_parse(uuid).is_ok() => uuid.clone(),
            // Tools that publish logs write one placeholder over many ids.
            other => self
                .occurrences
                .key(self.latest_at, &format!("id:{}", other.as_deref().unwrap_or_default())),
        };
        for (index, event) in events.iter_mut().enumerate() {
            event.key = Some(format!("{id}/{index}"));
            event.timestamp = self.latest_at.or(self.started_at);
            if event.notice == Some(Notice::Command) && event.text().contains(">/clear<") {
                self.stale_title = self.custom_title.clone().filter(|_| self.cwd.is_some());
            }
        }
        self.has_messages |= !record.is_meta;
    }
}

fn assistant(record: &Record, message: Message, events: &mut Vec<Event>) {
    if record.is_api_error_message || message.model.as_deref() == Some("<synthetic>") {
        let notice = if record.is_api_error_message { Notice::ApiError } else { Notice::Context };
        return events.push(Event::notice(notice, message.content.into_text()));
    }
    let first = events.len();
    events.extend(message.content.into_replies(Event::call).flatten());
    let usage = message.usage.map(Usage::from);
    if events.len() == first {
        // Thinking is not an event, but a response cut short after it still cost tokens.
        events.extend(usage.map(|usage| Event::spent(None, usage)));
    }
    for event in &mut events[first..] {
        event.response_id = message.id.clone().or_else(|| record.uuid.clone());
        event.model.clone_from(&message.model);
        event.usage = usage;
    }
}

/// What the person typed while a tool was running.
fn queued_prompt(attachment: Attachment) -> Option<Event> {
    let is_typed = attachment.kind == "queued_command"
        && attachment.command_mode.as_deref().is_none_or(|mode| mode == "prompt")
        && is_human(attachment.origin.as_ref());
    is_typed.then(|| user_event(&attachment.prompt.into_text()))
}

fn is_human(origin: Option<&Origin>) -> bool {
    origin.is_none_or(|origin| origin.kind == "human")
}

fn read<T: DeserializeOwned>(value: Option<&RawValue>) -> Option<T> {
    serde_json::from_str(value?.get()).ok()
}

/// The whole of an output that the log holds only the start of. Just the file's name is taken from
/// the log, so that a log cannot point at anything outside its own session's folder.
fn spilled_output(log: &Path, stub: &str) -> Option<String> {
    let (_, rest) = Some(stub).filter(|stub| is_stub(stub))?.split_once("saved to: ")?;
    let name = paths::last_part(rest.lines().next()?.trim())?;
    let subagents = log.ancestors().take(4).find(|folder| folder.ends_with("subagents"));
    let session =
        subagents.and_then(Path::parent).map_or_else(|| log.with_extension(""), Path::to_owned);
    let expected = session.canonicalize().ok()?.join("tool-results").join(name);
    let file = expected.canonicalize().ok().filter(|real| *real == expected && real.is_file())?;
    let mut bytes = Vec::new();
    std::fs::File::open(file).ok()?.take(MAX_SPILLED_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
