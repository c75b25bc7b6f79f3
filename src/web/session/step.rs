//! All that one event holds.

use maud::{Markup, html};
use serde_json::Value;

use super::diff;
use crate::model::{RawJson, Role, StoredEvent};
use crate::present::markdown;
use crate::present::{number, safe_lines, start_of};

/// More than this would stall a browser; an export has everything.
const SHOWN_BYTES: usize = 100_000;

pub fn unfolded(event: &StoredEvent) -> Markup {
    match event.role {
        _ if event.is_call() => html! {
            @if !event.body().is_empty() { (prose(event.body())) }
            @if let Some(input) = &event.tool_input_json { (call_input(input)) }
        },
        Role::Tool if event.body().trim().is_empty() => html! { p.hint { "No output." } },
        Role::Tool | Role::System => capped(event.body(), |text| {
            html! { pre.output.failed[event.is_error] { (safe_lines(text)) } }
        }),
        Role::User | Role::Assistant => prose(event.body()),
    }
}

pub fn prose(text: &str) -> Markup {
    capped(text, |text| html! { div.prose { (markdown::html(text)) } })
}

fn capped(text: &str, render: impl Fn(&str) -> Markup) -> Markup {
    let shown = start_of(text, SHOWN_BYTES);
    html! {
        (render(shown))
        @if shown.len() < text.len() {
            p.hint { (number((text.len() - shown.len()) as u64)) " more bytes are in the export." }
        }
    }
}

fn call_input(input: &RawJson) -> Markup {
    let code = |text: &str| capped(text, |text| html! { pre { code.language-any { (text) } } });
    let value = input.read::<Value>().filter(|_| input.text().len() <= 2 * SHOWN_BYTES);
    let Some(value) = value else { return code(&input.values()) };
    let field = |value: &Value| match value {
        Value::String(text) => code(text),
        other => code(&format!("{other:#}")),
    };
    diff::of_input(&value).unwrap_or_else(|| match &value {
        Value::Object(fields) => html! {
            dl.input { @for (name, value) in fields { dt { (name) } dd { (field(value)) } } }
        },
        other => field(other),
    })
}
