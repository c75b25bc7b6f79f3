//! Going from a hit to its session, and narrowing or deleting what is listed.

use serde_json::json;

use crate::harness::*;

#[test]
fn every_hit_can_be_opened_and_a_text_log_gives_its_true_line() {
    let home = Home::new();
    home.add_fixture_logs();
    home.run(&["index", "."]);
    let server = home.serve();
    let found = server.get("search?q=*&role=user,assistant&limit=1000");
    let mut in_text_logs = 0;
    for hit in found["hits"].as_array().unwrap() {
        let [id, path, content] =
            ["session_id", "source_path", "content"].map(|field| hit[field].as_str().unwrap());
        let line = hit["line_number"].as_u64().unwrap();
        let page = server.get(&format!("sessions/{id}/events?around_line={line}&limit=41"));
        let mut events = page["events"].as_array().unwrap().iter();
        assert!(events.any(|event| event["id"] == hit["event_id"]), "{hit}");
        if (path.ends_with(".md") || path.ends_with(".txt")) && hit["tool_name"] == "" {
            let log = std::fs::read_to_string(path).unwrap();
            let there = log.lines().nth(line as usize - 1).unwrap();
            let opening = content.lines().next().unwrap();
            assert!(there.contains(opening), "{hit}");
            let view = home.json(&["view", path, "-n", &line.to_string(), "-C", "0"]);
            assert_eq!((&view["session_id"], &view["line"]), (&hit["session_id"], &json!(line)));
            assert!(home.run(&["expand", path, "-n", &line.to_string()]).contains(opening));
            let next = (line + 1).to_string();
            if content.contains('\n') {
                assert_eq!(home.json(&["view", path, "-n", &next])["line"], line, "{hit}");
            }
            in_text_logs += 1;
        }
    }
    assert!(in_text_logs > 2);
}

#[test]
fn a_filter_means_the_same_to_every_command() {
    let home = Home::new();
    let server = home.serve();
    server.ingest(&chat(1, 5, "Count them", "Two"));
    server.ingest(&with(
        chat(2, 6, "Count them", "Two"),
        json!({"provider": "codex", "cwd": "/x/y"}),
    ));
    server.ingest(&with(chat(3, 7, "Count them", "Two"), json!({"provider": "amp", "cwd": null})));
    for (filter, sessions) in [
        (["--agent", "codex,claude"], 2),
        (["--workspace", "/x"], 1),
        (["--project", "Unspecified"], 1),
    ] {
        let run = |command: &[&str]| home.json(&[command, &filter].concat());
        let days = run(&["timeline"])["days"].as_array().unwrap().clone();
        let in_timeline: u64 = days.iter().filter_map(|day| day["session_count"].as_u64()).sum();
        assert_eq!(run(&["search", "count"])["total_matches"], sessions, "{filter:?}");
        assert_eq!(run(&["list"])["total"], sessions, "{filter:?}");
        assert_eq!(run(&["stats"])["total"]["conversations"], sessions, "{filter:?}");
        assert_eq!(in_timeline, sessions, "{filter:?}");
    }
    assert_eq!(server.get("sessions?agent=codex&q=count")["total"], 1);
    assert_eq!(server.get("briefing?git_repo=%40")["session_count"], 0);
}

#[test]
fn stats_count_only_the_messages_between_the_dates() {
    let home = Home::new();
    let server = home.serve();
    server.ingest(&chat(1, 9 * DAY, "Begin", "Begun"));
    server.ingest(&session(1, 5, vec![user("Go on"), call("Bash", json!({})), result("ok")]));
    for (span, sessions, messages) in
        [("since=2d", 1, 3), ("since=30d", 1, 5), ("since=6d&until=4d", 0, 0)]
    {
        let total = json!({"conversations": sessions, "messages": messages});
        assert_eq!(server.get(&format!("stats?{span}"))["total"], total, "{span}");
    }
}

