//! The parts of Codex's records that are read, in both of its dialects.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::agents::content::join_lines;
use crate::model::json::lenient;
use crate::model::{RawJson, Timestamp, Usage};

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
    #[serde(borrow)]
    pub item: Option<Box<Payload<'a>>>,
    #[serde(borrow)]
    pub message: Option<&'a RawValue>,
    #[serde(borrow)]
    pub content: Option<&'a RawValue>,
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

#[derive(Deserialize)]
pub struct HeaderRecord {
    pub payload: Header,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Header {
    pub id: Option<String>,
    pub cwd: Option<String>,
    pub cli_version: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub git: Git,
    #[serde(deserialize_with = "lenient")]
    pub source: Source,
    pub parent_thread_id: Option<String>,
    pub forked_from_id: Option<String>,
    pub history_base: Option<IgnoredAny>,
    pub subagent_history_start_ordinal: Option<u64>,
}

#[derive(Default, Deserialize)]
pub struct Git {
    pub branch: Option<String>,
    pub repository_url: Option<String>,
}

#[derive(Default, Deserialize)]
pub struct Source {
    pub subagent: Option<RawJson>,
}

#[derive(Deserialize)]
pub struct Subagent {
    pub thread_spawn: Spawn,
}

#[derive(Deserialize)]
pub struct Spawn {
    pub parent_thread_id: String,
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
    output_tokens: u64,
    reasoning_output_tokens: u64,
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        Self {
            input: tokens.input_tokens.saturating_sub(tokens.cached_input_tokens),
            output: tokens.output_tokens,
            cache_read: tokens.cached_input_tokens,
            cache_creation: 0,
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
