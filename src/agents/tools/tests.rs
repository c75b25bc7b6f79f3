//! The actions that calls and results give.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::agents::{AGENTS, tools_of};
use crate::model::{Action, Change, Effect, Event, FileEdit, Passage, RawJson, Role, StoredEvent};

fn counted(provider: &str, tool: &str, input: Value) -> Vec<Action> {
    tools_of(provider).actions(&Event::call(tool, RawJson::of(&input), None))
}

fn shown(provider: &str, tool: &str, input: Value) -> Vec<Action> {
    tools_of(provider).shown_actions(&StoredEvent {
        role: Role::Assistant,
        tool_name: Some(tool.into()),
        tool_input_json: RawJson::of(&input),
        ..StoredEvent::default()
    })
}

fn edit(path: &str, changes: &[(&str, &str)]) -> Action {
    let replace = |&(old, new): &(&str, &str)| Change::Replace { old: old.into(), new: new.into() };
    Action::Edit(FileEdit {
        path: Some(path.into()),
        changes: changes.iter().map(replace).collect(),
    })
}

#[test]
fn an_edit_has_its_texts_only_when_it_is_shown() {
    let change = |old, new| json!({"old_string": old, "new_string": new});
    let input = json!({"file_path": "a.rs", "edits": [change("a", "b"), change("c", "")]});
    assert_eq!(counted("any", "MultiEdit", input.clone()), [edit("a.rs", &[])]);
    assert_eq!(shown("any", "MultiEdit", input), [edit("a.rs", &[("a", "b"), ("c", "")])]);
}

#[test]
fn an_agents_own_names_hold_for_that_agent_alone() {
    let input = json!({"file_path": "a.rs", "old_string": "a", "new_string": "b"});
    assert_eq!(counted("gemini", "replace", input.clone()), [edit("a.rs", &[])]);
    assert_eq!(counted("any", "replace", input.clone()), []);
    assert_eq!(shown("any", "replace", input), [edit("a.rs", &[("a", "b")])]);
}

#[test]
fn stated_effects_outrank_the_input() {
    let call = Event::call("Bash", RawJson::of(&json!({"command": "make"})), None);
    let call = Event { effects: vec![Effect::Edit("a.rs".into())], ..call };
    assert_eq!(tools_of("any").actions(&call), [edit("a.rs", &[])]);
}

#[test]
fn a_patch_in_a_command_is_from_the_commands_folder() {
    let script =
        "apply_patch <<EOF\n*** Begin Patch\n*** Add File: a.rs\n+git commit\n*** End Patch";
    let input = json!({"command": ["bash", "-lc", script], "workdir": "/app"});
    assert_eq!(counted("codex", "shell", input), [edit("/app/a.rs", &[])]);
}

#[test]
fn a_tool_that_views_and_edits_is_told_by_its_command() {
    let call =
        |command| counted("any", "str_replace_editor", json!({"command": command, "path": "a"}));
    assert_eq!(call("view"), [Action::Read { path: "a".into() }]);
    assert_eq!(call("create"), [edit("a", &[])]);
}

#[test]
fn results_give_exit_statuses_and_answers() {
    let answer = r#"User has answered your questions: "Which?"="Blue". You can now continue."#;
    for (provider, output, expected) in [
        ("claude_code", "Exit code 2\nno such file", Action::Exited { status: 2 }),
        (
            "codex",
            "Wall time: 1\nProcess exited with code 3\nOutput:",
            Action::Exited { status: 3 },
        ),
        ("gemini", "Output:\nno\nExit Code: 4\nSignal: (none)", Action::Exited { status: 4 }),
        ("claude_code", answer, Action::Answered { answer: r#""Which?"="Blue""#.into() }),
    ] {
        assert_eq!(tools_of(provider).actions(&Event::result(output, false, None)), [expected]);
    }
}

const MARKERS: &str = "(<<<<<<< SEARCH|=======|>>>>>>> REPLACE|```|\"|\\*\\*\\* (Begin Patch|End Patch|\
                       Move to: é|Add File: a)|@@|[-+ é]|\n|\n){0,24}";

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn a_patch_names_the_same_files_whether_counted_or_shown(text in MARKERS) {
        let files = |actions: Vec<Action>| Vec::from_iter(actions.into_iter().filter_map(|action| {
            if let Action::Edit(edit) = action { edit.path } else { None }
        }));
        let whole = files(shown("any", "apply_patch", json!(text)));
        prop_assert_eq!(files(counted("any", "apply_patch", json!(text))), whole);
    }

    #[test]
    fn a_text_is_split_only_if_it_has_an_edit(text in MARKERS) {
        for passages in AGENTS.iter().filter_map(|agent| (agent.tools.passages)(Role::Assistant, &text)) {
            prop_assert!(passages.iter().any(|it| matches!(it, Passage::Edit(_))));
        }
    }
}
