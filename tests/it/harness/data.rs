//! Uploads and logs to test with.

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

pub fn id(number: usize) -> String {
    format!("00000000-0000-4000-8000-{number:012}")
}

pub fn minutes_ago(minutes: i64) -> chrono::DateTime<Utc> {
    Utc::now() - TimeDelta::minutes(minutes)
}

pub const DAY: i64 = 24 * 60;

pub fn user(text: &str) -> Value {
    json!({"role": "user", "content_text": text})
}

pub fn assistant(text: &str) -> Value {
    json!({"role": "assistant", "content_text": text})
}

pub fn call(tool: &str, input: Value) -> Value {
    json!({"role": "assistant", "tool_name": tool, "tool_input_json": input})
}

pub fn result(output: &str) -> Value {
    json!({"role": "tool", "tool_output_text": output})
}

/// A session of the project `app`, whose events are a millisecond apart.
pub fn session(number: usize, age_minutes: i64, mut events: Vec<Value>) -> Value {
    let start = minutes_ago(age_minutes);
    for (index, event) in (0..).zip(&mut events) {
        event["timestamp"] = json!(start + TimeDelta::milliseconds(index));
    }
    json!({"id": id(number), "provider": "claude", "cwd": "/code/app", "events": events})
}

pub fn chat(number: usize, age_minutes: i64, prompt: &str, reply: &str) -> Value {
    session(number, age_minutes, vec![user(prompt), assistant(reply)])
}

/// The upload with more fields.
pub fn with(mut upload: Value, fields: Value) -> Value {
    upload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    upload
}

pub fn claude_log(number: usize) -> String {
    format!(".claude/projects/-code-app/{}.jsonl", id(number))
}

/// A line of a Claude Code log. `record` is its id and, in seconds, its time; even ones are prompts.
pub fn claude_line(cwd: &str, record: usize, content: impl Into<Value>) -> String {
    let role = if record.is_multiple_of(2) { "user" } else { "assistant" };
    let start =
        Utc::now().date_naive().and_hms_opt(0, 0, 0).unwrap().and_utc() - TimeDelta::days(2);
    let line = json!({
        "type": role, "uuid": id(record), "cwd": cwd, "isSidechain": false, "gitBranch": "main",
        "timestamp": start + TimeDelta::seconds(record as i64),
        "message": {"role": role, "content": content.into()},
    });
    format!("{line}\n")
}

pub fn claude_lines(records: std::ops::Range<usize>) -> String {
    records
        .map(|record| claude_line("/code/app", record, format!("Message word{record} here")))
        .collect()
}
