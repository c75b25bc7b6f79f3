//! The row that describes each session.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Json, Order, Place};
use crate::model::{Commit, ProjectId, Session, SessionId, SessionNum, Summary, Timestamp, Usage};

#[derive(Clone, Debug, Default, PartialEq, sqlx::FromRow)]
pub struct SessionRow {
    pub num: SessionNum,

    pub id: SessionId,
    pub provider: String,
    pub own_id: Option<String>,
    pub parent_id: Option<SessionId>,
    #[sqlx(rename = "is_agent")]
    pub is_subagent: bool,
    #[sqlx(flatten)]
    pub place: Place,
    /// These follow from its place, and are not saved with it.
    pub project_id: Option<ProjectId>,
    pub project_name: Option<String>,
    pub cwd: Option<String>,
    pub environment: Option<String>,
    pub source_path: Option<String>,
    pub started_at: Timestamp,
    pub ended_at: Timestamp,
    pub family: Option<SessionNum>,
    /// Goes up whenever its events change.
    pub revision: i64,
    pub message_count: i64,
    pub user_turns: i64,
    pub is_trivial: bool,
    /// It edited files, committed or ran tests.
    pub has_work: bool,
    pub is_hidden: bool,
    pub details: Json<Details>,
    pub summary_title: Option<String>,
    pub summary: Option<String>,
    pub summary_revision: Option<i64>,
    pub summary_details: Option<Json<Summary>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub git_branch: Option<String>,
    pub version: Option<String>,
    /// The name of the token that it was made under.
    pub owner: Option<String>,
    pub origin: Origin,
    pub log_started_at: Option<Timestamp>,
    /// The name that was posted for its project, before any rule.
    pub given_project: Option<String>,
    /// Who pinned its project here. A shipper's own rules may have, too.
    pub named_by: Option<Namer>,
    /// Its source is kept by line number.
    pub has_lines: bool,
    /// Every event says which line of the log it is from, whether or not the lines are kept.
    pub events_have_lines: bool,
    /// Which of its files `source_path` names.
    pub source_part: i64,
    /// No event comes after this.
    pub last_order: Option<Order>,
    pub open_calls: Vec<OpenCall>,
    pub custom_title: Option<String>,
    pub agent_title: Option<String>,
    pub derived_title: Option<String>,
    pub first_prompt: Option<String>,
    pub assistant_turns: u64,
    pub assistant_texts: u64,
    pub tool_calls: u64,
    pub tokens_estimate: u64,
    pub usage: BTreeMap<String, Usage>,
    pub files_edited: Vec<String>,
    pub commits: Vec<Commit>,
    /// Up to which time the summary covers it.
    pub summarised_until: Option<Timestamp>,
}

/// A call whose result has yet to arrive. serde also reads it from a list of the two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenCall {
    pub id: String,
    pub tool: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Namer {
    Rule,
    Person,
}

/// How a session's events are identified. A later kind outranks an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    #[default]
    Content,
    Offsets,
    Keys,
}

impl SessionRow {
    pub fn title(&self) -> Option<&str> {
        let details = &*self.details;
        [&details.custom_title, &details.agent_title, &details.derived_title]
            .into_iter()
            .find_map(Option::as_deref)
    }

    /// The best title there is, a model's included.
    pub fn headline(&self) -> &str {
        let chosen = self.details.custom_title.as_deref().or(self.summary_title.as_deref());
        chosen.or(self.title()).unwrap_or("Untitled session")
    }

    /// Otherwise its events are numbered from 1, in place of lines.
    pub fn is_numbered_by_log(&self) -> bool {
        self.details.has_lines || (self.details.events_have_lines && self.source_path.is_some())
    }

    pub fn is_summary_current(&self) -> bool {
        self.summary_revision == Some(self.revision)
    }
}

impl From<SessionRow> for Session {
    fn from(row: SessionRow) -> Self {
        let (title, headline) = (row.title().map(str::to_owned), row.headline().to_owned());
        let details = row.details.0;
        Self {
            id: row.id,
            provider: row.provider,
            provider_session_id: row.own_id,
            parent_id: row.parent_id,
            is_subagent: row.is_subagent,
            project: row.project_name,
            project_id: row.project_id,
            cwd: row.cwd,
            repo_root: row.place.repo_root,
            git_repo: row.place.git_repo,
            git_branch: details.git_branch,
            version: details.version,
            device_id: row.place.device_id,
            environment: row.environment,
            source_path: row.source_path,
            started_at: row.started_at,
            ended_at: row.ended_at,
            message_count: row.message_count as u64,
            user_turns: row.user_turns as u64,
            assistant_turns: details.assistant_turns,
            tool_use_count: details.tool_calls,
            total_tokens_est: details.tokens_estimate,
            usage: details.usage,
            title,
            headline,
            files_edited: details.files_edited,
            commits: details.commits,
            summary_title: row.summary_title,
            summary: row.summary,
            hidden: row.is_hidden,
            is_sidechain: row.is_subagent,
            last_activity_at: row.ended_at,
            user_messages: row.user_turns as u64,
            assistant_messages: details.assistant_texts,
            tool_calls: details.tool_calls,
            first_user_message: details.first_prompt,
            ..Self::default()
        }
    }
}
