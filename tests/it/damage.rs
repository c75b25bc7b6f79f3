//! Damage stays small, is noticed, and is mended.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

fn varied_lines(records: std::ops::Range<usize>) -> String {
    let line = |record: usize| {
        let mut dice = Dice((record as u64) << 32);
        let words = String::from_iter((0..60).map(|_| format!(" w{}", dice.below(5000))));
        claude_line("/code/app", record, format!("Message word{record}{words}"))
    };
    records.map(line).collect()
}

/// Ruins the largest of a session's frames in a table.
fn ruin(home: &Home, table: Table, number: usize) {
    let mut frame = home.frames(table).into_iter().rfind(|it| it.session == id(number)).unwrap();
    let middle = frame.bytes.len() / 2;
    frame.bytes[middle..].fill(0);
    home.overwrite(&frame);
}

/// What `verify` prints, and whether it succeeds.
fn verify(home: &Home, more: &[&str]) -> (String, bool) {
    let output = home.output(&[&["verify"], more].concat(), "");
    assert!(matches!(output.status.code(), Some(0 | 1)));
    (String::from_utf8(output.stdout).unwrap(), output.status.success())
}

#[derive(Debug, PartialEq)]
struct Exported {
    events: Vec<Value>,
    lines: String,
}

impl Exported {
    fn of(api: &Api, number: usize) -> Self {
        let route = format!("sessions/{}/export", id(number));
        let lines = api.request(Method::GET, &route).send().unwrap().error_for_status().unwrap();
        let events = api.get(&format!("{route}?format=json&include_tools=true"));
        Self { events: serde_json::from_value(events).unwrap(), lines: lines.text().unwrap() }
    }

    /// Each part is right or marked, and none is missing unless something is marked.
    fn is_honest_copy_of(&self, whole: &Self) -> bool {
        let is_marked = |line: &str| line.contains("damaged in the archive");
        let has_honest_lines = is_marked(&self.lines)
            && self.lines.lines().all(|line| is_marked(line) || whole.lines.contains(line));
        let mut pairs = self.events.iter().zip(&whole.events);
        self.events.len() == whole.events.len()
            && pairs.all(|(own, right)| own == right || own["damaged"] == true)
            && (self.lines == whole.lines || has_honest_lines)
    }
}

#[test]
fn a_hundred_flipped_bits_give_no_wrong_text_and_harm_no_other_session() {
    let home = Home::new();
    // Logs that are read at once, one that grows, and a session that is posted.
    for grown_to in [220, 240] {
        for (number, records) in [0..80, 100..130, 200..grown_to].into_iter().enumerate() {
            home.write(&claude_log(number), varied_lines(records));
        }
        home.run(&["index"]);
    }
    let server = home.serve_without_watching();
    let posted = chat(3, 5, "Message about herons", &varied_lines(300..310));
    server.ingest(&posted);
    server.ingest(&chat(4, 5, "Count the egrets on the north shore", "There are three egrets."));
    let whole = [0, 1, 2, 3].map(|number| Exported::of(&server, number));
    let (matches, mut dice) = (server.search("message")["total_matches"].take(), Dice(1));
    let mut noticed = 0;
    for flip in 0..100 {
        let mut frames =
            home.frames([Table::Packs, Table::SourceBlocks, Table::Packs, Table::Facts][flip % 4]);
        frames.retain(|frame| frame.session != id(4));
        let mut frame = frames.swap_remove(dice.below(frames.len()));
        // Every third is in the frame's header, which says how to read the rest.
        let at = dice.below(if flip % 3 == 0 { 12 } else { frame.bytes.len() });
        frame.bytes[at] ^= 1 << dice.below(8);
        home.overwrite(&frame);

        let mut has_changed = false;
        for (number, whole) in whole.iter().enumerate() {
            let now = Exported::of(&server, number);
            has_changed |= now != *whole;
            assert!(now == *whole || id(number) == frame.session, "flip {flip}");
            assert!(now.is_honest_copy_of(whole), "flip {flip}");
        }
        assert_eq!(server.search("message")["total_matches"], matches);
        server.get("recall?query=message");
        assert!(server.briefing("project=app").contains("egrets"));
        let damaged = texts(&server.post("verify", &json!({}))["damaged"], "session_id");
        assert!(damaged == [frame.session.clone()] || (damaged.is_empty() && !has_changed));
        noticed += damaged.len();
        if flip % 10 == 0 {
            server.post("index?rebuild=true", &json!({}));
        }

        server.ingest(&posted);
        home.run(&["verify", "--repair"]);
        assert!((0..).zip(&whole).all(|(number, whole)| Exported::of(&server, number) == *whole));
    }
    // A few bits mean nothing, or lie in text that has been replaced.
    assert!(noticed > 70, "{noticed}");
}

