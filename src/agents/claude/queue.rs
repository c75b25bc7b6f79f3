//! Prompts typed while the agent was working. One that is taken into the running turn is removed
//! from the queue, and some versions log it nowhere else.

use std::collections::VecDeque;

use super::records::{Record, read};
use crate::agents::content::Text;
use crate::agents::wrappers::typed_part;
use crate::model::{Event, Role};

const MAX_WAITING: usize = 64;

#[derive(Default)]
pub struct Queue {
    /// `None` for what no person typed, such as word that a background task has ended.
    waiting: VecDeque<Option<Event>>,
    /// Taken in since the last response, and not yet seen in a record of their own.
    absorbed: Vec<Event>,
}

impl Queue {
    pub fn operate(&mut self, record: &Record) {
        let prompt = || prompt_in(record);
        match record.operation.as_deref().unwrap_or_default() {
            "enqueue" if self.waiting.len() < MAX_WAITING => self.waiting.push_back(prompt()),
            "dequeue" => drop(self.waiting.pop_front()),
            "popAll" => self.waiting.clear(),
            "remove" => {
                let removed = match record.content {
                    Some(_) => self.take_named(prompt()),
                    None => self.waiting.pop_front().flatten(),
                };
                let was_sent = record.reason.as_deref().is_none_or(|it| it == "absorbed_mid_turn");
                self.absorbed.extend(removed.filter(|_| was_sent));
            }
            _ => {}
        }
    }

    fn take_named(&mut self, named: Option<Event>) -> Option<Event> {
        let text = named.as_ref().map(Event::text);
        let index = self.waiting.iter().position(|it| it.as_ref().map(Event::text) == text);
        index.and_then(|index| self.waiting.remove(index)).flatten().or(named)
    }

    /// This version gives queued prompts records of their own.
    pub fn forget_absorbed(&mut self) {
        self.absorbed.clear();
    }

    /// A turn begins with this prompt. What still waits was left by a process that has ended.
    pub fn begin_turn(&mut self, prompt: &str) {
        self.waiting.clear();
        self.absorbed.retain(|absorbed| absorbed.text() != prompt);
    }

    /// The prompts that the next response is the first to see, with their keys.
    pub fn take_absorbed(&mut self) -> impl Iterator<Item = Event> {
        self.absorbed.drain(..).enumerate().map(|(index, prompt)| {
            let queued_at = prompt.timestamp.unwrap_or_default().micros();
            Event { key: Some(format!("queued@{queued_at}#{index}")), ..prompt }
        })
    }

    pub fn holds_text(&self) -> bool {
        !self.absorbed.is_empty() || self.waiting.iter().any(Option::is_some)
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
