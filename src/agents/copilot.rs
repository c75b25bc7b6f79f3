//! GitHub Copilot CLI: `~/.copilot/session-state/<session>/events.jsonl`, formerly `<session>.jsonl`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::content::Text;
use super::files::{file_fingerprint, file_stem, folder_name, read_text};
use super::hooks::{
    Config, EntryShape, EventNames, Hooks, ReplyShape, Setting, SettingsFiles, Switch,
};
use super::lines::{self, LineParser, Occurrences};
use super::slots::{Slots, Tokens, interruption, keyed, notice, prompt, reply, response};
use super::tools::{Tool, Tools, exited_badly, output_text};
use super::{Agent, Connector, Environment, Head, Pieces, file_name, has_extension};
use crate::model::json::lenient;
use crate::model::{Effect, Event, Notice, RawJson, Timestamp, Upload};

const PROVIDER: &str = "copilot";
const SESSIONS: &str = "session-state";
const LOG: &str = "events.jsonl";
const WORKSPACE: &str = "workspace.yaml";
const TOOLS: Tools = Tools {
    names: &[("create", Tool::Edit), ("str_replace", Tool::Edit), ("insert", Tool::Edit)],
    ..Tools::COMMON
};
const HOOKS: Hooks = Hooks {
    events: EventNames {
        session_start: "sessionStart",
        prompt: "userPromptSubmitted",
        turn_end: "agentStop",
        session_end: "sessionEnd",
    },
    files: settings_files,
    entry: EntryShape {
        is_grouped: false,
        command_key: "bash",
        timeout_key: "timeoutSec",
        file_version: Some(1),
        ..EntryShape::COMMON
    },
    reply: ReplyShape::Flat,
    config: Config::Json {
        server_fields: &[("type", Setting::Text("local")), ("tools", Setting::List(&["*"]))],
        permission_prefix: None,
        switches: &[Switch::Disables("disableAllHooks")],
    },
    allows_comments: true,
    is_default: false,
    note_after_install: None,
    note_after_uninstall: None,
};

pub const AGENT: Agent = Agent {
    provider: PROVIDER,
    aliases: &[],
    name: "Copilot CLI",
    connector: &Copilot,
    tools: TOOLS,
    hooks: Some(&HOOKS),
    resume_command: Some("copilot --resume"),
};

fn folder(environment: &Environment) -> PathBuf {
    environment.folder("COPILOT_HOME", ".copilot")
}

fn settings_files(environment: &Environment) -> SettingsFiles {
    let folder = folder(environment);
    SettingsFiles {
        hooks: folder.join("hooks/longhouse.json"),
        servers: folder.join("mcp-config.json"),
        disposable_folder: Some(folder.join("hooks")),
        ..SettingsFiles::all_in_one(folder)
    }
}

struct Copilot;

impl Connector for Copilot {
    fn roots(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![folder(environment).join(SESSIONS)]
    }

    fn may_hold_logs(&self, folder: &Path) -> bool {
        folder_name(folder, 1) == SESSIONS
    }

    fn is_log(&self, path: &Path) -> bool {
        file_name(path) == LOG || (has_extension(path, "jsonl") && folder_name(path, 1) == SESSIONS)
    }

    fn recognises(&self, path: &Path, head: &Head) -> bool {
        has_extension(path, "jsonl")
            && head
                .records()
                .any(|record: Record| matches!(&*record.kind, "session.start" | "user.message"))
    }

    fn surroundings(&self, path: &Path) -> Option<u64> {
        file_fingerprint(&path.with_file_name(WORKSPACE))
    }

    fn log_served_by(&self, path: &Path) -> Option<PathBuf> {
        (file_name(path) == WORKSPACE).then(|| path.with_file_name(LOG))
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
    id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    timestamp: Option<Timestamp>,
    /// Set on what a subagent did.
    #[serde(rename = "agentId")]
    subagent_id: Option<IgnoredAny>,
    data: Data,
}

/// The fields of every kind of record.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    session_id: Option<String>,
    copilot_version: Option<String>,
    #[serde(deserialize_with = "lenient")]
    context: Context,
    model: Option<String>,
    #[serde(alias = "newModel")]
    selected_model: Option<String>,
    title: Option<String>,
    content: Text,
    message: Text,
    summary_content: Text,
    #[serde(deserialize_with = "lenient")]
    source: Option<String>,
    parent_tool_call_id: Option<IgnoredAny>,
    tool_requests: Option<Vec<Request>>,
    tool_call_id: Option<String>,
    success: Option<bool>,
    #[serde(deserialize_with = "lenient")]
    result: Outcome,
    error: Option<RawJson>,
    shell_execution: Option<RawJson>,
    #[serde(deserialize_with = "lenient")]
    file_edits: Vec<FileEdit>,
    usage: Option<RawJson>,
    #[serde(deserialize_with = "lenient")]
    model_metrics: BTreeMap<String, Metrics>,
}