#[test]
fn damage_is_named_and_skipped_until_the_log_is_back() {
    let home = Home::new();
    let log = home.write(&claude_log(1), varied_lines(0..200));
    home.write(&claude_log(2), claude_lines(300..304));
    home.run(&["index"]);
    let whole = home.run(&["export", &id(1)]);
    assert_eq!(verify(&home, &[]), ("Checked 2 sessions. Nothing is damaged.\n".into(), true));
    std::fs::remove_file(&log).unwrap();
    ruin(&home, Table::Packs, 1);

    assert!(home.remarks(&["index", "--rebuild"]).contains("damaged text in 1 session (00000001)"));
    let found = home.json(&["search", "message"])["total_matches"].as_u64().unwrap();
    assert!((120..204).contains(&found), "{found}");
    assert_eq!(home.json(&["health"])["status"], "degraded");
    assert_eq!(home.json(&["status"])["damaged_sessions"], json!([id(1)]));
    for command in ["status", "diag"] {
        assert!(home.run(&[command]).contains("(00000001); run `longhouse verify --repair`"));
    }
    assert!(home.remarks(&["export", &id(1)]).contains("is damaged"));
    assert!(home.run(&["view", &id(1), "-n", "7"]).contains("are damaged in the archive"));
    assert!(home.fail(&["restore", &id(1)]).contains("is damaged") && !log.exists());
    assert!(home.fail(&["redact"]).contains("a secret may be left"));
    let (report, is_sound) = verify(&home, &["--repair"]);
    assert!(!is_sound && report.starts_with("Beyond repair  00000001"), "{report}");

    std::fs::write(log, varied_lines(0..200)).unwrap();
    assert!(!verify(&home, &[]).1);
    let (report, is_sound) = verify(&home, &["--repair"]);
    assert!(is_sound && report.starts_with("Repaired  00000001"), "{report}");
    assert_eq!(home.run(&["export", &id(1)]), whole);
    assert_eq!(home.json(&["search", "message"])["total_matches"], 204);
    assert_eq!(home.json(&["health"])["status"], "healthy");
}

#[test]
fn events_are_restored_from_source_lines_when_the_log_is_gone() {
    let home = Home::new();
    for end in [20, 22] {
        home.write(&claude_log(1), varied_lines(0..end));
        home.run(&["index"]);
    }
    let whole = home.run(&["export", &id(1)]);
    std::fs::remove_dir_all(home.path(".claude")).unwrap();
    ruin(&home, Table::Packs, 1);
    assert!(verify(&home, &[]).0.starts_with("Damaged  00000001  20 events"));
    assert!(verify(&home, &["--repair"]).1);
    assert_eq!(home.run(&["export", &id(1)]), whole);
}

#[test]
fn a_block_is_restored_from_a_log_that_is_read_in_other_pieces() {
    let line = |record| claude_line("/code/app", record, format!("Long{}.", " ".repeat(100_000)));
    let (home, log) = (Home::new(), |end| String::from_iter((0..end).map(line)));
    for end in [10, 30] {
        home.write(&claude_log(1), log(end));
        home.run(&["index"]);
    }
    ruin(&home, Table::SourceBlocks, 1);
    assert!(verify(&home, &[]).0.contains("1 source block"));
    assert!(verify(&home, &["--repair"]).1);
    assert!(home.run(&["export", &id(1), "--format", "jsonl"]) == log(30));
    let events = home.json(&["export", &id(1)]);
    assert!(
        (1..=30).eq(events
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["line_number"].as_i64().unwrap()))
    );
}

