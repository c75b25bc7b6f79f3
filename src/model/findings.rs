//! What a connector makes of a log as a whole, beyond its single events.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::json::whole;
use super::{Timestamp, is_default};

/// Of the log as far as it has been read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Findings {
    /// Of the connectors. Unless it is given, the rest is ignored.
    #[serde(deserialize_with = "whole")]
    pub version: u32,
    /// All of this file's turns that were rewound, or left on another branch of the conversation.
    pub undone: Vec<Stretch>,
    /// All that this file repeats of the session `parent_id`, under new ids or times.
    pub copied: Vec<Stretch>,
    /// How many other sessions its records say that they were written in. A fork names more than
    /// its original does.
    #[serde(deserialize_with = "whole", skip_serializing_if = "is_default")]
    pub ancestors: u32,
    /// The session took the place of an earlier one of its family, and what it did not keep of
    /// that one is undone. Needs `log_started_at`.
    #[serde(skip_serializing_if = "is_default")]
    pub is_restored: bool,
    /// When the agent first saved the files for this conversation. Sessions in one folder that agree
    /// on it are a family, even if they share no record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_snapshot_at: Option<Timestamp>,
    /// How many lines of history this file goes on from. Any more that the session's earlier files
    /// hold were rewound.
    #[serde(deserialize_with = "whole")]
    pub lines_before: u32,
    /// The name that the person gave the session in their agent.
    pub given_title: Option<String>,
    /// These add to those of earlier uploads, and so do `subagent_calls`.
    pub branches: Vec<BranchVisit>,
    pub subagent_calls: Vec<SubagentCall>,
    pub started_by: Starter,
    /// Of this upload alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listing: Option<Listing>,
}

/// For an agent that rewinds by deleting from its log. The upload's events are all that the log has
/// in `stretch`, so any others that the archive holds there were undone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Listing {
    pub stretch: Stretch,
    /// This same file was longer when it was last read, so it is not just an old copy.
    #[serde(default)]
    pub has_shrunk: bool,
    #[serde(default)]
    pub totals: Vec<DeletedTotal>,
}

impl Listing {
    /// Past every record, yet before the events that other clients place by their time.
    pub const LOG_END: i64 = 1 << 40;
}

/// An event whose usage sums up the deleted requests between `since` and its own time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DeletedTotal {
    #[serde(deserialize_with = "whole")]
    pub position: i64,
    pub since: Timestamp,
}

/// The events whose `position` is at least `from` and less than `until`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Stretch {
    #[serde(deserialize_with = "whole")]
    pub from: i64,
    #[serde(deserialize_with = "whole")]
    pub until: i64,
}

impl Stretch {
    pub(crate) fn contains(self, position: i64) -> bool {
        (self.from..self.until).contains(&position)
    }
}

/// The session was on this git branch from then on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct BranchVisit {
    pub since: Timestamp,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SubagentCall {
    /// The subagent's `provider_session_id`.
    pub subagent: String,
    /// The `tool_call_id` of the call that started it.
    pub call_id: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Starter {
    #[default]
    Person,
    /// The agent ran without its interface, which a person may do too. Such sessions are
    /// automated if several in one folder begin alike.
    Script,
    /// Another tool or agent started it.
    Program,
}
