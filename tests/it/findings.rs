//! What follows from a connector's findings, whichever agent they are about.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

/// An upload as our own shipper makes it: events have keys, and positions from `first` on.
fn shipped(number: usize, first: usize, mut events: Vec<Value>, findings: Value) -> Value {
    for (position, event) in (first..).zip(&mut events) {
        event["key"] = json!(format!("{number}/{position}"));
        event["position"] = json!(position);
    }
    let findings = with(findings, json!({"version": 1}));
    with(session(number, 60 - (number + first) as i64, events), json!({"findings": findings}))
}

fn costing(reply: &str, input: u64) -> Value {
    with(assistant(reply), json!({"model": "m", "usage": {"input": input}}))
}

#[test]
fn undone_turns_stay_readable_and_count_their_tokens_but_decide_nothing() {
    let model = MockModel::new(|_, _| Reply::summary("Caching"));
    let home = Home::new();
    let server = home.serve();
    let plan =
        call("TodoWrite", json!({"todos": [{"content": "Provision Redis", "status": "pending"}]}));
    let first = vec![
        user("We decided to use Redis for the cache."),
        plan,
        result("ok"),
        costing("Redis is set up.", 100),
    ];
    server.ingest(&shipped(1, 0, first, json!({})));
    assert!(server.briefing("project=app").contains("Provision Redis"));
    let second = vec![user("Keep the cache in memory"), costing("It is a dictionary now.", 20)];
    server.ingest(&shipped(1, 4, second, json!({"undone": [{"from": 0, "until": 4}]})));

    let text = server.briefing("project=app");
    assert!(text.contains("dictionary") && !text.contains("Redis"), "{text}");
    assert_eq!(server.get("stats")["usage"]["total"]["input"], 120);
    let hits = server.search("redis")["hits"].clone();
    assert!(
        hits.as_array().unwrap().iter().all(|hit| hit["undone"] == true) && hits[2].is_object()
    );
    assert_eq!(home.run(&["export", &id(1)]).matches("(undone)").count(), 2);
    let page = server.request(Method::GET, &format!("/sessions/{}", id(1))).send().unwrap();
    assert!(page.text().unwrap().contains("User (undone)"));

    drop(server);
    home.with_model(&model).run(&["summarize", &id(1)]);
    let shown = model.requests().concat();
    assert!(shown.contains("dictionary") && !shown.contains("Redis"), "{shown}");
}

#[test]
fn copied_turns_count_once_in_either_order_and_are_kept_without_their_original() {
    let turn =
        || vec![user("Why does the gate drift?"), costing("The timer uses local time.", 100)];
    let original = shipped(1, 0, turn(), json!({}));
    let events = [turn(), vec![user("Use a steady clock"), costing("It does now.", 20)]].concat();
    let copy = with(
        shipped(2, 0, events, json!({"copied": [{"from": 0, "until": 2}]})),
        json!({"parent_id": id(1)}),
    );
    for order in [[&original, &copy], [&copy, &original]] {
        let home = Home::new();
        let server = home.serve();
        for upload in order {
            server.ingest(upload);
            assert_eq!(server.search("drift")["total_matches"], 1);
        }
        assert_eq!(server.get("stats")["usage"]["total"]["input"], 120);
        let fork = server.get(&format!("sessions/{}", id(2)));
        assert_eq!(
            (&fork["user_turns"], &fork["title"]),
            (&json!(1), &json!("Use a steady clock"))
        );
        assert_eq!(server.get(&format!("sessions/{}/events", id(2)))["total"], 4);
    }
}

#[test]
fn automated_sessions_are_briefed_only_if_they_changed_something() {
    let home = Home::new();
    let server = home.serve();
    let run = |number, starter: &str, prompt: &str, more: Vec<Value>| {
        let events = [vec![user(prompt)], more, vec![assistant("That is all done.")]].concat();
        server.ingest(&shipped(number, 0, events, json!({"started_by": starter})));
        server.briefing("project=app&limit=9")
    };
    assert!(!run(1, "program", "Review the herons", vec![]).contains("herons"));
    let edit = vec![call("Write", json!({"file_path": "/code/app/a.rs"})), result("ok")];
    assert!(run(2, "program", "Mend the otters", edit).contains("otters"));
    assert!(run(3, "script", "Grade answer 1 of the gulls", vec![]).contains("gulls"));
    assert!(run(4, "script", "Grade answer 2 of the gulls", vec![]).contains("gulls"));
    assert!(!run(5, "script", "Grade answer 3 of the gulls", vec![]).contains("gulls"));
    assert_eq!(server.search("gulls")["total_matches"], 3);
    assert_eq!(home.run(&["list"]).matches("(automated)").count(), 5);
    let follow_up = vec![assistant("It is a pass."), user("Now count the crabs")];
    assert!(run(6, "script", "Grade answer 4 of the gulls", follow_up).contains("crabs"));
}

