//! What was asked, what came of it, and how the session ended.

use serde::{Deserialize, Serialize};

use super::decisions::{self, StatedDecision};
use super::gist::{self, Block, BlockKind};
use crate::model::{Event, Notice, Role, Timestamp};
use crate::processing::strip_noise;

const REQUEST_CHARS: usize = 400;
const REPLY_CHARS: usize = 600;
const FIRST_PROMPT_CHARS: usize = 80;
/// The first few say why a session began; the rest are its latest, because sessions drift.
const FIRST_EXCHANGES: usize = 2;
const MAX_EXCHANGES: usize = 12;
const MAX_DECISIONS: usize = 50;
const MAX_NEXT_STEPS: usize = 4;
const NEXT_STEP_CHARS: usize = 200;
/// Next steps are named at a reply's end.
const CLOSING_BYTES: usize = 2500;
const NEXT_STEP_LABELS: &[&str] = &[
    "next steps",
    "next step",
    "next up",
    "next",
    "remaining work",
    "remaining",
    "still to do",
    "left to do",
    "what's left",
    "todo",
    "to do",
    "follow-ups",
    "follow-up",
    "not done yet",
    "still open",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub first_prompt: Option<String>,
    pub exchanges: Vec<Exchange>,
    pub ending: Ending,
    /// Named in the last reply.
    pub next_steps: Vec<String>,
    pub decisions: Vec<StatedDecision>,
    /// The last prompt, while nothing has answered it.
    awaiting: Option<String>,
    /// A slash command, which is a request only if the model answers it.
    command: Option<String>,
    was_asked: bool,
}

/// A request and its outcome. "Yes" and "go on" belong to the request before them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub request: String,
    /// The request says what the work is, unlike "ship it".
    pub is_substantial: bool,
    pub reply: String,
    pub reply_rank: ReplyRank,
    /// Of the request or the reply, whichever came last.
    pub at: Timestamp,
}

/// A reply takes the place of an earlier one that does not outrank it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum ReplyRank {
    #[default]
    Filler,
    /// Said on the way, before more tool calls.
    Remark,
    Outcome,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    #[default]
    Answered,
    /// The agent was using tools when the log ends.
    Working,
    Unanswered,
    Interrupted,
    Failed,
}

impl Conversation {
    pub fn was_asked(&self) -> bool {
        self.was_asked
    }

    /// The last request, if it got no answer.
    pub fn open_request(&self) -> Option<&str> {
        let is_open = !matches!(self.ending, Ending::Answered | Ending::Working);
        self.awaiting.as_deref().filter(|_| is_open)
    }

    pub(super) fn add(&mut self, event: &Event) {
        let at = event.timestamp.unwrap_or_default();
        match (event.role, event.notice) {
            (Role::User, _) | (Role::System, Some(Notice::Task)) => self.prompt(event, at),
            (Role::System, Some(Notice::Command)) => {
                self.was_asked = true;
                self.command = slash_command(event.text());
            }
            (Role::System, Some(Notice::Interrupt)) => self.stop(Ending::Interrupted),
            (Role::System, Some(Notice::ApiError)) => self.stop(Ending::Failed),
            (Role::Assistant, _) => {
                if let Some(command) = self.command.take() {
                    self.request(command, at);
                }
                if !event.text().trim().is_empty() {
                    self.reply(event.text(), at);
                }
                if event.is_call() {
                    self.keep_working();
                }
            }
            (Role::Tool | Role::System, _) => {}
        }
    }

    fn prompt(&mut self, event: &Event, at: Timestamp) {
        let blocks = gist::opening_blocks(event.text());
        if event.role == Role::User {
            self.first_prompt.get_or_insert_with(|| {
                strip_noise(event.text()).chars().take(FIRST_PROMPT_CHARS).collect()
            });
            self.note_decisions(&blocks, at);
        }
        self.was_asked = true;
        self.command = None;
        self.request(gist::of_request(&blocks, REQUEST_CHARS), at);
    }

