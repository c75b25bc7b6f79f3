//! A tool's edit as a diff, in whichever way its agent wrote it.

use std::time::Duration;

use maud::{Markup, html};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::model::patch;

const PATH: &[&str] = &["file_path", "filePath", "path", "notebook_path"];
const OLD: &[&str] = &["old_string", "oldString", "old_str", "oldText", "old_text"];
const NEW: &[&str] = &["new_string", "newString", "new_str", "newText", "new_text"];
const WHOLE: &[&str] = &["content", "contents", "file_text", "new_source"];
/// After this the diff is still right, but no longer the shortest.
const PATIENCE: Duration = Duration::from_millis(10);

/// `None` if the input is no edit.
pub fn of_input(input: &Value) -> Option<Markup> {
    let lines = patch(input).map(patch_lines).or_else(|| replacements(input))?;
    Some(html! {
        div.diff {
            @if let Some(path) = field(input, PATH) { div.file { (path) } }
            (lines)
        }
    })
}

fn field<'a>(input: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| input.get(name)?.as_str())
}

fn patch(input: &Value) -> Option<&str> {
    match input {
        Value::String(text) => Some(text.as_str()).filter(|text| text.contains(patch::OPENING)),
        Value::Array(items) => items.iter().find_map(patch),
        Value::Object(fields) if field(input, PATH).is_none() => fields.values().find_map(patch),
        _ => None,
    }
}

fn patch_lines(patch: &str) -> Markup {
    html! {
        @for text in patch.lines().filter(|text| ![patch::OPENING, "*** End Patch"].contains(text)) {
            @match text.split_at_checked(1) {
                Some(("+", rest)) => (line(ChangeTag::Insert, rest)),
                Some(("-", rest)) => (line(ChangeTag::Delete, rest)),
                Some((" ", rest)) => (line(ChangeTag::Equal, rest)),
                Some(("*" | "@", _)) => div.file { (text.trim_start_matches("*** ")) },
                _ => (line(ChangeTag::Equal, text)),
            }
        }
    }
}

fn replacements(input: &Value) -> Option<Markup> {
    if let Some(edits) = input.get("edits").and_then(Value::as_array) {
        let edits: Vec<_> = edits.iter().map(replacements).collect::<Option<_>>()?;
        return Some(html! { @for edit in edits { div.hunk { (edit) } } });
    }
    let new = field(input, NEW).or(field(input, PATH).and(field(input, WHOLE)))?;
    let [old, new] =
        [field(input, OLD).unwrap_or_default(), new].map(|text| Vec::from_iter(text.lines()));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
    Some(html! { @for change in diff.iter_all_changes() { (line(change.tag(), change.value())) } })
}

fn line(change: ChangeTag, text: &str) -> Markup {
    match change {
        ChangeTag::Insert => html! { ins { (text) } },
        ChangeTag::Delete => html! { del { (text) } },
        ChangeTag::Equal => html! { span { (text) } },
    }
}

#[test]
fn replacements_and_patches_become_the_same_diff() {
    use serde_json::json;
    let expected = r#"<div class="diff"><span>a</span><del>&lt;b&gt;</del><ins>c</ins></div>"#;
    for input in [
        json!({ "old_string": "a\n<b>", "new_string": "a\nc" }),
        json!({ "input": "*** Begin Patch\n a\n-<b>\n+c\n*** End Patch" }),
    ] {
        assert_eq!(of_input(&input).unwrap().0, expected);
    }
    assert!(of_input(&json!({ "command": "ls" })).is_none());
}
