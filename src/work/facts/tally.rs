//! Counters and token usage.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::model::{Event, Role, Timestamp, Usage};

/// The lines of one response may be interleaved with those of a few others.
const RECENT_RESPONSES: usize = 8;
const MAX_MODELS: usize = 64;
const UNKNOWN_MODEL: &str = "unknown";

/// Counts by the start of a quarter hour and by model, which is empty for what used no tokens.
pub type Activity = BTreeMap<(Timestamp, String), ActivityCounts>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ActivityCounts {
    pub messages: u64,
    pub prompts: u64,
    pub usage: Usage,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub first_at: Option<Timestamp>,
    pub last_at: Option<Timestamp>,
    pub messages: u64,
    pub user_turns: u64,
    pub assistant_turns: u64,
    /// Assistant events that are not tool calls.
    pub assistant_texts: u64,
    pub tool_calls: u64,
    words: u64,
    pub usage: BTreeMap<String, Usage>,
    responses: VecDeque<Response>,
    follows_assistant: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Response {
    id: String,
    is_counted: bool,
    usage: Usage,
}

impl Tally {
    pub fn tokens_estimate(&self) -> u64 {
        self.words * 13 / 10
    }

    pub(super) fn add(&mut self, event: &Event, activity: &mut Activity) {
        let at = event.timestamp.unwrap_or_default();
        let slot = at.quarter_hour();
        let spent = self.add_response(event);
        if spent != Usage::default() {
            let has_room =
                |model: &&str| self.usage.len() < MAX_MODELS || self.usage.contains_key(*model);
            let model = event.model.as_deref().filter(has_room).unwrap_or(UNKNOWN_MODEL);
            *self.usage.entry(model.to_owned()).or_default() += spent;
            activity.entry((slot, model.to_owned())).or_default().usage += spent;
        }
        if !event.is_shown() {
            return;
        }
        self.first_at = self.first_at.into_iter().chain(event.timestamp).min();
        self.last_at = self.last_at.max(event.timestamp);
        self.messages += 1;
        self.user_turns += u64::from(event.is_prompt());
        self.tool_calls += u64::from(event.is_call());
        self.assistant_texts += u64::from(event.role == Role::Assistant && !event.is_call());
        if matches!(event.role, Role::User | Role::Assistant) {
            self.words += event.text().split_whitespace().count() as u64;
        }
        self.follows_assistant = event.role == Role::Assistant;
        let counts = activity.entry((slot, String::new())).or_default();
        counts.messages += 1;
        counts.prompts += u64::from(event.is_prompt());
    }

    /// Counts the event's response if it is new, and returns the usage not yet counted for it.
    fn add_response(&mut self, event: &Event) -> Usage {
        let reported = event.usage.unwrap_or_default();
        let is_assistant = event.role == Role::Assistant;
        let Some(id) = &event.response_id else {
            let continues = event.is_call() && self.follows_assistant;
            self.assistant_turns += u64::from(is_assistant && !continues);
            return reported;
        };
        let known = self.responses.iter().position(|response| response.id == *id);
        let mut response = (known.and_then(|index| self.responses.remove(index)))
            .unwrap_or_else(|| Response { id: id.clone(), ..Response::default() });
        self.assistant_turns += u64::from(is_assistant && !response.is_counted);
        response.is_counted |= is_assistant;
        let growth = reported.zip(response.usage, u64::saturating_sub);
        response.usage += growth;
        self.responses.truncate(RECENT_RESPONSES - 1);
        self.responses.push_front(response);
        growth
    }
}
