//! A session as clean text for a model to read.

mod budget;
mod message;
mod render;
#[cfg(test)]
mod tests;

use super::tokens::{Encoding, count_tokens};
use crate::model::{Decision, Event, Role, Timestamp};
use message::Source;

#[derive(Clone, Debug)]
pub struct TranscriptOptions {
    /// Both calls and their results.
    pub include_tool_calls: bool,
    /// Applies to a call's input too.
    pub tool_output_max_chars: usize,
    pub strip_noise: bool,
    pub redact_secrets: bool,
    /// The most tokens that [`SessionTranscript::render`] may give.
    pub token_budget: Option<usize>,
    pub token_encoding: Encoding,
}

impl Default for TranscriptOptions {
    fn default() -> Self {
        Self {
            include_tool_calls: false,
            tool_output_max_chars: 500,
            strip_noise: true,
            redact_secrets: true,
            token_budget: None,
            token_encoding: Encoding::Cl100kBase,
        }
    }
}

/// What is known of a session apart from its messages.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TranscriptMetadata {
    pub project: Option<String>,
    pub provider: Option<String>,
    pub git_branch: Option<String>,
    pub files_edited: Vec<String>,
    pub commits: Vec<String>,
    /// The project's earlier decisions, which this session may reverse.
    pub known_decisions: Vec<Decision>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SessionMessage {
    pub role: Role,
    pub content: String,
    pub timestamp: Option<Timestamp>,
    pub tool_name: Option<String>,
    /// Messages just before this one were left out to meet the budget.
    pub follows_gap: bool,
}

/// Consecutive messages with one role.
#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub turn_index: usize,
    pub role: Role,
    pub combined_text: String,
    pub timestamp: Option<Timestamp>,
    pub message_count: usize,
    pub token_count: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SessionTranscript {
    pub session_id: String,
    pub messages: Vec<SessionMessage>,
    pub turns: Vec<Turn>,
    /// The goal, whole whatever the budget: the first prompt, else the first command or task.
    pub first_user_message: Option<String>,
    /// The outcome, whole whatever the budget.
    pub last_assistant_message: Option<String>,
    /// Of the rendered text.
    pub total_tokens: usize,
    pub metadata: TranscriptMetadata,
    /// The metadata as text, within its share of the budget.
    header: String,
}

impl SessionTranscript {
    /// The text that a model is sent.
    pub fn render(&self) -> String {
        render::transcript(&self.header, &self.messages)
    }
}

/// Takes events in source order. Over budget, it keeps the goal, the ending, every prompt that it
/// can, and then the newest of the rest.
pub fn build_transcript(
    session_id: &str,
    events: &[Event],
    metadata: TranscriptMetadata,
    options: &TranscriptOptions,
) -> SessionTranscript {
    let source = Source::new(events, options);
    let (goal, outcome) = (source.goal(), source.outcome());
    let header = render::header(&metadata, options);
    let messages = match options.token_budget {
        Some(limit) => {
            let ends = [&goal, &outcome].map(|end| end.as_ref().map(|(index, _)| *index));
            budget::select(&source, ends, &header, limit, options.token_encoding)
        }
        None => source.indexes().filter_map(|index| source.message(index)).collect(),
    };
    SessionTranscript {
        session_id: session_id.to_owned(),
        turns: detect_turns(&messages, options.token_encoding),
        first_user_message: goal.map(|(_, text)| text),
        last_assistant_message: outcome.map(|(_, text)| text),
        total_tokens: count_tokens(&render::transcript(&header, &messages), options.token_encoding),
        messages,
        metadata,
        header,
    }
}

pub fn detect_turns(messages: &[SessionMessage], encoding: Encoding) -> Vec<Turn> {
    let turn = |(turn_index, run): (usize, &[SessionMessage])| {
        let texts: Vec<&str> = run.iter().map(|message| message.content.as_str()).collect();
        let combined_text = texts.join("\n");
        Turn {
            turn_index,
            role: run[0].role,
            timestamp: run[0].timestamp,
            message_count: run.len(),
            token_count: count_tokens(&combined_text, encoding),
            combined_text,
        }
    };
    messages.chunk_by(|one, next| one.role == next.role).enumerate().map(turn).collect()
}
