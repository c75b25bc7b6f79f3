//! How a file begins, by which its agent is recognised.

use std::cell::OnceCell;
use std::io::{self, Read};
use std::path::Path;

use serde::de::DeserializeOwned;

use super::files::{lossy_text, open, parse};

/// Enough to get past the bookkeeping that a log begins with.
const HEAD_BYTES: u64 = 256 << 10;
/// More than one, in case the first is damaged.
const HEAD_RECORDS: usize = 4;

/// The file is opened only if a connector asks.
pub struct Head<'a> {
    path: &'a Path,
    start: OnceCell<Start>,
}

struct Start {
    /// As much as could be read.
    text: String,
    failure: Option<io::Error>,
}

impl<'a> Head<'a> {
    pub fn of(path: &'a Path) -> Self {
        Self { path, start: OnceCell::new() }
    }

    pub fn text(&self) -> &str {
        let start = self.start.get_or_init(|| {
            let mut bytes = Vec::new();
            // Opening a pipe would wait for ever.
            let file = self.path.is_file().then(|| open(self.path));
            let read = file.map(|file| file?.take(HEAD_BYTES).read_to_end(&mut bytes));
            Start { text: lossy_text(&bytes).into_owned(), failure: read.and_then(Result::err) }
        });
        &start.text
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

    /// Why the file could not be read, if that was tried.
    pub fn into_failure(self) -> Option<io::Error> {
        self.start.into_inner()?.failure
    }
}
