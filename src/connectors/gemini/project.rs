//! A session's working folder. The log holds only its SHA-256.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::CHATS;
use crate::connectors::files::{file_name, read_json, read_text};
use crate::connectors::tools::Target;
use crate::model::{Event, paths};

#[derive(Deserialize)]
struct Registry {
    /// From each working folder to the name of its folder of logs.
    projects: BTreeMap<String, String>,
}

/// From the files that Gemini CLI keeps near the log.
pub fn folder_of(log: &Path, hash: Option<&str>) -> Option<String> {
    let project = log.ancestors().take(3).find(|folder| file_name(folder) == CHATS)?.parent()?;
    let marked = read_text(&project.join(".project_root")).ok().map(|root| root.trim().to_owned());
    marked.filter(|root| !root.is_empty()).or_else(|| {
        let Registry { projects } = read_json(&project.parent()?.with_file_name("projects.json"))?;
        let is_ours = |(folder, name): &(String, String)| {
            name == file_name(project) || hash.is_some_and(|hash| has_hash(folder, hash))
        };
        projects.into_iter().find(is_ours).map(|(folder, _)| folder)
    })
}

/// From a call that names a file inside the folder by its whole path.
pub fn folder_named_by(call: &Event, hash: &str) -> Option<String> {
    let path = call.tool_input_json.as_ref()?.read::<Target>()?.path?;
    paths::ancestors(&path).find(|folder| has_hash(folder, hash)).map(str::to_owned)
}

fn has_hash(folder: &str, hash: &str) -> bool {
    hex::encode(Sha256::digest(folder)) == hash
}
