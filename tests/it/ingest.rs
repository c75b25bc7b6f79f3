//! Uploads, in any order and from any client.

use std::io::Write;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

fn captures() -> Vec<Value> {
    serde_json::from_slice(&std::fs::read(fixtures().join("python-shipper.json")).unwrap()).unwrap()
}

#[test]
fn the_python_shipper_gets_the_replies_it_expects() {
    let home = Home::new();
    let (server, captures) = (home.serve(), captures());
    for (capture, encoding) in captures.iter().zip(["gzip", "zstd", "identity"]) {
        let json = capture["upload"].to_string().into_bytes();
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        gzip.write_all(&json).unwrap();
        let body = match encoding {
            "gzip" => gzip.finish().unwrap(),
            "zstd" => zstd::encode_all(&json[..], 0).unwrap(),
            _ => json,
        };
        let request = server
            .request(Method::POST, "ingest")
            .header("content-encoding", encoding)
            .header("x-agents-token", "zdt_unknown");
        assert_eq!(succeeded(request.body(body)), capture["reply"]);
    }
    // Having lost its state, it draws a new id for the same file.
    let first = &captures[0]["upload"];
    let replayed = server.ingest(&with(first.clone(), json!({"id": id(9)})));
    assert_eq!(
        replayed,
        json!({"session_id": first["id"], "events_inserted": 0, "events_skipped": 4, "session_created": false})
    );
    let route = format!("sessions/{}", first["id"].as_str().unwrap());
    let session = server.get(&route);
    assert_eq!(
        [&session["user_messages"], &session["assistant_messages"], &session["tool_calls"]],
        [2, 2, 1]
    );
    let export =
        server.request(Method::GET, &format!("{route}/export")).send().unwrap().text().unwrap();
    assert_eq!(export.lines().next(), first["events"][0]["raw_json"].as_str());
    assert_eq!(export.lines().count(), 5);
    assert_eq!(
        answer(server.request(Method::POST, "heartbeat").json(&json!({"device_id": "desk"}))).0,
        204
    );
    assert_eq!(texts(&server.get("status")["devices"], "device_id"), ["desk", "shipper-laptop"]);
    answer(server.request(Method::POST, "heartbeat").json(&json!({"device_id": ""})));
    assert!(texts(&server.get("status")["devices"], "device_id").iter().all(|id| !id.is_empty()));
}

#[test]
fn any_order_of_overlapping_uploads_gives_one_clean_session() {
    let home = Home::new();
    let server = home.serve();
    let steps = [
        user("Go on"),
        call("Edit", json!({"file_path": "a.rs"})),
        result("ok"),
        assistant("Edited the file a.rs again."),
    ];
    let mut events = session(0, 60, steps.iter().cycle().take(40).cloned().collect())["events"]
        .as_array()
        .unwrap()
        .clone();
    for (index, event) in events.iter_mut().enumerate() {
        *event = with(
            event.clone(),
            json!({"source_offset": index * 100, "raw_json": format!("{{\"n\":{index}}}")}),
        );
    }
    let upload = |number, events: &[Value]| json!({"id": id(number), "provider": "codex", "cwd": "/code/app", "events": events});
    let state = |number| {
        let route = format!("sessions/{}", id(number));
        let export =
            server.request(Method::GET, &format!("{route}/export")).send().unwrap().text().unwrap();
        let hits =
            server.get(&format!("search?q=*&session={}", id(number)))["total_matches"].clone();
        (
            with(server.get(&route), json!({"id": 0})),
            texts(&server.get(&format!("{route}/events"))["events"], "timestamp"),
            export,
            hits,
        )
    };
    server.ingest(&upload(0, &events));
    let mut dice = Dice(1);
    for number in 1..5 {
        let mut parts: Vec<&[Value]> = events.chunks(1 + dice.below(9)).collect();
        parts.extend((0..4).map(|_| &events[dice.below(20)..20 + dice.below(20)]));
        parts.sort_by_cached_key(|_| dice.below(1000));
        std::thread::scope(|scope| {
            parts.iter().for_each(|part| drop(scope.spawn(|| server.ingest(&upload(number, part)))))
        });
        assert_eq!(state(number), state(0));
    }
}

#[test]
fn identical_prompts_stay_two_and_untimed_ones_are_appended() {
    let home = Home::new();
    let server = home.serve();
    let timed = with(user("again"), json!({"timestamp": "2026-03-01T09:30:00Z"}));
    let upload = |events: Value| {
        server.ingest(&json!({"id": "not a uuid", "provider": "mine", "events": events}))
    };
    assert_eq!(upload(json!([timed, timed]))["events_inserted"], 2);
    assert_eq!(upload(json!([timed, timed]))["events_inserted"], 0);
    upload(json!([assistant("one")]));
    let session = upload(json!([assistant("one"), assistant("two")]))["session_id"].clone();
    assert_eq!(server.get("sessions/not%20a%20uuid")["id"], session);
    let events = server.get(&format!("sessions/{}/events", session.as_str().unwrap()));
    assert_eq!(texts(&events["events"], "content_text"), ["again", "again", "one", "one", "two"]);
}

