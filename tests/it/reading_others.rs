//! Who said what, what was undone or copied, and what it cost, in the logs of the agents other than
//! Claude Code and Codex.

use std::io::{Cursor, Write};

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::harness::*;

const NOW: &str = "2027-01-02T14:00:00Z";
/// An hour before, in milliseconds.
const START: i64 = 1_798_894_800_000;
const OPENCODE: &str = ".local/share/opencode/opencode.db";

fn home() -> Home {
    Home::new().with("LONGHOUSE_TEST_NOW", NOW)
}

fn indexed_fixture(name: &str) -> Home {
    let home = home();
    copy_folder(&fixtures().join("reading").join(name), &home.path(""));
    index(&home);
    home
}

fn index(home: &Home) {
    home.run(&["index", home.path("").to_str().unwrap()]);
}

fn indexed(log: &str, text: impl AsRef<[u8]>) -> Home {
    let home = home();
    home.write(log, text);
    index(&home);
    home
}

/// One record on each line, a second apart.
fn lines(records: &[Value]) -> String {
    let timed = |(second, record): (i64, &Value)| {
        format!("{}\n", with(record.clone(), json!({"timestamp": START + second * 1000})))
    };
    (0..).zip(records).map(timed).collect()
}

fn database(home: &Home, path: &str, sql: &str) -> Connection {
    let database = Connection::open(home.write(path, "")).unwrap();
    database.execute_batch(sql).unwrap();
    database
}

struct Stored {
    fields: Value,
    events: Vec<Value>,
}

impl Stored {
    fn named(home: &Home, own_id: &str) -> Self {
        let server = home.serve();
        let listed = server.get("sessions?include_agents=true");
        let mut sessions = listed["sessions"].as_array().unwrap().iter();
        let session = sessions.find(|it| it["provider_session_id"] == own_id);
        let id = session.unwrap_or_else(|| panic!("{listed}"))["id"].as_str().unwrap();
        let events = server.get(&format!("sessions/{id}/events"))["events"].take();
        Self {
            fields: server.get(&format!("sessions/{id}")),
            events: serde_json::from_value(events).unwrap(),
        }
    }

    fn texts(&self, is_wanted: impl Fn(&Value) -> bool) -> Vec<&str> {
        let wanted = self.events.iter().filter(|event| is_wanted(event));
        wanted.filter_map(|event| event["content_text"].as_str()).collect()
    }

    fn prompts(&self) -> Vec<&str> {
        self.texts(|event| event["role"] == "user" && event["notice"].is_null())
    }

    fn notices(&self, kind: &str) -> Vec<&str> {
        self.texts(|event| event["notice"] == kind)
    }

    fn undone(&self) -> Vec<&str> {
        self.texts(|event| event["undone"] == true)
    }
}

/// Input and output in the whole archive.
fn tokens(home: &Home) -> [u64; 2] {
    let stats = home.json(&["stats"]);
    ["input", "output"].map(|kind| stats["usage"]["total"][kind].as_u64().unwrap())
}

fn hits(home: &Home, word: &str) -> Value {
    home.json(&["search", word])["total_matches"].take()
}

fn briefing(home: &Home) -> String {
    home.run(&["briefing", "--project", "app"])
}

#[test]
fn aiders_repeated_prompt_is_one() {
    let home = indexed_fixture("aider-double-prompt");
    assert_eq!(home.json(&["list"])["sessions"][0]["user_turns"], 1);
}

#[test]
fn aiders_thinking_is_not_its_reply() {
    let home = indexed_fixture("aider-think");
    assert!(briefing(&home).contains("\"The timer used local time, which drifts.\""));
    assert_eq!(hits(&home, "battery"), 0);
}

#[test]
fn aiders_undo_takes_back_the_turn_of_its_commit() {
    let log = "# aider chat started at 2027-01-02 13:00:00\n\n\
        #### /architect Oil the gate  \n\n#### Oil the gate  \n\nUse grease.\n\n\
        #### Use grease.  \n\nGreased.\n\n> Commit 1a2b3c4 Grease it  \n\n\
        #### /undo  \n> Removed: 1a2b3c4 Grease it  \n\n#### Paint it  \n\nPainted.\n";
    let home = indexed("app/.aider.chat.history.md", log);
    let session = Stored::named(&home, "app-20270102130000-0");
    assert_eq!(session.prompts(), ["Oil the gate", "Paint it"]);
    assert_eq!(session.undone(), ["Oil the gate", "Use grease.", "Greased.", "/undo"]);
}

#[test]
fn amps_plain_result_is_kept() {
    assert_eq!(hits(&indexed_fixture("amp-plain-result"), "capstan"), 1);
}

#[test]
fn amps_folder_branch_summary_and_fork_are_read() {
    let said = |role: &str, block: Value| json!({"role": role, "content": [block]});
    let reply = json!({"role": "assistant", "content": "A gate.", "usage": {"inputTokens": 7}});
    let thread = json!({
        "id": "T-1", "created": START,
        "env": {"initial": {"workingDirectory": "/code/app", "trees": [{"repository": {"ref": "dev"}}]}},
        "messages": [
            said("user", json!({"type": "image"})),
            reply,
            said("info", json!({"type": "summary", "summary": {"type": "message", "summary": "So far."}})),
            said("info", json!({"type": "manual_bash_invocation", "args": {"cmd": "ls"}})),
        ],
    });
    let home = indexed("threads/T-1.json", thread.to_string());
    let fork = with(thread, json!({"id": "T-2", "originThreadID": "T-1", "forkPointIndex": 1}));
    home.write("threads/T-2.json", fork.to_string());
    index(&home);
    let session = Stored::named(&home, "T-1");
    assert_eq!([&session.fields["cwd"], &session.fields["git_branch"]], ["/code/app", "dev"]);
    assert_eq!(session.prompts(), ["[An image]"]);
    assert_eq!(session.notices("compaction"), ["So far."]);
    assert_eq!(session.notices("command").len(), 1);
    assert_eq!(tokens(&home), [7, 0]);
}

#[test]
fn chatgpts_other_branches_are_undone_in_a_zip_in_a_zip() {
    let node = |parent: Option<&str>, role: &str, part: Value| json!({"parent": parent, "message": {"author": {"role": role}, "content": {"parts": [part]}}});
    let conversations = json!([{"id": "c", "create_time": START / 1000, "current_node": "new", "mapping": {
        "ask": node(None, "user", json!({"content_type": "image_asset_pointer"})),
        "old": node(Some("ask"), "assistant", json!("Lisbon.")),
        "doubt": node(Some("old"), "user", json!("Really?")),
        "new": node(Some("ask"), "assistant", json!("\u{e200}entity\u{e202}[\"city\",\"Porto\"]\u{e201}.")),
    }}]);
    let zipped = |name: &str, bytes: &[u8]| {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
        zip.finish().unwrap().into_inner()
    };
    let inner = zipped("conversations-000.json", conversations.to_string().as_bytes());
    let outer = zipped("User Online Activity/Conversations_1-chatgpt-0001.zip", &inner);
    let session = Stored::named(&indexed("export.zip", outer), "c");
    assert_eq!(session.texts(|_| true), ["[An image]", "Lisbon.", "Really?", "Porto."]);
    assert_eq!(session.undone(), ["Lisbon.", "Really?"]);
}

#[test]
fn clines_answers_reminders_and_forks_are_told_apart() {
    let home = home();
    let mut messages = [
        json!({"role": "user", "content": "<user_input mode=\"act\">Paint the gate</user_input>"}),
        json!({"role": "assistant", "metrics": {"inputTokens": 5, "cost": 0.01}, "content": [
            {"type": "tool_use", "id": "q", "name": "ask_question", "input": {"question": "Which colour?"}}]}),
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "q", "content": "Green"}]}),
        json!({"role": "user", "content": "Finish up.", "metadata": {"kind": "completion_reminder"}}),
    ];
    messages.iter_mut().for_each(|message| message["ts"] = json!(START));
    let fork = json!({"fork": {"forkedFromSessionId": "a", "forkedAt": NOW}});
    for (id, metadata) in [("a", json!({})), ("b", fork)] {
        let log = json!({"sessionId": id, "messages": messages});
        home.write(&format!("sessions/{id}/{id}.messages.json"), log.to_string());
        home.write(&format!("sessions/{id}/{id}.json"), json!({"metadata": metadata}).to_string());
    }
    index(&home);
    let session = Stored::named(&home, "a");
    assert_eq!(session.prompts(), ["Paint the gate"]);
    assert_eq!(session.notices("answer"), ["Which colour? → Green"]);
    assert_eq!(tokens(&home), [5, 0]);
}

