//! Makes events of a log's records.

use std::path::Path;

use chrono::TimeDelta;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::calls::{self, Call};
use super::history::{History, TextHash};
use super::parts::{Parts, Tokens};
use super::user_text::{ACKNOWLEDGEMENT, is_snapshot, user_event};
use super::{CHATS, PROVIDER, project};
use crate::agents::files::{file_stem, folder_name};
use crate::agents::lines::{LineParser, Occurrences};
use crate::agents::slots::{Slots, keyed, notice, reply, response, with_typed};
use crate::model::json::lenient;
use crate::model::{Event, Findings, Notice, RawJson, SubagentCall, Timestamp, Upload, Usage};

/// The messages of a conversation that is set anew are all written within this time.
const REPLAY_TIME: TimeDelta = TimeDelta::seconds(2);
/// Bounds the parser's state. The archive keeps those of earlier uploads.
const REMEMBERED_SUBAGENTS: usize = 64;

/// A header, a change to the header, or a message.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    session_id: Option<String>,
    pub project_hash: Option<String>,
    kind: Option<String>,
    summary: Option<String>,
    messages: Vec<RawJson>,
    #[serde(rename = "$set")]
    changes: Option<Box<Record>>,
    #[serde(rename = "$patch")]
    patch: Option<IgnoredAny>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<String>,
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

#[derive(Default, Serialize, Deserialize)]
pub struct Parser {
    session_id: Option<String>,
    project_hash: Option<String>,
    /// Worked out from the paths in tool calls.
    cwd: Option<String>,
    title: Option<String>,
    is_subagent: bool,
    has_messages: bool,
    latest_at: Option<Timestamp>,
    history: History,
    replay: Option<Replay>,
    subagent_calls: Vec<SubagentCall>,
    occurrences: Occurrences,
}

/// The messages that compression has kept are being written again, under new ids.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Replay {
    /// The number of the first message that cannot be an original.
    before: i64,
    /// `None` in a list, which has an end of its own.
    began_at: Option<Timestamp>,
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
            findings: Findings {
                undone: self.history.undone(),
                subagent_calls: self.subagent_calls.clone(),
                ..Findings::default()
            },
            ..Upload::new(PROVIDER, self.session_id.as_deref().unwrap_or(file_stem(path)))
        })
    }
}

impl Parser {
    pub fn add(&mut self, path: &Path, record: Record, events: &mut Vec<Event>) {
        let sets_list = record.changes.as_ref().is_some_and(|it| !it.messages.is_empty());
        let record = match record {
            Record { changes: Some(changes), .. } => *changes,
            Record { author: Some(_), .. } => return self.message(record, events),
            Record { rewind_to: Some(id), .. } => return self.history.rewind_to(&id),
            Record { patch: Some(_), .. } => return self.replay = None,
            header => header,
        };
        self.session_id = self.session_id.take().or(record.session_id);
        self.project_hash = self.project_hash.take().or(record.project_hash);
        self.title = record.summary.or(self.title.take());
        self.is_subagent |= record.kind.as_deref() == Some("subagent") || parent_of(path).is_some();
        if sets_list {
            self.replay = Some(Replay { before: self.history.next_number(), began_at: None });
        }
        for message in record.messages.iter().filter_map(RawJson::read::<Record>) {
            // A list that is set again has lost detail, so only what is new is taken from it.
            if message.id.as_deref().is_none_or(|id| !self.history.has(id)) {
                self.message(message, events);
            }
        }
        self.replay.take_if(|_| sets_list);
    }

    fn message(&mut self, mut message: Record, events: &mut Vec<Event>) {
        let author = message.author.take().unwrap_or_default();
        self.latest_at = message.timestamp.or(self.latest_at);
        let id = self.occurrences.id_or_key(message.id.take(), self.latest_at, &author);
        let text_of = if author == "user" { Parts::take_prompt } else { Parts::take_text };
        let sent = text_of(&mut message.content);
        let hash = TextHash::of(&author, &sent);
        // Only a response that really was made has these.
        let is_made = message.tokens.is_some() || message.model.is_some();
        if !is_made && (sent == ACKNOWLEDGEMENT || self.is_replayed(&id, &sent, hash)) {
            return;
        }
        let text = message.display_content.as_mut().map_or(sent, text_of);
        let slots = match author.as_str() {
            "user" => vec![user_event(&text, self.is_subagent)],
            "gemini" | "model" => self.response(&id, text, message),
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
        events.extend(keyed(&id, Some(self.history.number(&id, hash)), self.latest_at, slots));
    }

    fn is_replayed(&mut self, id: &str, text: &str, hash: TextHash) -> bool {
        let now = self.latest_at.unwrap_or_default();
        self.replay.take_if(|replay| replay.began_at.is_some_and(|at| now - REPLAY_TIME > at));
        let opens_history = is_snapshot(text) || text.starts_with("<session_context>");
        if opens_history && self.replay.is_none() {
            self.replay = Some(Replay { before: self.history.next_number(), began_at: Some(now) });
        }
        let Some(Replay { before, .. }) = self.replay else { return false };
        let may_be_copy = !text.trim().is_empty() && !is_snapshot(text) && !self.history.has(id);
        may_be_copy && self.history.take_as_copy(id, hash, before)
    }

    fn response(&mut self, id: &str, text: String, message: Record) -> Slots {
        let (mut slots, mut typed) = (vec![reply(text)], Vec::new());
        for call in message.tool_calls.into_iter().flatten() {
            if let Some(new) = call.subagent_call().filter(|it| !self.subagent_calls.contains(it)) {
                self.subagent_calls.insert(0, new);
                self.subagent_calls.truncate(REMEMBERED_SUBAGENTS);
            }
            let (call, result) = call.into_events();
            typed.push(result.as_ref().and_then(|result| calls::typed(&call, result)));
            slots.extend([Some(call), result]);
        }
        let usage = message.tokens.map(Usage::from);
        with_typed(response(id, message.model.as_deref(), usage, slots), typed)
    }
}

/// A subagent's log is in a folder named after its parent.
fn parent_of(log: &Path) -> Option<&str> {
    (folder_name(log, 2) == CHATS && folder_name(log, 1) != CHATS).then(|| folder_name(log, 1))
}
