//! Makes events of a log's records.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::records::{Message, Payload, Record, Telemetry};
use super::{PROVIDER, subagents};
use crate::agents::files::{file_stem, fingerprint};
use crate::agents::gemini::parts::{Outcome, Tokens};
use crate::agents::gemini::user_text::{ACKNOWLEDGEMENT, user_event};
use crate::agents::gemini::{TOOLS, on_its_own_lines};
use crate::agents::git_branches::GitBranches;
use crate::agents::lineage::{Lineage, Parent};
use crate::agents::lines::{LineParser, Occurrences};
use crate::agents::slots::{SLOTS_PER_RECORD, Slots, answers, keyed, notice, reply, response};
use crate::agents::tools::output_text;
use crate::model::{Event, Notice, RawJson, Stretch, Timestamp, Upload, Usage};

const ANSWERS_OPENING: &str = "User has provided the following answers:";

#[derive(Default, Serialize, Deserialize)]
pub struct Parser {
    session: Upload,
    has_messages: bool,
    latest_at: Option<Timestamp>,
    /// A hash of the last summary, which later records of the history repeat.
    summary: Option<u64>,
    occurrences: Occurrences,
    lineage: Lineage,
    branches: GitBranches,
    /// The last request, until a reply accounts for it. A compression's is logged nowhere else.
    unanswered: Option<Request>,
}

#[derive(Serialize, Deserialize)]
struct Request {
    model: Option<String>,
    usage: Usage,
}

impl LineParser for Parser {
    fn record(
        &mut self,
        path: &Path,
        position: i64,
        json: &str,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<()> {
        let mut record: Record = serde_json::from_str(json)?;
        self.latest_at = record.timestamp.or(self.latest_at);
        if !self.has_messages && matches!(record.kind.as_str(), "user" | "assistant") {
            self.begin(path, &mut record);
        }
        match record.forked_from.take() {
            Some(origin) => {
                self.session.parent_id = Some(origin.session_id);
                let until = position + SLOTS_PER_RECORD;
                self.session.findings.copied = vec![Stretch { from: 0, until }];
            }
            None => self.branches.note(record.git_branch.as_deref(), self.latest_at),
        }
        // Bookkeeping may hang off the conversation without moving it.
        let is_rewind = record.subtype.as_deref() == Some("rewind");
        if is_rewind || (record.kind == "user" && record.parent_uuid != Parent::Root) {
            self.lineage.go_on_from(&record.parent_uuid, path, position);
        }
        self.lineage.note(record.uuid.as_ref());
        let id = self.occurrences.id_or_key(record.uuid.take(), self.latest_at, &record.kind);
        let slots = self.slots(&id, record);
        events.extend(keyed(&id, None, self.latest_at, slots));
        Ok(())
    }

    fn session(&self, path: &Path) -> Option<Upload> {
        let mut session = self.has_messages.then(|| self.session.clone())?;
        session.findings.undone = self.lineage.undone();
        session.findings.branches = self.branches.visits();
        match session.is_sidechain {
            true => session.title = subagents::task_of(path),
            false => session.findings.subagent_calls = subagents::calls_in(path),
        }
        Some(session)
    }
}

impl Parser {
    fn begin(&mut self, path: &Path, record: &mut Record) {
        self.has_messages = true;
        let session = &mut self.session;
        let mut own_id = record.session_id.take();
        if record.is_sidechain {
            session.is_sidechain = true;
            session.parent_id = std::mem::replace(&mut own_id, record.agent_id.take());
        }
        session.provider = PROVIDER.to_owned();
        session.provider_session_id = own_id.or_else(|| Some(file_stem(path).to_owned()));
        session.cwd = record.cwd.take();
        session.git_branch = record.git_branch.clone();
        session.version = record.version.take();
    }

