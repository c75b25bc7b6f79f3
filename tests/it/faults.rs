//! Each test checks that every acknowledged event is there exactly once, and searchable.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

/// Upload `batch` of shipper `shipper`: two events, each with a word of its own.
fn upload(shipper: usize, batch: usize) -> Value {
    let word = |index| format!("common s{shipper}b{batch}e{index}");
    let events = [user(&word(0)), assistant(&word(1))].into_iter().enumerate();
    let events: Vec<_> = events
        .map(|(index, event)| {
            with(
                event,
                json!({"source_offset": 2 * batch + index, "timestamp": "2026-03-01T09:30:00Z"}),
            )
        })
        .collect();
    json!({"id": id(1000 * shipper + batch / 5), "provider": "claude", "project": "app", "events": events})
}

fn is_acknowledged(api: &Api, upload: &Value) -> bool {
    let status = api
        .request(Method::POST, "ingest")
        .json(upload)
        .send()
        .map(|response| response.status().as_u16());
    assert!(matches!(status, Err(_) | Ok(200 | 429 | 503)), "{status:?}");
    matches!(status, Ok(200))
}

/// Ships, retrying as shippers do, for as long as `trouble` runs. Returns the batches sent.
fn ship_during<T>(api: &Api, shippers: usize, trouble: impl FnOnce() -> T) -> (usize, T) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, SeqCst);
        }
    }
    let is_over = AtomicBool::new(false);
    let ship = |shipper| {
        let batches = (0..1500).take_while(|_| !is_over.load(SeqCst));
        batches
            .inspect(|batch| {
                eventually("an upload is taken", || is_acknowledged(api, &upload(shipper, *batch)))
            })
            .inspect(|_| thread::sleep(Duration::from_millis(25)))
            .count()
    };
    thread::scope(|scope| {
        let running: Vec<_> =
            (0..shippers).map(|shipper| scope.spawn(move || ship(shipper))).collect();
        let outcome = (Stop(&is_over), trouble()).1;
        (running.into_iter().map(|shipper| shipper.join().unwrap()).sum(), outcome)
    })
}

#[track_caller]
fn assert_exactly_once(api: &Api, batches: usize) {
    assert!(batches > 0);
    assert_eq!(api.get("stats")["total"]["messages"], 2 * batches);
    let found = api.get("search?q=common&limit=10000&fields=content");
    let distinct: std::collections::HashSet<_> =
        texts(&found["hits"], "content").into_iter().collect();
    assert_eq!(
        (found["total_matches"].as_u64().unwrap() as usize, distinct.len()),
        (2 * batches, 2 * batches)
    );
}

/// `LONGHOUSE_TEST_KILLS=100` makes it the long version.
#[test]
fn kills_at_random_moments() {
    let kills = std::env::var("LONGHOUSE_TEST_KILLS").map_or(8, |kills| kills.parse().unwrap());
    let model = MockModel::new(|_, _| Reply::summary("Common Work"));
    let (home, mut dice) = (Home::new().with_model(&model), Dice(7));
    for _ in 0..kills / 4 {
        let _migrating = Process(
            home.command(&["serve", "--listen", "127.0.0.1:0"])
                .stderr(std::process::Stdio::null())
                .spawn()
                .unwrap(),
        );
        thread::sleep(Duration::from_millis(dice.below(60) as u64));
    }
    let server = home.serve();
    let (batches, server) = ship_during(&server.api.clone(), 3, || {
        (0..kills).fold(server, |server, _| {
            let api = server.api.clone();
            thread::spawn(move || {
                let _ = api.request(Method::POST, "summaries").send();
                while api
                    .request(Method::GET, "search?q=common")
                    .send()
                    .is_ok_and(|response| response.status().is_success())
                {}
            });
            thread::sleep(Duration::from_millis(dice.below(700) as u64));
            home.restart(server)
        })
    });
    assert_exactly_once(&server, batches);
}

#[test]
fn fifty_shippers_with_searches_and_briefings_and_a_model_that_hangs() {
    let model = MockModel::new(|_, _| Reply::Never);
    let home = Home::new().with_model(&model);
    let server = home.serve();
    thread::scope(|scope| {
        for shipper in 0..50 {
            let server = &server;
            scope.spawn(move || {
                (0..4).for_each(|batch| drop(server.ingest(&upload(shipper, batch))));
                assert_eq!(server.search(&format!("s{shipper}b3e1"))["total_matches"], 1);
                assert_ne!(server.briefing("project=app"), "");
            });
        }
    });
    assert_exactly_once(&server, 200);
    eventually("three calls hang", || model.requests().len() >= 3);
    assert_eq!(server.get("status")["jobs"]["running"], 3);
}

#[test]
fn twenty_processes_on_a_new_folder_while_a_server_starts() {
    let home = Home::new();
    let logs: Vec<_> = (0..10)
        .map(|number| home.write(&claude_log(number), claude_lines(10 * number..10 * number + 4)))
        .collect();
    let server = thread::scope(|scope| {
        for (number, log) in logs.iter().enumerate() {
            let (home, input) =
                (&home, json!({"cwd": "/code/app", "transcript_path": log}).to_string());
            scope.spawn(move || {
                home.hook(&[if number % 2 == 0 { "stop" } else { "session-start" }], &input)
            });
            scope.spawn(move || {
                home.run([&["index"][..], &["search", "message"], &["list"]][number % 3])
            });
        }
        home.serve()
    });
    assert_eq!(server.search("message")["total_matches"], 40);
    assert_eq!(server.get("stats")["total"], json!({"conversations": 10, "messages": 40}));
}

