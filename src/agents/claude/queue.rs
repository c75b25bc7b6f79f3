//! Prompts typed while the agent was working. One that is taken into the running turn is removed
//! from the queue, and some versions log it nowhere else.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::records::{Record, read};
use crate::agents::content::Text;
use crate::agents::wrappers::typed_part;
use crate::model::{Event, Role};

const MAX_WAITING: usize = 64;

/// Holds only what a person typed: word of background tasks is queued too, but not in turn.
#[derive(Default, Serialize, Deserialize)]
pub struct Queue {
    #[serde(skip)]
    waiting: VecDeque<Event>,
    /// Taken in since the last response, and not yet seen in a record of their own.
    #[serde(skip)]
    absorbed: Vec<Event>,
    /// Hashes of those given out in this turn, whose own record may still come.
    given: Vec<u64>,
}

impl Queue {
    pub fn operate(&mut self, record: &Record) {
        match record.operation.as_deref().unwrap_or_default() {
            "enqueue" if self.waiting.len() < MAX_WAITING => self.waiting.extend(prompt_in(record)),
            "popAll" => self.waiting.clear(),
            "remove" => {
                let removed = match record.content {
                    Some(_) => prompt_in(record).map(|named| self.take_named(named)),
                    None => self.waiting.pop_front(),
                };
                let was_sent = record.reason.as_deref().is_none_or(|it| it == "absorbed_mid_turn");
                self.absorbed.extend(removed.filter(|_| was_sent));
            }
            _ => {}
        }
    }

    fn take_named(&mut self, named: Event) -> Event {
        let index = self.waiting.iter().position(|prompt| prompt.text() == named.text());
        index.and_then(|index| self.waiting.remove(index)).unwrap_or(named)
    }

    /// This version gives what was queued a record of its own. Returns whether that is news.
    pub fn note_record(&mut self, text: &str) -> bool {
        self.absorbed.clear();
        let index = self.given.iter().position(|given| *given == xxh3_64(text.as_bytes()));
        index.map(|index| self.given.remove(index)).is_none()
    }

    /// A turn begins with this prompt. What waited has been sent, or was left by an ended process.
    pub fn begin_turn(&mut self, prompt: &str) {
        self.waiting.clear();
        self.given.clear();
        self.absorbed.retain(|absorbed| absorbed.text() != prompt);
    }

    /// The prompts that the next response is the first to see, with their keys.
    pub fn take_absorbed(&mut self) -> impl Iterator<Item = Event> {
        self.given.extend(self.absorbed.iter().map(|prompt| xxh3_64(prompt.text().as_bytes())));
        self.given.truncate(MAX_WAITING);
        self.absorbed.drain(..).enumerate().map(|(index, prompt)| {
            let queued_at = prompt.timestamp.unwrap_or_default().micros();
            Event { key: Some(format!("queued@{queued_at}#{index}")), ..prompt }
        })
    }

    pub fn holds_text(&self) -> bool {
        !self.absorbed.is_empty() || !self.waiting.is_empty()
    }
}

fn prompt_in(record: &Record) -> Option<Event> {
    let Text(text) = read(record.content)?;
    let typed = typed_part(&text).ok()?;
    let first_word = typed.split_whitespace().next()?;
    let is_command = first_word.strip_prefix('/').is_some_and(|name| !name.contains('/'));
    let is_typed = !is_command && !typed.starts_with(r#"{"task_id""#);
    is_typed.then(|| Event { timestamp: record.timestamp, ..Event::message(Role::User, typed) })
}
