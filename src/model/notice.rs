//! The kinds of event that are neither a prompt, a reply nor a tool's.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a `system` event is, or a `user` event that is no prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    /// A slash command or shell escape that the person typed.
    Command,
    /// What a subagent was asked to do.
    Task,
    /// The person stopped the turn.
    Interrupt,
    /// The model's service failed.
    ApiError,
    /// The summary that replaced earlier context.
    Compaction,
    /// Carries only token usage, and is never shown.
    Usage,
    /// The person's words on turning down a call or a plan.
    Feedback,
    /// The person's answer to a question that a tool put to them.
    Answer,
    /// A standing request that the person set.
    Goal,
    /// The agent's own note of where things stand, for a person who comes back.
    Recap,
    /// The address of a pull request that the agent tied the session to.
    PullRequest,
    /// Anything else that the agent put in the conversation.
    #[serde(other)]
    Context,
}

impl Notice {
    /// The role of the events that it can describe.
    pub(crate) fn role(self) -> super::Role {
        match self {
            Self::Feedback | Self::Answer | Self::Goal => super::Role::User,
            _ => super::Role::System,
        }
    }
}
