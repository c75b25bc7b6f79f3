//! A subagent's log, `agent-<id>.jsonl`, and the description beside it.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::agents::files::{children, file_name, file_stem, folder_name, read_json};
use crate::model::SubagentCall;

pub const FOLDER: &str = "subagents";
const DESCRIPTION_EXTENSION: &str = "meta.json";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Description {
    agent_id: String,
    description: Option<String>,
    tool_use_id: Option<String>,
}

pub fn is_log(path: &Path) -> bool {
    folder_name(path, 2) == FOLDER && file_name(path).starts_with("agent-")
}

pub fn folder_of(parent_log: &Path) -> Option<PathBuf> {
    Some(parent_log.parent()?.with_file_name(FOLDER).join(file_stem(parent_log)))
}

pub fn task_of(log: &Path) -> Option<String> {
    read_json::<Description>(&log.with_extension(DESCRIPTION_EXTENSION))?.description
}

pub fn calls_in(parent_log: &Path) -> Vec<SubagentCall> {
    let files = folder_of(parent_log).map(|folder| children(&folder)).unwrap_or_default();
    (files.iter().filter(|file| file_name(file).ends_with(DESCRIPTION_EXTENSION)))
        .filter_map(|file| read_json::<Description>(file))
        .filter_map(|it| Some(SubagentCall { subagent: it.agent_id, call_id: it.tool_use_id? }))
        .collect()
}
