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

/// How a decision came about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StatementKind {
    /// It was stated as a choice, or a model found it.
    #[default]
    Decision = 0,
    /// A rule that the user meant to last.
    Instruction = 1,
    /// The user's answer, with its question.
    Answer = 2,
    /// The user steered one session with it, and it means little to any other.
    Correction = 3,
}

impl StatementKind {
    pub(crate) fn numbered(number: i64) -> Self {
        let all = [Self::Instruction, Self::Answer, Self::Correction];
        all.into_iter().find(|kind| *kind as i64 == number).unwrap_or_default()
    }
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
