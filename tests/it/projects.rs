//! Which sessions are one project, as every interface tells it.

use std::path::{Path, PathBuf};

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

impl Home {
    fn repository(&self, folder: &str, remote: Option<&str>) -> PathBuf {
        let path = self.path(folder);
        self.git(&path, &["init", "-q", "-b", "main"]);
        self.git(&path, &["commit", "-q", "--allow-empty", "-m", &format!("Start {folder}")]);
        remote.inspect(|remote| self.git(&path, &["remote", "add", "origin", remote]));
        path
    }

    /// Writes the log of a session that was asked something, and imports it.
    fn work(&self, number: usize, folder: &Path, branch: &str, request: &str) {
        let line = |record, text| claude_line(folder.to_str().unwrap(), number * 2 + record, text);
        let log = (line(0, request) + &line(1, "That is done now."))
            .replace("\"main\"", &json!(branch).to_string());
        self.write(&claude_log(number), log);
        self.run(&["index"]);
    }

    fn briefed_in(&self, folder: &Path) -> String {
        stdout(self.command(&["briefing"]).current_dir(folder).output().unwrap())
    }

    fn project_names(&self) -> Vec<String> {
        let mut names = texts(&self.json(&["projects"])["projects"], "name");
        names.sort();
        names
    }
}

fn page(server: &Server, address: &str) -> (u16, String) {
    let response =
        server.request(Method::GET, address).header("accept", "text/html").send().unwrap();
    (response.status().as_u16(), response.text().unwrap())
}

fn tool(server: &Server, name: &str, arguments: Value) -> String {
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
    let request = server
        .request(Method::POST, "/mcp")
        .header("accept", "application/json, text/event-stream");
    succeeded(request.json(&call))["result"]["content"][0]["text"].as_str().unwrap().to_owned()
}

#[test]
fn two_repositories_of_one_name_are_told_apart_everywhere() {
    let home = Home::new();
    let acme = home.repository("work/api", Some("git@example.com:acme/api.git"));
    let globex = home.repository("oss/api", Some("https://example.com/globex/api"));
    home.work(1, &acme, "main", "Count the herons");
    home.work(2, &home.path("notes"), "main", "List the gulls");
    home.run(&["edit", &id(2), "--project", "api"]);
    let first = home.json(&["projects"])["projects"][0].clone();
    assert_eq!((&first["name"], &first["sessions"]), (&json!("api"), &json!(2)));
    home.work(3, &globex, "main", "Count the otters");

    assert_eq!(home.project_names(), ["acme/api", "globex/api"]);
    assert_eq!(home.json(&["show", &id(1)])["project_id"], first["id"]);
    assert_eq!(
        texts(&home.json(&["list"])["sessions"], "project"),
        ["globex/api", "acme/api", "acme/api"]
    );
    assert_eq!(home.json(&["stats"])["by_project"]["acme/api"]["conversations"], 2);
    assert_eq!(texts(&home.json(&["search", "otters"])["hits"], "project"), ["globex/api"]);
    let told = home.briefed_in(&acme);
    assert!(
        told.contains("for acme/api") && told.contains("gulls") && !told.contains("otters"),
        "{told}"
    );

    let both = home.json(&["list", "--project", "api"]);
    assert!(both["total"] == 3 && both["note"].to_string().contains("`globex/api`"), "{both}");
    for command in ["briefing", "heatmap", "decisions", "delete"] {
        let refusal = home.fail(&[command, "--project", "api"]);
        assert!(refusal.contains("`acme/api`, `globex/api`"), "{refusal}");
    }
    assert!(home.fail(&["edit", &id(2), "--project", "api"]).contains("ambiguous"));
    for name in [
        "ACME/api",
        "https://example.com/acme/api.git",
        acme.to_str().unwrap(),
        first["id"].as_str().unwrap(),
    ] {
        assert_eq!(home.json(&["briefing", "--project", name])["project"], "acme/api", "{name}");
    }

    let server = home.serve();
    let (_, choice) = page(&server, "/project?name=api");
    assert!(choice.contains("name=acme%2Fapi") && choice.contains("name=globex%2Fapi"));
    let (_, own) = page(&server, "/project?name=globex/api");
    assert!(own.contains("otters") && !own.contains("herons"));
    assert!(tool(&server, "get_briefing", json!({"project": "api"})).contains("`globex/api`"));

    home.run(&["delete", "--project", "globex/api", "--yes"]);
    assert_eq!(home.project_names(), ["api"]);
}