#[derive(Default, Deserialize)]
struct Context {
    cwd: Option<String>,
    branch: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    tool_call_id: Option<String>,
    name: String,
    arguments: Option<RawJson>,
}

#[derive(Default, Deserialize)]
struct Outcome {
    content: Option<RawJson>,
}

#[derive(Deserialize)]
struct FileEdit {
    path: String,
}

#[derive(Deserialize)]
struct Metrics {
    usage: Tokens,
}

#[derive(Deserialize)]
struct Requested {
    model: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Parser {
    session: Upload,
    has_messages: bool,
    has_usage_records: bool,
    model: Option<String>,
    latest_at: Option<Timestamp>,
    occurrences: Occurrences,
}

impl LineParser for Parser {
    const REVISES: bool = true;

    fn record(
        &mut self,
        _: &Path,
        _: i64,
        json: &str,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<()> {
        let Record { kind, id, timestamp, subagent_id, mut data } = serde_json::from_str(json)?;
        self.latest_at = timestamp.or(self.latest_at);
        self.model = data.selected_model.take().or(self.model.take());
        if kind == "session.shutdown" && !self.has_usage_records {
            // These totals run on across resumes, so each replaces the last.
            for (model, Metrics { usage }) in data.model_metrics {
                let id = format!("total:{model}");
                let spent = Event::spent(Some(model), usage.usage_less_cache());
                events.extend(keyed(&id, None, self.latest_at, [Some(spent)]));
            }
            return Ok(());
        }
        let id = self.occurrences.id_or_key(id, self.latest_at, &kind);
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
        Some(Upload {
            cwd: session.cwd.or_else(|| setting(&workspace, "cwd")),
            title: setting(&workspace, "name").or(session.title),
            git_branch: session.git_branch,
            version: session.version,
            ..Upload::new(PROVIDER, session.provider_session_id.as_deref().unwrap_or(named_by_path))
        })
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
                session.git_branch = session.git_branch.take().or(data.context.branch);
                session.title = data.title.or(session.title.take());
                None
            }
            "user.message"
                if is_delegated || data.source.is_some_and(|source| source != "user") =>
            {
                notice(Notice::Context, data.content.0)
            }
            "user.message" => prompt(&data.content.0, false),
            "assistant.message" => {
                let Text(text) = data.content;
                let text = if is_delegated { notice(Notice::Context, text) } else { reply(text) };
                let calls = (data.tool_requests.into_iter().flatten())
                    .map(|call| Some(TOOLS.call(call.name, call.arguments, call.tool_call_id)));
                let model = data.model.as_ref().or(self.model.as_ref()).map(String::as_str);
                return response(id, model, None, [text].into_iter().chain(calls));
            }
            "tool.execution_complete" => {
                let failed =
                    data.success == Some(false) || exited_badly(data.shell_execution.as_ref());
                let output = output_text(data.error.or(data.result.content));
                Some(Event {
                    effects: data
                        .file_edits
                        .into_iter()
                        .map(|edit| Effect::Edit(edit.path))
                        .collect(),
                    ..Event::result(output, failed, data.tool_call_id)
                })
            }
            "session.usage_record" => {
                self.has_usage_records = true;
                data.usage.and_then(|usage| {
                    let model = usage.read().map(|Requested { model }| model);
                    Some(Event::spent(model, usage.read::<Tokens>()?.usage_less_cache()))
                })
            }
            "session.compaction_complete" => notice(Notice::Compaction, data.summary_content.0),
            "session.error" => notice(Notice::ApiError, data.message.0),
            "abort" => Some(interruption()),
            _ => None,
        }]
    }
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
