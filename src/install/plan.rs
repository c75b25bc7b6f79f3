//! Changes to settings files, worked out in full before any is made.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::ensure;
use serde::Serialize;

use super::file;
use crate::agents::HookedAgent;

#[derive(Debug, Default, Serialize)]
pub struct Plan {
    pub changes: Vec<FileChange>,
    /// What the user has to do or know afterwards.
    pub notes: Vec<String>,
    /// Files that are left as they are, because they cannot be read or understood.
    pub problems: Vec<Problem>,
    /// Removed if the changes leave them empty.
    #[serde(skip)]
    pub(super) folders_to_tidy: Vec<PathBuf>,
}

/// Displays as the path and its `entries`. The rest of the file, which may hold keys, is never shown.
#[derive(Serialize)]
pub struct FileChange {
    pub agent: HookedAgent,
    pub path: PathBuf,
    /// A line for each entry of ours that is added (`+`), updated (`~`) or removed (`-`).
    pub entries: Vec<String>,
    #[serde(skip)]
    before: Option<String>,
    #[serde(skip)]
    after: Option<String>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub agent: HookedAgent,
    pub path: PathBuf,
    pub cause: String,
}

/// What an edit makes of a file's text.
pub(super) struct Edited<T> {
    pub text: String,
    /// No setting and no comment is left.
    pub is_empty: bool,
    pub outcome: T,
}

impl Plan {
    /// Makes every change that can be made. The error names the files that could not be written.
    pub fn apply(&self) -> anyhow::Result<()> {
        let failures: Vec<String> = (self.changes.iter())
            .filter_map(|change| {
                let error = change.apply().err()?;
                Some(format!("cannot update {}: {error:#}", change.path.display()))
            })
            .collect();
        for folder in &self.folders_to_tidy {
            if self.changes.iter().any(|change| change.path.starts_with(folder)) {
                // Fails, as it should, if anything else is in there.
                let _ = fs::remove_dir(folder);
            }
        }
        ensure!(failures.is_empty(), failures.join("\n"));
        Ok(())
    }

    /// Edits a file as the plan so far leaves it. An edit that logs no entry changes nothing, and
    /// one that fails becomes a problem.
    pub(super) fn edit<T>(
        &mut self,
        agent: HookedAgent,
        path: &Path,
        edit: impl FnOnce(&str, &mut Vec<String>) -> anyhow::Result<Edited<T>>,
    ) -> Option<T> {
        let earlier = self.changes.iter().position(|change| change.path == path);
        let current =
            earlier.map_or_else(|| file::read(path), |at| Ok(self.changes[at].after.clone()));
        let mut entries = Vec::new();
        let attempt = current.and_then(|current| {
            let edited = edit(&file::plain(current.as_deref().unwrap_or_default()), &mut entries)?;
            Ok((current, edited))
        });
        let (before, edited) = match attempt {
            Ok(done) => done,
            Err(error) => {
                let problem = Problem::new(agent, path, &error);
                if !self.problems.contains(&problem) {
                    self.problems.push(problem);
                }
                return None;
            }
        };
        if !entries.is_empty() {
            let after = (!edited.is_empty || path.is_symlink())
                .then(|| file::styled_like(before.as_deref().unwrap_or_default(), edited.text));
            match earlier {
                Some(at) => {
                    self.changes[at].entries.extend(entries);
                    self.changes[at].after = after;
                }
                None => self.changes.push(FileChange {
                    agent,
                    path: path.into(),
                    entries,
                    before,
                    after,
                }),
            }
        }
        Some(edited.outcome)
    }
}

impl FileChange {
    fn apply(&self) -> anyhow::Result<()> {
        // A running agent may save its settings at any time.
        ensure!(file::read(&self.path)? == self.before, "it has just changed; run this again");
        match &self.after {
            Some(text) => file::write(&self.path, text)?,
            None => fs::remove_file(&self.path)?,
        }
        Ok(())
    }
}

impl Problem {
    pub(super) fn new(agent: HookedAgent, path: &Path, error: &anyhow::Error) -> Self {
        Self { agent, path: path.into(), cause: format!("{error:#}") }
    }
}

impl fmt::Display for FileChange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.agent, self.path.display())?;
        self.entries.iter().try_for_each(|entry| write!(formatter, "\n  {entry}"))
    }
}

impl fmt::Debug for FileChange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.path.display(), self.cause)
    }
}
