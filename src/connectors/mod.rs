//! One file per agent: where its logs are, and how they become events.

mod claude;
mod codex;
mod discover;
mod lines;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use discover::{Log, logs_at, logs_under};

use crate::model::Upload;

pub const CONNECTORS: &[&dyn Connector] = &[&claude::Claude, &codex::Codex];

pub trait Connector: Sync {
    /// The name that this agent's sessions are stored under.
    fn provider(&self) -> &'static str;

    /// The folders that may hold this agent's logs. They need not exist.
    fn roots(&self, environment: &Environment) -> Vec<PathBuf>;

    /// Whether a file under one of the roots is a log, judged by its path alone.
    fn is_log(&self, path: &Path) -> bool;

    /// Whether a file found anywhere is one of this agent's logs. `head` is how it begins.
    fn recognises(&self, path: &Path, head: &str) -> bool;

    /// A number that changes when something outside the log changes what is read from it.
    fn surroundings(&self, _path: &Path) -> u64 {
        0
    }

    /// Reads a log, from `state` if that is what an earlier piece of it gave and it still holds.
    fn read(&self, path: &Path, state: Option<&str>) -> anyhow::Result<Pieces>;
}

pub type Pieces = Box<dyn Iterator<Item = anyhow::Result<Piece>> + Send>;

/// A few megabytes at most of one session, unless a single record is larger.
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

/// The home folder and the variables that tell where agents keep their files.
#[derive(Clone, Debug)]
pub struct Environment {
    pub home: PathBuf,
    variables: HashMap<OsString, OsString>,
}

impl Environment {
    pub fn current() -> anyhow::Result<Self> {
        Ok(Self { home: etcetera::home_dir()?, variables: std::env::vars_os().collect() })
    }

    /// The folder that `variable` names, else `default` under the home folder.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        let named = self.variables.get(&OsString::from(variable));
        named.filter(|path| !path.is_empty()).map_or_else(|| self.home.join(default), PathBuf::from)
    }

    pub fn claude_folder(&self) -> PathBuf {
        self.folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    pub fn codex_folder(&self) -> PathBuf {
        self.folder("CODEX_HOME", ".codex")
    }
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
