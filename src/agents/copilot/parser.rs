//! Makes events of a log's records.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::records::{Data, Record, Response};
use super::spending::Spending;
use super::{LOG, PROVIDER, TOOLS, WORKSPACE, fork};
use crate::agents::content::Text;
use crate::agents::files::{file_name, file_stem, folder_name, read_text};
use crate::agents::git_branches::GitBranches;
use crate::agents::lines::{LineParser, Occurrences};
use crate::agents::slots::{
    Slots, answers, feedback, interruption, keyed, notice, or_images, prompt, reply, response,
};
use crate::agents::tools::{exited_badly, output_text};
use crate::model::{Effect, Event, Findings, Notice, Starter, Stretch, Timestamp, Upload};

/// How the result of `ask_user` begins if the person answered.
const ANSWER_OPENINGS: &[&str] = &["User selected: ", "User responded: "];

#[derive(Default, Serialize, Deserialize)]
pub struct Parser {
    session: Upload,
    has_messages: bool,
    model: Option<String>,
    latest_at: Option<Timestamp>,
    occurrences: Occurrences,
    spending: Spending,
    /// The models that have had a total.
    totalled: BTreeSet<String>,
    branches: GitBranches,
    #[serde(skip)]
    questions: Vec<Question>,
}

/// One that awaits its answer.
struct Question {
    call_id: Option<String>,
    text: String,
}

impl LineParser for Parser {
    const DROPS_UNDONE: bool = true;