#[test]
fn a_run_that_another_session_started_in_its_shell_is_automated_in_either_order() {
    let command = call("Bash", json!({"command": "cd /code/app && codex exec 'Review the diff'"}));
    let caller = session(1, 30, vec![user("Get a second opinion"), command, result("Fine.")]);
    let run = |number, age| {
        let findings = json!({"version": 1, "started_by": "script"});
        with(
            chat(number, age, "Review the diff", "It is fine."),
            json!({"provider": "codex", "findings": findings}),
        )
    };
    let (launched, by_hand) = (run(2, 30), run(3, 10));
    for order in [[&caller, &launched, &by_hand], [&by_hand, &launched, &caller]] {
        let home = Home::new();
        let server = home.serve();
        order.into_iter().for_each(|upload| drop(server.ingest(upload)));
        let marks = [1, 2, 3]
            .map(|number| server.get(&format!("sessions/{}", id(number)))["automated"].clone());
        assert_eq!(marks, [false, true, false]);
        assert_eq!(server.get("briefing?project=app")["session_count"], 2);
    }
}

#[test]
fn a_run_is_known_to_be_launched_whatever_options_come_first() {
    let launches = [
        ("codex", "codex -m gpt-5 \\\n  exec 'Review it'", true),
        ("claude_code", "review=$(~/bin/claude --model opus -p 'Review it')", true),
        ("cline", "git diff | cline -y 'Review it'", true),
        ("claude_code", "which claude && mkdir -p out", false),
    ];
    let home = Home::new();
    let server = home.serve();
    for (step, (provider, command, is_launch)) in (1..).zip(launches) {
        let (number, age) = (2 * step, 10 * step as i64);
        let events = vec![user("Ask around"), call("Bash", json!({"command": command}))];
        server.ingest(&session(number, age, events));
        let fields =
            json!({"provider": provider, "findings": {"version": 1, "started_by": "script"}});
        server.ingest(&with(chat(number + 1, age, command, "It is fine."), fields));
        assert_eq!(home.json(&["show", &id(number + 1)])["automated"], is_launch, "{command}");
    }
}

#[test]
fn a_session_is_shown_under_the_branch_of_its_commits_else_its_last() {
    let home = Home::new();
    let server = home.serve();
    let visit = |name: &str, age| json!({"branches": [{"name": name, "since": minutes_ago(age)}]});
    let shown = || server.get(&format!("sessions/{}", id(1)));
    server.ingest(&with(
        shipped(1, 0, vec![user("Mend the gate")], visit("main", 90)),
        json!({"git_branch": "main"}),
    ));
    server.ingest(&shipped(1, 1, vec![assistant("I have a branch now.")], visit("fix", 80)));
    assert_eq!(shown()["git_branch"], "fix");
    let commit = vec![call("Bash", json!({"command": "git commit -qm Mend"})), result("")];
    server.ingest(&shipped(1, 2, commit, visit("next", 1)));
    assert_eq!(
        (&shown()["git_branch"], &shown()["git_branches"]),
        (&json!("fix"), &json!(["main", "fix", "next"]))
    );
}

#[test]
fn a_reftables_branch_is_asked_of_git() {
    let home = Home::new();
    let app = home.path("app");
    std::fs::create_dir(&app).unwrap();
    let mut init = home.program("git");
    if !init
        .current_dir(&app)
        .args(["init", "--ref-format=reftable", "-b", "apples"])
        .output()
        .unwrap()
        .status
        .success()
    {
        return eprintln!("this git has no reftables");
    }
    let server = home.serve();
    for (number, branch) in [(1, "apples"), (2, ".invalid")] {
        let upload =
            chat(number, 9 - number as i64, &format!("Count crate {number}"), "Nine of them.");
        server.ingest(&with(upload, json!({"cwd": app, "git_branch": branch})));
    }
    let text = stdout(home.command(&["briefing"]).current_dir(&app).output().unwrap());
    assert!(
        text.find("crate 1").unwrap() < text.find("crate 2").unwrap() && !text.contains(".invalid"),
        "{text}"
    );
}

#[test]
fn what_an_older_connector_misread_is_corrected_without_its_log() {
    let home = Home::new();
    let lines =
        claude_line("/code/app", 0, "Count the herons") + &claude_line("/code/app", 1, "Nine.");
    let misread = json!([{"role": "user", "content_text": "Count the gulls", "key": "old", "position": 1, "line_number": 1}]);
    let source = json!({"first_line": 1, "text": lines});
    let server = home.serve();
    server.ingest(&json!({"id": id(1), "provider": "claude", "source": source, "events": misread}));
    let server = home.restart(server);
    eventually("the session is read again", || server.search("herons")["total_matches"] == 1);
    assert_eq!(server.search("gulls")["total_matches"], 0);
}
