//! Claude Code conversations that leave a branch and come back to it.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use super::{Archive, sorted_logs};

/// Each record is a type, a name and its parent's name. The log is read as it grows, and whole.
fn undone_prompts(records: &[(&str, &str, &str)]) -> Vec<String> {
    let home = TempDir::new().unwrap();
    let folder = home.path().join(".claude/projects/-code-app");
    fs::create_dir_all(&folder).unwrap();
    let (mut text, mut growing, mut state) = (String::new(), Archive::default(), None);
    for (kind, name, parent) in records {
        let record = json!({
            "type": kind, "uuid": name, "parentUuid": Some(parent).filter(|it| !it.is_empty()),
            "sessionId": "s", "cwd": "/code/app", "message": {"role": kind, "content": name},
        });
        text += &format!("{record}\n");
        fs::write(folder.join("7d0c1f7e-55b1-4c52-9d0e-3a6f1b2c4d5e.jsonl"), &text).unwrap();
        state = growing.read(&sorted_logs(home.path())[0], state.as_deref()).unwrap();
    }
    let [growing, whole] = [growing, Archive::of(sorted_logs(home.path()))].map(|archive| {
        let prompts = archive.sessions.values().flat_map(|session| session.undone_prompts());
        Vec::from_iter(prompts.map(str::to_owned))
    });
    assert_eq!(growing, whole);
    whole
}

#[test]
fn a_branch_is_current_again_when_the_conversation_returns_to_it() {
    let records = [
        ("user", "Start", ""),
        ("assistant", "ok", "Start"),
        ("user", "A1", "ok"),
        ("assistant", "a1", "A1"),
        ("system", "timing", "a1"),
        ("user", "B1", "ok"),
        ("assistant", "b1", "B1"),
        ("attachment", "resumed", "timing"),
        ("user", "A2", "resumed"),
        ("assistant", "a2", "A2"),
        ("user", "B2", "b1"),
        ("assistant", "b2", "B2"),
        ("user", "C1", "ok"),
    ];
    assert_eq!(undone_prompts(&records[..7]), ["A1"]);
    assert_eq!(undone_prompts(&records[..10]), ["B1"]);
    assert_eq!(undone_prompts(&records[..12]), ["A1", "A2"]);
    assert_eq!(undone_prompts(&records), ["A1", "B1", "A2", "B2"]);
}
