//! Finds logs on disk.

use std::cell::OnceCell;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use super::files::{file_name, fingerprint, parse, stamp_of};
use super::{CONNECTORS, Connector, lines};

/// Enough to get past the bookkeeping that a log begins with.
const HEAD_BYTES: u64 = 256 << 10;
/// More than one, in case the first is damaged.
const HEAD_RECORDS: usize = 4;

#[derive(Clone)]
pub struct Log {
    pub connector: &'static dyn Connector,
    pub path: PathBuf,
    pub bytes: u64,
    pub modified: SystemTime,
    /// Changes whenever the log may read differently. Never 0.
    pub stamp: i64,
}

impl Log {
    fn new(connector: &'static dyn Connector, path: PathBuf) -> Option<Self> {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
        let stamp = fingerprint((stamp_of(&metadata), connector.surroundings(&path))) as i64 | 1;
        Some(Self { connector, path, bytes: metadata.len(), modified, stamp })
    }
}

/// How a file begins. It is opened only if a connector asks.
pub struct Head<'a> {
    path: &'a Path,
    text: OnceCell<String>,
}

impl Head<'_> {
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| {
            let mut bytes = Vec::new();
            // Opening a pipe would wait for ever.
            let file = self.path.is_file().then(|| lines::open(self.path));
            if let Some(Err(error)) =
                file.map(|file| file?.take(HEAD_BYTES).read_to_end(&mut bytes))
            {
                tracing::warn!("cannot read {}: {error}", self.path.display());
            }
            String::from_utf8_lossy(&bytes).into_owned()
        })
    }

    /// Whether `word` occurs as a whole JSON string.
    pub fn has(&self, word: &str) -> bool {
        self.text().contains(&format!("\"{word}\""))
    }

    /// Those of the first few lines that read as a `T`.
    pub fn records<T: DeserializeOwned>(&self) -> impl Iterator<Item = T> {
        let lines = self.text().lines().filter(|line| !line.trim().is_empty());
        lines.take(HEAD_RECORDS).filter_map(parse)
    }
}

/// One agent's logs in a folder of its own, or the one file of them that `root` is.
pub fn logs_under(
    connector: &'static dyn Connector,
    root: &Path,
) -> impl Iterator<Item = Log> + use<> {
    files(root, |folder| connector.may_hold_logs(folder))
        .filter(|path| connector.is_log(path))
        .filter_map(move |path| Log::new(connector, path))
}

/// Any agent's logs in a file or folder that the user named, recognised by their content.
pub fn logs_at(path: &Path) -> impl Iterator<Item = Log> + use<> {
    // Some sessions take their id or working folder from the folders above their log.
    let climbs = path.components().any(|part| part == Component::ParentDir);
    let whole = if climbs { path.canonicalize() } else { std::path::absolute(path) };
    files(whole.as_deref().unwrap_or(path), |folder| {
        !matches!(file_name(folder), ".git" | "node_modules")
    })
    .filter_map(|path| {
        let head = Head { path: &path, text: OnceCell::new() };
        let connector = CONNECTORS.iter().find(|connector| connector.recognises(&path, &head))?;
        Log::new(*connector, path)
    })
}

/// The logs that agents keep in a project's own folder.
pub fn logs_in_project(folder: &Path) -> Vec<Log> {
    (CONNECTORS.iter())
        .filter_map(|connector| Log::new(*connector, connector.log_in_project(folder)?))
        .collect()
}

/// The log that a change to a file under one of the connector's roots concerns.
pub fn log_changed_by(connector: &'static dyn Connector, changed_path: &Path) -> Option<Log> {
    let path = connector.log_served_by(changed_path).unwrap_or_else(|| changed_path.to_owned());
    connector.is_log(&path).then(|| Log::new(connector, path))?
}

fn files<F: Fn(&Path) -> bool>(root: &Path, enters: F) -> impl Iterator<Item = PathBuf> + use<F> {
    WalkDir::new(root)
        .follow_links(true)
        .into_iter()
        .filter_entry(move |entry| {
            entry.depth() == 0 || !entry.file_type().is_dir() || enters(entry.path())
        })
        .filter_map(|entry| entry.inspect_err(report_unreadable).ok())
        .filter(|entry| !entry.file_type().is_dir())
        .map(walkdir::DirEntry::into_path)
}

fn report_unreadable(error: &walkdir::Error) {
    if error.io_error().is_some_and(|cause| cause.kind() != std::io::ErrorKind::NotFound) {
        tracing::warn!("{error}");
    }
}
