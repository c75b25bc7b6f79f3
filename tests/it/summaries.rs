//! When the model is asked, and what is kept of its answer.

use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};

use crate::harness::*;

fn title(server: &Server, number: usize) -> Value {
    server.get(&format!("sessions/{}", id(number)))["summary_title"].clone()
}

fn settle(server: &Server) {
    eventually("no job is left", || {
        server.get("status")["jobs"] == json!({"waiting": 0, "running": 0, "failed": 0})
    });
}

#[test]
fn a_session_is_summarised_once_and_again_only_when_it_has_grown_and_is_asked_for() {
    let model = MockModel::new(|number, _| Reply::summary(&format!("Take {number}")));
    let home = Home::new().with_model(&model);
    let (server, first) = (home.serve(), chat(1, 5, "Count the herons", "There are nine."));
    server.ingest(&first);
    settle(&server);
    server.ingest(&first);
    assert_eq!(
        (server.post("summaries", &json!({}))["queued"].clone(), title(&server, 1)),
        (json!(0), json!("Take 0"))
    );
    server.ingest(&chat(1, 2, "Now the egrets", "There are four egrets."));
    let text = server.briefing("project=app");
    assert!(text.contains("about Take 0") && text.contains("four egrets"), "{text}");
    assert_eq!(server.get("status")["jobs"]["waiting"], 1);
    server.post("summaries", &json!({}));
    settle(&server);
    assert_eq!((title(&server, 1), model.requests().len()), (json!("Take 1"), 2));
    assert_eq!(server.get("status")["model_tokens_today"], 200);
}

#[test]
fn a_transcript_is_shortened_until_the_model_takes_it() {
    let model = MockModel::new(|_, request| match request.len() {
        ..12_000 => Reply::summary("It fits"),
        _ => Reply::Body(400, json!({"error": {"code": "context_length_exceeded"}})),
    });
    let home = Home::new().with_model(&model);
    let server = home.serve();
    let turns = (0..200).flat_map(|turn| {
        [
            user(&format!("Count the herons at pond {turn}")),
            assistant(&"There are nine of them. ".repeat(9)),
        ]
    });
    server.ingest(&session(1, 5, turns.collect()));
    settle(&server);
    assert_eq!(title(&server, 1), "It fits");
    assert!((2..=4).contains(&model.requests().len()));
}

#[test]
fn a_session_goes_by_the_models_title_until_it_is_renamed() {
    let model = MockModel::new(|_, _| {
        Reply::text(r#"{"title": "Wader census", "summary": "Nine birds were counted."}"#)
    });
    let home = Home::new().with_model(&model);
    let server = home.serve();
    server.ingest(&chat(1, 5, "Count the herons", "There are nine."));
    settle(&server);
    let assert_goes_by = |name: &str| {
        let commands: [&[&str]; 7] = [
            &["list"],
            &["show", &id(1)],
            &["export", &id(1)],
            &["search", "nine"],
            &["recall", "nine"],
            &["timeline"],
            &["briefing", "--project", "app"],
        ];
        for command in commands {
            assert!(home.run(command).contains(name), "{command:?} lacks {name}");
        }
        for page in ["/".to_owned(), format!("/sessions/{}", id(1))] {
            let html = server.request(reqwest::Method::GET, &page).send().unwrap().text().unwrap();
            assert!(html.contains(name), "{page} lacks {name}");
        }
    };
    assert_goes_by("Wader census");
    assert_eq!(home.json(&["show", &id(1)])["title"], "Count the herons");
    home.run(&["edit", &id(1), "--title", "Marsh survey"]);
    assert_goes_by("Marsh survey");
}

#[test]
fn events_that_arrive_during_a_call_are_not_missed() {
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let model = MockModel::new(move |_, body| {
        let _ = released.lock().unwrap().recv();
        Reply::summary(if body.contains("egrets") { "Both" } else { "Herons" })
    });
    let home = Home::new().with_model(&model).with("LONGHOUSE_LLM_QUIET_SECONDS", "1");
    let (server, release) = (home.serve(), release);
    server.ingest(&chat(1, 5, "Count the herons", "There are nine."));
    eventually("the model is called", || !model.requests().is_empty());
    server.ingest(&chat(1, 2, "Now the egrets", "There are four."));
    drop(release);
    settle(&server);
    assert_eq!(title(&server, 1), "Both");
}

#[test]
fn failures_are_retried_across_a_restart_and_never_become_the_summary() {
    let model = MockModel::new(|number, _| match number {
        0 => Reply::Body(500, json!({})),
        1 => Reply::text("Error: rate limit exceeded, please try again later."),
        2 => Reply::Never,
        _ => Reply::text("The herons were counted, and there turned out to be nine of them."),
    });
    let home = Home::new().with_model(&model);
    let server = home.serve();
    server.ingest(&chat(1, 5, "Count the herons", "There are nine."));
    eventually("the third call hangs", || model.requests().len() == 3);
    assert!(
        server.get("status")["failures"][0]["error"].as_str().unwrap().contains("error message")
    );
    assert_eq!(title(&server, 1), Value::Null);
    let server = home.restart(server);
    settle(&server);
    assert!(server.briefing("project=app").contains("turned out to be nine"));
}

#[test]
fn old_history_is_not_summarised_unasked() {
    let model = MockModel::new(|_, _| Reply::summary("Old Work"));
    let home = Home::new();
    home.configure("[[rules]]\nproject = 'secret'\nmodel = false");
    let server = home.serve();
    for number in 1..=8 {
        server.ingest(&chat(
            number,
            30 * DAY - number as i64,
            &format!("Task number{number}"),
            "It is finished now.",
        ));
    }
    server.ingest(&with(
        chat(9, 5, "A subagent's task", "Finished it."),
        json!({"is_sidechain": true}),
    ));
    server.ingest(&with(chat(10, 5, "Classified", "Finished it."), json!({"project": "secret"})));
    drop(server);
    let home = home.with_model(&model);
    let server = home.serve();
    settle(&server);
    assert_eq!(
        (1..=10).filter(|number| !title(&server, *number).is_null()).collect::<Vec<_>>(),
        [4, 5, 6, 7, 8]
    );
    drop(server);
    assert!(
        home.run(&["summarize", "--all", "--dry-run"])
            .starts_with("3 sessions to summarise, for an estimated")
    );
    assert_eq!(model.requests().len(), 5);
    home.run(&["summarize", "--all"]);
    assert_eq!(model.requests().len(), 8);
}

#[test]
fn the_daily_cap_holds_back_what_nobody_asked_for() {
    let model = MockModel::new(|_, _| Reply::summary("Counted"));
    let home = Home::new().with_model(&model).with("LONGHOUSE_LLM_DAILY_TOKENS", "50");
    let server = home.serve();
    server.ingest(&chat(1, 5, "Count the herons", "There are nine."));
    settle(&server);
    server.ingest(&chat(2, 4, "Count the egrets", "There are four."));
    server.ingest(&chat(3, 5, "Count the storks", "There are two."));
    std::thread::sleep(std::time::Duration::from_secs(1));
    server.post("summaries", &json!({"session_id": id(3)}));
    eventually("the one asked for is made", || !title(&server, 3).is_null());
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn a_base_url_without_a_model_is_an_error_at_start() {
    let home = Home::on_sqlite().with("LONGHOUSE_LLM_BASE_URL", "http://localhost/v1");
    assert!(home.fail(&["serve", "--listen", "127.0.0.1:0"]).contains("LONGHOUSE_LLM_MODEL"));
}
