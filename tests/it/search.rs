//! Queries, ranking and paging.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::json;

use crate::harness::*;

#[test]
fn the_grammar_and_the_tokenizer_find_what_people_type() {
    let home = Home::new();
    let server = home.serve();
    let documents = [
        "We don't use ask-codex. TODO: fix a.rs",
        "The build plan covers migrating users",
        "A plan to build getUserById in src/api/user_store.py",
        "Café menu at 3f2a9c41b7e05d6c8a1b2c3d4e5f60718293a4b5",
        "用Rust写数据库 한국어 검색, reverted in 9d8c7b6",
        "NOT NULL constraint failed: orders.id",
        "Steps 1, 22, 3 need UTF-16 and python 3.9, as of 7654321",
        "Tagged v1.22.3 for python3.11 with utf8 at 7654321abcdef0123456",
        r#"{"log": "start\n\tlibfoo missing at x%2Fbarbaz in OAuth2Client"}"#,
    ];
    server.ingest(&session(1, 5, documents.map(user).into()));
    for (query, expected, match_type) in [
        ("don't", &[0][..], "exact"),
        ("ask-codex TODO: fix a.rs", &[0], "exact"),
        ("\"build plan\"", &[1], "exact"),
        ("\"build plan", &[1, 2], "exact"),
        ("migrat*", &[1], "exact"),
        ("migration", &[1], "exact"),
        ("plan NOT covers", &[2], "exact"),
        ("(menu OR covers) AND NOT build", &[3], "exact"),
        ("get_user", &[2], "exact"),
        ("userStore", &[2], "exact"),
        ("GETUSERBYID api", &[2], "exact"),
        ("cafe", &[3], "exact"),
        ("3f2a9c4", &[3], "exact"),
        ("9d8c7b6a5f4e3d2c1b0a9d8c7b6a5f4e3d2c1b0a", &[4], "exact"),
        ("库", &[4], "exact"),
        ("数据 rust 검색", &[4], "exact"),
        ("NOT NULL constraint failed", &[5], "exact"),
        ("error: NOT NULL constraint failed", &[5], "partial"),
        (
            "the build plan covers migrating users the build plan covers migrating NOT users",
            &[],
            "",
        ),
        ("constr", &[5], "prefix"),
        ("orders constraint nowhere", &[5], "partial"),
        ("1.22.3", &[7], "exact"),
        ("v1.22.3", &[7], "exact"),
        ("1.22.3*", &[7], "exact"),
        ("python 3.11", &[7], "exact"),
        ("python3.9", &[6], "exact"),
        ("utf-8", &[7], "exact"),
        ("utf16", &[6], "exact"),
        ("7654321", &[6, 7], "exact"),
        ("libfoo barbaz oauth", &[8], "exact"),
        ("*", &[0, 1, 2, 3, 4, 5, 6, 7, 8], "exact"),
        ("\"plan build\"", &[], ""),
        ("据数", &[], ""),
        ("\"", &[], ""),
    ] {
        let hits = &server.search(query)["hits"];
        let found: BTreeSet<_> = texts(hits, "content").into_iter().collect();
        assert_eq!(
            found,
            expected.iter().map(|index| documents[*index].to_owned()).collect(),
            "{query}"
        );
        assert_eq!(hits[0]["match_type"].as_str().unwrap_or_default(), match_type, "{query}");
    }
}

#[test]
fn prose_comes_first_and_all_tool_text_is_covered() {
    let home = Home::new();
    let server = home.serve();
    let dump = format!("heron heron {}\nlastword", "filler ".repeat(200_000));
    let (read, output) = (
        with(
            call("Read", json!({"path": "x\nheron", "dry_run_env": {"NEST_COUNT": true}})),
            json!({"tool_call_id": "c"}),
        ),
        with(result(&dump), json!({"tool_call_id": "c"})),
    );
    server.ingest(&session(
        1,
        5,
        vec![read, output, assistant("I moved the heron module and tidied up its tests")],
    ));
    server.ingest(&with(
        chat(2, 9 * DAY, "An old heron", "Yes"),
        json!({"provider": "codex", "cwd": "/code/application"}),
    ));
    assert_eq!(
        texts(&server.search("heron")["hits"], "role"),
        ["user", "assistant", "assistant", "tool"]
    );
    for (query, count) in [("\"NEST_COUNT true\"", 1), ("dryRunEnv", 1), ("dry", 0)] {
        assert_eq!(server.search(query)["total_matches"], count, "{query}");
    }
    let hit = &server.search("lastword")["hits"][0];
    assert!(
        hit["snippet"].as_str().unwrap().ends_with("**lastword**")
            && hit["content"].as_str().unwrap().len() <= 1000
    );
    assert_eq!(hit["line_number"], 2);
    assert!(home.run(&["view", &id(1), "-n", "2"]).contains("lastword"));
    for (filter, count) in [
        ("agent=claude", 3),
        ("project=application", 1),
        ("workspace=/code/app", 3),
        ("role=tool,user", 2),
        ("tool=read", 2),
        ("since=7d", 3),
        ("until=yesterday", 1),
        ("project=none", 0),
    ] {
        assert_eq!(
            server.get(&format!("search?q=heron&{filter}"))["total_matches"],
            count,
            "{filter}"
        );
    }
    let shaped = server
        .get("search?q=heron&fields=agent&aggregate=project&limit=99999&request_id=r&explain=1");
    assert_eq!(
        (&shaped["hits"][0], &shaped["hits_clamped"], &shaped["request_id"]),
        (&json!({"agent": "codex"}), &json!(true), &json!("r"))
    );
    assert_eq!(
        shaped["aggregations"]["project"],
        json!([{"key": "app", "count": 3}, {"key": "application", "count": 1}])
    );
    assert!(
        (1..4).contains(&server.get("search?q=heron&max_tokens=300")["count"].as_u64().unwrap())
    );
    for bad in
        ["since=soon", "role=robot", "fields=colour", "cursor=zz", "tool=&tool=a", "limit=-1"]
    {
        assert_eq!(
            answer(server.request(Method::GET, &format!("search?q=a&{bad}"))).0,
            422,
            "{bad}"
        );
    }
}

