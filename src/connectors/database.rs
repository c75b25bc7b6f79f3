//! Other programs' SQLite databases, which are only ever read, and may be in use.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Context;
use rusqlite::{Connection, OpenFlags, Params, Row};

use super::files::stamp;

const WAL_SUFFIX: &str = "-wal";

pub struct Database(Connection);

impl Database {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let mut url = (url::Url::from_file_path(std::path::absolute(path)?).ok())
            .with_context(|| format!("{} is not a usable path", path.display()))?;
        // Opened in the usual way, a closed database would gain `-wal` and `-shm` files.
        if !wal_of(path).exists() && is_in_wal_mode(path) {
            url.set_query(Some("immutable=1"));
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Ok(Self(Connection::open_with_flags(url.as_str(), flags)?))
    }

    pub fn has_table(&self, name: &str) -> rusqlite::Result<bool> {
        let sql = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?1";
        self.0.prepare(sql)?.exists([name])
    }

    /// All rows at once, so that no lock is held while they are worked on.
    pub fn rows<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        self.0.prepare(sql)?.query_map(parameters, read)?.collect()
    }

    /// The first column of the first row.
    pub fn text(&self, sql: &str, parameters: impl Params) -> rusqlite::Result<Option<String>> {
        Ok(self.rows(sql, parameters, |row| Ok(text(row, 0)))?.into_iter().next().flatten())
    }
}

/// Asks SQLite, because the schema of a database in use may be in its `-wal` file alone.
pub fn has_table(path: &Path, name: &str) -> bool {
    path.is_file()
        && Database::open(path).is_ok_and(|database| database.has_table(name) == Ok(true))
}

/// A column that holds text or a blob.
pub fn bytes<'a>(row: &'a Row, column: usize) -> Option<&'a [u8]> {
    row.get_ref(column).ok()?.as_bytes().ok()
}

pub fn text(row: &Row, column: usize) -> Option<String> {
    bytes(row, column).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
}

fn is_in_wal_mode(path: &Path) -> bool {
    let mut header = [0; 19];
    File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && matches!(header, [.., 2])
}

fn wal_of(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(WAL_SUFFIX);
    name.into()
}

/// While a database is in use, its changes are in this file alone.
pub fn wal_stamp(path: &Path) -> u64 {
    stamp(&wal_of(path))
}

pub fn owner_of_wal(path: &Path) -> Option<PathBuf> {
    path.to_str()?.strip_suffix(WAL_SUFFIX).map(PathBuf::from)
}