    fn request(&mut self, request: String, at: Timestamp) {
        let is_substantial = !gist::is_stock(&request);
        self.ending = Ending::Unanswered;
        self.awaiting = is_substantial.then(|| request.clone()).or(self.awaiting.take());
        if !is_substantial && !self.exchanges.is_empty() {
            return;
        }
        self.next_steps.clear();
        let repeated = self.exchanges.iter().position(|exchange| exchange.request == request);
        let earlier = repeated.map(|index| self.exchanges.remove(index)).unwrap_or_default();
        if self.exchanges.len() == MAX_EXCHANGES {
            self.exchanges.remove(FIRST_EXCHANGES);
        }
        self.exchanges.push(Exchange { request, is_substantial, at, ..earlier });
    }

    fn reply(&mut self, text: &str, at: Timestamp) {
        let blocks = gist::opening_blocks(text);
        self.note_decisions(&blocks, at);
        self.ending = Ending::Answered;
        let gist = gist::of_reply(&blocks, REPLY_CHARS);
        let (reply, rank) = match gist.is_empty() {
            true => (gist::of_request(&blocks, REPLY_CHARS), ReplyRank::Filler),
            false => (gist, ReplyRank::Outcome),
        };
        if rank == ReplyRank::Outcome {
            self.next_steps = match text.len() > CLOSING_BYTES {
                true => next_steps(&gist::blocks(
                    &text[text.floor_char_boundary(text.len() - CLOSING_BYTES)..],
                )),
                false => next_steps(&blocks),
            };
        }
        if self.exchanges.is_empty() {
            self.exchanges.push(Exchange::default());
        }
        if let Some(exchange) = self.exchanges.last_mut().filter(|last| rank >= last.reply_rank) {
            (exchange.reply, exchange.reply_rank, exchange.at) = (reply, rank, at);
        }
    }

    fn keep_working(&mut self) {
        if let Some(exchange) = self.exchanges.last_mut()
            && self.ending == Ending::Answered
            && exchange.reply_rank == ReplyRank::Outcome
        {
            exchange.reply_rank = ReplyRank::Remark;
        }
        self.next_steps.clear();
        self.ending = Ending::Working;
    }

    /// An interruption after a full answer leaves nothing open.
    fn stop(&mut self, ending: Ending) {
        if self.ending != Ending::Answered {
            self.ending = ending;
        }
    }

    fn note_decisions(&mut self, blocks: &[Block], at: Timestamp) {
        for decision in decisions::stated_in(blocks) {
            self.decisions.retain(|known| known.decision.decision != decision.decision);
            if self.decisions.len() == MAX_DECISIONS {
                self.decisions.remove(0);
            }
            self.decisions.push(StatedDecision { decision, at });
        }
    }
}

/// `/name arguments`, from the wrapper that Claude Code logs or as typed.
fn slash_command(text: &str) -> Option<String> {
    let inside = |tag: &str| {
        Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
    };
    let command = match inside("command-name") {
        Some(name) => format!("{name} {}", inside("command-args").unwrap_or_default()),
        None => text.starts_with('/').then(|| text.to_owned())?,
    };
    Some(gist::clip(&gist::one_line(&command), REQUEST_CHARS))
}

/// What stands under, or after, a label such as "Next steps".
fn next_steps(blocks: &[Block]) -> Vec<String> {
    let is_label =
        |text: &str| NEXT_STEP_LABELS.iter().any(|label| label.eq_ignore_ascii_case(text));
    let mut steps = Vec::new();
    let mut is_listing = false;
    for block in blocks.iter().filter(|block| block.kind != BlockKind::Code) {
        if is_listing && block.kind == BlockKind::Item {
            steps.push(block.text.as_str());
            continue;
        }
        is_listing = false;
        for sentence in gist::sentences(&block.text) {
            let plain = sentence.strip_prefix("The ").unwrap_or(sentence);
            let split = [": ", " is to ", " are to ", " would be to "]
                .iter()
                .find_map(|word| plain.split_once(word));
            is_listing = is_label(plain.trim_end_matches(':'));
            steps.extend(split.filter(|(label, _)| is_label(label)).map(|(_, step)| step));
        }
    }
    let says_none = |step: &&str| {
        ["none", "nothing", "n/a"].iter().any(|none| step.to_lowercase().starts_with(none))
    };
    let steps = steps.into_iter().filter(|step| !says_none(step) && !gist::is_stock(step));
    steps
        .take(MAX_NEXT_STEPS)
        .map(|step| gist::clip(step.trim_end_matches(':'), NEXT_STEP_CHARS))
        .collect()
}
