//! Redacting what is already stored.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::SessionId;

// Not `Debug`, since it holds secrets.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RedactionRequest {
    /// To be removed for good, and kept out of later uploads. With none, the rules are applied.
    #[schema(max_items = 1000, min_length = 6, max_length = 8192, pattern = r"^[^\r\n]*$")]
    pub strings: Vec<String>,
    /// Only count.
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Redacted {
    /// The events, source lines, titles and other texts that change.
    pub places: u64,
    pub sessions: u64,
    pub notes: u64,
    /// Parts of these could not be read, and may still hold a secret.
    pub damaged_sessions: Vec<SessionId>,
}
