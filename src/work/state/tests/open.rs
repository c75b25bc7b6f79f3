//! What is open, and what settles it.

use super::*;
use crate::model::Notice;

const TIDES: &str = "Edited, with no commit seen: src/tides.py";
const NOTHING: [&str; 0] = [];

fn interrupted(session: Session) -> Session {
    session.then(Event::notice(Notice::Interrupt, "[Request interrupted by user]"))
}

fn docs_commit() -> Session {
    let session = asked("Mend the manual's typos").edits("README.md");
    session
        .runs("git add README.md && git commit -m Typos", "[fix aaaaaa1] Typos\n 1 file changed")
        .done()
}

#[test]
fn edits_outlast_all_that_is_not_about_them() {
    let other = || asked("Bump the version").edits("VERSION");
    let question = || {
        asked("Which port does the server use?")
            .replies("The server listens on port 8080 by default.")
    };
    let next_year = Some(TimeDelta::days(-365));
    for (case, later) in [
        (
            "stash and pop",
            vec![
                asked("Try it clean")
                    .runs("git stash", "")
                    .runs("git status -s", "")
                    .runs("git stash pop", "")
                    .done(),
            ],
        ),
        ("other files", vec![docs_commit()]),
        (
            "as many files as it edited",
            vec![other().runs("git commit -m V", "[fix aaaaaa1] V\n 1 file changed").done()],
        ),
        (
            "another repository",
            vec![
                asked("Update infra")
                    .runs("cd ../infra && git commit -am V", "[main aaaaaa1] V")
                    .done(),
            ],
        ),
        (
            "another branch",
            vec![Session { branch: Some("main"), ..other() }.commits("aaaaaa1", "V").done()],
        ),
        (
            "another worktree",
            vec![
                Session { cwd: "/home/dev/app/.worktrees/b", ..other() }
                    .commits("aaaaaa1", "V")
                    .done(),
            ],
        ),
        (
            "a teammate",
            vec![Session { device: "laptop", ..other() }.commits("aaaaaa1", "V").done()],
        ),
        ("questions", vec![question(); 20]),
        ("the future", vec![Session { age: next_year, ..other() }.commits("aaaaaa1", "V").done()]),
        (
            "a status that lists it",
            vec![asked("What changed?").runs("git status --short", " M src/tides.py").done()],
        ),
        (
            "a pipe that hides a failure",
            vec![asked("Commit it").runs("git commit -am V | tail -1", "a.py:1: F401").done()],
        ),
        (
            "a wrapper that hides a failure",
            vec![asked("Commit it").runs("rtk git commit -am V", "FAILED: git commit").done()],
        ),
    ] {
        assert_eq!(open(&[vec![editing()], later].concat()), [TIDES], "{case}");
    }
}

#[test]
fn edits_are_settled_by_evidence_about_them() {
    let later = |command, output| asked("Commit it").runs(command, output).done();
    for (case, later) in [
        ("a commit", later("git add src && git commit -m T", "[fix aaaaaa1] T")),
        ("a wrapper", later("rtk git add . && rtk git commit -m T", "ok aaaaaa1")),
        ("a script", later("./ship.sh", "[fix aaaaaa1] T\n 1 file changed")),
        (
            "a new branch",
            later(
                "git switch -c next && git commit -am T",
                "Switched to a new branch 'next'\n[next aaaaaa1] T",
            ),
        ),
        (
            "a clean status",
            later("git status", "On branch fix\nnothing to commit, working tree clean"),
        ),
        ("a status without it", later("git status --short", "?? notes.txt")),
        ("a restore", later("git restore src/tides.py", "")),
        ("a removal", later("rm src/tides.py", "")),
        ("a stash", later("git stash", "")),
        (
            "a pop that lists other files",
            later(
                "git stash && git stash pop",
                "On branch fix\nChanges not staged for commit:\n\tmodified:   a.py\n\nDropped refs/stash@{0} (f3de28e)",
            ),
        ),
        (
            "a pop that git refused",
            later(
                "git stash; git stash pop",
                "error: Your local changes would be overwritten by merge:",
            ),
        ),
        (
            "a commit by hand",
            asked("Wait")
                .then(Event::notice(Notice::Command, "<bash-input>git commit -am T</bash-input>"))
                .then(Event::notice(Notice::Context, "<bash-stdout>[fix aaaaaa1] T</bash-stdout>")),
        ),
        (
            "a hidden session",
            Session { is_hidden: true, ..later("git commit -am T", "[fix aaaaaa1] T") },
        ),
    ] {
        let sessions = [editing(), later];
        assert_eq!(open(&sessions), NOTHING, "{case}");
    }
    assert_eq!(open(&[Session { branch: None, ..editing() }]), NOTHING, "no repository");
}

