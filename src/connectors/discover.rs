//! Finds logs on disk.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_64;

use super::{CONNECTORS, Connector, lines};

/// Enough to get past the bookkeeping that a log begins with.
const HEAD_BYTES: u64 = 256 << 10;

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
        let nanos = modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        let parts = [metadata.len(), nanos, connector.surroundings(&path)].map(u64::to_le_bytes);
        let stamp = xxh3_64(parts.as_flattened()) as i64 | 1;
        Some(Self { connector, path, bytes: metadata.len(), modified, stamp })
    }
}

/// One agent's logs in a folder of its own, or the one file of them that `root` is.
pub fn logs_under(connector: &'static dyn Connector, root: &Path) -> impl Iterator<Item = Log> {
    files(root).filter(|path| connector.is_log(path)).filter_map(|path| Log::new(connector, path))
}

/// Any agent's logs in a file or folder that the user named, recognised by their content.
pub fn logs_at(path: &Path) -> impl Iterator<Item = Log> {
    files(path).filter_map(|path| {
        let mut head = Vec::new();
        path.is_file().then_some(())?;
        lines::open(&path).ok()?.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
        let head = String::from_utf8_lossy(&head);
        let connector = CONNECTORS.iter().find(|connector| connector.recognises(&path, &head))?;
        Log::new(*connector, path)
    })
}

fn files(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    WalkDir::new(root)
        .follow_links(true)
        .into_iter()
        .filter_entry(|entry| !matches!(entry.file_name().to_str(), Some(".git" | "node_modules")))
        .filter_map(|entry| entry.inspect_err(report_unreadable).ok())
        .filter(|entry| !entry.file_type().is_dir())
        .map(walkdir::DirEntry::into_path)
}

fn report_unreadable(error: &walkdir::Error) {
    if error.io_error().is_some_and(|cause| cause.kind() != std::io::ErrorKind::NotFound) {
        tracing::warn!("{error}");
    }
}
