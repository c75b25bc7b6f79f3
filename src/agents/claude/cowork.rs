//! Cowork, in Claude's desktop app, runs Claude Code with a `.claude` folder for each task:
//! `local-agent-mode-sessions/<organisation>/<account>/local_<id>`, described in `local_<id>.json`.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::agents::Environment;
use crate::agents::files::{file_name, read_json};

const ROOT: &str = "local-agent-mode-sessions";
/// Marks the lines of a task's audit trail, which repeats its log.
pub const AUDIT_FIELD: &str = "_audit_timestamp";

#[derive(Default, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Task {
    pub title: Option<String>,
    /// On this machine. The log's own folders are a virtual machine's.
    pub user_selected_folders: Vec<String>,
}

pub fn roots(environment: &Environment) -> [PathBuf; 4] {
    let from_windows_store = "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming";
    [
        environment.config_folder(),
        environment.home.join("Library/Application Support"),
        environment.folder("APPDATA", "AppData/Roaming"),
        environment.folder("LOCALAPPDATA", "AppData/Local").join(from_windows_store),
    ]
    .map(|folder| folder.join("Claude").join(ROOT))
}

fn task_folder(path: &Path) -> Option<&Path> {
    // Every scan asks this of every log, and taking a path apart is slow.
    if !path.to_string_lossy().contains(ROOT) {
        return None;
    }
    let root = path.ancestors().find(|folder| file_name(folder) == ROOT)?;
    let below_root = path.ancestors().take_while(|folder| *folder != root);
    below_root.filter(|folder| file_name(folder).starts_with("local_")).last()
}

/// In a task's folder, but not among its logs: an upload, an output or the audit trail.
pub fn is_beside_logs(path: &Path) -> bool {
    let logs = task_folder(path).map(|task| task.join(".claude/projects"));
    logs.is_some_and(|logs| !path.starts_with(&logs) && !logs.starts_with(path))
}

pub fn task_of(log: &Path) -> Option<Task> {
    read_json(&task_folder(log)?.with_extension("json"))
}
