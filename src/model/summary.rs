//! What a session came to: its summary, decisions and commits.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a model made of a session. Only `title` and `summary` are always there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Summary {
    pub title: String,
    pub summary: String,
    pub topic: Option<String>,
    pub outcome: Option<String>,
    pub bullets: Vec<String>,
    pub tags: Vec<String>,
    pub decisions: Vec<Decision>,
}

/// A choice that was settled, not merely discussed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Decision {
    /// A few words for the question that it answers. A later decision on it replaces this one.
    pub subject: String,
    pub decision: String,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Commit {
    /// Unknown when git did not print it.
    pub hash: Option<String>,
    pub subject: String,
    pub at: super::Timestamp,
    /// As git printed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}
