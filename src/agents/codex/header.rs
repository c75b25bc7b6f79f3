//! What a log's first record says of its thread.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::PROVIDER;
use super::records::Git;
use crate::model::json::lenient;
use crate::model::{Findings, Starter, Timestamp, Upload, paths};

#[derive(Deserialize)]
pub struct HeaderRecord {
    pub payload: Header,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Header {
    id: Option<String>,
    cwd: Option<String>,
    cli_version: Option<String>,
    #[serde(deserialize_with = "lenient")]
    git: Git,
    #[serde(deserialize_with = "lenient")]
    source: Option<Source>,
    #[serde(deserialize_with = "lenient")]
    thread_source: Option<String>,
    #[serde(deserialize_with = "lenient")]
    originator: Option<String>,
    parent_thread_id: Option<String>,
    forked_from_id: Option<String>,
    history_base: Option<HistoryBase>,
    pub subagent_history_start_ordinal: Option<u64>,
}

#[derive(Deserialize)]
struct HistoryBase {
    #[serde(default, deserialize_with = "lenient")]
    end_ordinal_exclusive: u32,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Source {
    Named(String),
    Subagent { subagent: Subagent },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Subagent {
    Spawned { thread_spawn: Spawn },
    Other { other: String },
    Unknown(IgnoredAny),
}

#[derive(Deserialize)]
struct Spawn {
    parent_thread_id: String,
    agent_path: Option<String>,
    agent_nickname: Option<String>,
}

impl Header {
    pub fn is_from_terminal(&self) -> bool {
        self.source_name() == Some("cli")
    }

    fn source_name(&self) -> Option<&str> {
        match self.source.as_ref()? {
            Source::Named(name) => Some(name),
            Source::Subagent { .. } => None,
        }
    }

    fn subagent(&self) -> Option<&Subagent> {
        match self.source.as_ref()? {
            Source::Named(_) => None,
            Source::Subagent { subagent } => Some(subagent),
        }
    }

    pub fn into_session(self, at: Option<Timestamp>) -> Upload {
        let spawned_by = match self.subagent() {
            Some(Subagent::Spawned { thread_spawn }) => Some(thread_spawn.parent_thread_id.clone()),
            _ => None,
        };
        let lines_before = self.history_base.as_ref().map_or(0, |base| base.end_ordinal_exclusive);
        // A rewind goes on in a second file with the same id.
        let continues = self.history_base.is_some() && self.forked_from_id.is_none();
        let is_sidechain = self.subagent().is_some() || self.parent_thread_id.is_some();
        let started_by = if is_sidechain { Starter::Person } else { self.starter() };
        Upload {
            is_sidechain,
            title: self.subagent_title(),
            parent_id: self.parent_thread_id.or(spawned_by).or(self.forked_from_id),
            cwd: self.cwd,
            git_branch: self.git.branch,
            git_repo: self.git.repository_url.as_deref().and_then(paths::normalise_remote),
            version: self.cli_version,
            part: at.filter(|_| continues).map_or(0, Timestamp::micros),
            findings: Findings { started_by, lines_before, ..Findings::default() },
            ..Upload::new(PROVIDER, self.id.unwrap_or_default())
        }
    }

    fn starter(&self) -> Starter {
        match (self.source_name(), self.thread_source.as_deref(), self.originator.as_deref()) {
            (Some("mcp"), _, _)
            | (_, Some("subagent" | "automation"), _)
            | (_, _, Some("Claude Code")) => Starter::Program,
            (Some("exec"), _, _) => Starter::Script,
            _ => Starter::Person,
        }
    }

    /// Where the first message would make a poor one: it is encrypted, the parent's, or the same
    /// every time.
    fn subagent_title(&self) -> Option<String> {
        let spawn = match self.subagent()? {
            Subagent::Spawned { thread_spawn } => thread_spawn,
            Subagent::Other { other } if other == "guardian" => {
                return Some("Approval review".to_owned());
            }
            _ => return None,
        };
        let task = spawn.agent_path.as_deref().and_then(paths::last_part);
        match (task.map(|task| task.replace('_', " ")), &spawn.agent_nickname) {
            (Some(task), Some(nickname)) => Some(format!("{task} ({nickname})")),
            (Some(task), None) => Some(task),
            (None, nickname) => nickname.clone().filter(|_| self.forked_from_id.is_some()),
        }
    }
}
