//! How an agent's logs are found and read.

use std::path::{Path, PathBuf};

use super::environment::Environment;
use super::head::Head;
use super::piece::Pieces;
use super::restore::Archived;

pub trait Connector: Sync {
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
    fn surroundings(&self, _path: &Path) -> Option<u64> {
        None
    }

    /// The log that a file is among the surroundings of.
    fn log_served_by(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// The folder that holds the logs of a session's subagents.
    fn subagent_folder(&self, _log: &Path) -> Option<PathBuf> {
        None
    }

    /// Reads a log, from `state` if that is what an earlier piece of it gave and it still holds.
    fn read(&self, path: &Path, state: Option<&str>) -> anyhow::Result<Pieces>;

    /// Where the agent looks for a session's log. `None` if its logs cannot be restored.
    fn restore_path(&self, _: &Environment, _: &Archived) -> Option<anyhow::Result<PathBuf>> {
        None
    }
}