/// On Postgres it is the index's disk that fills.
#[test]
#[ignore = "needs LONGHOUSE_TEST_SMALL_DISK, a folder on a file system that may be filled"]
fn a_full_disk_then_space_again() {
    let folder = tempfile::tempdir_in(std::env::var("LONGHOUSE_TEST_SMALL_DISK").unwrap()).unwrap();
    let home = Home::new().with("LONGHOUSE_HOME", folder.path().to_str().unwrap());
    let server = home.serve();
    let (batches, ()) = ship_during(&server, 3, || {
        thread::sleep(Duration::from_millis(500));
        let mut filler = tempfile::tempfile_in(folder.path()).unwrap();
        eventually("the server meets the full disk", || {
            std::io::copy(&mut std::io::repeat(1), &mut filler).unwrap_err();
            server.log().contains(if postgres().is_some() {
                "search index"
            } else {
                "ingest failed"
            })
        });
    });
    assert_exactly_once(&server, batches);
}

#[test]
#[ignore = "needs Postgres, and the command that restarts it in LONGHOUSE_TEST_POSTGRES_RESTART"]
fn postgres_restarts_under_load() {
    let home = Home::new();
    let server = home.serve();
    let (batches, ()) = ship_during(&server, 5, || {
        for _ in 0..2 {
            thread::sleep(Duration::from_millis(700));
            stdout(
                std::process::Command::new("sh")
                    .args(["-c", &std::env::var("LONGHOUSE_TEST_POSTGRES_RESTART").unwrap()])
                    .output()
                    .unwrap(),
            );
        }
    });
    assert_exactly_once(&server, batches);
}

#[test]
#[ignore = "needs Postgres"]
fn postgres_replicas_act_as_one() {
    let model = MockModel::new(|_, _| Reply::summary("Common Work"));
    let url = new_database().unwrap();
    let homes =
        [(); 3].map(|()| Home::on_sqlite().with("LONGHOUSE_DATABASE_URL", &url).with_model(&model));
    let servers = [homes[0].serve(), homes[1].serve()];
    thread::scope(|scope| {
        for shipper in 0..12 {
            let servers = &servers;
            scope.spawn(move || {
                for batch in 0..5 {
                    servers[(shipper + batch) % 2].ingest(&upload(shipper, batch));
                    assert_eq!(
                        servers[(shipper + batch + 1) % 2].search(&format!("s{shipper}b{batch}e0"))
                            ["total_matches"],
                        1
                    );
                }
            });
        }
    });
    let is_idle = || servers[0].get("status")["jobs"]["running"] == 0;
    eventually("all are summarised", || {
        servers[0].post("summaries", &json!({"all": true}))["queued"] == 0 && is_idle()
    });
    let whole: Vec<_> =
        model.requests().into_iter().filter(|request| request.contains("b4e1")).collect();
    assert_eq!(whole.len(), 12);
    let newcomer = homes[2].serve();
    eventually("the new replica is ready", || {
        answer(newcomer.request(Method::GET, "/api/readyz")).0 == 200
    });
    assert_eq!(newcomer.get("status")["index"]["changes_behind"], 0);
    servers.iter().chain([&newcomer]).for_each(|server| assert_exactly_once(server, 60));
}

#[test]
#[ignore = "needs Postgres"]
fn postgres_takes_over_a_sqlite_archive_whole() {
    let (home, url) = (Home::on_sqlite(), new_database().unwrap());
    home.add_fixture_logs();
    home.run(&["index", "."]);
    let state = |home: &Home| {
        [
            &["list", "--include-agents", "--limit", "999"][..],
            &["stats"],
            &["search", "*", "--limit", "9999"],
        ]
        .map(|command| home.json(command))
    };
    let before = state(&home);
    home.run(&["migrate", "--to", &url]);
    assert!(home.fail(&["migrate", "--to", &url]).contains("already holds"));
    let home = home.with("LONGHOUSE_DATABASE_URL", &url);
    assert_eq!(state(&home), before);
    home.write(&claude_log(1), claude_lines(0..2));
    assert_eq!(home.json(&["index", "."])["events_inserted"], 2);
}

#[cfg(unix)]
#[test]
fn a_server_that_is_told_to_stop_finishes_the_upload_under_way() {
    use std::io::{Read, Write};

    let home = Home::new().with("LONGHOUSE_LOG_JSON", "true");
    let mut server = home.serve();
    let (address, body) = (server.url.replace("http://", ""), upload(0, 0).to_string());
    let mut connection = std::net::TcpStream::connect(&address).unwrap();
    write!(connection, "POST /api/agents/ingest HTTP/1.1\r\nHost: localhost\r\nX-Request-Id: mine\r\nExpect: 100-continue\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
    connection.read_exact(&mut [0; b"HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    let id = rustix::process::Pid::from_child(&server.process.0);
    rustix::process::kill_process(id, rustix::process::Signal::TERM).unwrap();
    eventually("it stops listening", || std::net::TcpStream::connect(&address).is_err());
    connection.write_all(body.as_bytes()).unwrap();
    let response = std::io::read_to_string(connection).unwrap();
    assert!(
        response.starts_with("HTTP/1.1 200") && response.contains("x-request-id: mine"),
        "{response}"
    );
    assert!(server.process.0.wait().unwrap().success());
    assert!(server.log().lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
    assert_exactly_once(&home.serve(), 1);
}
