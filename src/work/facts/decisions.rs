//! Decisions that were stated in so many words. Anything subtler is left to the model.

use serde::{Deserialize, Serialize};

use super::gist::{Block, BlockKind};
use crate::model::{Decision, Timestamp};
use crate::processing::text;

const DECISION_CHARS: usize = 220;

/// Labels that are dropped from what follows them.
const LABELS: &[&str] = &["decision:", "decided:", "final decision:", "design decision:"];
#[rustfmt::skip]
const OPENINGS: &[&str] = &[
    "we decided", "we've decided", "we have decided", "i decided", "i've decided", "i have decided",
    "we chose", "i chose", "we agreed", "we settled on", "let's go with", "lets go with",
    "we'll go with", "we will go with", "we're going with", "we are going with", "from now on",
    "going forward,",
];
/// These decide something only when they also name what was passed over.
const CHOICES: &[&str] =
    &["we'll use", "we will use", "let's use", "we're switching", "let's switch"];
const REASONS: &[&str] = &[" because ", ", since ", " so that "];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatedDecision {
    pub decision: Decision,
    pub at: Timestamp,
}

pub fn stated_in(blocks: &[Block]) -> Vec<Decision> {
    let prose = blocks.iter().filter(|block| block.kind != BlockKind::Code);
    prose.flat_map(|block| text::sentences(&block.text)).filter_map(decision).collect()
}

fn decision(sentence: &str) -> Option<Decision> {
    let fillers = ["ok, ", "okay, ", "so ", "actually, ", "actually ", "yes, ", "no, "];
    let sentence = fillers.iter().find_map(|filler| after(sentence, filler)).unwrap_or(sentence);
    let begins =
        |openings: &[&str]| openings.iter().any(|opening| after(sentence, opening).is_some());
    let names_the_other =
        || sentence.contains(" instead of ") || sentence.contains(" rather than ");
    let statement = match LABELS.iter().find_map(|label| after(sentence, label)) {
        Some(statement) => statement.trim(),
        None if begins(OPENINGS) || (begins(CHOICES) && names_the_other()) => sentence,
        None => return None,
    };
    if statement.ends_with(['?', ':']) || statement.split(' ').count() < 2 {
        return None;
    }
    let split = REASONS.iter().find_map(|word| statement.split_once(word));
    let (decision, reason) = split.map_or((statement, None), |(what, why)| (what, Some(why)));
    let tidy = |text: &str| text::clip(text.trim_end_matches(['.', ',', ' ']), DECISION_CHARS);
    Some(Decision { subject: String::new(), decision: tidy(decision), reason: reason.map(tidy) })
}

fn after<'a>(sentence: &'a str, opening: &str) -> Option<&'a str> {
    let (start, rest) = sentence.split_at_checked(opening.len())?;
    start.eq_ignore_ascii_case(opening).then_some(rest)
}
