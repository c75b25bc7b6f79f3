//! What the user laid down and chose in a session.

use serde::{Deserialize, Serialize};

use super::gist::{self, Block, BlockKind};
use super::phrases::{self, Speaker};
use super::prose::telling_words;
use crate::agents::answers_in;
use crate::model::{Decision, StatementKind, Timestamp};
use crate::processing::text;
use crate::work::standing::is_reopened;

const MAX_STATEMENTS: usize = 50;
const STATEMENT_CHARS: usize = 260;
/// A longer prompt is a task's brief or something pasted, and its rules are that task's alone.
const SHORT_PROMPT_BYTES: usize = 700;
/// A ban that follows a task is a condition of that task, except in a prompt as short as this.
const BAN_BYTES: usize = 160;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    pub kind: StatementKind,
    pub decision: Decision,
    pub at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statements {
    pub all: Vec<Statement>,
}

impl Statements {
    /// Returns whether it held any.
    pub(super) fn add_prompt(
        &mut self,
        text: &str,
        blocks: &[Block],
        is_first: bool,
        at: Timestamp,
    ) -> bool {
        self.all.retain(|it| !is_reopened(it.kind, &it.decision.decision, text));
        let (is_short, mut has_any) = (text.len() <= SHORT_PROMPT_BYTES, false);
        let speaker = if is_short { Speaker::User } else { Speaker::Document };
        for (index, sentence) in prose(blocks).enumerate() {
            let may_ban = index == 0 || (!is_first && text.len() <= BAN_BYTES);
            if let Some(kind) = phrases::instruction(sentence, may_ban).filter(|_| is_short) {
                self.add_said(kind, sentence, at);
            } else if let Some(decision) = phrases::decision(sentence, speaker) {
                self.add(StatementKind::Decision, decision, at);
            } else {
                continue;
            }
            has_any = true;
        }
        has_any
    }

    pub(super) fn add_feedback(&mut self, text: &str, at: Timestamp) {
        if !self.add_prompt(text, &gist::opening_blocks(text), false, at) && telling_words(text) > 1
        {
            self.add_said(StatementKind::Correction, &text::one_line(text), at);
        }
    }

    pub(super) fn add_reply(&mut self, blocks: &[Block], at: Timestamp) {
        for decision in prose(blocks).filter_map(|it| phrases::decision(it, Speaker::Document)) {
            self.add(StatementKind::Decision, decision, at);
        }
    }

    pub(super) fn add_answers(&mut self, text: &str, at: Timestamp) {
        for answered in answers_in(text) {
            let [question, answer] =
                [answered.question, answered.answer].map(|it| text::one_line(&it));
            if !answer.is_empty() && !answer.contains(['?', '？']) {
                let kind = match phrases::is_menu_choice(&question, &answer) {
                    true => StatementKind::Correction,
                    false => StatementKind::Answer,
                };
                let decision = format!("{question} → {answer}");
                self.add(kind, Decision { decision, ..Decision::default() }, at);
            }
        }
    }

    /// The agent wrote a rule of the user's to its own memory, in whatever language.
    pub(super) fn add_memory(&mut self, rule: &str, at: Timestamp) {
        let said = format!("Saved to an agent's memory: {}", text::one_line(rule));
        self.add_said(StatementKind::Decision, &said, at);
    }

    fn add_said(&mut self, kind: StatementKind, said: &str, at: Timestamp) {
        let decision = said.trim_end_matches(['.', ',', ' ']).to_owned();
        self.add(kind, Decision { decision, ..Decision::default() }, at);
    }

    fn add(&mut self, kind: StatementKind, decision: Decision, at: Timestamp) {
        let length = decision
            .decision
            .chars()
            .chain(decision.reason.iter().flat_map(|it| it.chars()))
            .count();
        if length > STATEMENT_CHARS {
            return;
        }
        self.all.retain(|known| known.decision.decision != decision.decision);
        if self.all.len() == MAX_STATEMENTS {
            self.all.remove(0);
        }
        self.all.push(Statement { kind, decision, at });
    }
}

fn prose(blocks: &[Block]) -> impl Iterator<Item = &str> {
    let prose = blocks.iter().filter(|block| block.kind != BlockKind::Code);
    prose
        .flat_map(|block| text::sentences(&block.text))
        .filter(|it| !it.ends_with(['?', '？', ':']))
}
