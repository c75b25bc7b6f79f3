//! What logs are built from, as opposed to what was said in them.

use std::path::Path;

use super::Agent;
use crate::model::{Event, Role, Timestamp};

/// The keys of records and the names of their kinds, in the logs whose lines are stored.
const WORDS: &str = include_str!("structure.txt");

/// Whether a log could have this string though nobody wrote it.
pub fn is_structural(string: &str) -> bool {
    WORDS.split_whitespace().any(|word| word.contains(string)) || is_syntax(string)
}

/// Such as `:false,`. A number by itself can be replaced and leave valid JSON.
fn is_syntax(string: &str) -> bool {
    const MARKS: [char; 7] = ['{', '}', '[', ']', ':', ',', ' '];
    let is_literal = |part: &str| ["true", "false", "null"].iter().any(|it| it.contains(part));
    string.split(MARKS).all(is_literal)
}

/// What a connector reads from a log, without any of its text.
#[derive(Default, PartialEq)]
pub struct Outline {
    events: Vec<EventOutline>,
    damaged: u64,
}

#[derive(PartialEq)]
struct EventOutline {
    position: Option<i64>,
    role: Role,
    at: Option<Timestamp>,
    has_text: bool,
    has_input: bool,
    has_output: bool,
}

impl Outline {
    pub fn of(agent: &Agent, log: &Path) -> anyhow::Result<Self> {
        let mut outline = Self::default();
        for piece in agent.connector.read(log, None)? {
            let piece = piece?;
            outline.damaged += piece.damaged;
            let events = piece.upload.iter().flat_map(|upload| &upload.events);
            outline.events.extend(events.map(EventOutline::of));
        }
        Ok(outline)
    }
}

impl EventOutline {
    fn of(event: &Event) -> Self {
        Self {
            position: event.position,
            role: event.role,
            at: event.timestamp,
            has_text: !event.text().is_empty(),
            has_input: event.tool_input_json.is_some(),
            has_output: !event.output().is_empty(),
        }
    }
}