#[test]
fn clones_and_renamed_folders_of_one_remote_are_one_project() {
    let home = Home::new();
    let remote = Some("git@example.com:acme/app.git");
    let (clone, old) = (home.repository("app-2", remote), home.repository("old", remote));
    home.work(1, &clone, "main", "Count the herons");
    home.work(2, &old, "main", "Count the otters");
    std::fs::rename(&old, home.path("app")).unwrap();
    assert!(home.briefed_in(&home.path("app")).contains("otters"));
    home.work(3, &home.path("app"), "main", "Count the gulls");

    let listed = home.json(&["projects"])["projects"].clone();
    assert_eq!(texts(&listed, "name"), ["app"]);
    assert_eq!(
        (&listed[0]["remotes"], texts(&listed[0]["folders"], "path").len()),
        (&json!(["example.com/acme/app"]), 3)
    );
    assert_eq!(home.json(&["list", "--project", "old"])["total"], 3);
    assert!(page(&home.serve(), "/project?name=app").1.contains("herons"));

    // The name of one clone must not delete the others.
    assert!(
        home.fail(&["delete", "--project", "app-2", "--yes"]).contains("part of project `app`")
    );
    let one_clone = ["delete", "--project", "app", "--repository", clone.to_str().unwrap()];
    assert_eq!(home.json(&one_clone)["sessions_deleted"], 1);
}

#[test]
fn a_repository_without_a_remote_is_known_after_a_move_but_its_copy_is_not() {
    let home = Home::new();
    let (old, new, copy) =
        (home.repository("draft", None), home.path("code/tides"), home.path("other"));
    home.work(1, &old, "main", "Count the herons");
    stdout(home.program("cp").arg("-r").args([&old, &copy]).output().unwrap());
    std::fs::create_dir(home.path("code")).unwrap();
    std::fs::rename(&old, &new).unwrap();
    assert!(home.briefed_in(&new).contains("herons"));
    assert_eq!(home.briefed_in(&copy), "");

    home.work(2, &new, "main", "Count the otters");
    home.work(3, &copy, "main", "Count the gulls");
    assert_eq!(home.project_names(), ["other", "tides"]);
    assert!(
        home.run(&["projects"]).contains("may be one with tides: they have the same first commit")
    );
}

#[test]
fn a_worktree_that_was_removed_before_the_first_import_is_its_repositorys() {
    let home = Home::new();
    let main = home.repository("repo", None);
    for (number, (folder, branch)) in
        [("repo-fix", "fix"), ("repo-2", "timer")].into_iter().enumerate()
    {
        let worktree = home.path(folder);
        home.git(&main, &["worktree", "add", "-q", "-b", branch, worktree.to_str().unwrap()]);
        home.git(&main, &["worktree", "remove", worktree.to_str().unwrap()]);
        if branch == "fix" {
            home.git(&main, &["branch", "-D", branch]);
        }
        home.work(number, &worktree, branch, &format!("Mend the gate in {folder}"));
    }
    home.work(5, &home.path("repo-docs"), "main", "Count the gulls");
    let told = home.briefed_in(&main);
    assert!(
        told.contains("in repo-fix") && told.contains("in repo-2") && !told.contains("gulls"),
        "{told}"
    );
    assert_eq!(home.project_names(), ["repo", "repo-docs"]);
    assert!(home.run(&["projects"]).contains("may be one with repo: one's folder is named like"));
}

#[test]
fn an_unknown_name_gets_the_nearest_real_ones() {
    let server_home = Home::new();
    let server = server_home.serve();
    for (number, name) in ["longhouse", "shop", "api", "website"].into_iter().enumerate() {
        server.ingest(&with(
            chat(number, 5, "Count the herons", "Four."),
            json!({"cwd": format!("/code/{name}")}),
        ));
    }
    let (status, text) = page(&server, "/project?name=o");
    assert!(status == 404 && text.contains("name=shop") && !text.contains("herons"), "{text}");
    let advice = "no project is called `lnoghouse`; the nearest: `longhouse`";
    for name in ["get_briefing", "search_sessions", "recall"] {
        let text = tool(&server, name, json!({"project": "lnoghouse", "query": "herons"}));
        assert!(text.contains(advice), "{name}: {text}");
    }
    for command in [
        &["list"][..],
        &["stats"],
        &["timeline"],
        &["search", "herons"],
        &["briefing"],
        &["heatmap"],
        &["decisions"],
        &["delete"],
    ] {
        let output =
            server_home.command(command).args(["--project", "lnoghouse"]).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains(advice), "{command:?}");
    }
    let by_part = server.get("sessions?project=ho");
    assert!(by_part["total"] == 2 && by_part["note"].to_string().contains("`longhouse`, `shop`"));
}