#[test]
fn a_damaged_log_still_grows_and_a_shipper_mends_it_when_asked() {
    let team = Home::new();
    let server = team.serve();
    let laptop = Home::on_sqlite().with("LONGHOUSE_URL", &server.url);
    laptop.write(&claude_log(1), varied_lines(0..20));
    laptop.run(&["ship", "--yes"]);
    ruin(&team, Table::Packs, 1);
    laptop.write(&claude_log(1), varied_lines(0..22));
    assert_eq!(laptop.json(&["ship"])["events_inserted"], 2);
    assert_eq!(server.post("verify", &json!({"repair": true}))["damaged"][0]["events"], 20);
    laptop.run(&["ship"]);
    assert_eq!(server.get("/api/health")["status"], "healthy");
    assert_eq!(Exported::of(&server, 1).lines, varied_lines(0..22));
}

#[test]
fn a_lasting_error_is_no_503_and_costs_only_its_own_log() {
    let home = Home::new();
    home.write(&claude_log(1), claude_lines(0..2));
    home.run(&["index"]);
    execute(&home.database_url(), "UPDATE sessions SET parent_id = 'no id'");
    home.write(&claude_log(1), claude_lines(0..4));
    for (number, has_server) in [(2, false), (3, true)] {
        let server = has_server.then(|| home.serve_without_watching());
        home.write(&claude_log(number), claude_line("/code/web", 10 * number, "Hello"));
        let output = home.output(&["index", "--json"], "");
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            texts(&report["failures"], "path"),
            [home.path(&claude_log(1)).to_str().unwrap()]
        );
        assert!(report["sessions_created"] == 1 && !output.status.success());
        if let Some(server) = server {
            assert_eq!(answer(server.request(Method::GET, &format!("sessions/{}", id(1)))).0, 500);
        }
    }
    let (report, is_sound) = verify(&home, &[]);
    assert!(!is_sound && report.contains(&format!("Database: session {}", id(1))), "{report}");
}

#[test]
fn an_import_that_succeeds_says_nothing_of_its_database() {
    let home = Home::new();
    for end in 1..=20 {
        home.write(&claude_log(1), claude_lines(0..end));
        assert_eq!(home.remarks(&["index"]), "");
    }
}

#[test]
fn a_page_of_events_has_a_limit_in_bytes() {
    let home = Home::new();
    let server = home.serve_without_watching();
    let sizes = [3, 3, 3, 9, 3].into_iter().enumerate();
    let said = sizes.map(|(index, mib)| user(&format!("Part{index}{}.", " ".repeat(mib << 20))));
    server.ingest(&session(1, 5, said.collect()));
    let page = |query: &str| {
        let page = server.get(&format!("sessions/{}/events?{query}", id(1)));
        json!([page["offset"], page["events"].as_array().unwrap().len(), page["total"]])
    };
    assert_eq!(page("limit=100"), json!([0, 2, 5]));
    assert_eq!(page("offset=3"), json!([3, 1, 5]));
    assert_eq!(page("around_line=5"), json!([4, 1, 5]));
    let shown = server.request(Method::GET, &format!("/sessions/{}", id(1))).send().unwrap();
    assert!(shown.text().unwrap().contains("Part4"));
}

/// Turns the first byte of some JSON into another.
fn garble(home: &Home, table: &str, column: &str, rows: &str) {
    let update = format!("UPDATE {table} SET {column} = 'z' || substr({column}, 2) WHERE {rows}");
    execute(&home.database_url(), &update);
}