#[test]
fn a_busy_project_does_not_crowd_out_what_went_on_elsewhere() {
    let home = Home::new();
    let server = home.serve();
    for number in 1..=60 {
        server.ingest(&chat(number, number as i64, "Count them", "Two"));
    }
    server.ingest(&with(chat(61, 300, "Count them", "Two"), json!({"cwd": "/x/y"})));
    let related = server.get(&format!("sessions/{}/related", id(1)));
    assert_eq!(texts(&related["same_project"], "id"), [2, 3, 4, 5, 6].map(id));
    assert_eq!(texts(&related["same_day"], "id"), [id(61)]);
}

#[test]
fn a_name_that_covers_two_folders_is_deleted_one_folder_at_a_time() {
    let home = Home::new();
    let server = home.serve();
    for (number, place) in (1..).zip([
        json!({"cwd": "/work/api", "git_repo": "https://example.com/work/api"}),
        json!({"cwd": "/work/api/src", "project": "api"}),
        json!({"cwd": "/hobby/api"}),
        json!({"cwd": "/hobby/api/old/api"}),
        json!({"cwd": "/hobby/api", "parent_id": id(1), "is_sidechain": true}),
    ]) {
        server.ingest(&with(chat(number, 5, "Count them", "Two"), place));
    }
    let refusal = home.fail(&["delete", "--project", "api"]);
    assert!(refusal.contains("/hobby/api, /hobby/api/old/api, example.com/work/api;"), "{refusal}");
    let deleted = |more: &[&str]| {
        home.json(&[&["delete", "--project", "api"], more].concat())["sessions_deleted"].clone()
    };
    assert_eq!(deleted(&["--repository", "/hobby/api"]), 1);
    assert_eq!(deleted(&["--repository", "/work/api"]), 3);
    assert_eq!(deleted(&[]), 1);
}

#[test]
fn a_query_may_look_like_an_option() {
    let home = Home::new();
    home.serve().ingest(&chat(1, 5, "Run git push --force --no-verify, then rm -rf build", "Done"));
    for query in ["--no-verify", "--force", "-rf", "--no-verify then"] {
        let found = home.json(&["search", query, "--limit", "3"]);
        assert_eq!(json!([found["query"], found["count"], found["limit"]]), json!([query, 1, 3]));
    }
    assert_eq!(home.json(&["list", "--no-verify then"])["total"], 1);
    for mistake in [&["list", "--all"][..], &["search", "--days", "7", "push"]] {
        assert!(home.fail(mistake).contains("unexpected argument"));
    }
    assert!(home.fail(&["search", "--limt", "3", "push"]).contains("--limit"));
    assert!(home.fail(&["search", "push", "--no-verify"]).contains("leave out its first dashes"));
}

#[test]
fn an_export_shows_inputs_as_text_and_closes_an_open_fence() {
    let home = Home::new();
    let write = call("Write", json!({"file_path": "a.py", "content": "if a:\n\tb(\"c\")"}));
    let events = vec![assistant("Cut off:\n```py\nx"), write, result("\u{1b}[31mred\u{1b}[0m")];
    home.serve().ingest(&session(1, 5, events));
    let export =
        |format| home.run(&["export", &id(1), "--include-tools", "--format", format, "-o", "-"]);
    let markdown = export("markdown");
    assert!(markdown.contains("```py\nx\n```\n"), "{markdown}");
    assert!(markdown.contains("file_path: a.py\ncontent:\nif a:\n\tb(\"c\")\n"), "{markdown}");
    assert!(export("html").contains("<pre>red</pre>"));
}

#[test]
fn a_list_takes_a_version_or_a_name_whole() {
    let home = Home::new();
    let server = home.serve();
    server.ingest(&chat(1, 5, "Run steps 1, 2, 3 in the background", "Pad what is left"));
    let tag = call("Bash", json!({"run_in_background": true, "timeout": 120}));
    server.ingest(&session(2, 5, vec![user("Tag v1.2.3 of left-pad"), tag]));
    for query in [
        "1.2.3",
        "1.2",
        "left-pad",
        "run_in_background",
        "tag run_in_background",
        "\"timeout: 120\"",
    ] {
        let found = server.get_with("sessions", &[("query", query)]);
        assert_eq!(texts(&found["sessions"], "id"), [id(2)], "{query}");
    }
}
