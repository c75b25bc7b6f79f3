//! One module per agent: where its logs are, and how they become events.

mod aider;
mod amp;
mod chatgpt;
mod claude;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod pi;
mod qwen;

mod content;
mod database;
mod discover;
mod documents;
mod environment;
mod files;
mod lines;
mod restore;
mod shared_file;
mod slots;
mod tools;

use std::path::{Path, PathBuf};

pub use self::discover::{
    Head, Log, Unreadable, log_changed_by, logs_at, logs_in_project, logs_under,
};
pub use self::environment::Environment;
use self::files::{file_name, has_extension};
pub use self::restore::{Archived, restore_path};
use crate::model::Upload;

/// A file belongs to the first that recognises it, so the least particular come last.
pub const CONNECTORS: &[&dyn Connector] = &[
    &aider::Aider,
    &amp::Amp,
    &chatgpt::ChatGpt,
    &cline::Cline,
    &copilot::Copilot,
    &cursor::Cursor,
    &gemini::Gemini,
    &opencode::OpenCode,
    &pi::Pi,
    &qwen::Qwen,
    &codex::Codex,
    &claude::Claude,
];

const PIECE_BYTES: usize = 2 << 20;

pub trait Connector: Sync {
    /// The name that this agent's sessions are stored under.
    fn provider(&self) -> &'static str;

    /// The folders that may hold this agent's logs, and any log that is named outright. They need
    /// not exist.
    fn roots(&self, environment: &Environment) -> Vec<PathBuf>;

    /// Where the log would be in a project's folder, for an agent that keeps it there.
    fn log_in_project(&self, _folder: &Path) -> Option<PathBuf> {
        None
    }

    /// Whether a folder under one of the roots is worth walking, judged by its path alone.
    fn may_hold_logs(&self, _folder: &Path) -> bool {
        true
    }

    /// Whether a file under one of the roots is a log, judged by its path alone.
    fn is_log(&self, path: &Path) -> bool;

    /// Whether a file found anywhere is one of this agent's logs.
    fn recognises(&self, path: &Path, head: &Head) -> bool;

    /// A number that changes when something outside the log changes what is read from it.
    fn surroundings(&self, _path: &Path) -> u64 {
        0
    }

    /// The log that a file is among the surroundings of.
    fn log_served_by(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// Reads a log, from `state` if that is what an earlier piece of it gave and it still holds.
    fn read(&self, path: &Path, state: Option<&str>) -> anyhow::Result<Pieces>;

    /// Where the agent looks for a session's log. `None` if its logs cannot be restored.
    fn restore_path(&self, _: &Environment, _: &Archived) -> Option<anyhow::Result<PathBuf>> {
        None
    }
}

pub type Pieces = Box<dyn Iterator<Item = anyhow::Result<Piece>> + Send>;

/// A few megabytes at most of one session, unless a single record is larger. The pieces of one log
/// may belong to different sessions.
#[derive(Debug, Default)]
pub struct Piece {
    /// Every event has a `key` and a `position`. `None` if what was read is not part of a session.
    pub upload: Option<Upload>,
    /// JSON from which [`Connector::read`] goes on after this piece.
    pub state: Option<String>,
    /// No piece follows this one. A log that never says so is read again by every scan.
    pub is_last: bool,
    /// Records that could not be read.
    pub damaged: u64,
}

#[cfg(test)]
mod tests;
