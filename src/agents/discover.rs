//! Finds logs on disk.

use std::cell::OnceCell;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use super::files::{file_name, fingerprint, lossy_text, parse, stamp_of};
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

/// A file or folder that may hold sessions, and could not be looked into.
#[derive(Debug)]
pub struct Unreadable {
    pub path: PathBuf,
    pub cause: io::Error,
}

/// How a file begins. It is opened only if a connector asks.
pub struct Head<'a> {
    path: &'a Path,
    /// As much as could be read, and why the rest could not.
    read: OnceCell<(String, Option<io::Error>)>,
}

impl Head<'_> {
    pub fn text(&self) -> &str {
        let (text, _) = self.read.get_or_init(|| {
            let mut bytes = Vec::new();
            // Opening a pipe would wait for ever.
            let file = self.path.is_file().then(|| lines::open(self.path));
            let read = file.map(|file| file?.take(HEAD_BYTES).read_to_end(&mut bytes));
            (lossy_text(&bytes).into_owned(), read.and_then(Result::err))
        });
        text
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
) -> impl Iterator<Item = Result<Log, Unreadable>> + use<> {
    let log = move |path: PathBuf| connector.is_log(&path).then(|| Log::new(connector, path))?;
    files(root, |folder| connector.may_hold_logs(folder))
        .filter_map(move |path| path.map(log).transpose())
}

/// Any agent's logs in a file or folder that the user named, recognised by their content.
pub fn logs_at(path: &Path) -> impl Iterator<Item = Result<Log, Unreadable>> + use<> {
    // Some sessions take their id or working folder from the folders above their log.
    let climbs = path.components().any(|part| part == Component::ParentDir);
    let whole = if climbs { path.canonicalize() } else { std::path::absolute(path) };
    files(whole.as_deref().unwrap_or(path), |folder| {
        !matches!(file_name(folder), ".git" | "node_modules")
    })
    .filter_map(|path| path.and_then(recognised).transpose())
}

fn recognised(path: PathBuf) -> Result<Option<Log>, Unreadable> {
    let head = Head { path: &path, read: OnceCell::new() };
    let connector = CONNECTORS.iter().find(|connector| connector.recognises(&path, &head));
    match (connector, head.read.into_inner()) {
        (Some(connector), _) => Ok(Log::new(*connector, path)),
        (None, Some((_, Some(cause)))) => Err(Unreadable { path, cause }),
        (None, _) => Ok(None),
    }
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

fn files<F: Fn(&Path) -> bool>(
    root: &Path,
    enters: F,
) -> impl Iterator<Item = Result<PathBuf, Unreadable>> + use<F> {
    WalkDir::new(root)
        .follow_links(true)
        .into_iter()
        .filter_entry(move |entry| {
            entry.depth() == 0 || !entry.file_type().is_dir() || enters(entry.path())
        })
        .filter_map(|entry| match entry {
            Ok(entry) => (!entry.file_type().is_dir()).then(|| Ok(entry.into_path())),
            Err(error) => unreadable(error).map(Err),
        })
}

/// What is not there, and a link back to a folder above, hide no log.
fn unreadable(error: walkdir::Error) -> Option<Unreadable> {
    let path = error.path()?.to_owned();
    let is_absent = |kind| matches!(kind, io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
    let cause = error.into_io_error().filter(|cause| !is_absent(cause.kind()))?;
    Some(Unreadable { path, cause })
}