#[test]
fn clines_restored_checkpoint_counts_its_requests_once() {
    let say = |second: i64, kind: &str, text: &str| json!({"ts": START + second * 1000, "say": kind, "text": text});
    let task = say(0, "task", "Paint the gate");
    let before =
        json!([task, say(1, "api_req_started", r#"{"tokensIn":9}"#), say(2, "text", "Red.")]);
    let after =
        json!([task, say(3, "deleted_api_reqs", r#"{"tokensIn":9}"#), say(4, "text", "Green.")]);
    let log = "tasks/1/ui_messages.json";
    assert_eq!(tokens(&indexed(log, after.to_string())), [9, 0]);
    let home = indexed(log, before.to_string());
    home.write(log, after.to_string());
    index(&home);
    assert_eq!(Stored::named(&home, "1").undone(), ["Red."]);
    assert_eq!(tokens(&home), [9, 0]);
    std::fs::remove_file(home.path(log)).unwrap();
    home.write("moved/tasks/1/ui_messages.json", after.to_string());
    index(&home);
    assert_eq!(Stored::named(&home, "1").undone(), ["Red."]);
    assert_eq!(tokens(&home), [9, 0]);
}

#[test]
fn clines_total_is_corrected_in_an_archive_that_holds_it_beside_its_requests() {
    let say = |second: i64, kind: &str, text: &str| json!({"ts": START + second * 1000, "say": kind, "text": text});
    let task = say(0, "task", "Paint the gate");
    let total = say(3, "deleted_api_reqs", r#"{"tokensIn":14}"#);
    let log = "tasks/1/ui_messages.json";
    let both = json!([task, say(1, "api_req_started", r#"{"tokensIn":9}"#), total]);
    let home = indexed(log, both.to_string());
    assert_eq!(tokens(&home), [23, 0]);
    home.write(log, json!([task, total]).to_string());
    index(&home);
    assert_eq!(tokens(&home), [14, 0]);
}

#[test]
fn clines_deleted_requests_count_once_in_any_order_of_backups() {
    let say = |second: i64, kind: &str, tokens: u64| json!({"ts": START + second * 1000, "say": kind, "text": json!({"tokensIn": tokens}).to_string()});
    let task = json!({"ts": START, "say": "task", "text": "Paint the gate"});
    let (request, total) = ("api_req_started", "deleted_api_reqs");
    // The second restore deletes the total of the first, and a request that no copy has.
    let logs = [
        json!([task, say(1, request, 9)]),
        json!([task, say(2, total, 9), say(3, request, 20)]),
        json!([task, say(5, total, 129), say(6, request, 1000)]),
    ];
    for order in [[2, 1, 0], [2, 0, 1], [1, 2, 0], [1, 0, 2], [0, 2, 1], [0, 1, 2]] {
        let (home, mut latest) = (home(), 0);
        for copy in order {
            home.write(&format!("{copy}/tasks/1/ui_messages.json"), logs[copy].to_string());
            index(&home);
            latest = latest.max(copy);
            assert_eq!(tokens(&home), [[9, 29, 1129][latest], 0], "{copy} of {order:?}");
        }
    }
}

fn amp_thread(prompts: &[(i64, &str)]) -> String {
    let said = |(id, text): &(i64, &str)| json!({"role": "user", "messageId": id, "content": text, "meta": {"sentAt": START + id * 1000}});
    json!({"id": "T-1", "created": START, "messages": Vec::from_iter(prompts.iter().map(said))})
        .to_string()
}

#[test]
fn deleted_turns_stay_undone_when_a_log_is_read_from_its_start() {
    let home = indexed("a/T-1.json", amp_thread(&[(1, "Gate"), (2, "Red"), (3, "Redder")]));
    for (log, prompts, undone) in [
        ("old/T-1.json", &[(1, "Gate")][..], &[][..]),
        ("a/T-1.json", &[(1, "Gate"), (2, "Red")], &["Redder"]),
        ("b/T-1.json", &[(1, "Gate"), (4, "Green"), (5, "Oil")], &["Red", "Redder"]),
        ("c/T-1.json", &[(1, "Gate"), (4, "Green"), (5, "Oil")], &["Red", "Redder"]),
    ] {
        home.write(log, amp_thread(prompts));
        index(&home);
        assert_eq!(Stored::named(&home, "T-1").undone(), undone, "{log}");
    }
    assert_eq!(Stored::named(&home, "T-1").prompts(), ["Gate", "Red", "Redder", "Green", "Oil"]);
}

#[test]
fn amps_subagent_knows_its_call() {
    let run = json!({"status": "done", "result": "Found.", "progress": {"threadID": "T-2"}});
    let result = json!({"type": "tool_result", "toolUseID": "call", "run": run});
    let thread = |id: &str, content: Value| json!({"id": id, "created": START, "messages": [{"role": "user", "content": content}]});
    let home = indexed("T-1.json", thread("T-1", json!([result])).to_string());
    let child = with(thread("T-2", json!("Find the hinge")), json!({"mainThreadID": "T-1"}));
    home.write("T-2.json", child.to_string());
    index(&home);
    assert_eq!(Stored::named(&home, "T-2").fields["parent_call_id"], "call");
}

fn shown_call_of_subagent(home: &Home) -> Value {
    let listed = home.json(&["list", "--include-agents"]);
    let mut sessions = listed["sessions"].as_array().unwrap().iter();
    let subagent = sessions.find(|it| it["parent_id"].is_string());
    let id = subagent.unwrap_or_else(|| panic!("{listed}"))["id"].as_str().unwrap();
    home.json(&["show", id])["parent_call_id"].take()
}

#[test]
fn show_gives_the_call_that_started_a_claude_code_subagent() {
    let said = |id: &str, role: &str, content: Value| json!({"type": role, "uuid": id, "sessionId": "p", "message": {"role": role, "content": content}});
    let call = json!([{"type": "tool_use", "id": "call", "name": "Task", "input": {}}]);
    let result = json!([{"type": "tool_result", "tool_use_id": "call", "content": "Found."}]);
    let parent = lines(&[
        said("1", "user", json!("Mend the gate")),
        said("2", "assistant", call),
        with(said("3", "user", result), json!({"toolUseResult": {"agentId": "a1"}})),
    ]);
    let task = said("4", "user", json!("Find the hinge"));
    let child = lines(&[with(task, json!({"isSidechain": true, "agentId": "a1"}))]);
    let home = home();
    home.write(".claude/projects/app/p.jsonl", parent);
    home.write(".claude/projects/app/p/subagents/agent-a1.jsonl", child);
    home.run(&["index"]);
    assert_eq!(shown_call_of_subagent(&home), "call");
}

#[test]
fn show_gives_the_call_that_started_a_codex_subagent() {
    let record = |kind: &str, payload: Value| json!({"type": kind, "payload": payload});
    let content = json!([{"type": "input_text", "text": "Find the hinge"}]);
    let asked =
        record("response_item", json!({"type": "message", "role": "user", "content": content}));
    let call =
        json!({"type": "function_call", "name": "shell", "call_id": "c1", "arguments": "{}"});
    let worked = record("response_item", call);
    let spawned =
        json!({"type": "collab_agent_spawn_end", "call_id": "call", "new_thread_id": "c"});
    let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": "p"}}});
    let parent = [
        record("session_meta", json!({"id": "p"})),
        asked.clone(),
        worked.clone(),
        record("event_msg", spawned),
    ];
    let child = [record("session_meta", json!({"id": "c", "source": source})), asked, worked];
    let home = home();
    home.write(".codex/sessions/2027/01/02/rollout-p.jsonl", lines(&parent));
    home.write(".codex/sessions/2027/01/02/rollout-c.jsonl", lines(&child));
    home.run(&["index"]);
    assert_eq!(shown_call_of_subagent(&home), "call");
}

fn copilot(records: &[(&str, Value)]) -> Home {
    let record = |(kind, data): &(&str, Value)| json!({"type": kind, "data": data});
    let home = home();
    home.write("c/workspace.yaml", "name: Gate work\nuser_named: true\n");
    home.write("c/events.jsonl", lines(&records.iter().map(record).collect::<Vec<_>>()));
    index(&home);
    home
}

fn copilot_prompts(prompts: &[(i64, &str)]) -> String {
    let line = |(id, text): &(i64, &str)| {
        let record = json!({"type": "user.message", "id": id.to_string(), "timestamp": START + id * 1000, "data": {"content": text}});
        format!("{record}\n")
    };
    prompts.iter().map(line).collect()
}

#[test]
fn copilots_rewound_turns_are_undone() {
    let home =
        indexed("c/events.jsonl", copilot_prompts(&[(1, "Gate"), (2, "Red"), (3, "Redder")]));
    for (prompts, undone) in [
        (&[(1, "Gate"), (2, "Red")][..], &["Redder"][..]),
        (&[(1, "Gate"), (4, "Green"), (5, "Oil")], &["Red", "Redder"]),
    ] {
        home.write("c/events.jsonl", copilot_prompts(prompts));
        index(&home);
        assert_eq!(Stored::named(&home, "c").undone(), undone);
        home.run(&["index", "--rebuild"]);
        assert_eq!(Stored::named(&home, "c").undone(), undone);
    }
    assert_eq!(Stored::named(&home, "c").prompts(), ["Gate", "Red", "Redder", "Green", "Oil"]);
}

#[test]
fn copilots_damaged_or_resent_log_undoes_nothing() {
    let long = "oak ".repeat(1 << 19);
    let log = copilot_prompts(&[(1, "Gate"), (2, &long), (3, &long), (4, "Red"), (5, "Oil")]);
    let home = indexed("c/events.jsonl", &log);
    for (path, text) in [
        ("moved/c/events.jsonl", log.as_str()),
        ("c/events.jsonl", &log.replace(r#""Red""#, "Red")),
        ("c/events.jsonl", &log[..log.len() - 20]),
    ] {
        home.write(path, text);
        index(&home);
        assert_eq!(Stored::named(&home, "c").undone().len(), 0, "{path}");
    }
}

#[test]
fn copilots_compaction_counts_where_its_totals_leave_it_out() {
    for (used, expected) in [
        (json!({"input": 50, "output": 5, "cachedInput": 20}), [130, 15]),
        (json!({"inputTokens": 50, "outputTokens": 5}), [100, 10]),
    ] {
        let usage = json!({"inputTokens": 100, "outputTokens": 10});
        let home = copilot(&[
            ("user.message", json!({"content": "Fix the gate"})),
            ("session.compaction_complete", json!({"compactionTokensUsed": used})),
            ("session.shutdown", json!({"modelMetrics": {"m": {"usage": usage}}})),
        ]);
        assert_eq!(tokens(&home), expected);
    }
}

#[test]
fn qwens_compression_counts_and_its_replies_count_once() {
    let request = |prompt_id: &str, input: u64| {
        let event = json!({"event.name": "qwen-code.api_response", "prompt_id": prompt_id, "input_token_count": input, "output_token_count": 1});
        json!({"type": "system", "subtype": "ui_telemetry", "systemPayload": {"uiEvent": event}})
    };
    let compression = json!({"type": "system", "subtype": "chat_compression"});
    let usage = json!({"promptTokenCount": 10, "candidatesTokenCount": 1});
    let log = lines(&[
        json!({"type": "user", "sessionId": "q", "message": {"parts": [{"text": "Build a gate"}]}}),
        request("q########0", 10),
        json!({"type": "assistant", "usageMetadata": usage}),
        request("q#helper#0", 7),
        compression.clone(),
        request("compress-1", 200),
        compression,
    ]);
    let home = home();
    home.write(".qwen/projects/app/chats/q.jsonl", log);
    home.run(&["index"]);
    assert_eq!(tokens(&home), [210, 2]);
}

#[test]
fn copilots_replies_count_without_a_shutdown() {
    assert_eq!(tokens(&indexed_fixture("copilot-no-shutdown")), [0, 900]);
}

#[test]
fn copilots_totals_count_once_whether_they_run_on_or_restart() {
    let reply =
        |output: u64| ("assistant.message", json!({"content": "Done.", "outputTokens": output}));
    let shutdown = |input: u64, output: u64| {
        let usage = json!({"inputTokens": input, "outputTokens": output});
        ("session.shutdown", json!({"modelMetrics": {"m": {"usage": usage}}}))
    };
    for second_total in [shutdown(300, 30), shutdown(400, 40)] {
        let home = copilot(&[
            ("user.message", json!({"content": "Fix the gate"})),
            reply(10),
            shutdown(100, 10),
            ("session.resume", json!({})),
            reply(30),
            second_total,
            ("session.resume", json!({})),
            reply(5),
        ]);
        assert_eq!(tokens(&home), [400, 45]);
    }
}

#[test]
fn copilots_answers_feedback_and_branches_are_read() {
    let ask = json!({"toolCallId": "q", "name": "ask_user", "arguments": {"question": "Which?"}});
    let plan = json!({"responseKind": "exit_plan_mode", "feedback": "Too long"});
    let home = copilot(&[
        ("session.start", json!({"sessionId": "c", "context": {"branch": "main"}})),
        ("user.message", json!({"content": "", "attachments": [{"mimeType": "image/png"}]})),
        ("assistant.message", json!({"toolRequests": [ask]})),
        (
            "tool.execution_complete",
            json!({"toolCallId": "q", "result": {"content": "User selected: Oak"}}),
        ),
        ("session.context_changed", json!({"branch": "gate"})),
        ("permission.completed", json!({"result": {"feedback": "Keep that file"}})),
        ("human_response.recorded", json!({"actor": "human_response", "response": plan})),
        ("user.message", json!({"content": "Go on", "isAutopilotContinuation": true})),
    ]);
    let session = Stored::named(&home, "c");
    assert_eq!(session.prompts(), ["[An image]"]);
    assert_eq!(session.notices("answer"), ["Which? → Oak"]);
    assert_eq!(session.notices("feedback"), ["Keep that file", "Too long"]);
    assert_eq!(session.fields["git_branches"], json!(["main", "gate"]));
    assert_eq!(session.fields["title"], "Gate work");
}

#[test]
fn cursors_failures_and_merged_todos_are_read() {
    let todos = |input: Value| json!({"role": "assistant", "message": {"content": [{"type": "tool_use", "name": "TodoWrite", "input": input}]}});
    let result = |text: &str, output: Value| {
        let report = json!({"isError": false, "output": output});
        json!({"role": "tool", "message": {
            "content": [{"type": "tool-result", "toolCallId": text, "result": text}],
            "providerOptions": {"cursor": {"highLevelToolCallResult": report}},
        }})
    };
    let query = "<user_info>\nWorkspace Path: /code/app\n</user_info><user_query>Mend the garden gate</user_query>";
    let log = lines(&[
        json!({"role": "user", "message": {"content": query}}),
        result("Exit code: 1\n", json!({})),
        result("No such file", json!({"failure": {}})),
        result("Exit code: 0\n", json!({"success": {}})),
        todos(json!({"todos": [
            {"id": "1", "content": "Oil the hinge", "status": "pending"},
            {"id": "2", "content": "Paint the latch", "status": "pending"},
        ]})),
        todos(json!({"merge": true, "todos": [{"id": "1", "status": "completed"}]})),
    ]);
    let home = Home::new();
    home.write(".cursor/projects/code-app/agent-transcripts/t.jsonl", log);
    index(&home);
    let session = Stored::named(&home, "t");
    let results = session.events.iter().filter(|event| event["role"] == "tool");
    assert_eq!(Vec::from_iter(results.map(|it| it["is_error"] == true)), [true, true, false]);
    let briefing = briefing(&home);
    assert!(briefing.contains("Paint the latch") && !briefing.contains("Oil the"), "{briefing}");
}

#[test]
fn cursors_global_lists_give_a_session_its_folder() {
    let home = home();
    home.write("Cursor/User/workspaceStorage/w/workspace.json", r#"{"folder":"file:///code/b"}"#);
    let sql = r#"
        CREATE TABLE ItemTable (key, value);
        CREATE TABLE cursorDiskKV (key, value);
        CREATE TABLE composerHeaders (composerId, workspaceId, value);
        INSERT INTO ItemTable VALUES ('composer.composerHeaders',
            '{"allComposers":[{"composerId":"a","workspaceIdentifier":{"uri":{"fsPath":"/code/a"}}}]}');
        INSERT INTO composerHeaders VALUES ('b', 'w', '{}');
        INSERT INTO cursorDiskKV VALUES
            ('composerData:a', '{"conversation":[{"type":1,"text":"Oil it"}]}'),
            ('composerData:b', '{"conversation":[{"type":1,"text":"Paint it"}]}');"#;
    database(&home, "Cursor/User/globalStorage/state.vscdb", sql);
    index(&home);
    assert_eq!(Stored::named(&home, "a").fields["cwd"], "/code/a");
    assert_eq!(Stored::named(&home, "b").fields["cwd"], "/code/b");
}

#[test]
fn geminis_snapshot_is_a_compaction_and_its_kept_turn_is_one() {
    let home = indexed_fixture("gemini-compression");
    let session = Stored::named(&home, "e3320151-7f66-475b-aaf1-e18128afece8");
    assert_eq!(
        session.prompts(),
        ["Why does the gate open late?", "Make it use the monotonic clock"]
    );
    assert_eq!(session.notices("compaction").len(), 1);
    assert_eq!(hits(&home, "drifts"), 1);
    let briefing = briefing(&home);
    assert!(briefing.contains("Why does the gate") && !briefing.contains("Thanks"), "{briefing}");
}

#[test]
fn geminis_rewinds_answers_and_injected_text_are_read() {
    let user = |id: &str, text: &str| json!({"id": id, "type": "user", "content": text});
    let call = |name: &str, output: &str| {
        let result = json!([{"functionResponse": {"response": {"output": output}}}]);
        json!({"name": name, "args": {"questions": [{"question": "Which?"}]}, "result": result})
    };
    let rejection = "Plan rejected. User feedback: Too long\n\nThe plan is stored at: p.md";
    let calls = [call("ask_user", r#"{"answers":{"0":"Oak"}}"#), call("exit_plan_mode", rejection)];
    let log = lines(&[
        json!({"sessionId": "g", "projectHash": "h"}),
        user("1", "Build a gate"),
        json!({"id": "2", "type": "gemini", "toolCalls": calls}),
        user("3", "I ran the following shell command:\n```sh\nls\n```"),
        user("4", "Here is the user's editor context as a JSON object. {}"),
        user("5", "Paint it red"),
        user("6", "<state_snapshot>A gate.</state_snapshot>"),
        user("copy", "Paint it red"),
        json!({"$patch": {"removeIds": ["1", "2", "3", "4", "5"]}}),
        json!({"$rewindTo": "copy"}),
        user("7", "Paint it green"),
    ]);
    let session = Stored::named(&indexed("chats/g.jsonl", log), "g");
    assert_eq!(session.prompts(), ["Build a gate", "Paint it red", "Paint it green"]);
    assert_eq!(session.undone(), ["Paint it red", "<state_snapshot>A gate.</state_snapshot>"]);
    assert_eq!(session.notices("answer"), ["Which? → Oak"]);
    assert_eq!(session.notices("feedback"), ["Too long"]);
}

#[test]
fn opencodes_fork_counts_its_copies_once() {
    let home = indexed_fixture("opencode-fork");
    assert_eq!(tokens(&home), [2000, 200]);
    let [parent, fork] = ["ses_parent", "ses_fork"].map(|id| Stored::named(&home, id).fields);
    assert_eq!(fork["parent_id"], parent["id"]);
    assert_eq!(hits(&home, "drifts"), 1);
    assert_eq!(briefing(&home).matches("which drifts").count(), 1);
}

fn opencode_1(home: &Home) -> Connection {
    opencode_1_at(home, OPENCODE)
}

fn opencode_1_at(home: &Home, path: &str) -> Connection {
    let sql = format!(
        "CREATE TABLE session (id, parent_id, directory, title, version, revert, time_created, time_updated);
         CREATE TABLE message (id, session_id, time_created, time_updated, data);
         CREATE TABLE part (id, message_id, session_id, time_updated, data);
         INSERT INTO session (id, directory, time_created) VALUES ('a', '/code/app', {START});"
    );
    database(home, path, &sql)
}

fn add_message(database: &Connection, session: &str, second: i64, role: &str, part: Value) {
    let (id, at) = (format!("{session}{second}"), START + second * 1000);
    let data = json!({"role": role, "time": {"created": at}, "tokens": {"input": 10}}).to_string();
    database
        .execute("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", (&id, session, at, data))
        .unwrap();
    database
        .execute(
            "INSERT INTO part VALUES (?1, ?1, ?2, ?3, ?4)",
            (&id, session, at, part.to_string()),
        )
        .unwrap();
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

#[test]
fn opencodes_reverted_turns_stay_undone_once_they_are_deleted() {
    let home = home();
    let database = opencode_1(&home);
    add_message(&database, "a", 1, "user", text("Build a gate"));
    add_message(&database, "a", 2, "user", text("Paint it red"));
    add_message(&database, "a", 3, "assistant", text("It is red."));
    let change = |sql: &str| {
        database.execute_batch(sql).unwrap();
        index(&home);
        assert_eq!(Stored::named(&home, "a").undone(), ["Paint it red", "It is red."], "{sql}");
    };
    change(r#"UPDATE session SET revert = '{"messageID":"a2"}'"#);
    add_message(&database, "a", 4, "user", text("Paint it green"));
    change("UPDATE session SET revert = NULL; DELETE FROM message WHERE id IN ('a2', 'a3')");
    add_message(&database, "a", 5, "assistant", text("It is green."));
    change("UPDATE session SET title = 'Gate'");
    assert_eq!(
        Stored::named(&home, "a").prompts(),
        ["Build a gate", "Paint it red", "Paint it green"]
    );
    assert_eq!(tokens(&home), [20, 0]);
}

#[test]
fn opencodes_answers_subagents_and_unlinked_forks_are_read() {
    let home = home();
    let database = opencode_1(&home);
    let later = START + 60_000;
    let sql = format!(
        "INSERT INTO session (id, parent_id, time_created) VALUES ('fork', NULL, {later}), ('child', 'a', {START})"
    );
    database.execute_batch(&sql).unwrap();
    let tool = |name: &str, state: Value| json!({"type": "tool", "tool": name, "callID": name, "state": state});
    let answered = json!({"status": "completed", "input": {"questions": [{"question": "Which?"}]}, "metadata": {"answers": [["Oak", "Ash"]]}});
    let refusal = "The user rejected permission to use this specific tool call with the following feedback: Keep it";
    for session in ["a", "fork"] {
        add_message(&database, session, 1, "user", json!({"type": "file", "mime": "image/png"}));
        add_message(&database, session, 2, "assistant", tool("question", answered.clone()));
    }
    add_message(
        &database,
        "a",
        3,
        "assistant",
        tool("bash", json!({"status": "error", "error": refusal})),
    );
    add_message(
        &database,
        "a",
        4,
        "assistant",
        tool("task", json!({"metadata": {"sessionId": "child"}})),
    );
    add_message(&database, "child", 5, "user", text("Find the hinge"));
    index(&home);
    let session = Stored::named(&home, "a");
    assert_eq!(session.prompts(), ["[An image]"]);
    assert_eq!(session.notices("answer"), ["Which? → Oak, Ash"]);
    assert_eq!(session.notices("feedback"), ["Keep it"]);
    assert_eq!(Stored::named(&home, "child").fields["parent_call_id"], "task");
    assert_eq!(tokens(&home), [30, 0]);
}

#[test]
fn pi_may_leave_a_branch_and_come_back_to_it() {
    let entry = |id: &str, parent: Option<&str>| json!({"type": "message", "id": id, "parentId": parent, "message": {"role": "user", "content": id}});
    let mut records = vec![
        json!({"type": "session", "id": "p", "cwd": "/code/app"}),
        entry("gate", None),
        entry("red", Some("gate")),
        entry("green", Some("gate")),
    ];
    let home = indexed("p.jsonl", lines(&records));
    assert_eq!(Stored::named(&home, "p").undone(), ["red"]);
    records.push(entry("varnish", Some("red")));
    home.write("p.jsonl", lines(&records));
    index(&home);
    assert_eq!(Stored::named(&home, "p").undone(), ["green"]);
}

#[test]
fn qwens_rewinds_goals_forks_and_subagents_are_read() {
    let record = |id: &str, parent: Option<&str>, kind: &str, fields: Value| {
        with(json!({"uuid": id, "parentUuid": parent, "sessionId": "q", "type": kind}), fields)
    };
    let said = |text: &str| json!({"message": {"parts": [{"text": text}]}, "usageMetadata": {"promptTokenCount": 10}});
    let system =
        |subtype: &str, payload: Value| json!({"subtype": subtype, "systemPayload": payload});
    let answered = json!({"toolCallResult": {"resultDisplay": {"answers": [{"question": "Which?", "answer": "Oak"}]}}});
    let goal = json!({"cause": "create", "snapshot": {"goal": {"objective": "A gate that shuts"}}});
    let records = [
        record("1", None, "user", with(said("Build a gate"), json!({"gitBranch": "main"}))),
        record("2", Some("1"), "assistant", said("Built.")),
        record("3", Some("2"), "user", said("Paint it red")),
        record("4", Some("2"), "system", system("rewind", json!({}))),
        record("5", Some("4"), "tool_result", with(answered, json!({"gitBranch": "gate"}))),
        record("6", Some("5"), "system", system("goal_state", goal)),
        record("7", Some("6"), "system", system("custom_title", json!({"customTitle": "Mine"}))),
        record(
            "8",
            Some("7"),
            "system",
            system("custom_title", json!({"customTitle": "Its", "titleSource": "auto"})),
        ),
    ];
    let copy = |record: &Value| {
        with(record.clone(), json!({"sessionId": "f", "forkedFrom": {"sessionId": "q"}}))
    };
    let delegated = with(records[1].clone(), json!({"agentId": "s", "isSidechain": true}));
    let home = home();
    let write = |path: &str, text: String| home.write(&format!(".qwen/projects/app/{path}"), text);
    write("chats/q.jsonl", lines(&records));
    write("chats/f.jsonl", lines(&[copy(&records[0]), copy(&records[1])]));
    write("subagents/q/agent-s.jsonl", lines(&[delegated]));
    let description = json!({"agentId": "s", "description": "Find the hinge", "toolUseId": "t"});
    write("subagents/q/agent-s.meta.json", description.to_string());
    home.run(&["index"]);
    let session = Stored::named(&home, "q");
    assert_eq!(session.undone(), ["Paint it red"]);
    assert_eq!(session.notices("answer"), ["Which? → Oak"]);
    assert_eq!(session.notices("goal"), ["A gate that shuts"]);
    assert_eq!(session.fields["title"], "Mine");
    assert_eq!(session.fields["git_branches"], json!(["main", "gate"]));
    let subagent = Stored::named(&home, "s").fields;
    assert_eq!([&subagent["title"], &subagent["parent_call_id"]], ["Find the hinge", "t"]);
    assert_eq!(tokens(&home), [20, 0]);
}

/// The texts that the only session exports, those of undone events in brackets.
fn story(home: &Home) -> Vec<String> {
    let told = |event: &Value| {
        let text = event["content_text"].as_str()?;
        Some(if event["undone"] == true { format!("({text})") } else { text.to_owned() })
    };
    exported(home).iter().filter_map(told).collect()
}

fn exported(home: &Home) -> Vec<Value> {
    let id = shown(home)["id"].take();
    let document = home.run(&["export", id.as_str().unwrap(), "--format=json", "--include-tools"]);
    serde_json::from_str(&document).unwrap()
}

fn shown(home: &Home) -> Value {
    home.json(&["show", home.json(&["list"])["sessions"][0]["id"].as_str().unwrap()])
}

/// Writes the same session into a folder, in the layout of an agent that erases undone turns.
type Writer = fn(&Home, &str, &[(i64, &str)]);

const ERASING_AGENTS: &[(&str, Writer)] = &[
    ("amp", |home, folder, prompts| {
        home.write(&format!("{folder}/T-1.json"), amp_thread(prompts));
    }),
    ("cline", |home, folder, prompts| {
        let say = |(id, text): &(i64, &str)| json!({"ts": START + id * 1000, "say": "user_feedback", "text": text});
        let log = Value::from_iter(prompts.iter().map(say));
        home.write(&format!("{folder}/tasks/1/ui_messages.json"), log.to_string());
    }),
    ("copilot", |home, folder, prompts| {
        home.write(&format!("{folder}/c/events.jsonl"), copilot_prompts(prompts));
    }),
    ("cursor", |home, folder, prompts| {
        let bubble = |(id, text): &(i64, &str)| json!({"bubbleId": id.to_string(), "type": 1, "text": text, "createdAt": START + id * 1000});
        cursor_editor(home, folder, json!({}), &Vec::from_iter(prompts.iter().map(bubble)));
    }),
    ("cursor's store", |home, folder, prompts| {
        let said = |(id, text): &(i64, &str)| json!({"role": "user", "content": format!("<timestamp>2027-01-02T13:00:{id:02}Z</timestamp><user_query>{text}</user_query>")});
        let folder = format!("{folder}/chats/app/s");
        // Its rows give the order, and would differ between the copies.
        let _ = std::fs::remove_file(home.path(&format!("{folder}/store.db")));
        cursor_store(home, &folder, json!({}), &Vec::from_iter(prompts.iter().map(said)));
    }),
    ("gemini", |home, folder, prompts| {
        let said = |(id, text): &(i64, &str)| json!({"id": id.to_string(), "type": "user", "content": text, "timestamp": START + id * 1000});
        let messages = Value::from_iter(prompts.iter().map(said));
        let log = json!({"sessionId": "g", "projectHash": "h", "messages": messages});
        home.write(&format!("{folder}/chats/g.json"), log.to_string());
    }),
    ("opencode", |home, folder, prompts| {
        let database = opencode_1_at(home, &format!("{folder}/opencode.db"));
        prompts.iter().for_each(|(id, said)| add_message(&database, "a", *id, "user", text(said)));
    }),
];

/// A folder, the prompts of the log that is written there, and the session's story after that.
type Step<'a> = (&'a str, &'a [(i64, &'a str)], &'a [&'a str]);

fn follow_erasures(steps: &[Step]) {
    for (agent, write) in ERASING_AGENTS {
        let home = home();
        for (step, (folder, prompts, expected)) in steps.iter().enumerate() {
            write(&home, folder, prompts);
            index(&home);
            assert_eq!(story(&home), *expected, "{agent}, step {step}");
        }
        let before = story(&home);
        home.run(&["index", "--rebuild"]);
        assert_eq!(story(&home), before, "{agent}");
    }
}

#[test]
fn erased_turns_pile_up_in_order() {
    follow_erasures(&[
        ("a", &[(1, "Gate"), (2, "Red"), (3, "Oil")], &["Gate", "Red", "Oil"]),
        ("a", &[(1, "Gate"), (2, "Red"), (4, "Wax")], &["Gate", "Red", "(Oil)", "Wax"]),
        ("a", &[(1, "Gate"), (5, "Blue")], &["Gate", "(Red)", "(Oil)", "(Wax)", "Blue"]),
        ("a", &[(6, "Fence")], &["(Gate)", "(Red)", "(Oil)", "(Wax)", "(Blue)", "Fence"]),
    ]);
}

#[test]
fn erased_turns_are_not_revived_by_an_old_copy() {
    let old = [(1, "Gate"), (2, "Red"), (3, "Oil")];
    follow_erasures(&[
        ("live", &old, &["Gate", "Red", "Oil"]),
        ("live", &old[..1], &["Gate", "(Red)", "(Oil)"]),
        ("backup", &old, &["Gate", "(Red)", "(Oil)"]),
        ("live", &[(1, "Gate"), (4, "Blue")], &["Gate", "(Red)", "(Oil)", "Blue"]),
        ("older", &old[..2], &["Gate", "(Red)", "(Oil)", "Blue"]),
        // Somebody goes on with the copy.
        ("older", &[old[0], old[1], (5, "Wax")], &["Gate", "(Oil)", "(Blue)", "Red", "Wax"]),
    ]);
}

#[test]
fn erased_turns_that_only_an_old_copy_has_are_undone() {
    let old = [(1, "Gate"), (2, "Red"), (3, "Oil")];
    follow_erasures(&[
        ("live", &[(1, "Gate"), (4, "Blue")], &["Gate", "Blue"]),
        ("older", &old[..2], &["Gate", "(Red)", "Blue"]),
        ("backup", &old, &["Gate", "(Red)", "(Oil)", "Blue"]),
    ]);
}

#[test]
fn erased_turns_of_a_long_old_copy_are_undone_in_all_its_pieces() {
    let long = "oak ".repeat(1 << 19);
    let home = indexed("live/T-1.json", amp_thread(&[(1, "Gate"), (9, "Blue")]));
    home.write("old/T-1.json", amp_thread(&[(1, "Gate"), (2, &long), (3, &long), (4, "Red")]));
    index(&home);
    let mut current = story(&home);
    current.retain(|text| !text.starts_with('('));
    assert_eq!(current.len(), 2);
    assert_eq!(hits(&home, "red"), 1);
}

#[test]
fn erased_turns_return_with_the_log_that_had_them() {
    let prompts = Vec::from_iter((1..60).map(|id| (id, "Paint")));
    let home = indexed("T-1.json", amp_thread(&prompts));
    for (kept, undone) in [(10, 49), (59, 0)] {
        home.write("T-1.json", amp_thread(&prompts[..kept]));
        index(&home);
        assert_eq!(story(&home).iter().filter(|text| *text == "(Paint)").count(), undone);
    }
}

#[test]
fn opencodes_old_copy_neither_lifts_nor_repeats_a_revert() {
    let home = home();
    let write = |folder: &str, last: (i64, &str), revert: Option<&str>| {
        let database = opencode_1_at(&home, &format!("{folder}/opencode.db"));
        add_message(&database, "a", 1, "user", text("Gate"));
        add_message(&database, "a", last.0, "user", text(last.1));
        let revert = revert.map(|id| json!({"messageID": id}).to_string());
        database.execute("UPDATE session SET revert = ?1", [revert]).unwrap();
        index(&home);
        story(&home)
    };
    assert_eq!(write("live", (2, "Red"), Some("a2")), ["Gate", "(Red)"]);
    assert_eq!(write("older", (2, "Red"), None), ["Gate", "(Red)"]);
    assert_eq!(write("live", (2, "Red"), None), ["Gate", "Red"]);
    assert_eq!(write("live", (3, "Blue"), None), ["Gate", "(Red)", "Blue"]);
    assert_eq!(write("backup", (2, "Red"), Some("a2")), ["Gate", "(Red)", "Blue"]);
}

#[test]
fn opencodes_fork_counts_once_after_its_original_was_rewound() {
    let home = home();
    let database = opencode_1(&home);
    let sql = format!("INSERT INTO session (id, time_created) VALUES ('fork', {})", START + 60_000);
    database.execute_batch(&sql).unwrap();
    for (session, last) in [("a", 2), ("fork", 4)] {
        for (second, said) in (1..=last).zip(["Gate", "Built", "Red", "Painted"]) {
            let role = if second % 2 == 1 { "user" } else { "assistant" };
            add_message(&database, session, second, role, text(said));
        }
    }
    index(&home);
    assert_eq!([hits(&home, "built"), hits(&home, "painted")], [1, 1]);
    assert_eq!(tokens(&home), [20, 0]);
}

fn cursor_editor(home: &Home, folder: &str, fields: Value, bubbles: &[Value]) {
    let path = format!("{folder}/globalStorage/state.vscdb");
    let database = database(home, &path, "CREATE TABLE cursorDiskKV (key, value)");
    let put = |key: String, value: &Value| {
        let sql = "INSERT INTO cursorDiskKV VALUES (?1, ?2)";
        database.execute(sql, (key, value.to_string())).unwrap();
    };
    let composer = json!({"createdAt": START, "fullConversationHeadersOnly": bubbles});
    put("composerData:e".to_owned(), &with(composer, fields));
    for bubble in bubbles {
        put(format!("bubbleId:e:{}", bubble["bubbleId"].as_str().unwrap()), bubble);
    }
}

#[test]
fn cursors_editor_tells_answers_from_its_own_messages() {
    let options = json!([{"id": "o", "label": "Oak"}, {"id": "a", "label": "Ash"}]);
    let params = json!({"questions": [
        {"id": "wood", "prompt": "Which wood?", "options": options},
        {"id": "width", "prompt": "How wide?", "options": options},
        {"id": "latch", "prompt": "Which latch?"},
    ]});
    let ask = |id: &str, fields: Value| {
        let call = json!({"name": "ask_question", "toolCallId": id, "status": "completed", "params": params.to_string()});
        json!({"bubbleId": id, "type": 2, "toolFormerData": with(call, fields)})
    };
    let answers = json!({"answers": [
        {"questionId": "wood", "selectedOptionIds": ["o", "a"], "freeformText": "unpainted"},
        {"questionId": "width", "selectedOptionIds": ["other"], "freeformText": "A barrow"},
        {"questionId": "latch", "freeformText": ""},
    ]});
    let form = |status: &str| json!({"additionalData": {"status": status, "currentSelections": {"wood": ["a"]}}});
    let simulated = |id: &str, text: &str, reason: u8| json!({"bubbleId": id, "type": 1, "text": text, "isSimulatedMsg": true, "simulatedMsgReason": reason});
    let bubbles = [
        ask("1", json!({"result": answers.to_string()})),
        ask("2", form("submitted")),
        ask("3", form("pending")),
        simulated("4", "Implement the plan", 1),
        simulated("5", "The kiln has finished", 3),
    ];
    let home = home();
    cursor_editor(&home, "User", json!({}), &bubbles);
    index(&home);
    let answered = "Which wood? → Oak, Ash, unpainted\nHow wide? → A barrow";
    assert_eq!(story(&home)[..3], [answered, "Which wood? → Ash", "Implement the plan"]);
    assert_eq!(home.json(&["search", "barrow", "--role", "user"])["total_matches"], 1);
    assert_eq!(home.json(&["search", "kiln", "--role", "user"])["total_matches"], 0);
    assert_eq!(shown(&home)["user_turns"], 1);
}

#[test]
fn cursors_editor_names_a_sessions_branches() {
    let bubbles = [json!({"bubbleId": "1", "type": 1, "text": "Mend the gate"})];
    for (fields, expected) in [
        (json!({"committedToBranch": false}), &["main"][..]),
        (json!({"activeBranch": {"branchName": "gate"}}), &["main", "gate"]),
        (
            json!({"committedToBranch": "gate", "lastMessageSentOnBranch": "latch"}),
            &["main", "latch", "gate"],
        ),
    ] {
        let home = home();
        cursor_editor(&home, "User", with(fields, json!({"createdOnBranch": "main"})), &bubbles);
        index(&home);
        let session = shown(&home);
        assert_eq!(session["git_branches"], json!(expected));
        assert_eq!(session["git_branch"], json!(expected.last()));
    }
}

/// Like Cursor, it keeps the blobs that the store already has.
fn cursor_store(home: &Home, folder: &str, fields: Value, messages: &[Value]) {
    let path = format!("{folder}/store.db");
    if !home.path(&path).exists() {
        let sql =
            "CREATE TABLE blobs (id PRIMARY KEY, data); CREATE TABLE meta (key PRIMARY KEY, value)";
        database(home, &path, sql);
    }
    let database = Connection::open(home.path(&path)).unwrap();
    let put = |data: &[u8]| {
        let id = xxhash_rust::xxh3::xxh3_64(data).to_be_bytes();
        let sql = "INSERT OR IGNORE INTO blobs VALUES (?1, ?2)";
        database.execute(sql, (hex::encode(id), data)).unwrap();
        id
    };
    // Field 1 of a protobuf message, eight bytes long.
    let field = |message: &Value| [&[0x0a, 8][..], &put(message.to_string().as_bytes())].concat();
    let root = hex::encode(put(&Vec::from_iter(messages.iter().flat_map(field))));
    let meta = with(json!({"createdAt": START, "latestRootBlobId": root}), fields);
    let sql = "INSERT OR REPLACE INTO meta VALUES ('0', ?1)";
    database.execute(sql, [hex::encode(meta.to_string())]).unwrap();
}

#[test]
fn cursors_store_tells_undone_turns_from_summarised_ones() {
    let home = home();
    let write = |texts: &[&str]| {
        let message = |text: &&str| json!({"role": "user", "content": text, "providerOptions": {"cursor": {"isSummary": *text == "So far"}}});
        cursor_store(&home, "chats/app/s", json!({}), &Vec::from_iter(texts.iter().map(message)));
        index(&home);
        story(&home).join(", ")
    };
    assert_eq!(write(&["Gate", "Red"]), "Gate, Red");
    assert_eq!(write(&["Gate", "Blue", "Oil"]), "Gate, (Red), Blue, Oil");
    assert_eq!(write(&["So far", "Oil"]), "Gate, (Red), Blue, So far, Oil");
    assert_eq!(write(&["So far", "Oil", "Wax"]), "Gate, (Red), Blue, So far, Oil, Wax");
    assert_eq!(write(&["So far", "Oil", "Tar"]), "Gate, (Red), Blue, So far, Oil, (Wax), Tar");
    assert_eq!(write(&["Gate", "Blue"]), "Gate, (Red), Blue, (Oil), (So far), (Wax), (Tar)");
}

#[test]
fn cursors_store_tells_subagents_and_notifications_from_the_person() {
    let query =
        |text: &str| json!({"role": "user", "content": format!("<user_query>{text}</user_query>")});
    let outcome = json!({"output": {"success": {"agentId": "child"}}});
    let delegated = json!({
        "role": "tool",
        "content": [{"type": "tool-result", "toolCallId": "call", "result": "Found."}],
        "providerOptions": {"cursor": {"highLevelToolCallResult": outcome}},
    });
    let messages = [
        query("Mend the gate"),
        delegated,
        query("Briefly inform the user about the task result and perform any follow-up actions."),
        query("Perform any necessary follow-up actions in response to the subagent completion."),
    ];
    let home = home();
    cursor_store(&home, ".cursor/chats/app/parent", json!({}), &messages);
    let info = json!({"subagentInfo": {"parentAgentId": "parent"}});
    cursor_store(&home, ".cursor/chats/app/child", info, &[query("Find the hinge")]);
    home.run(&["index"]);
    assert_eq!(Stored::named(&home, "parent").prompts(), ["Mend the gate"]);
    assert_eq!(Stored::named(&home, "child").notices("task"), ["Find the hinge"]);
    assert_eq!(shown_call_of_subagent(&home), "call");
}

fn cline_session(home: &Home, id: &str, manifest: Value, texts: &[(i64, &str)]) {
    let message = |(second, text): &(i64, &str)| {
        let role = if second % 2 == 1 { "user" } else { "assistant" };
        json!({"id": second.to_string(), "ts": START + second * 1000, "role": role, "content": text, "metrics": {"inputTokens": 5}})
    };
    let log = json!({"sessionId": id, "messages": Value::from_iter(texts.iter().map(message))});
    home.write(&format!("sessions/{id}/{id}.messages.json"), log.to_string());
    home.write(&format!("sessions/{id}/{id}.json"), manifest.to_string());
    index(home);
}

#[test]
fn clines_restored_session_counts_what_it_kept_once() {
    let kept = [(1, "Gate"), (2, "Built")];
    let original = ("a", START, [(3, "Red"), (4, "Reddened")]);
    let restored = ("b", START + 5000, [(7, "Blue"), (8, "Blued")]);
    let fork = json!({"fork": {"forkedFromSessionId": "a", "forkedAt": START + 5000}});
    for (order, metadata) in [
        ([original, restored], json!({})),
        ([restored, original], json!({})),
        ([restored, original], fork),
    ] {
        let home = home();
        for (id, started_at, own) in order {
            let manifest =
                json!({"started_at": started_at, "metadata": (id == "b").then_some(&metadata)});
            cline_session(&home, id, manifest, &[kept, own].concat());
        }
        assert_eq!((tokens(&home), hits(&home, "built")), ([15, 0], json!(1)));
    }
}

/// What the sessions export as undone, without what they inherited.
fn undone_anywhere(home: &Home) -> Vec<String> {
    let mut undone = Vec::new();
    for id in texts(&home.json(&["list"])["sessions"], "id") {
        let events: Vec<Value> =
            serde_json::from_str(&home.run(&["export", &id, "--format=json"])).unwrap();
        let own = events.into_iter().filter(|it| it["undone"] == true && it["inherited"] != true);
        undone.extend(texts(&own.collect(), "content_text"));
    }
    undone.sort();
    undone
}

#[test]
fn clines_restores_undo_what_they_leave_until_the_person_returns_to_it() {
    let first = [(1, "Gate"), (2, "Built"), (3, "Red"), (4, "Reddened"), (5, "Oil"), (6, "Oiled")];
    let sessions = [
        ("a", 0, first.to_vec()),
        ("b", 10, [&first[..4], &[(11, "Wax"), (12, "Waxed")]].concat()),
        ("c", 20, [&first[..2], &[(21, "Blue"), (22, "Blued")]].concat()),
    ];
    for order in [[0, 1, 2], [2, 1, 0], [2, 0, 1]] {
        let home = home();
        for (id, second, said) in order.map(|index| &sessions[index]) {
            cline_session(&home, id, json!({"started_at": START + second * 1000}), said);
        }
        assert_eq!(undone_anywhere(&home), ["Oil", "Oiled", "Red", "Reddened", "Wax", "Waxed"]);
        assert_eq!((tokens(&home), hits(&home, "reddened")), ([25, 0], json!(1)));
        let resumed = [&first[..], &[(31, "Tar")]].concat();
        cline_session(&home, "a", json!({"started_at": START}), &resumed);
        assert_eq!(undone_anywhere(&home), ["Wax", "Waxed"]);
    }
}

#[test]
fn clines_restore_to_the_first_prompt_undoes_the_session_of_its_checkpoint() {
    let home = home();
    for (id, second, snapshot, text) in
        [("c", 20, 1, "Blue"), ("a", 0, 1, "Red"), ("b", 10, 11, "Oil")]
    {
        let checkpoint = json!({"history": [{"createdAt": START + snapshot * 1000}]});
        let manifest =
            json!({"started_at": START + second * 1000, "metadata": {"checkpoint": checkpoint}});
        cline_session(&home, id, manifest, &[(second + 1, text)]);
    }
    assert_eq!(undone_anywhere(&home), ["Red"]);
}

#[test]
fn clines_fork_undoes_nothing() {
    let (home, said) = (home(), [(1, "Gate"), (2, "Built"), (3, "Red"), (4, "Reddened")]);
    cline_session(&home, "a", json!({"started_at": START}), &said);
    let fork = json!({"fork": {"forkedFromSessionId": "a", "forkedAt": START + 5000}});
    let manifest = json!({"started_at": START + 5000, "metadata": fork});
    cline_session(&home, "b", manifest, &[said[0], said[1], (7, "Blue")]);
    assert_eq!(undone_anywhere(&home), [""; 0]);
}

#[test]
fn clines_restore_is_found_among_sessions_that_are_already_archived() {
    let home = home();
    let sessions = [("a", 0, [(3, "Red"), (4, "Reddened")]), ("b", 5, [(7, "Blue"), (8, "Blued")])];
    // With no start they get no anchors, as from an earlier reading.
    for (has_start, input) in [(false, 20), (true, 15)] {
        for (id, second, own) in sessions {
            let manifest = json!({"started_at": has_start.then_some(START + second * 1000)});
            cline_session(&home, id, manifest, &[[(1, "Gate"), (2, "Built")], own].concat());
        }
        assert_eq!(tokens(&home), [input, 0]);
    }
    assert_eq!(undone_anywhere(&home), ["Red", "Reddened"]);
}

#[test]
fn clines_prompts_are_as_they_were_typed() {
    let home = home();
    let texts = [
        (1, "<user_input mode=\"act\"><mode_notice>Plan to act.</mode_notice>\nGo on</user_input>"),
        (
            3,
            "<user_input><user_command slash=\"ship\">Tag and push.</user_command> v2</user_input>",
        ),
        (
            5,
            "<user_command slash=\"team\">spawn a team of agents for the following task: Dig</user_command>",
        ),
    ];
    cline_session(&home, "a", json!({}), &texts);
    assert_eq!(story(&home), ["Go on", "/ship v2", "/team Dig"]);
}

#[test]
fn clines_title_outranks_a_summarys_only_if_it_was_given() {
    let model = MockModel::new(|_, _| Reply::summary("Summed up"));
    let prompt = "<user_input mode=\"act\">Mend the  garden gate\nwith oak</user_input>";
    for (title, headline) in [
        ("Mend the  garden gate", "Summed up"),
        ("Mend the garden gate (fork)", "Summed up"),
        ("Saturday job", "Saturday job"),
    ] {
        let home = home().with_model(&model);
        let manifest = json!({"source": "cli", "metadata": {"title": title}});
        cline_session(&home, "a", manifest, &[(1, prompt), (2, "Mended."), (3, "Oil it")]);
        let id = shown(&home)["id"].take();
        home.run(&["summarize", id.as_str().unwrap()]);
        let listed = home.run(&["list"]);
        assert!(listed.contains(headline), "{listed}");
    }
}

#[test]
fn pis_attachments_are_not_typed_and_its_summaries_cost_tokens() {
    let message = |message: Value| json!({"type": "message", "message": message});
    let user = |text: &str| message(json!({"role": "user", "content": text}));
    let usage = json!({"input": 100, "output": 1});
    let log = lines(&[
        json!({"type": "session", "id": "p", "cwd": "/code/app"}),
        user("<file name=\"/a.md\">\nLarch\n</file>\n<file name=\"/b.png\"></file>\nMend this"),
        user("<skill name=\"ship\" location=\"/s.md\">\nTag and push.\n</skill>\n\nv2"),
        user("<file name=\"/c.md\">\nPaint it\n</file>\n"),
        json!({"type": "compaction", "summary": "A gate.", "usage": usage}),
        json!({"type": "branch_summary", "summary": "Red.", "usage": usage}),
        message(json!({"role": "toolResult", "content": "Found.", "usage": usage})),
    ]);
    let home = indexed("p.jsonl", log);
    let only_file = "<file name=\"/c.md\">\nPaint it\n</file>\n";
    assert_eq!(Stored::named(&home, "p").prompts(), ["Mend this", "/skill:ship v2", only_file]);
    assert_eq!(hits(&home, "larch"), 1);
    assert_eq!(tokens(&home), [300, 3]);
}

fn codex_log(payloads: &[Value]) -> String {
    let record = |payload: &Value| {
        let kind = payload["type"].as_str().unwrap();
        let is_item = kind.ends_with("_call") || kind.ends_with("_output");
        json!({"type": if is_item { "response_item" } else { "event_msg" }, "payload": payload})
    };
    let header = json!({"type": "session_meta", "payload": {"id": "x", "cwd": "/code/app"}});
    lines(&Vec::from_iter([header].into_iter().chain(payloads.iter().map(record))))
}

#[test]
fn codexs_late_answers_heartbeats_and_proposed_plans_are_read() {
    let user = |text: &str| json!({"type": "user_message", "message": text});
    let replies = json!([{"questionItemId": "q", "question": "Which wood?", "answer": "Oak"}]);
    let tag = "send_user_message_question_reply";
    let log = codex_log(&[
        user("Plan a gate"),
        user(&format!("<{tag}>\n{replies}\n</{tag}>")),
        json!({"type": "item_completed", "item": {"type": "Plan", "text": "Dig two holes"}}),
        user("<heartbeat>\n  <automation_id>watch</automation_id>\n</heartbeat>\n"),
    ]);
    let home = indexed("rollout-x.jsonl", log);
    assert_eq!(story(&home)[..3], ["Plan a gate", "Which wood? → Oak", "Dig two holes"]);
    assert_eq!(shown(&home)["user_turns"], 1);
}

#[test]
fn codexs_results_name_their_tool_however_the_log_arrives() {
    let call = |id: &str, name: &str, input: &str| json!({"type": "function_call", "call_id": id, "name": name, "arguments": input});
    let output = |id: &str, text: &str| json!({"type": "function_call_output", "call_id": id, "output": text});
    let item = |id: &str, process: &str| json!({"type": "exec_command_end", "call_id": id, "process_id": process, "command": ["make"], "exit_code": 1});
    let payloads = [
        json!({"type": "user_message", "message": "Test the gate"}),
        call("a", "exec_command", r#"{"cmd":"make"}"#),
        output("a", "Process running with session ID 7\nOutput:\n"),
        call("b", "write_stdin", r#"{"session_id":7}"#),
        output("b", "Process exited with code 2\nOutput:\nStuck"),
        call("c", "exec_command", r#"{"cmd":"make"}"#),
        output("c", "Process running with session ID 8\nOutput:\n"),
        item("c", "8"),
        call("d", "exec", "await tools.exec_command({cmd: 'make'})"),
        item("first", "9"),
        item("second", "10"),
    ];
    let home = home();
    for count in 1..=payloads.len() {
        home.write("rollout-x.jsonl", codex_log(&payloads[..count]));
        index(&home);
    }
    let names = || {
        let results = exported(&home).into_iter().filter(|event| event["role"] == "tool");
        texts(&results.collect(), "tool_name")
    };
    let expected = [["exec_command"; 4].as_slice(), &["exec"; 2]].concat();
    assert_eq!(names(), expected);

    // As an earlier reading left them.
    let forget = "UPDATE events SET tool_name = NULL
        WHERE kind NOT IN (SELECT kind FROM events WHERE line = 3); UPDATE sessions SET reading = 1";
    execute(&home.database_url(), forget);
    assert_eq!(names(), [""; 6]);
    index(&home);
    assert_eq!(names(), expected);
}

#[test]
fn amps_feedback_on_a_call_is_the_persons() {
    let error =
        json!({"message": "This tool call was rejected by the user with feedback: Keep it"});
    let result = json!({"type": "tool_result", "toolUseID": "t", "run": {"status": "error", "error": error}});
    let messages =
        json!([{"role": "user", "content": "Tidy up"}, {"role": "user", "content": [result]}]);
    let thread = json!({"id": "T-1", "created": START, "messages": messages});
    let home = indexed("T-1.json", thread.to_string());
    assert_eq!(story(&home), ["Tidy up", "Keep it"]);
    assert_eq!(shown(&home)["user_turns"], 1);
}

#[test]
fn copilots_fork_counts_its_copies_once() {
    let record = |kind: &str, data: Value| json!({"type": kind, "data": data});
    let reply =
        |text: &str| record("assistant.message", json!({"content": text, "outputTokens": 7}));
    let note = |text: &str| record("session.info", json!({"infoType": "fork", "message": text}));
    let shared = [record("user.message", json!({"content": "Gate"})), reply("Built")];
    let original = [note(r#"Forked this session into "Gate (fork)" (b)."#), reply("Red")];
    let fork = [note(r#"Forked from "Gate" (a) as "Gate (fork)" (b)."#), reply("Blue")];
    let home = indexed("b/events.jsonl", lines(&[shared.clone(), fork].concat()));
    home.write("a/events.jsonl", lines(&[shared, original].concat()));
    index(&home);
    assert_eq!(["built", "red", "blue"].map(|word| hits(&home, word)), [1, 1, 1]);
    assert_eq!(tokens(&home), [0, 21]);
}

#[test]
fn copilots_questions_of_one_reply_each_get_their_answer() {
    let ask = |text: &str| json!({"toolCallId": text, "name": "ask_user", "arguments": {"question": text}});
    let answer = |id: &str, text: &str| json!({"type": "tool.execution_complete", "data": {"toolCallId": id, "result": {"content": text}}});
    let records = [
        json!({"type": "user.message", "data": {"content": "Gate"}}),
        json!({"type": "assistant.message", "data": {"toolRequests": [ask("Wood?"), ask("Hue?")]}}),
        answer("Hue?", "User responded: Green"),
        answer("Wood?", "User selected: Oak"),
    ];
    let home = home();
    for count in 1..=records.len() {
        home.write("c/events.jsonl", lines(&records[..count]));
        index(&home);
    }
    assert_eq!(story(&home), ["Gate", "Hue? → Green", "Wood? → Oak"]);
}

#[test]
fn cursors_transcript_says_that_a_prompt_was_only_images() {
    let text = "[Image]\n[Image]\n<image_files>\n1. /a.png\n2. /b.png\n</image_files>\n<user_query>\n\n</user_query>";
    let log = lines(&[json!({"role": "user", "message": {"content": text}})]);
    assert_eq!(story(&indexed("app/agent-transcripts/t.jsonl", log)), ["[2 images]"]);
}
