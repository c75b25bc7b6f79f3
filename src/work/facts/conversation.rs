//! What was asked, what came of it, and how the session ended.

use serde::{Deserialize, Serialize};

use super::decisions::{self, StatedDecision};
use super::filler::is_stock;
use super::gist::{self, Block};
use super::next_steps::next_steps;
use crate::agents::slash_command;
use crate::model::{Action, Event, Notice, Role, Timestamp};
use crate::processing::{strip_noise, text};

const REQUEST_CHARS: usize = 400;
const REPLY_CHARS: usize = 600;
const THIN_REPLY_BYTES: usize = 100;
/// A prompt that begins as the last one did, and got no answer, was corrected and sent again.
const RESENT_BYTES: usize = 60;
const FIRST_PROMPT_CHARS: usize = 80;
/// The first few say why a session began; the rest are its latest, because sessions drift.
const FIRST_EXCHANGES: usize = 2;
const MAX_EXCHANGES: usize = 12;
const MAX_DECISIONS: usize = 50;
/// Next steps are named at a reply's end.
const CLOSING_BYTES: usize = 2500;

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
    /// A plan that the person may yet turn down.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    proposal: Option<Proposal>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Proposal {
    call_id: Option<String>,
    /// As they were without it.
    exchange: Option<Exchange>,
    decisions: Vec<StatedDecision>,
}

/// A request and its outcome. "Yes" and "go on" belong to the request before them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub request: String,
    /// The request says what the work is, unlike "ship it".
    pub is_substantial: bool,
    /// The request begins with its own heading, as a plan does.
    pub is_headed: bool,
    pub reply: String,
    pub reply_rank: ReplyRank,
    /// The fullest thing said before a reply that is only "The tests pass now."
    finding: String,
    /// Of the request or the reply, whichever came last.
    pub at: Timestamp,
}

impl Exchange {
    /// What came of the request.
    pub fn outcome(&self) -> String {
        let separator = if self.reply.ends_with(['.', '!', '?']) { " " } else { ". " };
        if self.finding.is_empty() {
            self.reply.clone()
        } else {
            [&self.reply, separator, &self.finding].concat()
        }
    }

    fn answer(&mut self, reply: String, rank: ReplyRank, at: Timestamp) {
        let earlier = std::mem::replace(&mut self.reply, reply);
        if self.reply.len() >= THIN_REPLY_BYTES {
            self.finding.clear();
        } else if self.reply_rank > ReplyRank::Filler
            && earlier.len() > self.finding.len().max(self.reply.len())
        {
            self.finding = text::clip(&earlier, REPLY_CHARS / 2);
        }
        (self.reply_rank, self.at) = (rank, at);
    }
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

    pub(super) fn add(&mut self, event: &Event, actions: &[Action]) {
        let at = event.timestamp.unwrap_or_default();
        match (event.role, event.notice) {
            (Role::User, Some(Notice::Feedback | Notice::Answer)) => {
                self.note_decisions(&gist::opening_blocks(event.text()), at)
            }
            (Role::User, _) | (Role::System, Some(Notice::Task)) => self.prompt(event, at),
            (Role::System, Some(Notice::Command)) => {
                self.was_asked = true;
                self.command = slash_command(event.text())
                    .map(|command| text::clip(&text::one_line(&command), REQUEST_CHARS));
            }
            (Role::System, Some(Notice::Interrupt)) => self.stop(Ending::Interrupted),
            (Role::System, Some(Notice::ApiError)) => self.stop(Ending::Failed),
            (Role::Assistant, _) => {
                if let Some(command) = self.command.take() {
                    self.request(command, false, at);
                }
                if !event.text().trim().is_empty() {
                    self.reply(event.text(), at);
                }
                // A plan is an answer: the session often ends there, and the next one carries it out.
                match actions.iter().find_map(proposed_plan) {
                    Some(plan) => self.propose(&plan, event, at),
                    None if event.is_call() => self.keep_working(),
                    None => {}
                }
            }
            (Role::Tool, _) => self.settle_proposal(event, actions),
            (Role::System, _) => {}
        }
    }

    fn propose(&mut self, plan: &str, call: &Event, at: Timestamp) {
        let (exchange, decisions) = (self.exchanges.last().cloned(), self.decisions.clone());
        self.proposal = Some(Proposal { call_id: call.tool_call_id.clone(), exchange, decisions });
        self.reply(&format!("Planned: {plan}"), at);
    }

    /// A plan that was turned down was never said.
    fn settle_proposal(&mut self, result: &Event, actions: &[Action]) {
        let proposal = self.proposal.take_if(|proposal| proposal.call_id == result.tool_call_id);
        if let Some(proposal) =
            proposal.filter(|_| result.is_error || actions.contains(&Action::Refused))
        {
            self.exchanges.pop();
            self.exchanges.extend(proposal.exchange);
            self.decisions = proposal.decisions;
            self.keep_working();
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
        self.request(gist::of_request(&blocks, REQUEST_CHARS), gist::is_headed(&blocks), at);
    }

    fn request(&mut self, request: String, is_headed: bool, at: Timestamp) {
        let is_substantial = !is_stock(&request);
        self.proposal = None;
        self.ending = Ending::Unanswered;
        self.awaiting = is_substantial.then(|| request.clone()).or(self.awaiting.take());
        if !is_substantial && !self.exchanges.is_empty() {
            return;
        }
        self.next_steps.clear();
        let start = &request[..request.floor_char_boundary(RESENT_BYTES)];
        self.exchanges.pop_if(|last| last.reply.is_empty() && last.request.starts_with(start));
        let repeated = self.exchanges.iter().position(|exchange| exchange.request == request);
        let earlier = repeated.map(|index| self.exchanges.remove(index)).unwrap_or_default();
        if self.exchanges.len() == MAX_EXCHANGES {
            self.exchanges.remove(FIRST_EXCHANGES);
        }
        self.exchanges.push(Exchange { request, is_substantial, is_headed, at, ..earlier });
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
            exchange.answer(reply, rank, at);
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

fn proposed_plan(action: &Action) -> Option<String> {
    let Action::ProposePlan { text } = action else { return None };
    Some(gist::of_request(&gist::opening_blocks(text), REQUEST_CHARS))
}
