//! The lines of Qwen Code's logs.

use serde::Deserialize;

use crate::agents::gemini::parts::{Parts, Tokens};
use crate::agents::lineage::Parent;
use crate::model::json::lenient;
use crate::model::{RawJson, Timestamp};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    #[serde(rename = "type")]
    pub kind: String,
    pub subtype: Option<String>,
    pub provenance: Option<String>,
    pub uuid: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub parent_uuid: Parent,
    pub session_id: Option<String>,
    /// Set in a subagent's log, whose `session_id` is its parent's.
    pub agent_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub is_sidechain: bool,
    /// Set on what a fork copied.
    #[serde(deserialize_with = "lenient")]
    pub forked_from: Option<Origin>,
    #[serde(deserialize_with = "lenient")]
    pub timestamp: Option<Timestamp>,
    pub cwd: Option<String>,
    pub git_branch: Option<String>,
    pub version: Option<String>,
    pub model: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub message: Message,
    #[serde(deserialize_with = "lenient")]
    pub usage_metadata: Option<Tokens>,
    #[serde(deserialize_with = "lenient")]
    pub tool_call_result: CallResult,
    #[serde(deserialize_with = "lenient")]
    pub system_payload: Option<Payload>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub parts: Parts,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub session_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CallResult {
    pub status: String,
    #[serde(deserialize_with = "lenient")]
    pub result_display: Answered,
}

#[derive(Default, Deserialize)]
pub struct Answered {
    pub answers: Vec<Answer>,
}

#[derive(Deserialize)]
pub struct Answer {
    pub question: String,
    pub answer: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Payload {
    pub custom_title: Option<String>,
    pub title_source: Option<String>,
    pub raw_command: Option<String>,
    pub phase: Option<String>,
    /// A prompt as typed.
    pub display_text: Option<String>,
    pub compressed_history: Vec<Message>,
    /// Why a goal's state was logged.
    #[serde(deserialize_with = "lenient")]
    pub cause: String,
    #[serde(deserialize_with = "lenient")]
    pub snapshot: Option<GoalState>,
    pub ui_event: Option<RawJson>,
}

/// Telemetry of a request, which has its tokens beside these.
#[derive(Deserialize)]
pub struct Telemetry {
    #[serde(rename = "event.name")]
    pub name: String,
    pub model: Option<String>,
    pub prompt_id: String,
}

#[derive(Deserialize)]
pub struct GoalState {
    pub goal: Goal,
}

#[derive(Deserialize)]
pub struct Goal {
    pub objective: String,
}
