//! Gemini CLI: `~/.gemini/tmp/<project>/chats/session-*.jsonl`, formerly one JSON document.
//!
//! A message is written again each time it changes. Patches and rewinds only prune what the model
//! is shown, so they are passed over.

mod hooks;
pub(super) mod parts;
mod project;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use self::parts::{Outcome, Parts, Tokens};
use super::documents::{self, Draft};
use super::files::{file_stem, folder_name, is_within, parse, read_text};
use super::lines::{self, LineParser, Occurrences, keep_last_revisions};
use super::slots::{Slots, keyed, notice, prompt, reply, response};
use super::tools::{Tool, Tools, output_text};
use super::{Agent, Connector, Environment, Head, Pieces, has_extension};
use crate::model::json::lenient;
use crate::model::{Event, Notice, RawJson, Timestamp, Upload, Usage};

const PROVIDER: &str = "gemini";
const CHATS: &str = "chats";
const REMEMBERED_MESSAGES: usize = 2048;
pub(super) const TOOLS: Tools = Tools {
    names: &[("replace", Tool::Edit), ("search_file_content", Tool::Search)],
    exit_status,
    ..Tools::COMMON
};

pub const AGENT: Agent = Agent {
    provider: PROVIDER,
    aliases: &[],
    name: "Gemini CLI",
    connector: &Gemini,
    tools: TOOLS,
    hooks: Some(&hooks::HOOKS),
    resume_command: Some("gemini --resume"),
};

struct Gemini;

impl Connector for Gemini {
    fn roots(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![hooks::folder(environment).join("tmp")]
    }

    fn may_hold_logs(&self, folder: &Path) -> bool {
        folder_name(folder, 1) == "tmp" || is_within(folder, CHATS, 1)
    }

    fn is_log(&self, path: &Path) -> bool {
        is_within(path, CHATS, 2) && (has_extension(path, "jsonl") || has_extension(path, "json"))
    }

    fn recognises(&self, path: &Path, head: &Head) -> bool {
        match has_extension(path, "jsonl") {
            true => head.records().any(|record: Record| record.project_hash.is_some()),
            false => {
                has_extension(path, "json")
                    && ["sessionId", "projectHash", "messages"].iter().all(|key| head.has(key))
            }
        }
    }

    fn read(&self, path: &Path, state: Option<&str>) -> anyhow::Result<Pieces> {
        if has_extension(path, "jsonl") {
            return lines::read::<Parser>(path, state);
        }
        let Some(document) = parse(&read_text(path)?) else {
            return Ok(documents::one(state, Draft::unreadable()));
        };
        let (mut parser, mut events) = (Parser::default(), Vec::new());
        parser.add(path, document, &mut events);
        keep_last_revisions(&mut events);
        let session = Upload { events, ..parser.session(path).unwrap_or_default() };
        Ok(documents::one(state, Draft::new(session)))
    }
}

/// A header, a change to the header, or a message.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    session_id: Option<String>,
    project_hash: Option<String>,
    kind: Option<String>,
    summary: Option<String>,
    messages: Vec<RawJson>,
    #[serde(rename = "$set")]
    changes: Option<Box<Record>>,
    id: Option<String>,
    #[serde(rename = "type")]
    author: Option<String>,
    #[serde(deserialize_with = "lenient")]
    timestamp: Option<Timestamp>,
    content: Parts,
    /// A prompt as typed, where `content` has the files that it mentions pasted in.
    display_content: Option<Parts>,
    model: Option<String>,
    #[serde(deserialize_with = "lenient")]
    tokens: Option<Tokens>,
    tool_calls: Option<Vec<Call>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Call {
    id: Option<String>,
    name: String,
    args: Option<RawJson>,
    status: String,
    result: Parts,
    #[serde(deserialize_with = "lenient")]
    timestamp: Option<Timestamp>,
}

#[derive(Default, Serialize, Deserialize)]
struct Parser {
    session_id: Option<String>,
    project_hash: Option<String>,
    /// Worked out from the paths in tool calls.
    cwd: Option<String>,
    title: Option<String>,
    is_subagent: bool,
    has_messages: bool,
    latest_at: Option<Timestamp>,
    /// Hashes of the latest messages' ids, so that a new copy takes the place of the first.
    messages: VecDeque<u64>,
    forgotten: i64,
    occurrences: Occurrences,
}

impl LineParser for Parser {
    const REVISES: bool = true;

