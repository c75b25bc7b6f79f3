//! `~/.cursor/projects/<folder>/agent-transcripts`: JSON lines, formerly plain text. They have no
//! ids and no tool results.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::{DateTime, Utc};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::messages::Message;
use super::todos::Todos;
use super::workspace::Readings;
use super::{PROVIDER, TOOLS, TRANSCRIPTS};
use crate::agents::content::Block;
use crate::agents::documents::{self, Draft};
use crate::agents::files::{file_name, file_stem, folder_name, has_extension, read_text};
use crate::agents::lines::{self, LineParser};
use crate::agents::slots::keyed;
use crate::agents::{Head, Pieces};
use crate::model::{Event, RawJson, Timestamp, Upload};

const CALL: &str = "[Tool call]";

#[derive(Deserialize)]
struct Line {
    role: Option<String>,
    #[serde(rename = "type")]
    kind: Option<IgnoredAny>,
    message: Option<RawJson>,
}

pub fn begins(head: &Head) -> bool {
    head.text().contains("<user_query>")
        && head
            .records()
            .any(|line: Line| line.role.is_some() && line.message.is_some() && line.kind.is_none())
}

pub fn read(path: &Path, state: Option<&str>) -> anyhow::Result<Pieces> {
    if !has_extension(path, "txt") {
        return lines::read::<Parser>(path, state);
    }
    let (mut parser, mut events) = (Parser::default(), Vec::new());
    let text = read_text(path)?;
    let lines: Vec<(u32, &str)> = (1..).zip(text.lines()).collect();
    for turn in lines.chunk_by(|_, (_, next)| role_of(next).is_none()) {
        let Some(message) = message_in_text(turn) else { continue };
        let first = events.len();
        parser.add(path, message, &mut events);
        find_lines(&mut events[first..], turn);
    }
    let session = Upload { events, ..parser.session(path).unwrap_or_default() };
    Ok(documents::one(state, Draft::new(session)))
}

#[derive(Default, Serialize, Deserialize)]
struct Parser {
    messages: i64,
    latest_at: Option<Timestamp>,
    /// As a message states it, which few do.
    cwd: Option<String>,
    readings: Readings,
    todos: Todos,
}

impl LineParser for Parser {
    fn record(
        &mut self,
        path: &Path,
        _: i64,
        json: &str,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<()> {
        if let Line { role: Some(role), message: Some(message), .. } = serde_json::from_str(json)? {
            self.add(path, Message { role, ..serde_json::from_str(message.text())? }, events);
        }
        Ok(())
    }

    fn session(&self, path: &Path) -> Option<Upload> {
        // With no time in it, the file's own is the best there is.
        let modified =
            || Some(DateTime::<Utc>::from(path.metadata().ok()?.modified().ok()?).into());
        let guessed_at = self.latest_at.is_none().then(modified).flatten();
        (self.messages > 0).then(|| Upload {
            cwd: self.cwd.clone().or_else(|| self.readings.folder(project_name(path)?)),
            started_at: guessed_at,
            ended_at: guessed_at,
            is_sidechain: parent_of(path).is_some(),
            parent_id: parent_of(path).map(str::to_owned),
            ..Upload::new(PROVIDER, file_stem(path))
        })
    }
}

impl Parser {
    fn add(&mut self, path: &Path, message: Message, events: &mut Vec<Event>) {
        self.messages += 1;
        let id = self.messages.to_string();
        let mut reading = message.read(&id, parent_of(path).is_some());
        self.latest_at = reading.at.or(self.latest_at);
        self.cwd = self.cwd.take().or(reading.cwd);
        self.todos.follow(&mut reading.slots);
        // No result will follow, so a call is taken to have worked.
        for call in reading.slots.iter_mut().flatten().filter(|event| event.is_call()) {
            call.tool_output_text = Some(String::new());
            if let Some(name) = project_name(path) {
                TOOLS.actions(call).into_iter().for_each(|action| self.readings.note(name, action));
            }
        }
        events.extend(keyed(&id, Some(self.messages), self.latest_at, reading.slots));
    }
}

/// The name of the folder that Cursor keeps for the transcript's project.
pub fn project_name(log: &Path) -> Option<&str> {
    log.ancestors().find(|folder| file_name(folder) == TRANSCRIPTS)?.parent().map(file_name)
}

fn parent_of(log: &Path) -> Option<&str> {
    (folder_name(log, 1) == "subagents").then(|| folder_name(log, 2))
}

fn role_of(line: &str) -> Option<&str> {
    line.trim_end().strip_suffix(':').filter(|role| matches!(*role, "user" | "assistant"))
}

fn message_in_text(turn: &[(u32, &str)]) -> Option<Message> {
    let ((_, heading), body) = turn.split_first()?;
    let mut message = Message { role: role_of(heading)?.to_owned(), ..Message::default() };
    let body: Vec<&str> = body.iter().map(|(_, line)| *line).collect();
    message.content.0 = body.chunk_by(|_, next| !is_marker(next)).filter_map(block).collect();
    Some(message)
}

/// Gives each event the line of the turn on which it begins.
fn find_lines(events: &mut [Event], turn: &[(u32, &str)]) {
    let mut rest = turn.iter();
    let mut latest = rest.next().map(|(number, _)| *number);
    for event in events {
        let opening = event.text().lines().next().unwrap_or_default();
        let begins = |line: &str| {
            if event.is_call() { line.starts_with(CALL) } else { line.contains(opening) }
        };
        latest = rest.find(|(_, line)| begins(line)).map(|(number, _)| *number).or(latest);
        event.line_number = latest;
    }
}

fn is_marker(line: &str) -> bool {
    [CALL, "[Tool result]", "[Thinking]"].iter().any(|marker| line.starts_with(marker))
}

/// A call with its indented arguments, or text.
fn block(lines: &[&str]) -> Option<Block<Option<RawJson>>> {
    let (first, rest) = lines.split_first()?;
    if let Some(name) = first.strip_prefix(CALL) {
        let arguments: BTreeMap<_, _> =
            rest.iter().filter_map(|line| line.strip_prefix("  ")?.split_once(": ")).collect();
        let (name, input) = (Some(name.trim().to_owned()), RawJson::of(&arguments));
        return Some(Block { kind: "tool_use".to_owned(), name, input, ..Block::default() });
    }
    // What is indented under any other marker belongs to it.
    let marked = if is_marker(first) {
        1 + rest.iter().take_while(|line| line.starts_with(' ')).count()
    } else {
        0
    };
    let text = Some(lines[marked..].join("\n").trim().to_owned()).filter(|text| !text.is_empty());
    text.is_some().then(|| Block { kind: "text".to_owned(), text, ..Block::default() })
}
