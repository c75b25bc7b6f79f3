//! Thread names, which Codex keeps apart from the logs, in `session_index.jsonl`.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use crate::agents::file_name;
use crate::agents::shared_file::SharedFile;

static INDEX: SharedFile<HashMap<String, String>> = SharedFile::new(titles_by_thread);

/// The id in a log's name.
pub fn thread_of(log: &Path) -> Option<&str> {
    const BEFORE_ID: usize = "rollout-2026-01-01T00-00-00-".len();
    file_name(log).get(BEFORE_ID..BEFORE_ID + uuid::fmt::Hyphenated::LENGTH)
}

pub fn title_of(log: &Path) -> Option<String> {
    let thread = thread_of(log)?;
    let sessions = log
        .ancestors()
        .find(|folder| matches!(file_name(folder), "sessions" | "archived_sessions"))?;
    INDEX.read(&sessions.with_file_name("session_index.jsonl"))?.get(thread).cloned()
}

fn titles_by_thread(index: &str) -> HashMap<String, String> {
    #[derive(Deserialize)]
    struct Entry {
        id: String,
        thread_name: String,
    }
    index
        .lines()
        .filter_map(|line| serde_json::from_str::<Entry>(line).ok())
        .map(|entry| (entry.id, entry.thread_name))
        .collect()
}