#[test]
fn edits_through_the_shell_are_open() {
    let session = asked("Rename the unit").runs("sed -i 's/ft/m/' src/tides.py", "").done();
    assert_eq!(open(&[session]), [TIDES]);
}

#[test]
fn git_has_the_last_word_on_edits_and_pushes() {
    let evidence = evidence(&[docs_commit(), editing()]);
    let logs = state_for(&Asker::default(), GitNow::default(), &evidence);
    assert_eq!(logs.for_git.edited, ["/home/dev/app/src/tides.py", "/home/dev/app/README.md"]);
    assert_eq!(logs.for_git.unpushed, ["aaaaaa1"]);
    let changed = Some(["/home/dev/app/README.md"].into());
    let git = GitNow { changed, unpushed: Some([].into()), will_be_asked: true };
    let state = state_for(&Asker::default(), git, &evidence);
    assert_eq!(
        Vec::from_iter(state.open.iter().map(|it| it.item.text())),
        ["Uncommitted edits: README.md"]
    );
    assert_eq!(state.branches, []);
}

#[test]
fn another_devices_work_is_not_the_askers_to_finish() {
    let asker = Asker { device: Some("laptop".into()), ..Asker::default() };
    assert_eq!(state_for(&asker, GitNow::default(), &evidence(&[editing()])).open, []);
}

#[test]
fn a_failure_stands_until_its_own_tests_run_again() {
    let output = "FAILED tests/test_a.py::test_rejected_and_aborted - assert 1\n1 failed";
    let failing = || asked("Run the tests").fails("pytest", output).done();
    let item = "Failed when last run: `pytest` (tests/test_a.py::test_rejected_and_aborted)";
    let later = |command, output| asked("Try again").runs(command, output).done();
    for other in [
        docs_commit(),
        later("npm test", "4 passed"),
        later("pytest tests/b.py", "1 passed"),
        Session { branch: Some("main"), ..later("pytest", "9 passed") },
    ] {
        assert_eq!(open(&[failing(), other]), [item]);
    }
    assert_eq!(open(&[failing(), later("uv run pytest -q", "9 passed")]), NOTHING);
    assert_eq!(open(&[failing(), later("pytest >log; echo over", "over")]), NOTHING);
    let mended =
        asked("Mend it").fails("pytest", output).edits("a.py").commits("aaaaaa1", "Mend").done();
    assert_eq!(open(&[mended]), NOTHING);
}

#[test]
fn only_a_failure_of_the_code_is_one() {
    let run = |command, output| open(&[asked("Run the tests").fails(command, output).done()]);
    assert_eq!(run("pytest", "bash: pytest: command not found"), NOTHING);
    let usage =
        format!("Error: unknown flag: --all\n{}", "  --some-flag  What it does\n".repeat(90));
    assert_eq!(run("golangci-lint run --all", &usage), NOTHING);
    assert_eq!(run("npm test", "listen EPERM: operation not permitted"), NOTHING);
    assert_eq!(run("git stash && pytest; git stash pop", "1 failed"), NOTHING);
    assert_eq!(run("./setup.sh && pytest", "no database"), NOTHING);
    let timeout = "FAILED a.py::test_fetch - Command timed out\n1 failed";
    assert_eq!(run("pytest", timeout), ["Failed when last run: `pytest` (a.py::test_fetch)"]);
    let piped = asked("Run the tests").runs("pytest | tail -1", "2 failed, 3 passed").done();
    assert_eq!(open(&[piped]), ["Failed when last run: `pytest`"]);
}

#[test]
fn a_refused_commit_is_told_with_its_error() {
    let output = "ruff.....................Failed\n- hook id: ruff";
    let refused = editing().asks("commit this").fails("git commit -am T", output).done();
    assert_eq!(
        open(std::slice::from_ref(&refused)),
        ["A hook refused the commit: \"ruff Failed\"", TIDES]
    );
    assert_eq!(open(&[refused.commits("aaaaaa1", "T").done()]), NOTHING);
}

