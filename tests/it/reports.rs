//! Reports, the digest and memory files.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use reqwest::Method;
use serde_json::json;

use crate::harness::*;

/// Speaks enough SMTP to take mail, and turns the first connection away.
fn mail_server() -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, mails) =
        (format!("smtp://{}", listener.local_addr().unwrap()), Arc::new(Mutex::new(Vec::new())));
    let inbox = mails.clone();
    std::thread::spawn(move || {
        for (number, mut stream) in listener.incoming().flatten().enumerate() {
            let mut lines =
                BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok);
            let _ = stream.write_all(if number == 0 { b"421 later\r\n" } else { b"220 ready\r\n" });
            while let Some(line) = lines.next() {
                if line == "DATA" {
                    let _ = stream.write_all(b"354 go on\r\n");
                    let mail: Vec<_> = lines.by_ref().take_while(|line| line != ".").collect();
                    inbox.lock().unwrap().push(mail.join("\n"));
                }
                let _ = stream.write_all(b"250 ok\r\n");
            }
        }
    });
    (url, mails)
}

#[test]
fn a_day_is_the_readers_own() {
    let home = Home::new();
    let server = home.serve();
    let at = |event, time: &str| with(event, json!({"timestamp": time}));
    let events = [
        at(user("Ship the tide tables"), "2026-03-09T03:30:00Z"),
        at(
            call("Bash", json!({"command": "git commit -m 'Add <b>tides</b>'"})),
            "2026-03-09T03:31:00Z",
        ),
        at(result("[main abc1234] Add <b>tides</b>"), "2026-03-09T03:32:00Z"),
    ];
    server.ingest(&json!({"provider": "codex", "project": "app", "events": events}));
    assert_eq!(server.get("digest?date=2026-03-08")["session_count"], 0);
    let digest = server.get("digest?date=2026-03-08&tz=America/New_York");
    let (text, html) = (digest["text"].as_str().unwrap(), digest["html"].as_str().unwrap());
    assert!(
        text.contains("## app\n\n  [23:30] codex (1u/0a/1t)")
            && text.contains("Commit: Add <b>tides</b>"),
        "{text}"
    );
    assert!(html.contains("&lt;b&gt;tides"));
    assert_eq!(texts(&server.get("timeline?tz=America/New_York")["days"], "date"), ["2026-03-08"]);
}

#[test]
fn the_digest_is_mailed_once_with_retries_and_not_for_an_empty_day() {
    let (url, mails) = mail_server();
    let home = Home::new();
    home.serve().ingest(&chat(1, DAY, "Count the herons", "There are nine."));
    home.configure(&format!("[digest]\nsmtp_url = '{url}'\nfrom = 'a@example.com'\nto = 'b@example.com, c@example.com'\nat = '00:00'"));
    let servers = [home.serve(), home.serve()];
    let is_idle = |server: &Server| {
        server.get("status")["jobs"] == json!({"waiting": 0, "running": 0, "failed": 0})
    };
    eventually("it is sent", || !mails.lock().unwrap().is_empty() && is_idle(&servers[0]));
    drop(servers);
    let server = home.serve();
    assert_eq!(succeeded(server.request(Method::POST, "digest?date=2020-01-01"))["sent"], false);
    std::thread::sleep(std::time::Duration::from_secs(1));
    let mails = mails.lock().unwrap();
    assert!(is_idle(&server) && mails.len() == 1, "{mails:?}");
    assert!(
        mails[0].contains("Subject: AI Coding Digest - ")
            && mails[0].contains("text/html")
            && mails[0].contains("Count the herons")
    );
}

#[test]
fn memory_files_have_safe_names_and_follow_their_sessions() {
    let home = Home::new();
    let server = home.serve();
    server.ingest(&chat(1, 60, "../../Fix: the CON/tides?", "The tides are right now."));
    server.ingest(&chat(2, 0, "Still going", "Working on the rest."));
    let own = home.write("out/episodes/2020-01-01/mine.md", "My own note");
    let written = || {
        home.run(&["memory", "--out", "out"]);
        files_in(&home.path("out")).into_iter().filter(|file| *file != own).collect::<Vec<_>>()
    };
    let first = written();
    assert!(first.len() == 1 && first[0].ends_with("00000001-fix-the-con-tides.md"), "{first:?}");
    assert!(
        std::fs::read_to_string(&first[0])
            .unwrap()
            .contains("\nOutcome: The tides are right now.\n")
    );
    home.run(&["edit", &id(1), "--title", "Tides"]);
    assert_eq!(written(), [first[0].with_file_name("00000001-tides.md")]);
    home.run(&["delete", &id(1)]);
    assert!(written().is_empty() && own.exists());
}

#[test]
fn paths_in_the_settings_do_not_depend_on_the_working_folder() {
    let home = Home::on_sqlite();
    home.configure("[memory]\nfolder = '~/notes'\n[database]\nurl = 'sqlite:archive.db'");
    home.write(&claude_log(1), claude_lines(0..2));
    home.run(&["index"]);
    assert!(home.path(".config/longhouse/archive.db").exists());
    let _server = home.serve();
    eventually("the memory is written", || !files_in(&home.path("notes/episodes")).is_empty());
}

#[test]
fn usage_is_counted_once_for_each_response_and_model() {
    let home = Home::new();
    let server = home.serve();
    let reply = |text, response, model, output| {
        with(
            assistant(text),
            json!({"response_id": response, "model": model, "usage": {"output": output}}),
        )
    };
    server.ingest(&session(
        1,
        90,
        vec![reply("a", "r1", "big", 5), reply("b", "r1", "big", 7), reply("c", "r2", "small", 1)],
    ));
    server.ingest(&session(1, 5, vec![reply("d", "r3", "big", 10)]));
    server.ingest(&session(2, 5, vec![reply("e", "r1", "big", 100)]));
    let stats = server.get("stats");
    assert_eq!(stats["sessions_by_model"], json!({"big": 2, "small": 1}));
    assert_eq!(stats["usage"]["by_model"]["big"]["output"], 117);
}
