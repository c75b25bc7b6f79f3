//! Makes a session of one launch's blocks.

use std::collections::HashMap;

use super::announcements::{
    announcement, cost_reported, hash_after, is_one_off_run, model_named, usage_reported,
};
use super::blocks::{Block, Speaker};
use super::inputs::Unmatched;
use super::thinking::without_thinking;
use crate::agents::documents::Draft;
use crate::agents::slots::{notice, reply, response, with_cost, withdrawn};
use crate::model::{Event, Notice, Role, Starter, Upload};

/// Commands whose argument is a prompt.
const CHAT_MODES: &[&str] = &["/ask ", "/code ", "/architect ", "/context "];

pub struct Chat<'a> {
    draft: Draft,
    inputs: Unmatched<'a>,
    model: Option<String>,
    was_used: bool,
    /// Aider logs what it hands to another mode as if it were typed: the argument of a mode's
    /// command, and the architect's reply.
    handed_on: Option<String>,
    turn_start: i64,
    /// Where the turn began that made each commit, for `/undo`.
    turn_starts: HashMap<String, i64>,
}

impl<'a> Chat<'a> {
    pub fn new(session: Upload, inputs: Unmatched<'a>) -> Self {
        Self {
            draft: Draft::new(session),
            inputs,
            model: None,
            was_used: false,
            handed_on: None,
            turn_start: 0,
            turn_starts: HashMap::new(),
        }
    }

    pub fn add(&mut self, id: &str, line: u32, Block { speaker, text, .. }: Block) {
        let (mut at, mut usage, mut cost) = (None, None, None);
        let event = match speaker {
            Speaker::User if self.is_handed_on(&text) => Some(withdrawn()),
            Speaker::User => {
                at = self.inputs.time_of(&text);
                self.typed(&text)
            }
            Speaker::Model => {
                let said = without_thinking(&text);
                self.handed_on = Some(said.to_owned());
                reply(said.to_owned()).or_else(|| Some(withdrawn()))
            }
            Speaker::Aider => {
                (usage, cost) = (usage_reported(&text), cost_reported(&text));
                self.note(&text);
                announcement(&text)
            }
        };
        self.was_used |= speaker != Speaker::Aider;
        let event = event.map(|event| Event { line_number: Some(line), ..event });
        let slots = response(id, self.model.as_deref(), usage, [event]);
        self.draft.add(id, at, with_cost(slots, cost));
    }

    pub fn into_draft(self) -> Draft {
        if self.was_used { self.draft } else { Draft::default() }
    }

    fn is_handed_on(&mut self, text: &str) -> bool {
        self.handed_on.take().is_some_and(|it| it.split_whitespace().eq(text.split_whitespace()))
    }

    fn typed(&mut self, text: &str) -> Option<Event> {
        let argument = CHAT_MODES.iter().find_map(|mode| text.strip_prefix(mode));
        self.handed_on = argument.map(str::to_owned);
        let prompt = match argument {
            Some(prompt) => prompt,
            None if text.starts_with(['/', '!']) => return notice(Notice::Command, text),
            None if text == "<blank>" => return None,
            None => text,
        };
        self.turn_start = self.draft.next_position();
        Some(Event::message(Role::User, prompt))
    }

    fn note(&mut self, text: &str) {
        let session = &mut self.draft.session;
        self.model = model_named(text).or(self.model.take());
        if let Some(version) = text.strip_prefix("Aider v") {
            session.version = Some(version.to_owned());
        } else if let Some(hash) = hash_after("Commit ", text) {
            self.turn_starts.insert(hash.to_owned(), self.turn_start);
        } else if let Some(start) =
            hash_after("Removed: ", text).and_then(|hash| self.turn_starts.remove(hash))
        {
            self.draft.undo_from(start);
        } else if !self.was_used && session.version.is_none() && is_one_off_run(text) {
            session.findings.started_by = Starter::Script;
        }
    }
}
