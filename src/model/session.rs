//! A session as the API shows it, and the requests that list, change or delete sessions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::{Commit, Timestamp, Usage};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Session {
    pub id: Uuid,
    pub provider: String,
    pub provider_session_id: Option<String>,
    /// The session that this one is a subagent or a fork of.
    pub parent_id: Option<Uuid>,
    pub is_agent: bool,
    pub project: Option<String>,
    pub cwd: Option<String>,
    pub repo_root: Option<String>,
    pub git_repo: Option<String>,
    pub git_branch: Option<String>,
    pub version: Option<String>,
    pub device_id: Option<String>,
    pub environment: Option<String>,
    pub source_path: Option<String>,
    pub started_at: Timestamp,
    pub ended_at: Timestamp,
    /// Events, without those that a fork inherited.
    pub message_count: u64,
    /// Prompts typed.
    pub user_turns: u64,
    /// Model responses.
    pub assistant_turns: u64,
    pub tool_use_count: u64,
    /// 1.3 times the words of user and assistant text.
    pub total_tokens_est: u64,
    /// Real tokens, by model.
    pub usage: BTreeMap<String, Usage>,
    /// The one it was renamed to, else its agent's, else one made from its first request.
    pub title: Option<String>,
    /// What to call it: the title it was renamed to, else `summary_title`, else `title`.
    pub headline: String,
    pub files_edited: Vec<String>,
    pub commits: Vec<Commit>,
    pub summary_title: Option<String>,
    pub summary: Option<String>,
    /// Left out of briefings.
    pub hidden: bool,
    /// The same as `is_agent`.
    pub is_sidechain: bool,
    /// The same as `ended_at`.
    pub last_activity_at: Timestamp,
    /// The same as `user_turns`.
    pub user_messages: u64,
    /// Assistant events that are not tool calls.
    pub assistant_messages: u64,
    /// The same as `tool_use_count`.
    pub tool_calls: u64,
    pub first_user_message: Option<String>,
    pub match_event_id: Option<i64>,
    pub match_snippet: Option<String>,
    pub match_role: Option<String>,
    pub match_score: Option<f32>,
}

impl Session {
    /// What to type in a shell to go on with the session, for agents that can.
    pub fn resume_command(&self) -> Option<String> {
        let program = match self.provider.as_str() {
            _ if self.is_agent => return None,
            "claude_code" => "claude --resume",
            "codex" => "codex resume",
            "gemini" => "gemini --resume",
            "qwen" => "qwen --resume",
            "copilot" => "copilot --resume",
            "opencode" => "opencode --session",
            _ => return None,
        };
        let is_plain = |id: &&str| {
            !id.starts_with('-')
                && id.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
        };
        let id = self.provider_session_id.as_deref().filter(is_plain)?;
        let folder = self
            .cwd
            .as_deref()
            .filter(|cwd| !cwd.contains(char::is_control))
            .and_then(|cwd| shlex::try_quote(cwd).ok());
        Some(format!(
            "{}{program} {id}",
            folder.map(|folder| format!("cd {folder} && ")).unwrap_or_default()
        ))
    }

    /// The Session Details, as labels and values.
    pub fn details(&self, zone: super::Zone) -> Vec<(&'static str, String)> {
        let known = |value: &Option<String>| value.as_deref().unwrap_or("Unknown").to_owned();
        let kind = match (self.is_agent, self.parent_id) {
            (true, _) => "Subagent",
            (false, Some(_)) => "Fork",
            (false, None) => "Main session",
        };
        let time = |time| zone.clock(time).format("%Y-%m-%d %H:%M:%S %Z").to_string();
        vec![
            ("Session", self.id.to_string()),
            ("Agent", self.provider.clone()),
            ("Version", known(&self.version)),
            ("Type", kind.to_owned()),
            ("Project", known(&self.project)),
            ("Directory", known(&self.cwd)),
            ("Branch", known(&self.git_branch)),
            ("Started", time(self.started_at)),
            ("Ended", time(self.ended_at)),
            ("Duration", duration((self.ended_at - self.started_at).num_seconds())),
            ("Messages", self.message_count.to_string()),
            ("Turns", format!("{} user, {} assistant", self.user_turns, self.assistant_turns)),
            ("Tool calls", self.tool_use_count.to_string()),
            ("~tokens", self.total_tokens_est.to_string()),
            ("Source", known(&self.source_path)),
        ]
    }
}

