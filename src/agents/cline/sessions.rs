//! Cline's sessions: a file of messages, with a manifest beside it.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{PROVIDER, TOOLS};
use crate::agents::content::{Block, Content, inside, join_lines};
use crate::agents::documents::Draft;
use crate::agents::files::{file_name, folder_name, parse, read_json};
use crate::agents::slots::{Slots, Tokens, prompt, response};
use crate::agents::tools::output_text;
use crate::model::json::lenient;
use crate::model::{Event, RawJson, Timestamp, Upload};

pub const LOG_SUFFIX: &str = ".messages.json";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    cwd: Option<String>,
    #[serde(deserialize_with = "lenient")]
    started_at: Option<Timestamp>,
    #[serde(deserialize_with = "lenient")]
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
struct Metadata {
    title: Option<String>,
    git: Option<Git>,
}

#[derive(Deserialize)]
struct Git {
    branch: Option<String>,
}

#[derive(Deserialize)]
struct Log {
    #[serde(default, deserialize_with = "lenient")]
    origin: Origin,
    messages: Vec<RawJson>,
}

#[derive(Default, Deserialize)]
struct Origin {
    version: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    id: Option<String>,
    role: String,
    #[serde(deserialize_with = "lenient")]
    ts: Option<Timestamp>,
    content: Content<Option<RawJson>>,
    #[serde(deserialize_with = "lenient")]
    model_info: Model,
    #[serde(deserialize_with = "lenient")]
    metrics: Option<Tokens>,
}

#[derive(Default, Deserialize)]
struct Model {
    id: Option<String>,
}

/// Of one of the files or commands of a call.
#[derive(Deserialize)]
struct Outcome {
    success: bool,
    result: Option<RawJson>,
    error: Option<RawJson>,
}

pub fn manifest_of(log: &Path) -> PathBuf {
    log.with_file_name(format!("{}.json", folder_name(log, 1)))
}

pub fn read(path: &Path, json: &str) -> Option<Draft> {
    let log: Log = parse(json)?;
    let manifest: Option<Manifest> = read_json(&manifest_of(path));
    let (own_id, folder) = (file_name(path).strip_suffix(LOG_SUFFIX)?, folder_name(path, 1));
    // A subagent's messages are in the folder of the session that started it.
    let is_subagent = manifest.is_some() && own_id != folder;
    let Manifest { cwd, started_at, metadata } = manifest.unwrap_or_default();
    let mut draft = Draft::new(Upload {
        cwd,
        is_sidechain: is_subagent,
        parent_id: is_subagent.then(|| folder.to_owned()),
        started_at: started_at.filter(|_| !is_subagent),
        title: metadata.title.filter(|_| !is_subagent),
        git_branch: metadata.git.and_then(|git| git.branch),
        version: log.origin.version,
        ..Upload::new(PROVIDER, own_id)
    });
    for (index, json) in log.messages.iter().enumerate() {
        let Some(message) = draft.parse::<Message>(json.text()) else { continue };
        let id = message.id.unwrap_or_else(|| index.to_string());
        let slots: Slots = if message.role == "assistant" {
            let usage = message.metrics.map(Tokens::usage_less_cache);
            let replies =
                message.content.into_replies(|name, input, id| TOOLS.call(name, input, id));
            response(&id, message.model_info.id.as_deref(), usage, replies)
        } else {
            let (text, results) = message.content.into_text_and_results();
            let typed = prompt(inside(&text, "user_input").unwrap_or(&text), is_subagent);
            results.into_iter().map(|block| Some(result(block))).chain([typed]).collect()
        };
        draft.add(&id, message.ts, slots);
    }
    Some(draft)
}

/// A result is a list of outcomes, one outcome as JSON in a string, or plain text.
fn result(block: Block<Option<RawJson>>) -> Event {
    let text = output_text(block.content);
    let outcomes = parse::<Vec<Outcome>>(&text).or_else(|| Some(vec![parse(&text)?]));
    let Some(outcomes) = outcomes else {
        return Event::result(text, block.is_error, block.tool_use_id);
    };
    let failed = block.is_error || outcomes.iter().any(|outcome| !outcome.success);
    let texts =
        outcomes.into_iter().flat_map(|outcome| [outcome.result, outcome.error]).map(output_text);
    Event::result(join_lines(texts.filter(|text| !text.is_empty())), failed, block.tool_use_id)
}
