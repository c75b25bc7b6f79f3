//! A data folder that cannot be written.

use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Output;

use serde_json::Value;

use crate::harness::*;

const NOBODY: u32 = 65534;

/// Root may write anywhere, so it leaves the command to another user.
fn run(home: &Home, arguments: &[&str]) -> Output {
    let program = home.path("longhouse");
    if !program.exists() && std::fs::hard_link(env!("CARGO_BIN_EXE_longhouse"), &program).is_err() {
        std::fs::copy(env!("CARGO_BIN_EXE_longhouse"), &program).unwrap();
    }
    let mut command = home.program(program.to_str().unwrap());
    if rustix::process::geteuid().is_root() {
        let own = walkdir::WalkDir::new(home.path("")).into_iter().flatten();
        for entry in own.filter(|entry| entry.path() != program) {
            chown(entry.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        command.uid(NOBODY).gid(NOBODY);
    }
    command.args(arguments).output().unwrap()
}

fn set_modes(folder: &Path, mode: u32) {
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
        std::fs::set_permissions(entry.path(), PermissionsExt::from_mode(mode)).unwrap();
    }
}

#[test]
fn a_read_only_data_folder_is_read_and_backed_up() {
    for state in ["closed", "killed", "killed, and copied without -shm"] {
        let home = Home::new();
        home.write(&claude_log(1), claude_lines(0..4));
        if state == "closed" {
            home.run(&["index"]);
        } else {
            let _server = home.serve_without_watching();
            home.run(&["index"]);
        }
        if state.ends_with("-shm") {
            let _ = std::fs::remove_file(home.data().join("longhouse.db-shm"));
        }
        set_modes(&home.data(), 0o500);
        let id = id(1);
        let reading: [&[&str]; 6] = [
            &["list"],
            &["search", "word0"],
            &["recall", "word0"],
            &["export", &id],
            &["view", &id, "-n", "1"],
            &["briefing", "--project", "app"],
        ];
        for command in reading {
            assert!(stdout(run(&home, command)).contains("word"), "{state}: {command:?}");
        }
        stdout(run(&home, &["status"]));
        stdout(run(&home, &["verify"]));
        if home.is_on_sqlite() {
            stdout(run(&home, &["backup", "copy.db"]));
            let copy = format!("sqlite:{}", home.path("copy.db").display());
            let restored = Home::on_sqlite().with("LONGHOUSE_DATABASE_URL", &copy);
            assert_eq!(restored.json(&["search", "message"])["total_matches"], 4);
            let refusal = String::from_utf8(run(&home, &["delete", &id]).stderr).unwrap();
            assert!(refusal.contains("readonly") && !refusal.contains("try again"), "{refusal}");
        }
        set_modes(&home.data(), 0o700);
    }
}

#[test]
fn a_search_says_so_if_it_cannot_bring_its_index_up_to_date() {
    let home = Home::new();
    home.write(&claude_log(1), claude_lines(0..4));
    home.run(&["index"]);
    home.run(&["edit", &id(1), "--title", "Herons"]);
    set_modes(&home.data(), 0o500);
    let found: Value =
        serde_json::from_str(&stdout(run(&home, &["search", "message", "--json"]))).unwrap();
    assert!(found["total_matches"] == 4 && found["note"].as_str().unwrap().contains("read-only"));
    set_modes(&home.data(), 0o700);
}
