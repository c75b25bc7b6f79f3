//! Aider: `.aider.chat.history.md` in each project. Every launch adds a session to it.

mod blocks;
mod edits;
mod inputs;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use self::blocks::{Block, Speaker};
use self::inputs::{Inputs, local_time};
use super::documents::{self, Draft};
use super::files::{file_fingerprint, fingerprint, read_text};
use super::slots::{notice, reply, response};
use super::{Agent, Connector, Environment, Head, Pieces, Tools, file_name, has_extension};
use crate::model::{Effect, Event, Notice, Role, Upload, Usage};

const PROVIDER: &str = "aider";
const LOG: &str = ".aider.chat.history.md";
const INPUTS: &str = ".aider.input.history";
const HEADING: &str = "# aider chat started at ";
/// Commands whose argument is a prompt.
const CHAT_MODES: &[&str] = &["/ask ", "/code ", "/architect ", "/context "];

pub const AGENT: Agent = Agent {
    provider: PROVIDER,
    aliases: &[],
    name: "Aider",
    connector: &Aider,
    tools: Tools { passages: edits::passages, ..Tools::COMMON },
    hooks: None,
    resume_command: None,
};

struct Aider;

impl Connector for Aider {
    fn roots(&self, environment: &Environment) -> Vec<PathBuf> {
        Vec::from_iter(
            environment.path("AIDER_CHAT_HISTORY_FILE").filter(|path| path.is_absolute()),
        )
    }

    fn log_in_project(&self, folder: &Path) -> Option<PathBuf> {
        Some(folder.join(LOG))
    }

    fn is_log(&self, path: &Path) -> bool {
        has_extension(path, "md")
    }

    fn recognises(&self, path: &Path, head: &Head) -> bool {
        file_name(path) == LOG
            || (self.is_log(path)
                && head.text().trim_start_matches(['\u{feff}', '\r', '\n']).starts_with(HEADING))
    }

    fn surroundings(&self, path: &Path) -> Option<u64> {
        file_fingerprint(&path.with_file_name(INPUTS))
    }

    fn log_served_by(&self, path: &Path) -> Option<PathBuf> {
        (file_name(path) == INPUTS).then(|| path.with_file_name(LOG))
    }

    fn read(&self, path: &Path, state: Option<&str>) -> anyhow::Result<Pieces> {
        let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        let inputs = Inputs::read(&path.with_file_name(INPUTS));
        let launches = launches(&read_text(path)?).into_iter();
        let launches = launches.map(|launch| Ok((Some(fingerprint(&launch)), launch)));
        Ok(documents::many(state, launches, move |launch| Ok(launch.into_draft(&folder, &inputs))))
    }
}

#[derive(Hash)]
struct Launch {
    /// In local time, as written.
    started_at: String,
    /// How many launches before this one began in the same second.
    repeats: u32,
    heading_line: u32,
    text: String,
}

fn launches(log: &str) -> Vec<Launch> {
    let mut launches: Vec<Launch> = Vec::new();
    let mut seen = HashMap::new();
    for (heading_line, line) in (1..).zip(log.split_inclusive('\n')) {
        if let Some(time) =
            line.strip_prefix(HEADING).filter(|_| line.ends_with('\n')).map(str::trim)
        {
            let repeats = *seen.entry(time).and_modify(|count| *count += 1).or_insert(0);
            launches.push(Launch {
                started_at: time.to_owned(),
                repeats,
                heading_line,
                text: String::new(),
            });
        } else if let Some(launch) = launches.last_mut() {
            launch.text.push_str(line);
        }
    }
    launches
}