    fn slots(&mut self, id: &str, mut record: Record) -> Slots {
        let subtype = record.subtype.take().unwrap_or_default();
        let payload = record.system_payload.take().unwrap_or_default();
        let parts = &mut record.message.parts;
        let is_subagent = self.session.is_sidechain;
        let is_injected = matches!(&*subtype, "notification" | "cron" | "goal_runtime")
            || record.provenance.as_ref().is_some_and(|from| from != "real_user");
        match record.kind.as_str() {
            "user" if is_injected => vec![notice(Notice::Context, parts.take_text())],
            "user" => {
                let typed = payload.display_text.filter(|text| !text.trim().is_empty());
                vec![user_event(&typed.unwrap_or_else(|| parts.take_prompt()), is_subagent)]
            }
            "assistant" => {
                self.unanswered = None;
                let text = reply(parts.take_text());
                let calls = (parts.0.drain(..).filter_map(|part| part.function_call))
                    .map(|call| Some(TOOLS.call(call.name, call.args, call.id)));
                let usage = record.usage_metadata.map(Usage::from);
                response(id, record.model.as_deref(), usage, [text].into_iter().chain(calls))
            }
            "tool_result" => results(record),
            _ if subtype == "chat_compression" => {
                let spent = self.unanswered.take().map(|it| Event::spent(it.model, it.usage));
                vec![self.bookkeeping(&subtype, payload), spent]
            }
            _ => vec![self.bookkeeping(&subtype, payload)],
        }
    }

    fn bookkeeping(&mut self, subtype: &str, payload: Payload) -> Option<Event> {
        if let Some(title) = payload.custom_title {
            if payload.title_source.as_deref() != Some("auto") {
                self.session.findings.given_title = Some(title.clone());
            }
            self.session.title = Some(title);
        }
        match subtype {
            // A command is logged again with its result.
            "slash_command" if payload.phase.as_deref() != Some("result") => {
                notice(Notice::Command, payload.raw_command?)
            }
            "goal_state" if matches!(&*payload.cause, "create" | "replace" | "edit") => {
                Some(Event::typed(Notice::Goal, payload.snapshot?.goal.objective))
            }
            "ui_telemetry" => {
                self.unanswered = Some(own_request(&payload.ui_event?)?);
                None
            }
            "chat_compression" => {
                let summary = summary_in(payload.compressed_history)?;
                let hash = fingerprint(&summary);
                notice(Notice::Compaction, summary)
                    .filter(|_| self.summary.replace(hash) != Some(hash))
            }
            _ => None,
        }
    }
}

/// A subagent's requests have ids of another form, and are counted from its own log.
fn own_request(telemetry: &RawJson) -> Option<Request> {
    let Telemetry { name, model, prompt_id } = telemetry.read()?;
    let is_own = prompt_id.contains("########") || prompt_id.starts_with("compress-");
    (name == "qwen-code.api_response" && is_own).then_some(())?;
    Some(Request { model, usage: telemetry.read::<Tokens>()?.into() })
}

fn summary_in(history: Vec<Message>) -> Option<String> {
    let mut texts: Vec<_> = history.into_iter().map(|mut it| it.parts.take_text()).collect();
    texts.truncate(texts.iter().position(|text| text.starts_with(ACKNOWLEDGEMENT))?);
    texts.pop()
}

fn results(record: Record) -> Slots {
    let has_failed = matches!(&*record.tool_call_result.status, "error" | "cancelled");
    let mut slots: Slots = (record.message.parts.0.into_iter())
        .filter_map(|part| part.function_response)
        .map(|answer| {
            let Outcome { output, error } = answer.response;
            let failed = has_failed || error.is_some();
            let output = on_its_own_lines(&output_text(error.or(output)));
            Some(Event::result(output, failed, answer.id))
        })
        .collect();
    // Older versions log the answers only as text, each after its question's heading.
    let in_text = || {
        let said =
            slots.iter().flatten().find_map(|it| it.output().strip_prefix(ANSWERS_OPENING))?;
        answers(said.trim().strip_prefix("**")?.split("\n**").filter_map(|line| {
            line.split_once("**:").map(|(heading, answer)| (heading.to_owned(), answer.to_owned()))
        }))
    };
    let given = record.tool_call_result.result_display.answers;
    let typed = answers(given.into_iter().map(|it| (it.question, it.answer))).or_else(in_text);
    slots.push(typed);
    slots
}
