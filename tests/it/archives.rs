//! An archive written by each release must open whole in every later one.

use serde_json::Value;

use crate::harness::*;

/// Whether `now` has all that `then` had. A later release may add fields.
fn keeps(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => {
            then.iter().all(|(name, value)| keeps(&now[name], value))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| keeps(now, then))
        }
        _ => now == then,
    }
}

/// Beside each `VERSION.db.zst` is a `VERSION.json` with what that release printed for some commands.
#[test]
fn released_archives_open_whole() {
    let mut archives = files_in(&fixtures().join("archives"));
    archives.retain(|file| file.extension().is_some_and(|extension| extension == "zst"));
    assert!(!archives.is_empty());
    for archive in archives {
        let mut home = Home::on_sqlite();
        home.write(
            ".local/share/longhouse/longhouse.db",
            zstd::decode_all(&std::fs::read(&archive).unwrap()[..]).unwrap(),
        );
        if let Some(url) = new_database() {
            home.run(&["migrate", "--to", &url]);
            home = home.with("LONGHOUSE_DATABASE_URL", &url);
        }
        let answers = std::fs::read(archive.with_extension("").with_extension("json")).unwrap();
        for (command, then) in
            serde_json::from_slice::<Vec<(Vec<String>, Value)>>(&answers).unwrap()
        {
            let printed = home.run(&command.iter().map(String::as_str).collect::<Vec<_>>());
            let now = if then.is_string() {
                Value::String(printed)
            } else {
                serde_json::from_str(&printed).unwrap()
            };
            assert!(keeps(&now, &then), "{archive:?}: {command:?} gives {now}");
        }
    }
}
