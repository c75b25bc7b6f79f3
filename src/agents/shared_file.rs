//! Files that an agent keeps about all its sessions, such as a list of their titles. A scan asks
//! once per log, so they are parsed again only when they have changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::files::{file_fingerprint, read_text};

/// One kind of such file. Each editor or home folder may have its own.
pub struct SharedFile<T> {
    parse: fn(&str) -> T,
    parsed: Mutex<BTreeMap<PathBuf, Parsed<T>>>,
}

struct Parsed<T> {
    fingerprint: u64,
    content: Arc<T>,
}

impl<T> SharedFile<T> {
    pub const fn new(parse: fn(&str) -> T) -> Self {
        Self { parse, parsed: Mutex::new(BTreeMap::new()) }
    }

    /// `None` if the file is missing, empty or unreadable.
    pub fn read(&self, path: &Path) -> Option<Arc<T>> {
        let fingerprint = file_fingerprint(path)?;
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = parsed.get(path).filter(|known| known.fingerprint == fingerprint) {
            return Some(known.content.clone());
        }
        let content = Arc::new((self.parse)(&read_text(path).ok()?));
        parsed.insert(path.to_owned(), Parsed { fingerprint, content: content.clone() });
        Some(content)
    }
}

#[test]
fn a_file_is_parsed_once_for_each_change() {
    let folder = tempfile::TempDir::new().unwrap();
    let [path, other] = ["list", "other"].map(|name| folder.path().join(name));
    let list = SharedFile::new(str::to_owned);
    std::fs::write(&path, "one").unwrap();
    std::fs::write(&other, "two").unwrap();
    let first = list.read(&path).unwrap();
    assert_eq!(*list.read(&other).unwrap(), "two");
    assert!(Arc::ptr_eq(&first, &list.read(&path).unwrap()));
    std::fs::write(&path, "three").unwrap();
    assert_eq!(*list.read(&path).unwrap(), "three");
    std::fs::remove_file(&path).unwrap();
    assert_eq!(list.read(&path), None);
}