#[test]
fn a_merge_holds_for_later_sessions_and_through_a_rebuild() {
    let home = Home::new();
    let before = home.repository("site", Some("https://example.com/acme/site"));
    let after = home.repository("shop", Some("https://example.com/acme/shop"));
    home.work(1, &after, "main", "Count the herons");
    home.work(2, &before, "main", "Count the otters");
    let kept = home.json(&["show", &id(1)])["project_id"].clone();
    let merged = home.json(&["projects", "merge", "site", "shop"]);
    assert_eq!(
        (&merged["id"], &merged["name"], &merged["sessions"]),
        (&kept, &json!("shop"), &json!(2))
    );
    assert!(home.fail(&["projects", "merge", "site", "shop"]).contains("already"));

    home.run(&["delete", &id(2), "--yes"]);
    let clone = home.repository("elsewhere/site", Some("git@example.com:acme/site.git"));
    assert!(home.briefed_in(&clone).contains("herons"));
    home.work(3, &clone, "main", "Count the gulls");
    home.run(&["index", "--rebuild"]);
    assert_eq!(home.project_names(), ["shop"]);
    assert_eq!(home.json(&["search", "gulls", "--project", "shop"])["total_matches"], 1);

    // It goes with the project.
    home.run(&["delete", "--project", "shop"]);
    home.work(4, &before, "main", "Count the crabs");
    home.work(5, &after, "main", "Count the seals");
    assert_eq!(home.project_names(), ["shop", "site"]);
}

#[test]
fn a_rule_that_withholds_a_project_covers_its_clones_and_its_longer_name() {
    let home = Home::new();
    home.configure("[[rules]]\nproject = 'diary'\ningest = false\n[[rules]]\nproject = 'acme/api'\ningest = false");
    for (number, (folder, remote)) in
        [("second", "me/diary"), ("work/api", "acme/api"), ("oss/api", "globex/api")]
            .into_iter()
            .enumerate()
    {
        let folder = home.repository(folder, Some(&format!("https://example.com/{remote}")));
        home.work(number, &folder, "main", "Count the herons");
    }
    assert_eq!(texts(&home.json(&["list"])["sessions"], "git_repo"), ["example.com/globex/api"]);
}

#[test]
fn a_new_repository_in_an_old_folder_is_not_told_or_deleted_with_the_old() {
    let home = Home::new();
    let app = home.repository("app", Some("https://example.com/acme/app"));
    home.work(1, &app, "main", "Count the herons");
    std::fs::rename(&app, home.path("app-old")).unwrap();
    home.git(&app, &["init", "-q"]);
    assert_eq!(home.briefed_in(&app), "");
    home.work(2, &app, "main", "Count the otters");
    assert!(home.fail(&["delete", "--project", "app"]).contains("ambiguous"));
}

#[test]
fn what_only_a_name_connects_is_not_deleted_together() {
    for (rule, folder, branch) in [
        ("path = '~/mono/pay'\nname = 'app'", "mono/pay", "main"),
        ("path = '/none'", "app-docs", "docs"),
    ] {
        let home = Home::new();
        home.configure(&format!("[[rules]]\n{rule}"));
        home.repository("mono", Some("https://example.com/acme/mono"));
        let app = home.repository("app", Some("https://example.com/acme/app"));
        home.work(1, &app, "main", "Count the herons");
        home.work(2, &home.path(folder), branch, "Count the otters");
        assert_eq!(home.project_names(), ["app"]);
        assert!(home.fail(&["delete", "--project", "app"]).contains("as --repository"), "{folder}");
        let own = ["delete", "--project", "app", "--repository", "example.com/acme/app"];
        assert_eq!(home.json(&own)["sessions_deleted"], 1);
        assert_eq!(texts(&home.json(&["list"])["sessions"], "id"), [id(2)]);
    }
}

#[test]
fn a_root_that_is_only_inferred_does_not_contest_a_name() {
    let home = Home::new();
    let server = home.serve();
    for (number, place) in (1..).zip([
        json!({"cwd": "/a/skills", "git_repo": "https://example.com/acme/skills"}),
        json!({"cwd": "/b/skills/src", "git_branch": "main"}),
        json!({"cwd": "/b/skills/.claude/worktrees/x"}),
        json!({"cwd": "/b/skills"}),
        json!({"cwd": "/c/skills"}),
    ]) {
        server.ingest(&with(chat(number, 5, "Count them", "Two"), place));
    }
    assert_eq!(home.project_names(), ["skills"]);
}