fn duration(seconds: i64) -> String {
    match (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60) {
        (0, 0, 0, seconds) => format!("{seconds}s"),
        (0, 0, minutes, seconds) => format!("{minutes}m {seconds}s"),
        (0, hours, minutes, _) => format!("{hours}h {minutes}m"),
        (days, hours, ..) => format!("{days}d {hours}h"),
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct SessionsQuery {
    /// Rank whole sessions by these keywords or this sentence
    #[serde(alias = "q")]
    pub query: Option<String>,
    /// The project with this name; if there is none, those with it in their name
    #[arg(long)]
    pub project: Option<String>,
    /// Only these agents, comma-separated
    #[arg(long = "agent", alias = "provider")]
    #[serde(alias = "agent")]
    pub provider: Option<String>,
    /// Only sessions in this folder or below it
    #[arg(long)]
    pub workspace: Option<String>,
    /// Only this device's sessions
    #[arg(long = "device")]
    pub device_id: Option<String>,
    #[arg(skip)]
    pub environment: Option<String>,
    /// Active since: 2026-03-01, an RFC 3339 time, 7d, today or yesterday
    #[arg(long, allow_hyphen_values = true)]
    pub since: Option<String>,
    /// Begun by the end of this date or time
    #[arg(long, allow_hyphen_values = true)]
    pub until: Option<String>,
    /// Active in the last so many days
    #[arg(skip)]
    pub days_back: Option<u32>,
    /// The zone that dates are in; default: the server's
    #[arg(skip)]
    pub tz: Option<String>,
    /// List subagents too
    #[arg(long)]
    #[serde(default)]
    pub include_agents: bool,
    /// True also leaves out sessions with no prompt; false lists subagents
    #[arg(skip)]
    pub hide_autonomous: Option<bool>,
    /// List the environments `test` and `e2e` too
    #[arg(skip)]
    #[serde(default)]
    pub include_test: bool,
    /// Default: relevance with a query, else recency
    #[arg(long)]
    #[param(inline)]
    pub sort: Option<SessionOrder>,
    /// `hybrid` also matches by meaning, if embeddings are set up
    #[arg(long)]
    #[param(inline)]
    pub mode: Option<Mode>,
    /// How many to give; default 20
    #[arg(long)]
    pub limit: Option<u32>,
    /// How many to pass over
    #[arg(long)]
    pub offset: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum SessionOrder {
    Recency,
    Relevance,
    Balanced,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Lexical,
    Hybrid,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct SessionList {
    pub sessions: Vec<Session>,
    /// Before paging.
    pub total: u64,
    /// Always true: there is no demonstration data.
    pub has_real_sessions: bool,
    /// What to know about this answer, such as that the index is behind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema, clap::Args)]
#[serde(deny_unknown_fields)]
pub struct SessionPatch {
    /// A new title; an empty one brings back the session's own
    #[arg(long)]
    pub title: Option<String>,
    /// The project to move it to
    #[arg(long)]
    pub project: Option<String>,
    /// Whether to leave it out of briefings
    #[arg(long)]
    pub hidden: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ProjectDeletion {
    pub project: String,
    /// The remote or folder of the repository, when the name covers several
    pub repository: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Deleted {
    /// Subagents included.
    pub sessions_deleted: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Related {
    pub parent: Option<Session>,
    /// Subagents and forks.
    pub children: Vec<Session>,
    /// The nearest in time in the same project.
    pub same_project: Vec<Session>,
    /// In other projects, at about the same time.
    pub same_day: Vec<Session>,
}