#[test]
fn a_known_key_with_new_content_replaces_the_event() {
    let home = Home::new();
    let server = home.serve();
    for text in ["draft wording", "final wording"] {
        server.ingest(&session(1, 5, vec![with(user(text), json!({"key": "k", "position": 1}))]));
    }
    assert_eq!(texts(&server.search("wording")["hits"], "content"), ["final wording"]);
    assert_eq!(server.get(&format!("sessions/{}", id(1)))["title"], "final wording");
}

#[test]
fn source_lines_outlive_the_events_that_were_read_from_them() {
    let home = Home::new();
    let server = home.serve();
    let texts: Vec<String> =
        (0..400).map(|line| format!("Line {line} {}", id(line).repeat(9))).collect();
    let keyed = |(key, text): (usize, &String)| {
        with(user(text), json!({"key": key.to_string(), "position": key}))
    };
    let lines =
        texts.iter().map(|text| json!({"said": text}).to_string() + "\n").collect::<String>();
    let upload = session(1, 5, texts.iter().enumerate().map(keyed).collect());
    server.ingest(&with(upload, json!({"source": {"first_line": 1, "text": lines}})));

    let rewritten = vec!["rewritten".to_owned(); texts.len()];
    server.ingest(&session(1, 5, rewritten.iter().enumerate().map(keyed).collect()));
    assert_eq!(server.search("rewritten")["total_matches"], texts.len());
    assert_eq!(home.run(&["export", &id(1), "--format", "jsonl"]), lines);
}

#[test]
fn odd_text_is_kept_and_malformed_json_stores_nothing() {
    let home = Home::new();
    let server = home.serve();
    let post = |body: &str| answer(server.request(Method::POST, "ingest").body(body.to_owned()));
    let deep = format!(
        r#"{{"provider":"x","events":[{{"role":"assistant","tool_input_json":{}{}}}]}}"#,
        "[".repeat(9999),
        "]".repeat(9999)
    );
    for (body, status, named) in [
        (
            r#"{"provider":"x","events":[{"role":"user"},{"role":"user","timestamp":"soon"}]}"#,
            422,
            "events[1].timestamp",
        ),
        (r#"{"events":[]}"#, 422, "provider"),
        (r#"{"provider":"x","events":[{"role":"#, 400, "events[0]"),
        (&deep, 422, "256 levels"),
    ] {
        let (given, problem) = post(body);
        assert!(
            given == status && problem["detail"].as_str().unwrap().contains(named),
            "{given}: {problem}"
        );
    }
    assert_eq!(server.get("sessions")["total"], 0);
    let odd = "\u{feff}{\"provider\":\"x\",\"project\":\"p\\u0000\",\"new\":1,\"events\":[{\"role\":\"user\",\"content_text\":\"a\\ud83d b\\u0000c\"}]}";
    let session = post(odd).1["session_id"].clone();
    assert_eq!(
        server.get(&format!("sessions/{}/events", session.as_str().unwrap()))["events"][0]["content_text"],
        "a\u{fffd} b\0c"
    );
}

#[test]
fn a_body_that_expands_past_the_limit_is_refused() {
    let home = Home::new();
    let server = home.serve();
    let bomb = zstd::encode_all(std::io::Read::take(std::io::repeat(b' '), 257 << 20), 1).unwrap();
    let (status, problem) = answer(
        server.request(Method::POST, "ingest").header("content-encoding", "zstd").body(bomb),
    );
    assert!(status == 413 && problem["detail"].as_str().unwrap().contains("256 MiB"), "{problem}");
    assert_eq!(
        answer(
            server.request(Method::POST, "ingest").header("content-encoding", "gzip").body("{}")
        )
        .0,
        400
    );
}

#[test]
fn our_shipper_replaces_what_another_sent_of_the_same_log() {
    let home = Home::new();
    let server = home.start(home.command(&["serve", "--listen", "127.0.0.1:0", "--no-watch"]));
    let theirs = |offset: usize| {
        with(
            session(7, 5, vec![with(user("Message word0 here"), json!({"source_offset": offset}))]),
            json!({"provider_session_id": id(1)}),
        )
    };
    server.ingest(&theirs(0));
    server.ingest(
        &json!({"id": id(7), "provider": "claude", "source": {"first_line": 900, "text": "{}\n"}}),
    );
    assert_eq!(server.search("word0")["count"], 1, "a part of the log replaced the whole");
    home.write(&claude_log(1), claude_lines(0..4));
    home.run(&["index"]);
    assert_eq!(server.ingest(&theirs(900))["events_skipped"], 1);
    assert_eq!(server.search("word0")["total_matches"], 1);
    assert_eq!(server.get("stats")["total"], json!({"conversations": 1, "messages": 4}));
}

#[test]
fn a_small_body_is_an_object_or_absent() {
    let home = Home::new();
    let server = home.serve();
    for (body, status) in [("", 204), ("null", 204), (" {} ", 204), ("[null, null]", 422)] {
        assert_eq!(
            answer(server.request(Method::POST, "heartbeat").body(body)).0,
            status,
            "{body}"
        );
    }
}
