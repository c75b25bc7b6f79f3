//! Cursor: the editor's `state.vscdb`, the CLI's `store.db`, and transcripts of both.
//!
//! A session may be in all three. It is read from the first of them that has it.

mod bubbles;
mod editor;
mod messages;
mod store;
mod store_list;
mod transcripts;

use std::path::{Path, PathBuf};

use super::database::{has_table, owner_of_wal, wal_stamp};
use super::documents::{self, Draft};
use super::files::{file_stem, fingerprint, folder_name, is_within, stamp};
use super::tools::Tools;
use super::{Connector, Environment, Head, Pieces, file_name, has_extension};

const PROVIDER: &str = "cursor";
const TRANSCRIPTS: &str = "agent-transcripts";
const TOOLS: Tools = Tools {
    edits: &[
        "edit_file",
        "edit_file_v2",
        "search_replace",
        "write",
        "MultiEdit",
        "StrReplace",
        "Write",
        "Delete",
        "delete_file",
    ],
    commands: &["run_terminal_cmd", "run_terminal_command_v2"],
};

pub struct Cursor;

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Editor,
    Store,
    Transcript,
}

impl Layout {
    fn of(path: &Path) -> Option<Self> {
        match file_name(path) {
            editor::DATABASE => Some(Self::Editor),
            store::DATABASE => Some(Self::Store),
            _ => (is_within(path, TRANSCRIPTS, 3)
                && (has_extension(path, "jsonl") || has_extension(path, "txt")))
            .then_some(Self::Transcript),
        }
    }
}

impl Connector for Cursor {
    fn provider(&self) -> &'static str {
        PROVIDER
    }

    fn roots(&self, environment: &Environment) -> Vec<PathBuf> {
        (environment.editor_folders("Cursor").iter())
            .flat_map(|user| [editor::GLOBAL, editor::WORKSPACES].map(|name| user.join(name)))
            .chain(chat_folders(environment))
            .chain([acp_folder(environment), environment.home.join(".cursor/projects")])
            .collect()
    }

    fn may_hold_logs(&self, folder: &Path) -> bool {
        matches!(folder_name(folder, 1), editor::WORKSPACES | "acp-sessions" | "projects")
            || is_within(folder, "chats", 2)
            || is_within(folder, TRANSCRIPTS, 2)
    }

    fn is_log(&self, path: &Path) -> bool {
        Layout::of(path).is_some()
    }

    fn recognises(&self, path: &Path, head: &Head) -> bool {
        match Layout::of(path) {
            Some(Layout::Editor) => is_within(path, "Cursor", 4) || has_table(path, "cursorDiskKV"),
            Some(Layout::Store) => has_table(path, "blobs") && has_table(path, "meta"),
            Some(Layout::Transcript) => true,
            None => has_extension(path, "jsonl") && transcripts::begins(head),
        }
    }

    fn surroundings(&self, path: &Path) -> u64 {
        match Layout::of(path) {
            Some(Layout::Editor) => wal_stamp(path),
            Some(Layout::Store) => {
                fingerprint((wal_stamp(path), stamp(&path.with_file_name(store::DETAILS))))
            }
            _ => 0,
        }
    }

    fn log_served_by(&self, path: &Path) -> Option<PathBuf> {
        let store =
            (file_name(path) == store::DETAILS).then(|| path.with_file_name(store::DATABASE));
        store.or_else(|| owner_of_wal(path))
    }

    fn read(&self, path: &Path, state: Option<&str>) -> anyhow::Result<Pieces> {
        match Layout::of(path).unwrap_or(Layout::Transcript) {
            Layout::Editor => editor::read(path, state),
            layout if has_better_copy(path, layout) => Ok(documents::one(None, Draft::default())),
            Layout::Store => Ok(documents::one(state, store::read(path)?)),
            Layout::Transcript => transcripts::read(path, state),
        }
    }
}

fn chat_folders(environment: &Environment) -> [PathBuf; 2] {
    [environment.home.join(".cursor/chats"), environment.config_folder().join("cursor/chats")]
}

fn acp_folder(environment: &Environment) -> PathBuf {
    environment.home.join(".cursor/acp-sessions")
}

/// Looks in the home folder that the log is in, which need not be this user's.
fn has_better_copy(log: &Path, layout: Layout) -> bool {
    let hidden = log.ancestors().find(|folder| matches!(file_name(folder), ".cursor" | ".config"));
    let Some(environment) = hidden.and_then(Path::parent).map(Environment::at) else {
        return false;
    };
    let id = if layout == Layout::Store { folder_name(log, 1) } else { file_stem(log) };
    let is_also_lines = || {
        let nested = log.with_extension("").join(format!("{id}.jsonl"));
        has_extension(log, "txt") && (nested.is_file() || log.with_extension("jsonl").is_file())
    };
    environment.editor_folders("Cursor").iter().any(|user| editor::has_session(user, id))
        || (layout == Layout::Transcript
            && (store_list::has_store(&environment, log) || is_also_lines()))
}
