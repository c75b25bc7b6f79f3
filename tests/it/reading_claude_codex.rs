//! What really happened in logs of Claude Code and Codex, and who said it.

use serde_json::{Value, json};

use crate::harness::*;

const THREAD: &str = "019f512a-51ec-7f80-9f35-efb5580e025e";

fn home() -> Home {
    Home::new().with("LONGHOUSE_TEST_NOW", "2027-01-02T15:00:00Z")
}

fn indexed_in(home: Home, case: &str) -> Home {
    copy_folder(&fixtures().join("cases").join(case), &home.path(""));
    home.run(&["index"]);
    home
}

fn indexed(case: &str) -> Home {
    indexed_in(home(), case)
}

fn briefing(home: &Home) -> String {
    home.run(&["briefing", "--project", "app"])
}

fn sessions(home: &Home) -> Value {
    home.json(&["list", "--include-agents"])["sessions"].take()
}

fn hits(home: &Home, arguments: &[&str]) -> Vec<Value> {
    serde_json::from_value(home.json(&[&["search"], arguments].concat())["hits"].take()).unwrap()
}

/// All that the person typed, in order, and whether it was undone.
fn typed(home: &Home) -> Vec<(String, bool)> {
    let hits = hits(home, &["*", "--role", "user", "--sort", "oldest"]);
    hits.iter()
        .map(|hit| (hit["content"].as_str().unwrap().into(), hit["undone"] == true))
        .collect()
}

fn usage(home: &Home) -> Value {
    home.json(&["stats"])["usage"].take()
}

/// Writes the records a second apart, and indexes after each as if the agent were running.
fn play(home: &Home, path: &str, minute: u32, records: &[Value]) {
    let mut log = String::new();
    for (second, record) in records.iter().enumerate() {
        let mut record = record.clone();
        record["timestamp"] = json!(format!("2027-01-02T12:{minute:02}:{second:02}Z"));
        log += &format!("{record}\n");
        home.write(path, &log);
        home.run(&["index"]);
    }
}

fn play_claude(home: &Home, records: &[Value]) {
    play(home, &format!(".claude/projects/app/{THREAD}.jsonl"), 0, records);
}

fn claude(kind: &str, id: u8, parent: u8, content: Value) -> Value {
    let uuid = |number: u8| uuid::Uuid::from_bytes([number; 16]);
    json!({"type": kind, "uuid": uuid(id), "parentUuid": uuid(parent), "cwd": "/home/dev/app",
        "message": {"content": content}})
}

fn play_codex(home: &Home, minute: u32, mut header: Value, records: &[Value]) {
    (header["id"], header["cwd"]) = (json!(THREAD), json!("/home/dev/app"));
    let path = format!(".codex/sessions/rollout-2027-01-02T12-{minute:02}-00-{THREAD}.jsonl");
    let header = json!({"type": "session_meta", "payload": header});
    play(home, &path, minute, &[&[header], records].concat());
}

fn event(payload: Value) -> Value {
    json!({"type": "event_msg", "payload": payload})
}

fn prompt(text: &str) -> Value {
    event(json!({"type": "user_message", "message": text}))
}