    fn record(
        &mut self,
        path: &Path,
        _: i64,
        json: &str,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<()> {
        self.add(path, serde_json::from_str(json)?, events);
        Ok(())
    }

    fn session(&self, path: &Path) -> Option<Upload> {
        self.has_messages.then(|| Upload {
            is_sidechain: self.is_subagent,
            parent_id: parent_of(path).map(str::to_owned),
            cwd: project::folder_of(path, self.project_hash.as_deref())
                .or_else(|| self.cwd.clone()),
            title: self.title.clone(),
            ..Upload::new(PROVIDER, self.session_id.as_deref().unwrap_or(file_stem(path)))
        })
    }
}

impl Parser {
    fn add(&mut self, path: &Path, record: Record, events: &mut Vec<Event>) {
        let record = match record {
            Record { changes: Some(changes), .. } => *changes,
            Record { author: Some(_), .. } => return self.message(record, events),
            header => header,
        };
        self.session_id = self.session_id.take().or(record.session_id);
        self.project_hash = self.project_hash.take().or(record.project_hash);
        self.title = record.summary.or(self.title.take());
        self.is_subagent |= record.kind.as_deref() == Some("subagent") || parent_of(path).is_some();
        for message in record.messages.iter().filter_map(RawJson::read::<Record>) {
            // A list that is set again has lost detail, so only what is new is taken from it.
            if message.id.as_deref().is_none_or(|id| self.index_of(id).is_none()) {
                self.message(message, events);
            }
        }
    }

    fn index_of(&self, id: &str) -> Option<usize> {
        let hash = xxh3_64(id.as_bytes());
        self.messages.iter().rposition(|known| *known == hash)
    }

    fn number_of(&mut self, id: &str) -> i64 {
        let index = self.index_of(id).unwrap_or_else(|| {
            if self.messages.len() == REMEMBERED_MESSAGES {
                self.messages.pop_front();
                self.forgotten += 1;
            }
            self.messages.push_back(xxh3_64(id.as_bytes()));
            self.messages.len() - 1
        });
        self.forgotten + index as i64
    }

    fn message(&mut self, message: Record, events: &mut Vec<Event>) {
        let author = message.author.unwrap_or_default();
        self.latest_at = message.timestamp.or(self.latest_at);
        let id = self.occurrences.id_or_key(message.id, self.latest_at, &author);
        let text = message.display_content.unwrap_or(message.content).take_text();
        let slots = match author.as_str() {
            "user" => vec![prompt(&text, self.is_subagent)],
            "gemini" | "model" => {
                let calls = message.tool_calls.into_iter().flatten().flat_map(call_and_result);
                let slots = [reply(text)].into_iter().chain(calls);
                response(&id, message.model.as_deref(), message.tokens.map(Usage::from), slots)
            }
            "error" => vec![notice(Notice::ApiError, text)],
            _ if text == "Request cancelled." => vec![notice(Notice::Interrupt, text)],
            _ => vec![notice(Notice::Context, text)],
        };
        if let (None, Some(hash)) = (&self.cwd, &self.project_hash) {
            self.cwd =
                slots.iter().flatten().find_map(|event| project::folder_named_by(event, hash));
        }
        // Every log opens with context, even if nothing is ever asked.
        self.has_messages |=
            slots.iter().flatten().any(|event| event.notice != Some(Notice::Context));
        events.extend(keyed(&id, Some(self.number_of(&id)), self.latest_at, slots));
    }
}

/// A subagent's log is in a folder named after its parent.
fn parent_of(log: &Path) -> Option<&str> {
    (folder_name(log, 2) == CHATS && folder_name(log, 1) != CHATS).then(|| folder_name(log, 1))
}

fn call_and_result(call: Call) -> Slots {
    let has_ended = matches!(call.status.as_str(), "success" | "error" | "cancelled");
    let answers = call.result.0.into_iter().filter_map(|part| part.function_response);
    let own = answers.min_by_key(|answer| answer.id != call.id);
    let result = (has_ended || own.is_some()).then(|| {
        let Outcome { output, error } = own.unwrap_or_default().response;
        let failed = error.is_some() || matches!(call.status.as_str(), "error" | "cancelled");
        let output = output_text(error.or(output));
        let is_command = call.name == "run_shell_command";
        let failed =
            failed || (is_command && exit_status(&output).is_some_and(|status| status != 0));
        let output = (output.strip_prefix("<untrusted_context>\n"))
            .and_then(|rest| rest.strip_suffix("\n</untrusted_context>"))
            .unwrap_or(&output);
        Event {
            timestamp: call.timestamp,
            ..Event::result(on_its_own_lines(output), failed, call.id.clone())
        }
    });
    vec![Some(TOOLS.call(call.name, call.args, call.id)), result]
}

/// A command that failed still has the status `success`.
fn exit_status(output: &str) -> Option<i64> {
    /// The most lines that follow a command's own output.
    const TRAILER_LINES: usize = 6;
    let mut trailer = output.lines().rev().take(TRAILER_LINES);
    trailer.find_map(|line| line.strip_prefix("Exit Code: "))?.trim().parse().ok()
}

/// Moves a command's first line of output off its label, so that a commit announced there is seen.
pub(super) fn on_its_own_lines(output: &str) -> String {
    match output.starts_with("Output: ") || output.starts_with("Command: ") {
        true => output.replacen("Output: ", "Output:\n", 1),
        false => output.to_owned(),
    }
}
