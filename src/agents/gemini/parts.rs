//! Content and token counts in the shapes of Google's API, which Qwen Code logs too.

use serde::Deserialize;

use crate::agents::content::join_lines;
use crate::agents::slots::or_images;
use crate::model::json::lenient;
use crate::model::{RawJson, Usage};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Part {
    text: Option<String>,
    #[serde(deserialize_with = "lenient")]
    thought: bool,
    #[serde(alias = "fileData", deserialize_with = "lenient")]
    inline_data: Option<Attachment>,
    pub function_call: Option<FunctionCall>,
    pub function_response: Option<FunctionResponse>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    mime_type: String,
}

#[derive(Deserialize)]
pub struct FunctionCall {
    pub id: Option<String>,
    pub name: String,
    pub args: Option<RawJson>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FunctionResponse {
    pub id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub response: Outcome,
}

#[derive(Default, Deserialize)]
pub struct Outcome {
    pub output: Option<RawJson>,
    pub error: Option<RawJson>,
}

/// Written as a string, as one part or as a list of them.
#[derive(Default, Deserialize)]
#[serde(from = "RawJson")]
pub struct Parts(pub Vec<Part>);

impl From<RawJson> for Parts {
    fn from(json: RawJson) -> Self {
        let part = |json: &RawJson| match json.read() {
            Some(text) => Some(Part { text: Some(text), ..Part::default() }),
            None => json.read(),
        };
        let list = json.read::<Vec<RawJson>>().unwrap_or_else(|| vec![json]);
        Self(list.iter().filter_map(part).collect())
    }
}

impl Parts {
    /// Takes out the text of a message in the user's name. Images beside a result are the tool's.
    pub fn take_prompt(&mut self) -> String {
        let has_results = self.0.iter().any(|part| part.function_response.is_some());
        let attachments = self.0.iter().filter_map(|part| part.inline_data.as_ref());
        let images = attachments.filter(|it| it.mime_type.starts_with("image/")).count();
        let text = self.take_text();
        if has_results { text } else { or_images(&text, images).into_owned() }
    }

    /// Takes out the text that is not thinking.
    pub fn take_text(&mut self) -> String {
        join_lines(
            self.0.iter_mut().filter(|part| !part.thought).filter_map(|part| part.text.take()),
        )
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Tokens {
    #[serde(alias = "promptTokenCount", alias = "input_token_count")]
    input: u64,
    #[serde(alias = "candidatesTokenCount", alias = "output_token_count")]
    output: u64,
    #[serde(alias = "cachedContentTokenCount", alias = "cached_content_token_count")]
    cached: u64,
    #[serde(alias = "thoughtsTokenCount", alias = "thoughts_token_count")]
    thoughts: u64,
    #[serde(alias = "toolUsePromptTokenCount")]
    tool: u64,
    #[serde(alias = "totalTokenCount", alias = "total_token_count")]
    total: u64,
}

impl From<Tokens> for Usage {
    fn from(Tokens { input, output, cached, thoughts, tool, total }: Tokens) -> Self {
        // Google counts thinking apart from the output, other providers as part of it.
        let includes_thoughts = input.checked_add(output) == Some(total);
        Self {
            input: input.saturating_sub(cached).saturating_add(tool),
            output: if includes_thoughts { output } else { output.saturating_add(thoughts) },
            cache_read: cached,
            cache_creation: 0,
            reasoning: thoughts,
        }
    }
}
