//! Thread names, which Codex keeps apart from the logs, in `session_index.jsonl`.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use crate::agents::files::{file_name, parse};
use crate::agents::shared_file::SharedFile;

static INDEX: SharedFile<HashMap<String, Title>> = SharedFile::new(titles_by_thread);

#[derive(Clone, Hash)]
pub struct Title {
    pub name: String,
    /// It took the place of another. Codex itself names a thread once.
    pub is_renamed: bool,
}

/// The id in a log's name.
pub fn thread_of(log: &Path) -> Option<&str> {
    const BEFORE_ID: usize = "rollout-2026-01-01T00-00-00-".len();
    file_name(log).get(BEFORE_ID..BEFORE_ID + uuid::fmt::Hyphenated::LENGTH)
}

pub fn title_of(log: &Path) -> Option<Title> {
    let thread = thread_of(log)?;
    let sessions = log
        .ancestors()
        .find(|folder| matches!(file_name(folder), "sessions" | "archived_sessions"))?;
    INDEX.read(&sessions.with_file_name("session_index.jsonl"))?.get(thread).cloned()
}

fn titles_by_thread(index: &str) -> HashMap<String, Title> {
    #[derive(Deserialize)]
    struct Entry {
        id: String,
        thread_name: String,
    }
    let mut titles = HashMap::new();
    for Entry { id, thread_name } in index.lines().filter_map(parse) {
        let first = || Title { name: thread_name.clone(), is_renamed: false };
        let title = titles.entry(id).or_insert_with(first);
        title.is_renamed |= title.name != thread_name;
        title.name = thread_name;
    }
    titles
}
