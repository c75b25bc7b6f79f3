//! Sessions, branches, commands and what the user said.

use super::*;
use crate::model::Notice;
use crate::work::wording::{self, Clock};

fn clock() -> Clock {
    Clock { now: now(), zone: "UTC".parse().unwrap() }
}

/// Newest first.
fn accounts(sessions: &[Session]) -> Vec<String> {
    let State { stop, sessions, .. } = state(sessions);
    stop.map(|it| it.account).iter().chain(&sessions).map(|it| it.item.line(3, true)).collect()
}

/// Without their ages and sessions.
fn uncited(lines: impl Iterator<Item = String>) -> Vec<String> {
    lines.map(|line| line.rsplit_once(" (").unwrap().0.to_owned()).collect()
}

fn branches(sessions: &[Session]) -> Vec<String> {
    uncited(state(sessions).branches.iter().map(|it| it.line(clock())))
}

fn said(sessions: &[Session]) -> Vec<String> {
    uncited(state(sessions).said.iter().map(|it| it.line(clock())))
}

#[test]
fn a_session_is_shown_on_the_branch_of_its_commits() {
    let session = Session { branch: Some("main"), ..editing() }.runs(
        "git switch -c dst && git commit -am T",
        "Switched to a new branch 'dst'\n[dst aaaaaa1] T",
    );
    assert_eq!(state(&[session.done()]).stop.unwrap().account.branch.as_deref(), Some("dst"));
}

#[test]
fn the_askers_branch_comes_first() {
    let other = Session { branch: Some("docs"), ..asked("Mend the typos") }
        .commits("aaaaaa1", "Typos")
        .done();
    let (evidence, asker) =
        (evidence(&[editing(), other]), Asker { branch: Some("fix".into()), ..Asker::default() });
    let state = state_for(&asker, GitNow::default(), &evidence);
    assert_eq!(state.stop.unwrap().account.branch.as_deref(), Some("fix"));
}

#[test]
fn a_reply_belongs_to_its_own_turn() {
    let session = asked("How long would the second way take?")
        .replies("The second way takes about two days of work.");
    let session =
        session.asks("do 2").edits("a.py").replies("Station lookups now go through the cache.");
    assert_eq!(accounts(&[session]), ["\"Station lookups now go through the cache.\""]);
    let steered = asked("When was the flag added to the parser?")
        .starts("git push")
        .then(Event::typed(Notice::Feedback, "just close the ticket"));
    assert_eq!(
        accounts(&[steered.replies("Ticket 12 is closed as a duplicate report.")]),
        ["\"Ticket 12 is closed as a duplicate report.\""]
    );
}

#[test]
fn an_answer_that_later_work_overtook_is_dropped() {
    let question = || {
        asked("Can the report export CSV files?")
            .replies("No, the report can only be exported as JSON so far.")
    };
    let added = |session: Session| {
        session.asks("add it").edits("csv.py").commits("aaaaaa1", "Export CSV").done()
    };
    assert_eq!(accounts(&[added(question())]), ["Committed: \"Export CSV\" (aaaaaa1)"]);
    let review = asked("Review this branch").replies("The station cache leaks handles on reload.");
    assert_eq!(accounts(&[review, editing()]).len(), 1);
    let on_main = |session| Session { branch: Some("main"), ..session };
    assert_eq!(accounts(&[on_main(question()), on_main(editing())]).len(), 2);
}

#[test]
fn a_thing_is_said_once_and_never_as_a_bare_request() {
    let pasted = asked("E   KeyError: 'x' at tides.py:30\nE   line 2")
        .edits("a.py")
        .replies("Missing stations are now allowed.");
    assert_eq!(
        accounts(&[pasted.asks("commit").commits("aaaaaa1", "Allow missing stations").done()]),
        ["Committed: \"Allow missing stations\" (aaaaaa1)"]
    );
    let retried =
        editing().asks("try again with the other station list").asks("thanks").replies("Welcome.");
    assert!(!accounts(&[retried])[0].contains("again"));
}

