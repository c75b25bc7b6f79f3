//! What a response's price depends on, beyond its tokens.

use serde_json::json;

use super::*;
use crate::model::Billing;

#[test]
fn claude_codes_long_cache_writes_and_fast_mode_are_read() {
    let usage = json!({
        "input_tokens": 3, "cache_creation_input_tokens": 50, "speed": "fast", "service_tier": "standard",
        "cache_creation": {"ephemeral_5m_input_tokens": 10, "ephemeral_1h_input_tokens": 40},
    });
    let message = json!({"id": "m", "role": "assistant", "content": [{"type": "text", "text": "Done."}], "usage": usage});
    let line = json!({"type": "assistant", "uuid": "1", "sessionId": "s", "message": message});
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("s.jsonl"), format!("{line}\n")).unwrap();
    let archive = Archive::of(sorted_logs(folder.path()));
    let events = archive.sessions["s"].in_order();
    let billed = Vec::from_iter(events.iter().filter_map(|event| event.billing.as_deref()));
    let speed = Some("fast".to_owned());
    assert_eq!(billed, [&Billing { long_cache_creation: 40, speed, ..Billing::default() }]);
}
