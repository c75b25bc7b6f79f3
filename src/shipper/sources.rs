//! Which logs are to be shipped.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Failure, Report, Shipper};
use crate::agents::{
    AGENTS, Environment, Log, Unreadable, log_changed_by, logs_at, logs_in_project, logs_under,
};
use crate::client::{self, Call};
use crate::wire::{FolderList, FoldersQuery};

#[derive(Clone)]
pub enum Sources {
    /// Every known agent's, wherever it keeps them.
    Agents(Environment),
    /// Whatever is in these files and folders.
    Paths(Vec<PathBuf>),
}

impl Sources {
    /// Walks the disk.
    pub fn logs(&self) -> Vec<Log> {
        self.walk().into_iter().flatten().collect()
    }

    fn walk(&self) -> Vec<Result<Log, Unreadable>> {
        match self {
            Sources::Paths(paths) => paths.iter().flat_map(|path| logs_at(path)).collect(),
            Sources::Agents(environment) => (AGENTS.iter())
                .flat_map(|agent| {
                    agent
                        .connector
                        .roots(environment)
                        .into_iter()
                        .flat_map(|root| logs_under(agent, &root))
                })
                .collect(),
        }
    }

    pub(super) fn roots(&self) -> Vec<PathBuf> {
        match self {
            Sources::Paths(paths) => paths.clone(),
            Sources::Agents(environment) => {
                AGENTS.iter().flat_map(|agent| agent.connector.roots(environment)).collect()
            }
        }
    }

    /// The logs that a change to this file, or the arrival of this folder, concerns.
    pub(super) fn logs_changed_by(&self, path: &Path) -> Vec<Log> {
        let Sources::Agents(environment) = self else { return logs_at(path).flatten().collect() };
        let mut logs = Vec::new();
        for agent in AGENTS {
            // A root may be a database, whose changes show in the files beside it.
            let holds = |root: &PathBuf| {
                path.as_os_str().as_encoded_bytes().starts_with(root.as_os_str().as_encoded_bytes())
            };
            match agent.connector.roots(environment).iter().any(holds) {
                true if path.is_dir() => logs.extend(logs_under(agent, path).flatten()),
                true => logs.extend(log_changed_by(agent, path)),
                false => {}
            }
        }
        logs
    }
}

impl Shipper {
    /// Ships all that the sources hold. Some agents keep their logs in the projects themselves,
    /// which are known only from other sessions, so those come last; they are returned.
    pub async fn scan(&self, sources: &Sources, report: &mut Report) -> client::Result<Vec<Log>> {
        let (walked, mut logs) = (sources.clone(), Vec::new());
        for found in tokio::task::spawn_blocking(move || walked.walk()).await.unwrap_or_default() {
            match found {
                Ok(log) => logs.push(log),
                Err(Unreadable { path, cause }) => {
                    report.failures.push(Failure { path, cause: cause.to_string() })
                }
            }
        }
        self.ship(logs, report).await?;
        if matches!(sources, Sources::Paths(_)) {
            return Ok(Vec::new());
        }
        // A token that may only ingest is not told.
        let known = self
            .client
            .fetch::<FolderList>(
                Call::get("folders").query(&FoldersQuery { device_id: self.device.clone() }),
            )
            .await;
        let folders: BTreeSet<String> = known
            .unwrap_or_default()
            .folders
            .into_iter()
            .chain(std::mem::take(&mut report.folders))
            .collect();
        let logs: Vec<Log> =
            folders.iter().flat_map(|folder| logs_in_project(folder.as_ref())).collect();
        self.ship(logs.clone(), report).await?;
        Ok(logs)
    }
}
