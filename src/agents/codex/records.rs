//! The parts of Codex's records that are read, in both of its dialects.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::agents::content::join_lines;
use crate::model::json::lenient;
use crate::model::{Timestamp, Usage};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Record<'a> {
    #[serde(deserialize_with = "lenient")]
    pub timestamp: Option<Timestamp>,
    pub ordinal: Option<u64>,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(borrow)]
    pub payload: Payload<'a>,
}

/// Every kind of payload and item. A field whose shape depends on the kind stays raw until the
/// kind is known.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload<'a> {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub id: Option<String>,
    pub call_id: Option<String>,
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub model: Option<String>,
    pub thread_name: Option<String>,
    pub aggregated_output: Option<String>,
    pub exit_code: Option<i64>,
    pub success: Option<bool>,
    #[serde(deserialize_with = "lenient")]
    pub status: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub source: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub command: Vec<String>,
    #[serde(deserialize_with = "lenient")]
    pub changes: BTreeMap<String, IgnoredAny>,
    #[serde(deserialize_with = "lenient")]
    pub info: Option<TokenInfo>,
    #[serde(deserialize_with = "lenient")]
    pub error: Option<Failure>,
    #[serde(deserialize_with = "lenient")]
    pub turn_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub cwd: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub git: Git,
    #[serde(deserialize_with = "lenient")]
    pub process_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub num_turns: usize,
    #[serde(deserialize_with = "lenient")]
    pub goal: Option<Goal>,
    #[serde(deserialize_with = "lenient")]
    pub thread_settings: Option<ThreadSettings>,
    #[serde(deserialize_with = "lenient")]
    pub user_facing_hint: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub images: Vec<IgnoredAny>,
    #[serde(deserialize_with = "lenient")]
    pub local_images: Vec<IgnoredAny>,
    /// These tell of a subagent, as different versions do.
    #[serde(rename = "kind", deserialize_with = "lenient")]
    pub activity: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub event_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub agent_thread_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub new_thread_id: Option<String>,
    #[serde(borrow)]
    pub item: Option<Box<Payload<'a>>>,
    #[serde(borrow)]
    pub message: Option<&'a RawValue>,
    #[serde(borrow)]
    pub content: Option<&'a RawValue>,
    #[serde(borrow)]
    pub text: Option<&'a RawValue>,
    #[serde(borrow)]
    pub arguments: Option<&'a RawValue>,
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    #[serde(borrow)]
    pub action: Option<&'a RawValue>,
    #[serde(borrow)]
    pub output: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Failure {
    pub message: String,
}

#[derive(Default, Deserialize)]
pub struct Git {
    pub branch: Option<String>,
    pub repository_url: Option<String>,
}

#[derive(Deserialize)]
pub struct Goal {
    pub objective: String,
}

#[derive(Deserialize)]
pub struct ThreadSettings {
    pub service_tier: Option<String>,
}

#[derive(Deserialize)]
pub struct TokenInfo {
    pub total_token_usage: Tokens,
    pub last_token_usage: Tokens,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Tokens {
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
    reasoning_output_tokens: u64,
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        let cached = tokens.cached_input_tokens.saturating_add(tokens.cache_write_input_tokens);
        Self {
            input: tokens.input_tokens.saturating_sub(cached),
            output: tokens.output_tokens,
            cache_read: tokens.cached_input_tokens,
            cache_creation: tokens.cache_write_input_tokens,
            reasoning: tokens.reasoning_output_tokens,
        }
    }
}

/// The texts of a value that is a string or a list of blocks.
pub fn texts(value: Option<&RawValue>) -> Vec<String> {
    #[derive(Deserialize)]
    struct Block {
        text: Option<String>,
    }
    let Some(json) = value.map(RawValue::get) else { return Vec::new() };
    match json.as_bytes().first() {
        Some(b'"') => serde_json::from_str(json).into_iter().collect(),
        Some(b'[') => {
            let blocks: Vec<Block> = serde_json::from_str(json).unwrap_or_default();
            blocks.into_iter().filter_map(|block| block.text).collect()
        }
        _ => vec![json.to_owned()],
    }
}

pub fn text(value: Option<&RawValue>) -> String {
    join_lines(texts(value))
}
