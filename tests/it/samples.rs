//! Checks on recorded logs that are not part of the project, in the folder `LONGHOUSE_TEST_SAMPLES`.

use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use crate::harness::*;

fn samples(name: &str) -> PathBuf {
    Path::new(&std::env::var("LONGHOUSE_TEST_SAMPLES").unwrap()).join(name)
}

fn read(path: PathBuf) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
#[ignore = "needs LONGHOUSE_TEST_SAMPLES"]
fn samples_of_claude_and_codex_agree_with_what_happened() {
    for agent in ["claude", "codex"] {
        let home = Home::new();
        home.run(&["index", samples(agent).to_str().unwrap()]);
        let (server, expected) = (home.serve(), read(samples(agent).join("expected.json")));
        let expected = expected["sessions"].as_array().unwrap();
        assert_eq!(server.get("sessions?include_agents=true")["total"], expected.len());
        for truth in expected {
            let (name, scenario) = (truth["id"].as_str().unwrap(), &truth["scenario"]);
            let session = server.get(&format!("sessions/{name}"));
            let count = |field: &str| truth[field].as_array().unwrap().len();
            assert_eq!(
                json!([
                    session["user_turns"],
                    session["assistant_turns"],
                    session["tool_use_count"],
                    session["parent_id"],
                    session["commits"] != json!([])
                ]),
                json!([
                    count("human_prompts"),
                    truth["assistant_replies"],
                    count("tool_calls"),
                    truth["parent_session"],
                    truth["committed"]
                ]),
                "{name}: {scenario}"
            );
        }
    }
}

#[test]
#[ignore = "needs LONGHOUSE_TEST_SAMPLES"]
fn samples_alone_each_get_the_right_verdict() {
    for agent in ["claude", "codex"] {
        for truth in read(samples(agent).join("expected.json"))["sessions"].as_array().unwrap() {
            let expected = match truth["scenario"].as_str().unwrap() {
                scenario if scenario.starts_with("edits left uncommitted") => {
                    Some("no commit seen")
                }
                scenario if scenario.starts_with("plan with open items") => {
                    Some("Plan steps not ticked off")
                }
                "API error, no reply" => Some("Unanswered request"),
                "tool errors: failed edit, failed commit" if truth["files_edited"] != json!([]) => {
                    Some("no commit seen")
                }
                "tool errors: failed edit, failed commit"
                | "edit, test, commit"
                | "plain question and answer" => None,
                _ => continue,
            };
            let home = Home::on_sqlite();
            home.run(&[
                "index",
                samples(agent).join(truth["file"].as_str().unwrap()).to_str().unwrap(),
            ]);
            let session = &home.json(&["list"])["sessions"][0];
            // Open work ages out, and a session that has only just ended may still be running.
            let ended: DateTime<Utc> = session["ended_at"].as_str().unwrap().parse().unwrap();
            let home = home.with("LONGHOUSE_TEST_NOW", &(ended + TimeDelta::hours(1)).to_rfc3339());
            let briefing =
                home.json(&["briefing", "--project", session["project"].as_str().unwrap()]);
            assert_eq!(
                briefing["briefing"].as_str().unwrap().contains("Committed: "),
                truth["committed"] == true,
                "{briefing}"
            );
            let open = briefing["unfinished"].to_string();
            assert!(
                expected.map_or(open == "null", |item| open.contains(item)),
                "{}: {open}",
                truth["scenario"]
            );
        }
    }
}

#[test]
#[ignore = "needs LONGHOUSE_TEST_SAMPLES"]
fn samples_from_the_public_import_whole() {
    let home = Home::new();
    let arguments = [
        "index",
        &samples("public").display().to_string(),
        &samples("chatgpt").display().to_string(),
    ]
    .map(str::to_owned);
    let index = || home.json(&arguments.each_ref().map(String::as_str));
    let report = index();
    assert_eq!((&report["failures"], &report["damaged_records"]), (&json!([]), &json!(0)));
    assert_eq!(
        home.json(&["search", "*"])["total_matches"],
        home.json(&["stats"])["total"]["messages"]
    );
    assert!(report["sessions_created"].as_u64() > Some(0) && index()["events_inserted"] == 0);
}