#[test]
fn cursors_have_no_gaps_or_repeats_while_data_arrives() {
    let home = Home::new();
    let server = home.serve();
    for (number, sort) in ["newest", "relevance"].into_iter().enumerate() {
        let events: Vec<_> = (0..25)
            .map(|index| {
                with(
                    user(&format!("{sort} item{index}")),
                    json!({"timestamp": "2026-03-01T09:30:00Z"}),
                )
            })
            .collect();
        server.ingest(&json!({"id": id(number), "provider": "x", "events": events}));
        let (mut seen, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(from) = cursor {
            let page = server.get(&format!("search?q={sort}&sort={sort}&limit=4&cursor={from}"));
            seen.extend(texts(&page["hits"], "content"));
            cursor = page["cursor"].as_str().map(str::to_owned);
            server.ingest(&session(100 + seen.len(), 0, vec![user(sort)]));
        }
        assert_eq!((seen.len(), BTreeSet::from_iter(seen).len()), (25, 25), "{sort}");
    }
}

#[test]
fn a_sentence_ranks_sessions_whose_words_are_spread_out() {
    let home = Home::new();
    let server = home.serve();
    server.ingest(&chat(
        1,
        50,
        "The invoice totals are off by a cent",
        "Rounding now happens once.",
    ));
    server.ingest(&chat(2, 5, "Rename the invoice page", "Renamed it."));
    let list = server
        .get_with("sessions", &[("query", "when did we fix the rounding of invoice totals?")]);
    assert_eq!(texts(&list["sessions"], "id"), [id(1)]);
    assert_eq!(
        texts(&server.get("sessions?query=invoice+NOT+rounding")["sessions"], "id"),
        [id(2)]
    );
    let recalled = &server.get("recall?query=rounding")["matches"][0];
    assert_eq!(texts(&recalled["context"], "role"), ["user", "assistant"]);
}

#[test]
fn a_missing_outdated_or_damaged_index_is_rebuilt() {
    let home = Home::new();
    home.write(&claude_log(1), claude_lines(0..6));
    home.run(&["index"]);
    std::fs::remove_file(home.path(&claude_log(1))).unwrap();
    let (index, manifest) = (home.data().join("index"), home.data().join("index/manifest.json"));
    let damage = |extension: &str, change: fn(&mut Vec<u8>)| {
        let file = files_in(&index)
            .into_iter()
            .find(|file| file.extension().is_some_and(|own| own == extension))
            .unwrap();
        let mut bytes = std::fs::read(&file).unwrap();
        change(&mut bytes);
        std::fs::write(file, bytes).unwrap();
    };
    let injuries: [&dyn Fn(); 6] = [
        &|| std::fs::remove_file(&manifest).unwrap(),
        &|| std::fs::write(&manifest, "{").unwrap(),
        &|| {
            std::fs::write(
                &manifest,
                std::fs::read_to_string(&manifest).unwrap().replace("version\":", "version\":9"),
            )
            .unwrap()
        },
        &|| std::fs::remove_dir_all(&index).unwrap(),
        &|| damage("idx", |bytes| bytes[3] ^= 0xff),
        &|| damage("term", |bytes| bytes.truncate(10)),
    ];
    for injure in injuries {
        injure();
        let output = home.command(&["search", "message", "--json"]).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("Indexing 1 of 1 sessions"));
        assert!(stdout(output).contains("\"total_matches\":6"));
    }
}

#[test]
fn a_restored_backup_gets_a_new_index_and_what_it_lacks() {
    let home = Home::on_sqlite();
    home.write(&claude_log(1), claude_lines(0..2));
    home.run(&["index"]);
    home.run(&["backup", "copy.db"]);
    home.write(&claude_log(2), claude_lines(10..12));
    home.run(&["index"]);
    let _ = std::fs::remove_file(home.data().join("longhouse.db-wal"));
    std::fs::copy(home.path("copy.db"), home.data().join("longhouse.db")).unwrap();
    assert_eq!(home.json(&["search", "message"])["total_matches"], 2);
    assert_eq!(home.json(&["index"])["events_inserted"], 2);
}
