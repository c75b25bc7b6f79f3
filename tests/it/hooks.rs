//! The hooks, as agents run them.

use serde_json::{Value, json};

use crate::harness::*;

fn context(output: &str) -> String {
    let reply: Value = serde_json::from_str(output).unwrap_or_default();
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn with_no_server_a_stopped_session_is_summarised_and_briefed_in_a_worktree() {
    let model = MockModel::new(|_, _| Reply::summary("Tide Tables"));
    let home = Home::new().with_model(&model);
    let (repository, worktree) = (home.path("app"), home.path("elsewhere"));
    home.git(&repository, &["init", "-q"]);
    home.git(&repository, &["commit", "-q", "--allow-empty", "-m", "Start"]);
    home.git(&repository, &["worktree", "add", "-q", worktree.to_str().unwrap()]);
    let file = home.write("app/src/tides.rs", "fn tides() {}");
    let cwd = repository.join("src").display().to_string();
    let lines = [
        json!("Add the tide tables"),
        json!([{"type": "tool_use", "id": "t", "name": "Write", "input": {"file_path": file}}]),
        json!([{"type": "tool_result", "tool_use_id": "t", "content": "ok"}]),
        json!("The tables are in."),
    ];
    let log = home.write(
        &claude_log(1),
        lines
            .into_iter()
            .enumerate()
            .map(|(record, content)| claude_line(&cwd, record, content))
            .collect::<String>(),
    );
    let start = json!({"session_id": id(2), "cwd": worktree, "source": "startup"}).to_string();
    assert_eq!(home.hook(&["session-start"], &start), "");
    assert_eq!(home.hook(&["stop"], &json!({"transcript_path": log}).to_string()), "");
    let mut text = String::new();
    eventually("the summary is briefed", || {
        text = context(&home.hook(&["session-start"], &start));
        text.contains("The model wrote this about Tide Tables")
            && text.contains("Uncommitted edits: src/tides.rs")
    });
    assert!(text.starts_with("[BEGIN SESSION NOTES for app "), "{text}");

    // A commit that leaves the file out settles nothing.
    let commit = json!([{"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "git commit -m Other"}}]);
    let done =
        json!([{"type": "tool_result", "tool_use_id": "c", "content": "[main abc1234] Other"}]);
    home.write(
        &claude_log(3),
        claude_line(&cwd, 10, "Commit the other thing")
            + &claude_line(&cwd, 11, commit)
            + &claude_line(&cwd, 12, done),
    );
    home.run(&["index"]);
    eventually("git is believed", || {
        let text = context(&home.hook(&["session-start"], &start));
        text.contains("Committed: \"Other\"") && text.contains("Uncommitted edits: src/tides.rs")
    });

    home.git(&repository, &["add", "."]);
    home.git(&repository, &["commit", "-qm", "By hand"]);
    eventually("the commit is noticed", || {
        let text = context(&home.hook(&["session-start"], &start));
        text.contains("Tide Tables") && !text.contains("Uncommitted")
    });
    assert_eq!(home.with("LONGHOUSE_BRIEFING_HOOK", "off").hook(&["session-start"], &start), "");
}

#[test]
fn a_hook_ends_in_silent_success_whatever_is_wrong() {
    let input = json!({"cwd": "/code/app", "transcript_path": "/nowhere.jsonl"}).to_string();
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let broken = Home::on_sqlite();
    broken.configure("not = toml = at all");
    let homes = [
        Home::on_sqlite().with("LONGHOUSE_URL", &format!("http://{}", mute.local_addr().unwrap())),
        Home::on_sqlite().with("LONGHOUSE_URL", "nonsense"),
        Home::on_sqlite().with("LONGHOUSE_LLM_QUIET_SECONDS", "soon"),
        broken,
    ];
    for home in &homes {
        assert_eq!(home.hook(&["session-start"], &input), "");
    }
    for (arguments, input) in [
        (&["session-start"][..], "{"),
        (&["stop"], ""),
        (&["stop", "--quiet"], &input),
        (&["unheard-of"], &input),
        (&[], ""),
    ] {
        assert_eq!(Home::on_sqlite().hook(arguments, input), "");
    }
}

#[test]
fn installed_hooks_run_through_a_shell_and_uninstall_leaves_the_rest() {
    let home = Home::new();
    let settings = home.write(".claude/settings.json", "{\n  \"theme\": \"dark\"\n}\n");
    let server = home.serve();
    server.ingest(&chat(1, 5, "Count the herons", "There are nine herons."));
    let token = home.run(&["token", "create", "desk", "--scope", "read,ingest"]);
    home.run(&["install", "--url", &server.url, "--token", token.trim()]);
    let installed: Value = serde_json::from_slice(&std::fs::read(&settings).unwrap()).unwrap();
    assert!(!installed.to_string().contains(token.trim()));
    let command = installed["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap();
    let script = format!("echo '{{\"cwd\": \"/code/app\"}}' | {command}");
    eventually("the hook answers", || {
        context(&stdout(home.program("sh").args(["-c", &script]).output().unwrap()))
            .contains("nine herons")
    });
    home.run(&["uninstall"]);
    assert_eq!(std::fs::read_to_string(settings).unwrap(), "{\n  \"theme\": \"dark\"\n}\n");
}
