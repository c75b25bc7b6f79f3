//! Amp: `~/.local/share/amp/threads/T-<uuid>.json`, and what `amp threads export` prints.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::content::{Block, Content};
use super::documents::{self, Draft};
use super::files::{file_stem, parse, path_in_url, read_text};
use super::slots::{Slots, Tokens, interruption, prompt, response};
use super::tools::{common_call, exited_badly, output_text};
use super::{Agent, Connector, Environment, Head, Pieces, Tools, has_extension};
use crate::model::json::lenient;
use crate::model::{Event, RawJson, Timestamp, Upload, paths};

const PROVIDER: &str = "amp";

pub const AGENT: Agent = Agent {
    provider: PROVIDER,
    aliases: &[],
    name: "Amp",
    connector: &Amp,
    tools: Tools::COMMON,
    hooks: None,
    resume_command: None,
};

struct Amp;

impl Connector for Amp {
    fn roots(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![environment.data_folder().join("amp/threads")]
    }

    fn is_log(&self, path: &Path) -> bool {
        has_extension(path, "json")
    }

    fn recognises(&self, path: &Path, head: &Head) -> bool {
        self.is_log(path)
            && head.text().contains("\"T-")
            && head.has("created")
            && head.has("messages")
    }

    fn read(&self, path: &Path, state: Option<&str>) -> anyhow::Result<Pieces> {
        let thread = parse(&read_text(path)?);
        Ok(documents::one(
            state,
            thread.map_or_else(Draft::unreadable, |thread| draft(path, thread)),
        ))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Thread {
    id: Option<String>,
    title: Option<String>,
    #[serde(deserialize_with = "lenient")]
    created: Option<Timestamp>,
    #[serde(rename = "mainThreadID")]
    main_thread_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    env: Surroundings,
    messages: Vec<RawJson>,
}

#[derive(Default, Deserialize)]
struct Surroundings {
    initial: Workspace,
}

#[derive(Default, Deserialize)]
struct Workspace {
    trees: Vec<Tree>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tree {
    uri: String,
    #[serde(deserialize_with = "lenient")]
    repository: Repository,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Repository {
    url: String,
    #[serde(rename = "ref")]
    reference: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    role: String,
    #[serde(deserialize_with = "lenient")]
    message_id: Option<u64>,
    content: Content<Option<RawJson>>,
    #[serde(deserialize_with = "lenient")]
    meta: Details,
    usage: Option<RawJson>,
    #[serde(deserialize_with = "lenient")]
    state: State,
}

/// In a prompt's `meta` or a reply's `usage`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    model: Option<String>,
    #[serde(alias = "sentAt", deserialize_with = "lenient")]
    timestamp: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
struct State {
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct Run {
    status: String,
    result: Option<RawJson>,
    error: Option<RawJson>,
}

fn draft(path: &Path, thread: Thread) -> Draft {
    let tree = thread.env.initial.trees.into_iter().next().unwrap_or_default();
    let is_subagent = thread.main_thread_id.is_some();
    let mut draft = Draft::new(Upload {
        title: thread.title,
        started_at: thread.created,
        is_sidechain: is_subagent,
        parent_id: thread.main_thread_id,
        cwd: path_in_url(&tree.uri),
        git_repo: paths::normalise_remote(&tree.repository.url),
        git_branch: tree.repository.reference.strip_prefix("refs/heads/").map(str::to_owned),
        ..Upload::new(PROVIDER, thread.id.as_deref().unwrap_or(file_stem(path)))
    });
    for (index, json) in (0..).zip(&thread.messages) {
        let Some(message) = draft.parse::<Message>(json.text()) else { continue };
        let id = message.message_id.unwrap_or(index).to_string();
        let details = message.usage.as_ref().and_then(RawJson::read).unwrap_or(message.meta);
        let slots: Slots = match message.role.as_str() {
            "user" => {
                let (text, results) = message.content.into_text_and_results();
                results.into_iter().map(result).chain([prompt(&text, is_subagent)]).collect()
            }
            "assistant" => {
                let usage = message.usage.and_then(|usage| usage.read()).map(Tokens::usage);
                let ending = (message.state.kind == "cancelled").then(interruption);
                let slots = message.content.into_replies(common_call).chain([ending]);
                response(&id, details.model.as_deref(), usage, slots)
            }
            _ => continue,
        };
        draft.add(&id, details.timestamp, slots);
    }
    draft
}

/// `None` while the tool is still running.
fn result(block: Block<Option<RawJson>>) -> Option<Event> {
    let run: Run = block.content?.read()?;
    let failed = match run.status.as_str() {
        "done" => exited_badly(run.result.as_ref()),
        "error" | "cancelled" | "rejected-by-user" => true,
        _ => return None,
    };
    Some(Event::result(output_text(run.error.or(run.result)), failed, block.tool_use_id))
}
