//! Thread names, which Codex keeps apart from the logs, in `session_index.jsonl`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use serde::Deserialize;

use crate::connectors::file_name;

struct Index {
    version: (PathBuf, u64, Option<SystemTime>),
    titles: HashMap<String, String>,
}

/// A scan asks once per log, so the file is read again only when it has changed.
static LAST_READ: Mutex<Option<Index>> = Mutex::new(None);

pub fn title_of(log: &Path) -> Option<String> {
    // `rollout-<19 characters of time>-<thread id>`
    let thread = file_name(log).get(28..64)?;
    let sessions = log
        .ancestors()
        .find(|folder| matches!(file_name(folder), "sessions" | "archived_sessions"))?;
    let path = sessions.with_file_name("session_index.jsonl");
    let metadata = path.metadata().ok()?;
    let version = (path, metadata.len(), metadata.modified().ok());
    let mut last_read = LAST_READ.lock().unwrap_or_else(PoisonError::into_inner);
    if last_read.as_ref().is_none_or(|index| index.version != version) {
        *last_read = Some(Index { titles: read(&version.0), version });
    }
    last_read.as_ref()?.titles.get(thread).cloned()
}

fn read(path: &Path) -> HashMap<String, String> {
    #[derive(Deserialize)]
    struct Entry {
        id: String,
        thread_name: String,
    }
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default())
        .trim_start_matches('\u{feff}')
        .lines()
        .filter_map(|line| serde_json::from_str::<Entry>(line).ok())
        .map(|entry| (entry.id, entry.thread_name))
        .collect()
}
