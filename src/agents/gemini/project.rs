//! A session's working folder. The log holds only its SHA-256.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{CHATS, TOOLS};
use crate::agents::files::{file_name, parse, read_text};
use crate::agents::shared_file::SharedFile;
use crate::model::{Event, paths};

static REGISTRY: SharedFile<HashMap<String, String>> = SharedFile::new(folders_by_name_or_hash);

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
        let folders = REGISTRY.read(&project.parent()?.with_file_name("projects.json"))?;
        folders.get(file_name(project)).or_else(|| folders.get(hash?)).cloned()
    })
}

fn folders_by_name_or_hash(registry: &str) -> HashMap<String, String> {
    (parse(registry).into_iter().flat_map(|Registry { projects }| projects))
        .flat_map(|(folder, name)| [(hash_of(&folder), folder.clone()), (name, folder)])
        .collect()
}

/// From a call that names a file inside the folder by its whole path.
pub fn folder_named_by(call: &Event, hash: &str) -> Option<String> {
    let path = TOOLS.path_in(call.tool_input_json.as_ref()?)?;
    paths::ancestors(&path).find(|folder| hash_of(folder) == hash).map(str::to_owned)
}

fn hash_of(folder: &str) -> String {
    hex::encode(Sha256::digest(folder))
}
