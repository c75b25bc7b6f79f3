//! What a tool call does, read from the names and inputs that agents have in common.

use std::borrow::Cow;

use serde::Deserialize;

use crate::model::json::lenient;
use crate::model::{Effect, Event, PlanItem, patch, paths};

const EDIT_TOOLS: &[&str] =
    &["edit", "write", "multiedit", "notebookedit", "edit_file", "write_file", "create_file"];
const SHELL_TOOLS: &[&str] = &[
    "bash",
    "powershell",
    "shell",
    "shell_command",
    "exec_command",
    "local_shell",
    "run_shell_command",
];
const PLAN_TOOLS: &[&str] = &["todowrite", "todo_write", "write_todos", "update_plan"];
const PATCH_TOOL: &str = "apply_patch";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    #[serde(alias = "notebook_path", alias = "path", alias = "filePath")]
    file_path: Option<String>,
    #[serde(alias = "cmd")]
    command: Option<Words>,
    #[serde(alias = "patch", alias = "patchText", alias = "raw", deserialize_with = "lenient")]
    input: String,
    #[serde(deserialize_with = "lenient")]
    workdir: Option<String>,
    #[serde(alias = "plan", deserialize_with = "lenient")]
    todos: Option<Vec<Step>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Words {
    Line(String),
    Split(Vec<String>),
}

#[derive(Deserialize)]
struct Step {
    #[serde(alias = "step", alias = "description")]
    content: String,
    #[serde(default)]
    status: String,
}

/// What the event says it does, else what a call to a well-known tool does.
pub fn effects_of(event: &Event) -> Cow<'_, [Effect]> {
    match event.effects.is_empty() && event.is_call() {
        true => inferred(event).unwrap_or_default().into(),
        false => event.effects.as_slice().into(),
    }
}

fn inferred(call: &Event) -> Option<Vec<Effect>> {
    let tool = call.tool_name.as_deref()?.to_ascii_lowercase();
    let input = || call.tool_input_json.as_ref()?.read::<Input>();
    Some(match tool.as_str() {
        tool if EDIT_TOOLS.contains(&tool) => vec![Effect::Edit(input()?.file_path?)],
        tool if SHELL_TOOLS.contains(&tool) => {
            let Input { command, workdir, .. } = input()?;
            let line = match command? {
                Words::Line(line) => line,
                Words::Split(words) => crate::model::command_line(&words),
            };
            match line.contains(PATCH_TOOL) && line.contains(patch::OPENING) {
                true => patch_edits(&line, workdir.as_deref()),
                false => vec![Effect::Command(line)],
            }
        }
        tool if PLAN_TOOLS.contains(&tool) => {
            let item = |step: Step| PlanItem {
                done: matches!(step.status.as_str(), "completed" | "cancelled"),
                text: step.content,
            };
            vec![Effect::Plan(input()?.todos?.into_iter().map(item).collect())]
        }
        PATCH_TOOL => patch_edits(&input()?.input, None),
        _ => return None,
    })
}

fn patch_edits(text: &str, folder: Option<&str>) -> Vec<Effect> {
    patch::files(text).map(|path| Effect::Edit(paths::resolve(folder, path))).collect()
}
