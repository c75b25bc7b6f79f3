//! Qwen Code: `~/.qwen/projects/<folder>/chats/<session>.jsonl`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files::{file_stem, folder_name};
use super::gemini::parts::{Outcome, Parts, Tokens};
use super::gemini::{TOOLS, on_its_own_lines};
use super::hooks::{
    Config, EntryShape, EventNames, Hooks, ReplyShape, SettingsFiles, Switch, TimeUnit,
};
use super::lines::{self, LineParser, Occurrences};
use super::slots::{Slots, keyed, notice, prompt, reply, response};
use super::tools::output_text;
use super::{Agent, Connector, Environment, Head, Pieces, file_name, has_extension};
use crate::model::json::lenient;
use crate::model::{Event, Notice, Timestamp, Upload, Usage};

const PROVIDER: &str = "qwen";
const HOOKS: Hooks = Hooks {
    events: EventNames::COMMON,
    files: |environment| SettingsFiles::all_in_one(folder(environment)),
    // Qwen Code has moved to seconds, but every version reads 1000 or more as milliseconds.
    entry: EntryShape { timeout_unit: TimeUnit::Milliseconds, ..EntryShape::COMMON },
    reply: ReplyShape::Nested,
    config: Config::Json {
        server_fields: &[],
        permission_prefix: None,
        switches: &[
            Switch::Disables("disableAllHooks"),
            Switch::Enables("hooksConfig.enabled"),
            Switch::DisabledCommands("hooksConfig.disabled"),
        ],
    },
    allows_comments: true,
    is_default: false,
    note_after_install: None,
    note_after_uninstall: None,
};

pub const AGENT: Agent = Agent {
    provider: PROVIDER,
    aliases: &[],
    name: "Qwen Code",
    connector: &Qwen,
    tools: TOOLS,
    hooks: Some(&HOOKS),
    resume_command: Some("qwen --resume"),
};

fn folder(environment: &Environment) -> PathBuf {
    environment.folder("QWEN_HOME", ".qwen")
}

struct Qwen;

impl Connector for Qwen {
    fn roots(&self, environment: &Environment) -> Vec<PathBuf> {
        let folder = environment.path("QWEN_RUNTIME_DIR").unwrap_or_else(|| folder(environment));
        vec![folder.join("projects")]
    }

    fn may_hold_logs(&self, folder: &Path) -> bool {
        folder_name(folder, 1) == "projects" || file_name(folder) == "chats"
    }

    fn is_log(&self, path: &Path) -> bool {
        has_extension(path, "jsonl") && folder_name(path, 1) == "chats"
    }

    fn recognises(&self, path: &Path, head: &Head) -> bool {
        let is_ours = |record: Record| {
            record.session_id.is_some()
                && (record.system_payload.is_some() || !record.message.parts.0.is_empty())
        };
        has_extension(path, "jsonl") && head.records().any(is_ours)
    }

    fn read(&self, path: &Path, state: Option<&str>) -> anyhow::Result<Pieces> {
        lines::read::<Parser>(path, state)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    subtype: Option<String>,
    provenance: Option<String>,
    uuid: Option<String>,
    session_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    timestamp: Option<Timestamp>,
    cwd: Option<String>,
    git_branch: Option<String>,
    version: Option<String>,
    model: Option<String>,
    #[serde(deserialize_with = "lenient")]
    message: Message,
    #[serde(deserialize_with = "lenient")]
    usage_metadata: Option<Tokens>,
    #[serde(deserialize_with = "lenient")]
    tool_call_result: CallResult,
    #[serde(deserialize_with = "lenient")]
    system_payload: Option<Payload>,
}

#[derive(Default, Deserialize)]
struct Message {
    parts: Parts,
}

#[derive(Default, Deserialize)]
struct CallResult {
    status: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload {
    custom_title: Option<String>,
    raw_command: Option<String>,
    phase: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Parser {
    /// From the first message.
    session: Option<Upload>,
    title: Option<String>,
    latest_at: Option<Timestamp>,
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
        self.latest_at = record.timestamp.or(self.latest_at);
        if self.session.is_none() && matches!(record.kind.as_str(), "user" | "assistant") {
            self.session = Some(Upload {
                cwd: record.cwd.take(),
                git_branch: record.git_branch.take(),
                version: record.version.take(),
                ..Upload::new(PROVIDER, record.session_id.as_deref().unwrap_or(file_stem(path)))
            });
        }
        let id = self.occurrences.id_or_key(record.uuid.take(), self.latest_at, &record.kind);
        let slots = self.slots(&id, record);
        events.extend(keyed(&id, None, self.latest_at, slots));
        Ok(())
    }

    fn session(&self, _: &Path) -> Option<Upload> {
        Some(Upload { title: self.title.clone(), ..self.session.clone()? })
    }
}

impl Parser {
    fn slots(&mut self, id: &str, record: Record) -> Slots {
        let mut parts = record.message.parts;
        let text = parts.take_text();
        match record.kind.as_str() {
            "user" if record.provenance.is_none_or(|from| from == "real_user") => {
                vec![prompt(&text, false)]
            }
            "user" => vec![notice(Notice::Context, text)],
            "assistant" => {
                let calls = (parts.0.into_iter().filter_map(|part| part.function_call))
                    .map(|call| Some(TOOLS.call(call.name, call.args, call.id)));
                let usage = record.usage_metadata.map(Usage::from);
                response(id, record.model.as_deref(), usage, [reply(text)].into_iter().chain(calls))
            }
            "tool_result" => {
                let has_failed = matches!(&*record.tool_call_result.status, "error" | "cancelled");
                (parts.0.into_iter().filter_map(|part| part.function_response))
                    .map(|answer| {
                        let Outcome { output, error } = answer.response;
                        let failed = has_failed || error.is_some();
                        let output = on_its_own_lines(&output_text(error.or(output)));
                        Some(Event::result(output, failed, answer.id))
                    })
                    .collect()
            }
            _ => {
                let payload = record.system_payload.unwrap_or_default();
                self.title = payload.custom_title.or(self.title.take());
                // A command is logged again with its result.
                let is_typed = record.subtype.as_deref() == Some("slash_command")
                    && payload.phase.as_deref() != Some("result");
                let command = payload.raw_command.filter(|_| is_typed);
                vec![command.and_then(|command| notice(Notice::Command, command))]
            }
        }
    }
}