#[test]
fn a_session_that_was_killed_leaves_its_request_open() {
    let killed = || {
        asked("Migrate the station table")
            .replies("Now the tests:")
            .starts("cd db && ./migrate --all")
    };
    let item = "Log ends with no reply: \"Migrate the station table\"; last call, with no result: `./migrate --all`";
    assert_eq!(open(&[killed()]), [item]);
    assert!(state(&[killed()]).stop.unwrap().account.item.is_empty());
    let alike = asked("What does the station table migrate to?")
        .replies("It would move to the second schema version.");
    assert_eq!(open(&[killed(), alike]), [item]);
    assert_eq!(open(&[killed(), asked("Migrate the station table.").done()]), NOTHING);
    assert_eq!(open(&[killed(), asked("Finish it").commits("aaaaaa1", "Migrate").done()]), NOTHING);
    let running = state(&[Session { age: Some(TimeDelta::minutes(1)), ..killed() }]);
    assert!(running.stop.unwrap().account.item.is_running);
    assert!(running.open[0].item.text().starts_with("Under way when last seen"));
}

#[test]
fn a_courtesy_or_a_nudge_opens_no_request() {
    let answered =
        || asked("Why is the total off?").replies("The invoice total was rounded twice.");
    for last in [
        "thanks",
        "hi",
        "exit",
        "Thanks, that worked perfectly!",
        "감사합니다",
        "see you tomorrow",
        "never mind",
    ] {
        assert_eq!(open(&[answered().asks(last)]), NOTHING, "{last}");
    }
    assert_eq!(open(&[interrupted(editing().asks("commit this"))]), [TIDES]);
    let cut = interrupted(
        asked("Add a thank-you page").replies("The form looks right, so the page is next."),
    );
    assert_eq!(open(&[cut]), ["Interrupted request: \"Add a thank-you page\""]);
    let resumed = interrupted(interrupted(asked("Translate the landing page")).asks("go on"));
    assert_eq!(open(&[resumed]), ["Interrupted request: \"Translate the landing page\""]);
}

#[test]
fn a_plan_that_was_never_ticked_off_is_done_once_it_is_committed() {
    let steps = [("Parse the feed", "pending"), ("Draw the chart", "pending")];
    let planned = || asked("Add tide charts").plans(&steps);
    assert_eq!(
        open(&[planned().done()]),
        ["Plan steps not ticked off: Parse the feed; Draw the chart"]
    );
    assert_eq!(open(&[planned().edits("a.py").commits("aaaaaa1", "Add charts").done()]), NOTHING);
    let clean =
        asked("Is it clean?").runs("git status", "nothing to commit, working tree clean").done();
    assert_eq!(open(&[planned().edits("a.py").done(), clean]), NOTHING);
    let steps =
        [("Parse the feed", "completed"), ("Draw the chart", "pending"), ("Label axes", "pending")];
    let halfway =
        asked("Add tide charts").plans(&steps).edits("a.py").commits("aaaaaa1", "Parse").done();
    assert_eq!(open(&[halfway]), ["Plan steps not ticked off: Draw the chart; Label axes"]);
    let tested =
        asked("Add tide charts").plans(&steps).edits("a.py").runs("pytest", "9 passed").done();
    assert!(open(&[tested]).contains(&"Plan steps not ticked off: Label axes".to_owned()));
}

#[test]
fn a_question_and_next_steps_stand_until_work_goes_on() {
    let reply = "Spring tides are correct again.\n\nNext steps:\n- Backfill old tables\n\nShould the repeated hour be shown twice?";
    let asking = || asked("Check the clock change").replies(reply);
    let expected = [
        "Next steps it named: Backfill old tables",
        "Asked the user, no answer: \"Should the repeated hour be shown twice?\"",
    ];
    assert_eq!(open(&[asking()]), expected);
    assert_eq!(open(&[asking(), asked("Which port is used?").replies("Port 8080.")]), expected);
    assert_eq!(open(&[asking(), docs_commit()]), NOTHING);
    let waiting = asked("Add a cache")
        .calls("AskUserQuestion", json!({"questions": [{"question": "Which store?"}]}));
    assert_eq!(
        open(&[waiting]),
        ["Waiting for the user: \"Add a cache\"", "Asked the user, no answer: \"Which store?\""]
    );
}
