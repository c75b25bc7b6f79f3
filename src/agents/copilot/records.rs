//! The lines of Copilot's logs.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::agents::content::Text;
use crate::agents::slots::Tokens;
use crate::model::json::lenient;
use crate::model::{RawJson, Timestamp};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    #[serde(rename = "type")]
    pub kind: String,
    pub id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub timestamp: Option<Timestamp>,
    /// Set on what a subagent did.
    #[serde(rename = "agentId")]
    pub subagent_id: Option<IgnoredAny>,
    pub data: Data,
}

/// The fields of every kind of record.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Data {
    pub session_id: Option<String>,
    pub copilot_version: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub context: Context,
    pub model: Option<String>,
    #[serde(alias = "newModel")]
    pub selected_model: Option<String>,
    pub title: Option<String>,
    pub content: Text,
    pub message: Text,
    pub summary_content: Text,
    #[serde(deserialize_with = "lenient")]
    pub source: Option<String>,
    pub parent_tool_call_id: Option<IgnoredAny>,
    pub tool_requests: Option<Vec<Request>>,
    pub tool_call_id: Option<String>,
    pub success: Option<bool>,
    #[serde(deserialize_with = "lenient")]
    pub result: Outcome,
    pub error: Option<RawJson>,
    pub shell_execution: Option<RawJson>,
    #[serde(deserialize_with = "lenient")]
    pub file_edits: Vec<FileEdit>,
    pub usage: Option<RawJson>,
    #[serde(deserialize_with = "lenient")]
    pub compaction_tokens_used: Option<CompactionTokens>,
    #[serde(deserialize_with = "lenient")]
    pub model_metrics: BTreeMap<String, Metrics>,
    #[serde(deserialize_with = "lenient")]
    pub session_start_time: Option<Timestamp>,
    #[serde(deserialize_with = "lenient")]
    pub output_tokens: u64,
    #[serde(deserialize_with = "lenient")]
    pub branch: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub attachments: Vec<Attachment>,
    #[serde(deserialize_with = "lenient")]
    pub is_autopilot_continuation: bool,
    /// Set if another session launched this one as it ended.
    pub detached_from_spawning_parent_session_id: Option<IgnoredAny>,
    #[serde(deserialize_with = "lenient")]
    pub actor: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub response: Response,
}

#[derive(Default, Deserialize)]
pub struct Context {
    pub cwd: Option<String>,
    pub branch: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub tool_call_id: Option<String>,
    pub name: String,
    pub arguments: Option<RawJson>,
}

#[derive(Default, Deserialize)]
pub struct Outcome {
    pub content: Option<RawJson>,
    /// On a permission that was denied.
    pub feedback: Option<String>,
}

#[derive(Deserialize)]
pub struct FileEdit {
    pub path: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub mime_type: Option<String>,
}

/// To a question, a form or a plan.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Response {
    #[serde(alias = "message")]
    pub question: String,
    pub answer: Option<String>,
    pub content: BTreeMap<String, RawJson>,
    pub feedback: Option<String>,
}

/// As versions that keep a compaction out of their totals log it. Later ones use other names, and
/// report it as a request like any other.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompactionTokens {
    pub input: u64,
    pub output: u64,
    pub cached_input: u64,
}

/// A model's running total.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metrics {
    pub usage: Tokens,
    pub total_nano_aiu: Option<f64>,
}

/// In the usage of one request.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Requested {
    pub model: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub copilot_usage: Option<Charge>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Charge {
    pub total_nano_aiu: f64,
}