impl Launch {
    fn into_draft(self, folder: &Path, inputs: &Inputs) -> Draft {
        let started_at = local_time(&self.started_at);
        // The folder's name and not its path, so that a project can move.
        let time: String = self.started_at.chars().filter(char::is_ascii_digit).collect();
        let own_id = format!("{}-{time}-{}", file_name(folder), self.repeats);
        let cwd = Some(folder.to_string_lossy().into_owned());
        let mut draft = Draft::new(Upload { cwd, started_at, ..Upload::new(PROVIDER, own_id) });
        let mut typed_since = inputs.since(started_at);
        let (mut model, mut was_used) = (None, false);
        for (index, Block { speaker, line, text }) in
            blocks::split(&self.text).into_iter().enumerate()
        {
            let (id, mut at, mut usage) = (index.to_string(), None, None);
            let event = match speaker {
                Speaker::User => {
                    at = typed_since.time_of(&text);
                    typed(&text)
                }
                Speaker::Model => reply(text),
                Speaker::Aider => {
                    if let Some(version) = text.strip_prefix("Aider v") {
                        draft.session.version = Some(version.to_owned());
                    }
                    model = model_named(&text).or(model);
                    usage = usage_reported(&text);
                    announcement(&text)
                }
            };
            was_used |= speaker != Speaker::Aider;
            let line_number = Some(self.heading_line.saturating_add(line));
            let event = event.map(|event| Event { line_number, ..event });
            draft.add(&id, at, response(&id, model.as_deref(), usage, [event]));
        }
        if was_used { draft } else { Draft::default() }
    }
}

fn typed(text: &str) -> Option<Event> {
    match CHAT_MODES.iter().find_map(|mode| text.strip_prefix(mode)) {
        Some(prompt) => Some(Event::message(Role::User, prompt)),
        None if text.starts_with(['/', '!']) => notice(Notice::Command, text),
        None => (text != "<blank>").then(|| Event::message(Role::User, text)),
    }
}

/// Aider has no tool calls. What it says that it did stands for their results.
fn announcement(text: &str) -> Option<Event> {
    let done = |output: &str, effect| Event {
        effects: vec![effect],
        ..Event::result(output, false, None)
    };
    if let Some(path) = text.strip_prefix("Applied edit to ") {
        return Some(done(text, Effect::Edit(path.to_owned())));
    }
    if let Some(commit) = text.strip_prefix("Commit ")
        && let Some((hash, message)) = commit.split_once(' ')
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
    {
        return Some(done(
            commit,
            Effect::Command(format!("git commit -F - <<EOF\n{message}\nEOF")),
        ));
    }
    match text {
        _ if text.starts_with("litellm.") => notice(Notice::ApiError, text),
        _ if text.contains("KeyboardInterrupt") => notice(Notice::Interrupt, text),
        _ if text.contains("failed to match") => Some(Event::result(text, true, None)),
        // The rest is chatter, and the command line, which may hold a key.
        _ => None,
    }
}

fn model_named(text: &str) -> Option<String> {
    let rest = text.strip_prefix("Main model: ").or_else(|| text.strip_prefix("Model: "))?;
    rest.split_whitespace().next().map(str::to_owned)
}

/// From `Tokens: 2.4k sent, 1.0k cache hit, 37 received. Cost: …`. The figures are rounded.
fn usage_reported(text: &str) -> Option<Usage> {
    let (figures, _) = text.strip_prefix("Tokens: ")?.split_once(" received")?;
    let figure = |label: &str| {
        let written = figures
            .split(", ")
            .find_map(|part| part.strip_suffix(label).filter(|rest| !rest.contains(' ')))?;
        let (digits, scale) =
            written.strip_suffix('k').map_or((written, 1.0), |digits| (digits, 1e3));
        Some((digits.replace(',', "").parse::<f64>().ok()? * scale).round() as u64)
    };
    let [sent, cache_read, cache_creation, output] =
        [" sent", " cache hit", " cache write", ""].map(|label| figure(label).unwrap_or(0));
    let input = sent.saturating_sub(cache_read).saturating_sub(cache_creation);
    Some(Usage { input, output, cache_read, cache_creation, reasoning: 0 })
}

#[test]
fn rounded_token_counts_are_read() {
    let usage =
        usage_reported("Tokens: 2.4k sent, 1.0k cache hit, 37 received. Cost: $0.01 message");
    assert_eq!(
        usage,
        Some(Usage { input: 1400, output: 37, cache_read: 1000, ..Usage::default() })
    );
}
