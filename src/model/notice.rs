//! The kinds of system event.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a `system` event is.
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
    /// Anything else that the agent put in the conversation.
    #[serde(other)]
    Context,
}
