//! The parts of Claude Code's records that are read.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::agents::content::Content;
use crate::model::json::lenient;
use crate::model::{Timestamp, Usage};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub subtype: Option<String>,
    pub uuid: Option<String>,
    pub session_id: Option<String>,
    #[serde(rename = "agentId")]
    pub subagent_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub timestamp: Option<Timestamp>,
    #[serde(deserialize_with = "lenient")]
    pub cwd: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub git_branch: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub version: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub is_meta: bool,
    #[serde(deserialize_with = "lenient")]
    pub is_sidechain: bool,
    #[serde(deserialize_with = "lenient")]
    pub is_compact_summary: bool,
    #[serde(deserialize_with = "lenient")]
    pub is_api_error_message: bool,
    #[serde(deserialize_with = "lenient")]
    pub origin: Option<Origin>,
    pub message: Option<Message>,
    /// These differ in shape between record types, and are read once the type is known.
    #[serde(borrow)]
    pub content: Option<&'a RawValue>,
    #[serde(borrow)]
    pub attachment: Option<&'a RawValue>,
    #[serde(borrow)]
    pub snapshot: Option<&'a RawValue>,
    pub custom_title: Option<String>,
    pub ai_title: Option<String>,
}

#[derive(Deserialize)]
pub struct Origin {
    pub kind: String,
}

#[derive(Deserialize)]
pub struct Snapshot {
    pub timestamp: Timestamp,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub prompt: Content,
    pub command_mode: Option<String>,
    pub origin: Option<Origin>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub id: Option<String>,
    pub model: Option<String>,
    pub content: Content,
    #[serde(deserialize_with = "lenient")]
    pub usage: Option<ReportedUsage>,
}

#[derive(Clone, Copy, Deserialize)]
pub struct ReportedUsage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
}

impl From<ReportedUsage> for Usage {
    fn from(reported: ReportedUsage) -> Self {
        Self {
            input: reported.input_tokens.unwrap_or(0),
            output: reported.output_tokens.unwrap_or(0),
            cache_read: reported.cache_read_input_tokens.unwrap_or(0),
            cache_creation: reported.cache_creation_input_tokens.unwrap_or(0),
            reasoning: 0,
        }
    }
}