    fn record(
        &mut self,
        _: &Path,
        position: i64,
        json: &str,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<()> {
        let Record { kind, id, timestamp, subagent_id, mut data } = serde_json::from_str(json)?;
        self.latest_at = timestamp.or(self.latest_at);
        self.model = data.selected_model.take().or(self.model.take());
        let id = self.occurrences.id_or_key(id, self.latest_at, &kind);
        if matches!(&*kind, "abort" | "session.shutdown" | "session.resume") {
            self.questions.clear();
        }
        if let Some(original) =
            fork::original_in(&data.message.0).filter(|_| kind == "session.info")
        {
            self.session.parent_id = Some(original.to_owned());
            self.session.findings.copied = vec![Stretch { from: 0, until: position }];
        }
        if kind == "session.shutdown" {
            for spent in self.spending.shutdown(data.model_metrics, data.session_start_time) {
                // A model's first total keeps the key that archives have it under.
                let model = spent.model.clone().unwrap_or_default();
                let owner = if self.totalled.insert(model.clone()) { "total" } else { &id };
                events.extend(keyed(
                    &format!("{owner}:{model}"),
                    None,
                    self.latest_at,
                    [Some(spent)],
                ));
            }
            return Ok(());
        }
        if kind == "session.resume" {
            self.spending.resume();
        }
        let is_delegated = subagent_id.is_some() || data.parent_tool_call_id.is_some();
        let slots = self.slots(&kind, &id, is_delegated, data);
        self.has_messages |= slots.iter().flatten().any(Event::is_shown);
        events.extend(keyed(&id, None, self.latest_at, slots));
        Ok(())
    }

    fn session(&self, path: &Path) -> Option<Upload> {
        self.has_messages.then_some(())?;
        let workspace = read_text(&path.with_file_name(WORKSPACE)).unwrap_or_default();
        let named_by_path =
            if file_name(path) == LOG { folder_name(path, 1) } else { file_stem(path) };
        let session = self.session.clone();
        let is_named = setting(&workspace, "user_named").is_some_and(|value| value == "true");
        Some(Upload {
            findings: Findings {
                given_title: setting(&workspace, "name").filter(|_| is_named),
                branches: self.branches.visits(),
                ..session.findings
            },
            cwd: session.cwd.or_else(|| setting(&workspace, "cwd")),
            title: setting(&workspace, "name").or(session.title),
            git_branch: session.git_branch,
            version: session.version,
            parent_id: session.parent_id,
            ..Upload::new(PROVIDER, session.provider_session_id.as_deref().unwrap_or(named_by_path))
        })
    }

    fn holds_text(&self) -> bool {
        !self.questions.is_empty()
    }
}

impl Parser {
    fn slots(&mut self, kind: &str, id: &str, is_delegated: bool, data: Data) -> Slots {
        let session = &mut self.session;
        vec![match kind {
            "session.start" | "session.resume" | "session.title_changed" => {
                session.provider_session_id =
                    session.provider_session_id.take().or(data.session_id);
                session.version = session.version.take().or(data.copilot_version);
                session.cwd = session.cwd.take().or(data.context.cwd);
                self.branches.note(data.context.branch.as_deref(), self.latest_at);
                if data.detached_from_spawning_parent_session_id.is_some() {
                    session.findings.started_by = Starter::Program;
                }
                session.git_branch = session.git_branch.take().or(data.context.branch);
                session.title = data.title.or(session.title.take());
                None
            }
            "session.context_changed" => {
                self.branches.note(data.branch.as_deref(), self.latest_at);
                None
            }
            "user.message"
                if is_delegated
                    || data.is_autopilot_continuation
                    || data.source.is_some_and(|source| source != "user") =>
            {
                notice(Notice::Context, data.content.0)
            }
            "user.message" => {
                let types = data.attachments.iter().filter_map(|it| it.mime_type.as_ref());
                let images = types.filter(|mime| mime.starts_with("image/")).count();
                prompt(&or_images(&data.content.0, images), false)
            }
            "assistant.message" => {
                let Text(text) = data.content;
                let text = if is_delegated { notice(Notice::Context, text) } else { reply(text) };
                if !is_delegated {
                    self.questions.clear();
                }
                for call in data.tool_requests.iter().flatten().filter(|it| it.name == "ask_user") {
                    let text = TOOLS.questions_in(call.arguments.as_ref()).join(" ");
                    self.questions.push(Question { call_id: call.tool_call_id.clone(), text });
                }
                let calls = (data.tool_requests.into_iter().flatten())
                    .map(|call| Some(TOOLS.call(call.name, call.arguments, call.tool_call_id)));
                let model = data.model.as_ref().or(self.model.as_ref()).map(String::as_str);
                let usage = self.spending.reply(model, data.output_tokens);
                return response(id, model, usage, [text].into_iter().chain(calls));
            }
            "tool.execution_complete" => {
                let failed =
                    data.success == Some(false) || exited_badly(data.shell_execution.as_ref());
                let output = output_text(data.error.or(data.result.content));
                let asked = self.questions.iter().position(|it| it.call_id == data.tool_call_id);
                let question = asked.map(|index| self.questions.remove(index));
                let answer = ANSWER_OPENINGS.iter().find_map(|it| output.strip_prefix(it));
                let typed = answers(question.map(|it| it.text).zip(answer.map(str::to_owned)));
                let result = Event {
                    effects: data
                        .file_edits
                        .into_iter()
                        .map(|edit| Effect::Edit(edit.path))
                        .collect(),
                    ..Event::result(output, failed, data.tool_call_id)
                };
                return vec![Some(result), typed];
            }
            "human_response.recorded" => {
                self.questions.clear();
                said(data.response).filter(|_| data.actor.as_deref() == Some("human_response"))
            }
            "permission.completed" => data.result.feedback.as_deref().and_then(feedback),
            "session.usage_record" => self.spending.request(data.usage),
            "session.compaction_complete" => {
                let spent =
                    self.spending.compaction(self.model.clone(), data.compaction_tokens_used);
                return vec![notice(Notice::Compaction, data.summary_content.0), spent];
            }
            "session.error" => notice(Notice::ApiError, data.message.0),
            "abort" => Some(interruption()),
            _ => None,
        }]
    }
}

fn said(Response { question, answer, content, feedback: reason }: Response) -> Option<Event> {
    if let Some(reason) = reason {
        return feedback(&reason);
    }
    let fields =
        content.into_iter().map(|(name, value)| format!("{name}: {}", output_text(Some(value))));
    answers([(question, answer.unwrap_or_else(|| fields.collect::<Vec<_>>().join("; ")))])
}

/// A value on one line of `workspace.yaml`, which is a flat list of them.
fn setting(yaml: &str, name: &str) -> Option<String> {
    let value = yaml.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))?.trim();
    match value.chars().next()? {
        '"' => serde_json::from_str(value).ok(),
        '\'' => Some(value.strip_prefix('\'')?.strip_suffix('\'')?.replace("''", "'")),
        '|' | '>' => None,
        _ => Some(value.to_owned()).filter(|value| value != "null"),
    }
}
