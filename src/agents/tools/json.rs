//! Tool inputs and outputs, in the shapes that agents have in common.

use serde::Deserialize;

use crate::agents::content::Text;
use crate::model::RawJson;
use crate::model::json::mend_surrogates;

pub fn tidy_input(input: RawJson) -> Option<RawJson> {
    match input.read::<String>() {
        Some(text) => input_from_text(&text),
        None => Some(on_one_line(input)),
    }
}

/// An input that was logged as text: an object if it spells one, else an object that holds it.
pub fn input_from_text(text: &str) -> Option<RawJson> {
    let object = text.starts_with('{').then(|| RawJson::parse(mend_surrogates(text)));
    object.flatten().or_else(|| RawJson::of(&serde_json::json!({ "input": text })))
}

/// Drops the indentation and line endings of the document that the value came from.
fn on_one_line(value: RawJson) -> RawJson {
    let parsed = value.text().contains('\n').then(|| value.read::<serde_json::Value>());
    parsed.flatten().and_then(|parsed| RawJson::of(&parsed)).unwrap_or(value)
}

/// The text of a result or error that may be any JSON.
pub fn output_text(value: Option<RawJson>) -> String {
    #[derive(Deserialize)]
    struct Wrapped {
        #[serde(alias = "message", alias = "content", alias = "contents")]
        output: String,
    }
    let Some(value) = value else { return String::new() };
    let text = match value.text().as_bytes().first() {
        Some(b'"') => value.read(),
        Some(b'{') => value.read().map(|Wrapped { output }| output),
        _ => value.read().map(|Text(text)| text).filter(|text| !text.is_empty()),
    };
    text.unwrap_or_else(|| on_one_line(value).text().to_owned())
}

/// Whether a result is an object that gives a command's exit code, and that is not 0.
pub fn exited_badly(value: Option<&RawJson>) -> bool {
    #[derive(Deserialize)]
    struct Exit {
        #[serde(alias = "exitCode", alias = "exitCodeV2")]
        exit: i64,
    }
    value.and_then(RawJson::read).is_some_and(|Exit { exit }| exit != 0)
}