fn call(id: &str, name: &str, arguments: Value) -> Value {
    json!({"type": "response_item", "payload":
        {"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}})
}

fn output(id: &str, output: &str) -> Value {
    json!({"type": "response_item", "payload":
        {"type": "function_call_output", "call_id": id, "output": output}})
}

#[test]
fn an_advisors_tokens_count_under_its_model() {
    let usage = usage(&indexed("advisor-tokens"));
    let figures = |usage: &Value| json!([usage["input"], usage["output"]]);
    assert_eq!(figures(&usage["total"]), json!([50_200, 3020]));
    assert_eq!(figures(&usage["by_model"]["claude-advisor"]), json!([50_000, 3000]));
}

#[test]
fn a_side_question_counts_only_itself() {
    let home = indexed("btw-replay");
    assert_eq!(usage(&home)["total"]["input"], 300);
    assert_eq!(texts(&sessions(&home), "title"), ["What is a sluice?", "Fix the gate"]);
}

#[test]
fn a_rewound_turn_is_found_but_not_current() {
    let home = indexed("claude-rewind");
    let briefing = briefing(&home);
    assert!(
        briefing.contains("bisect") && !briefing.to_lowercase().contains("redis"),
        "{briefing}"
    );
    assert_eq!(Vec::from_iter(typed(&home).iter().map(|it| it.1)), [false, true, false]);
    assert_eq!(usage(&home)["total"]["input"], 600);
}

#[test]
fn a_commit_inside_a_script_is_a_commit() {
    let home = indexed("codex-exec-script");
    let briefing = briefing(&home);
    assert!(briefing.contains("Committed: \"Fix the gate timer\""), "{briefing}");
    assert!(!briefing.contains("no commit seen"), "{briefing}");
    assert_eq!(sessions(&home)[0]["git_branch"], "main");
}

#[test]
fn what_a_fork_replays_counts_once() {
    let home = indexed("codex-fork-replay");
    assert_eq!(usage(&home)["total"]["input"], 3000);
    assert_eq!(sessions(&home)[0]["user_turns"], 1);
    assert_eq!(hits(&home, &["drifts"]).len(), 1);
}

#[test]
fn a_goal_is_a_request() {
    let home = indexed("codex-goal");
    assert_eq!(hits(&home, &["almanac"]).len(), 1);
    assert_eq!(sessions(&home)[0]["title"], "Port the almanac exporter to the new schema");
}

#[test]
fn an_editors_sections_are_not_the_prompt() {
    assert_eq!(
        texts(&sessions(&indexed("codex-ide-context")), "title"),
        ["The gate opens late after midnight", "The pump chart has no legend"]
    );
}

#[test]
fn a_cowork_task_is_one_session() {
    let home = indexed("cowork");
    home.run(&["index", home.path(".config/Claude").to_str().unwrap()]);
    assert_eq!(texts(&sessions(&home), "title"), ["Harbour receipts"]);
    assert_eq!(usage(&home)["total"]["input"], 100);
}

#[test]
fn observers_are_found_but_not_briefed() {
    let home = indexed("observer-sessions");
    let briefing = briefing(&home);
    assert!(briefing.contains("Tide times") && !briefing.contains("observer"), "{briefing}");
    assert_eq!(hits(&home, &["specialized"]).len(), 5);
}

#[test]
fn a_commit_in_another_repository_settles_nothing() {
    let briefing = briefing(&indexed("other-repo-commit"));
    assert!(
        briefing.contains("pytest -q") && briefing.contains("no commit seen: tides.py"),
        "{briefing}"
    );
    assert!(!briefing.contains("Raise the disk size"), "{briefing}");
}

#[test]
fn a_prompt_that_was_only_queued_is_a_prompt() {
    let home = indexed("queue-only");
    assert_eq!(hits(&home, &["lunar", "--role", "user"]).len(), 1);
    assert_eq!(sessions(&home)[0]["user_turns"], 2);
}

#[test]
fn feedback_is_the_persons_and_a_rejected_plan_is_none() {
    let home = indexed("rejection-feedback");
    let briefing = briefing(&home);
    assert!(briefing.contains("plain files") && !briefing.contains("Planned"), "{briefing}");
    assert_eq!(hits(&home, &["buoys", "--role", "user"]).len(), 1);
    assert_eq!(sessions(&home)[0]["user_turns"], 1);
}

#[test]
fn a_given_name_outranks_the_models_title() {
    let model = MockModel::new(|_, _| Reply::summary("Gate timer"));
    let home = indexed_in(home().with_model(&model), "rename-summary");
    home.run(&["summarize", "--all"]);
    let session = &sessions(&home)[0];
    assert_eq!(
        [&session["summary_title"], &session["headline"]],
        ["Gate timer", "Kestrel release"]
    );
}

#[test]
fn a_teammates_message_is_context() {
    let home = indexed("teammate-message");
    let briefing = briefing(&home);
    assert!(!briefing.contains("Unanswered") && !briefing.contains("leap-second"), "{briefing}");
    assert_eq!(sessions(&home)[0]["user_turns"], 1);
}

#[test]
fn a_running_claude_session_gives_each_typed_text_once() {
    let queue = |operation| json!({"type": "queue-operation", "operation": operation});
    let enqueue =
        |text| json!({"type": "queue-operation", "operation": "enqueue", "content": text});
    let ask = json!([{"type": "tool_use", "id": "q", "name": "AskUserQuestion", "input": {}}]);
    let mut answer = claude("user", 3, 2, json!([{"type": "tool_result", "tool_use_id": "q"}]));
    answer["toolUseResult"] = json!({"answers": {"Which store?": "Files"}});
    let goal = "<command-name>/goal</command-name><command-args>All green</command-args>";
    let home = home();
    play_claude(
        &home,
        &[
            claude("user", 1, 0, json!([{"type": "image"}])),
            claude("assistant", 2, 1, ask),
            answer,
            enqueue("Be quick"),
            queue("remove"),
            claude("assistant", 4, 3, json!("Nearly.")),
            enqueue("Add tests"),
            queue("remove"),
            json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Add tests"}}),
            enqueue("<task-notification>Built.</task-notification>"),
            enqueue("Then rest"),
            queue("remove"),
            claude("assistant", 5, 4, json!("Done.")),
            json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Then rest"}}),
            claude("user", 6, 5, json!(goal)),
        ],
    );
    let said =
        ["[An image]", "Which store?\nFiles", "Be quick", "Add tests", "Then rest", "All green"];
    assert_eq!(typed(&home), said.map(|text| (text.to_owned(), false)));
}

#[test]
fn a_session_has_all_its_branches_and_is_shown_under_its_last() {
    let on = |branch: &str, mut record: Value| {
        record["gitBranch"] = json!(branch);
        record
    };
    let home = home();
    let (asked, done) =
        (claude("user", 1, 0, json!("Fix it")), claude("assistant", 2, 1, json!("Done.")));
    play_claude(&home, &[on("main", asked), on("fix", done)]);
    let session = &sessions(&home)[0];
    assert_eq!(
        json!([session["git_branch"], session["git_branches"]]),
        json!(["fix", ["main", "fix"]])
    );
}

#[test]
fn codex_rewinds_in_its_log_and_in_a_second_file() {
    let home = home();
    let rollback = event(json!({"type": "thread_rolled_back", "num_turns": 1}));
    let first = [prompt("One"), prompt("Two"), rollback, prompt("Three"), prompt("Four")];
    play_codex(&home, 0, json!({}), &first);
    play_codex(&home, 1, json!({"history_base": {"end_ordinal_exclusive": 5}}), &[prompt("Five")]);
    let undone = Vec::from_iter(typed(&home).into_iter().filter(|it| it.1).map(|it| it.0));
    assert_eq!(undone, ["Two", "Four"]);
}

#[test]
fn a_polled_command_ends_as_its_last_poll_says() {
    let home = home();
    let questions = json!({"questions": [{"id": "next", "question": "Mend it?"}]});
    play_codex(
        &home,
        0,
        json!({"source": "exec"}),
        &[
            prompt("Check the gate timer"),
            call("a", "exec_command", json!({"cmd": "cargo test"})),
            output("a", "Process running with session ID 7\nOutput:\n"),
            call("b", "write_stdin", json!({"session_id": 7})),
            output("b", "Process exited with code 1\nOutput:\n"),
            call("c", "request_user_input", questions),
            output("c", r#"{"answers":{"next":{"answers":["Later"]}}}"#),
        ],
    );
    let briefing = briefing(&home);
    assert!(briefing.contains("Failed when last run: `cargo test`"), "{briefing}");
    assert_eq!(typed(&home)[1].0, "Mend it?\nLater");
}

#[test]
fn a_thread_that_another_agent_started_is_automated() {
    let home = home();
    play_codex(&home, 0, json!({"source": "mcp"}), &[prompt("Review the staged diff")]);
    assert_eq!(sessions(&home)[0]["automated"], true);
}