#[test]
fn an_amended_commit_gives_way_to_the_one_that_replaced_it() {
    let first = editing().commits("aaaaaa1", "Round hieghts").done();
    let amend = |session: Session| {
        session.runs("git commit --amend -m 'Round heights'", "[fix bbbbbb2] Round heights").done()
    };
    for sessions in [vec![amend(first.clone())], vec![first, amend(asked("Mend the message"))]] {
        let told = accounts(&sessions).join("\n");
        assert!(
            told.contains("\"Round heights\" (bbbbbb2)")
                && !told.contains("hieghts")
                && !told.contains("more"),
            "{told}"
        );
        assert_eq!(branches(&sessions), ["fix: 1 commit, no push seen"]);
    }
}

#[test]
fn a_branch_is_told_as_it_was_last_seen() {
    let committed = || editing().commits("aaaaaa1", "A").commits("aaaaaa2", "B");
    assert_eq!(branches(&[committed()]), ["fix: 2 commits, no push seen"]);
    assert!(branches(&[committed().runs("git push", "")]).is_empty());
    assert!(branches(&[committed().runs("git branch -q -D fix", "")]).is_empty());
    let hint = "hint: See the 'Note about fast-forwards' in 'git push --help' for details.";
    assert_eq!(branches(&[committed().runs("git push 2>&1 | tail -1", hint)]).len(), 1);
    assert_eq!(
        branches(&[committed().fails("git push", "error: failed to push some refs")]).len(),
        1
    );
    let back = "Switched to branch 'main'\nYour branch is up to date with 'origin/main'.";
    assert_eq!(
        branches(&[committed().runs("git checkout main", back)]),
        ["fix: 2 commits, no push seen"]
    );
    assert_eq!(
        branches(&[committed().runs("git branch -m dst", "")]),
        ["dst: 2 commits, no push seen"]
    );
    let ahead = asked("Status?").runs("git status -sb", "## fix...origin/fix [ahead 3]");
    assert_eq!(branches(&[ahead.done()]), ["fix: 3 commits, no push seen"]);

    let opened = || {
        committed()
            .runs("gh pr create --title 'Round heights'", "https://example.com/dev/app/pull/41")
            .done()
    };
    let after =
        |command, output| branches(&[opened(), asked("Go on").runs(command, output).done()]);
    assert_eq!(branches(&[opened()]), ["fix: PR #41 \"Round heights\", open"]);
    assert_eq!(after("gh pr merge --squash", ""), ["fix: PR #41 \"Round heights\", merged"]);
    assert_eq!(
        after("gh pr merge 41 || true", "GraphQL: not allowed"),
        ["fix: PR #41 \"Round heights\", open"]
    );
    assert_eq!(
        after("gh pr view 41 --json state", r#"{"state":"CLOSED"}"#),
        ["fix: PR #41 \"Round heights\", closed"]
    );
    assert_eq!(after("gh pr close 41 -R dev/infra", ""), ["fix: PR #41 \"Round heights\", open"]);
    assert!(after("git log --oneline", "bbbbbb1 Round heights (#41)").is_empty());
    assert!(branches(&[opened().asks("I have merged it").done()]).is_empty());
}

#[test]
fn commands_are_told_if_they_are_known_to_pass() {
    let session = asked("Check it all")
        .runs("pytest tests/a.py", "1 passed")
        .runs("CI=1 pytest -q 2>&1 | tail -1", "9 passed")
        .runs("make lint | tail -1", "a.py:3 unused import")
        .runs("cd web && npm run build", "");
    let passing = wording::passing(&state(&[session.done()]).passing);
    assert_eq!(
        uncited(passing.into_iter()),
        ["Passed lately: `cd web && npm run build`, `CI=1 pytest -q`"]
    );
}

#[test]
fn a_command_that_keeps_failing_is_a_dead_end() {
    let error = "make: *** No rule to make target 'lint'.  Stop.";
    let session = asked("Lint it").fails("make lint", error).runs("ruff check .", "").done();
    let dead_ends =
        |sessions: &[Session]| uncited(state(sessions).dead_ends.iter().map(|it| it.line()));
    let mut sessions = vec![session; 3];
    assert!(dead_ends(&sessions[..2]).is_empty());
    assert_eq!(
        dead_ends(&sessions),
        [
            "Failed in 3 sessions: `make lint` (No rule to make target 'lint'); `ruff check .` then worked"
        ]
    );
    sessions.push(asked("Add the target").runs("make lint", "").done());
    assert!(dead_ends(&sessions).is_empty());
}

#[test]
fn instructions_are_those_meant_to_last() {
    for rule in [
        "Don't reply to review comments, I handle those",
        "From now on, run the linter before commits",
        "항상 한국어로 커밋 메시지를 작성해 주세요",
    ] {
        assert_eq!(said(&[asked(rule).done()]), [format!("\"{rule}\"")]);
    }
    for passing in [
        "never mind, we'll look at it later",
        "Don't commit yet",
        "Review the cache. Do not touch the parser.",
        "Do not modify files or run commands",
        "It always fails on Mondays",
        "We never get the webhook on staging",
        "로그인하면 항상 500 에러가 나요",
        "don't push, I want to look first",
        "let's go with option A",
    ] {
        assert!(said(&[asked(passing).done()]).is_empty(), "{passing}");
    }
    let note = "---\ndescription: Les messages de commit restent en français\ntype: feedback\n---";
    let file =
        json!({"file_path": "/home/dev/.claude/projects/app/memory/commits.md", "content": note});
    let remembered = asked("Reseed the staging database").calls("Write", file).gets("ok").done();
    assert_eq!(
        said(&[remembered]),
        ["Saved to an agent's memory: Les messages de commit restent en français"]
    );
}

#[test]
fn a_choice_names_what_is_chosen() {
    for choice in ["Use pnpm, not npm", "Let's use Redis for the cache", "Replace vLLM with SGLang"]
    {
        assert_eq!(said(&[asked(choice).done()]), [choice]);
    }
    for task in ["Use a map for the lookup", "Replace the loop with a map", "Use Bash for this"] {
        assert!(said(&[asked(task).done()]).is_empty(), "{task}");
    }
}

#[test]
fn a_choice_is_told_with_its_question_until_it_is_reversed() {
    let answers = |text| asked("Store the times").then(Event::typed(Notice::Answer, text)).done();
    let zone = || answers("Keep times in which zone?\nUTC (Recommended)\n\nReady to push?\nYes");
    assert_eq!(said(&[zone()]), ["Keep times in which zone? → UTC"]);
    assert_eq!(
        said(&[zone(), answers("Keep times in which zone? → Local")]),
        ["Keep times in which zone? → Local"]
    );
    let chosen = asked("Pick an engine").replies("We chose vLLM for serving the model.");
    let replaced = asked("It is too slow").replies("We replaced vLLM with SGLang.");
    assert_eq!(said(&[chosen, replaced]), ["We replaced vLLM with SGLang"]);
}

#[test]
fn what_was_forgotten_leaves_every_item() {
    let rule = "Never deploy the tide service on Fridays";
    let mut evidence = evidence(&[
        asked(rule).replies("Noted: no Friday deployments of the service."),
        asked(&format!("{rule}. Add a calendar check.")),
    ]);
    evidence.forgotten.push(rule.to_owned());
    let state = state_for(&Asker::default(), GitNow::default(), &evidence);
    let all = format!("{state:?}");
    assert!(!all.contains("Friday") && all.contains("Add a calendar check"), "{all}");
}

#[test]
fn a_review_gives_way_to_the_next_round() {
    let session = asked("Review the station cache for leaked handles")
        .replies("The station cache leaks file handles on every reload.")
        .asks("The leak is mended now, so look at the cache once more")
        .replies("CLEAN");
    assert!(accounts(&[session]).iter().all(|line| !line.contains("leaks")));
}

#[test]
fn a_commit_is_not_told_with_a_report_of_later_edits() {
    let session = editing()
        .commits("aaaaaa1", "Round heights")
        .done()
        .asks("Apply the review's findings to the parser")
        .edits("parser.py")
        .replies("Rewrote the station parser to skip 12 malformed rows of 400.");
    let line = &accounts(&[session])[0];
    assert!(line.contains("Round heights") && !line.contains("malformed"), "{line}");
}

#[test]
fn a_sessions_first_commit_is_named_with_its_last() {
    let subjects = ["Cache lookups", "Mend a test", "Mend lints", "Answer the review"];
    let session = subjects.iter().enumerate().fold(editing(), |session, (index, subject)| {
        session.commits(&format!("aaaaaa{index}"), subject)
    });
    assert_eq!(
        accounts(&[session.done()]),
        [
            "Committed: \"Answer the review\" (aaaaaa3), \"Mend lints\", \"Cache lookups\" and 1 more"
        ]
    );
}

#[test]
fn a_reply_that_points_back_is_not_told_alone() {
    let session = editing()
        .asks("do 2")
        .edits("b.py")
        .replies("Both now read the station list from the shared cache.");
    assert!(!accounts(&[session])[0].contains("Both"));
}

#[test]
fn a_session_is_told_by_its_task_and_not_by_its_adjustments() {
    let session = asked("Implement this plan:\n\n# Cache tide tables\nText")
        .edits("cache.py")
        .replies("src/cache.py — Added a lookup field to the table class.")
        .asks("make the warning about stale tables shorter")
        .edits("cache.py")
        .runs("pytest", "9 passed")
        .replies("Shortened the stale table warning to one sentence.");
    assert_eq!(
        accounts(&[session]),
        ["\"Cache tide tables\" → edited cache.py, and tests then passed"]
    );
}

#[test]
fn tests_vouch_only_for_the_edits_before_them() {
    let task = || asked("Cache the station lookups").edits("a.py");
    for session in [
        task().runs("pytest", "9 passed").edits("a.py"),
        task().runs("pytest tests/a.py", "1 passed").fails("ruff check .", "E501"),
    ] {
        assert_eq!(accounts(&[session.done()]), ["\"Cache the station lookups\" → edited a.py"]);
    }
}

#[test]
fn a_reply_is_not_told_once_the_file_that_it_names_has_moved() {
    let session = asked("Add a guide for contributors")
        .edits("docs/guide.md")
        .replies("Added the contributor guide at docs/guide.md with three sections.")
        .asks("move it")
        .runs("git mv docs/guide.md GUIDE.md", "")
        .commits("aaaaaa1", "Add a guide");
    assert!(!format!("{:?}", state(&[session.done()]).stop).contains("docs/guide.md with"));
}

#[test]
fn a_short_ban_ends_with_its_task() {
    let ban = || editing().asks("don't bump version").done();
    assert_eq!(said(&[ban()]), ["\"don't bump version\""]);
    assert!(said(&[ban(), editing()]).is_empty());
}

#[test]
fn a_pull_request_that_was_only_listed_is_told_where_the_work_is() {
    let listed = || {
        let rows = r#"[{"number":7,"title":"Round heights","headRefName":"fix","state":"OPEN"}]"#;
        asked("What is open?").runs("gh pr list --json number,title,headRefName,state", rows).done()
    };
    assert_eq!(branches(&[editing(), listed()]), ["fix: PR #7 \"Round heights\", open"]);
    let later = Session { branch: Some("docs"), ..editing() };
    assert!(branches(&[editing(), listed(), later]).is_empty());
}

#[test]
fn a_reset_to_a_commits_parent_takes_it_back() {
    let session = editing().commits("aaaaaa1", "All at once").runs("git reset aaaaaa1^", "");
    assert_eq!(
        accounts(&[session.commits("bbbbbb2", "One part").done()]),
        ["Committed: \"One part\" (bbbbbb2)"]
    );
}

#[test]
fn commits_on_an_earlier_branch_are_only_counted() {
    let session = editing().commits("aaaaaa1", "Round heights").runs(
        "git switch -c dst && git commit -am 'Mend the clocks'",
        "Switched to a new branch 'dst'\n[dst bbbbbb2] Mend the clocks",
    );
    assert_eq!(
        accounts(&[session.done()]),
        ["Committed: \"Mend the clocks\" (bbbbbb2) and 1 more"]
    );
}

#[test]
fn an_answered_request_is_not_reopened_by_a_background_job() {
    let answered = || editing().replies("Rounded all station heights to centimetres.");
    let woken = answered().then(Event::notice(Notice::Context, "The review bot has finished."));
    let state = |session: Session| open(&[session.starts("make deploy")]).join("\n");
    let (told, narrated) = (state(woken), state(answered()));
    assert!(told.contains("no reply: last call"), "{told}");
    assert!(narrated.contains("no reply: \""), "{narrated}");
}

#[test]
fn a_question_about_a_plan_does_not_reject_it() {
    let answered = |words| {
        let plan = json!({"plan": "# Cache tide tables\nText"});
        let refused = asked("Make the lookups quicker")
            .calls("ExitPlanMode", plan)
            .then(Event::result("no", true, None));
        accounts(&[refused.then(Event::typed(Notice::Feedback, words))]).join("\n")
    };
    assert!(answered("No, leave the tables alone").contains("rejected the plan"));
    assert!(!answered("How large would the cache get?").contains("rejected"));
}