#[test]
fn a_damaged_row_is_named_costs_no_other_and_is_worked_out_again() {
    let own = format!("id = '{}'", id(1));
    let mut changes =
        vec!["details = 'z' || substr(details, 2)", "summary_details = 'z}'", "details = '{'"];
    if postgres().is_none() {
        changes.push("details = CAST(x'fb' AS TEXT) || substr(details, 2)");
    }
    for change in changes {
        let home = Home::new();
        home.write(&claude_log(1), claude_line("/code/app", 0, "Count the walruses"));
        home.write(&claude_log(2), claude_lines(10..14));
        home.write(
            &claude_log(3),
            claude_line("/code/app", 20, "Count the herons on the shore")
                + &claude_line("/code/app", 21, "There are three herons."),
        );
        home.run(&["index"]);
        let keeps_title = change != "details = '{'";
        if keeps_title {
            home.run(&["edit", &id(1), "--title", "My own title"]);
        }
        let whole = home.json(&["show", &id(1)]);
        execute(&home.database_url(), &format!("UPDATE sessions SET {change} WHERE {own}"));

        assert!(home.run(&["list"]).contains("00000002"), "{change}");
        assert_eq!(home.json(&["health"])["status"], "degraded");
        assert!(home.run(&["briefing", "--project", "app"]).contains("herons"));
        assert!(home.run(&["export", &id(1)]).contains("walruses"));
        home.run(&["index", "--rebuild"]);
        assert_eq!(home.json(&["search", "message"])["total_matches"], 4);
        assert!(verify(&home, &[]).0.starts_with("Damaged  00000001  its details"), "{change}");
        assert!(verify(&home, &["--repair"]).1);
        assert_eq!(home.json(&["show", &id(1)]), whole, "{change}");

        garble(&home, "sessions", "details", &own);
        let output = home.output(&["redact", "--stdin", "--yes"], "walruses");
        assert!(String::from_utf8_lossy(&output.stderr).contains("a secret may be left"));
        assert!(!home.run(&["export", &id(1)]).contains("walruses"));
        garble(&home, "sessions", "details", &own);
        home.run(&["delete", &id(1)]);
        assert_eq!(home.json(&["health"])["status"], "healthy");
    }
}

#[test]
fn damaged_json_in_other_rows_stops_nothing() {
    let home = Home::new();
    home.write(&claude_log(1), claude_lines(0..4));
    home.run(&["index"]);
    home.run(&["remember", "Deploy on Fridays", "--project", "app"]);
    let briefing = || home.run(&["briefing", "--project", "app"]);
    let whole = briefing();
    for (table, column) in [("observations", "body"), ("checkpoints", "state"), ("notes", "site")] {
        garble(&home, table, column, "TRUE");
    }
    assert!(briefing().contains("Fridays"));
    assert!(verify(&home, &[]).0.contains("its facts"));
    assert!(verify(&home, &["--repair"]).1);
    assert_eq!(briefing(), whole);
    home.write(&claude_log(1), claude_lines(0..6));
    assert_eq!(home.json(&["index"])["events_inserted"], 2);
    home.run(&["redact"]);
    assert!(briefing().contains("Fridays"));
    execute(&home.database_url(), "UPDATE source_blocks SET numbers = 'z1]'");
    assert!(verify(&home, &[]).0.contains("1 source block"));
    assert!(verify(&home, &["--repair"]).1);
}

#[test]
fn a_file_that_is_no_database_points_to_a_backup() {
    let home = Home::on_sqlite();
    home.run(&["index"]);
    std::fs::write(home.data().join("longhouse.db"), "garbage".repeat(2000)).unwrap();
    for command in ["verify", "health", "list"] {
        let output = home.output(&[command], "");
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.matches("is damaged").count() == 1 && said.contains("backup"), "{said}");
        assert!(!said.contains("database.url") && !output.status.success(), "{said}");
    }
}

#[test]
fn a_few_digits_that_fit_many_sessions_are_too_short_to_delete_by() {
    let home = Home::new();
    let server = home.serve_without_watching();
    (1..3).for_each(|number| drop(server.ingest(&chat(number, 5, "Hello", "Hi"))));
    let refusal = home.fail(&["delete", "0"]);
    assert!(refusal.contains("too short") && !refusal.contains(&id(1)), "{refusal}");
    assert_eq!(answer(server.request(Method::DELETE, "sessions/0")).0, 422);
}
