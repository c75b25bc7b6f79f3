//! What the user laid down and chose, in so many words. Anything subtler is left to the model.

use serde::{Deserialize, Serialize};

use super::gist::{self, Block, BlockKind};
use super::prose::{is_prose, telling_words};
use crate::agents::answers_in;
use crate::model::{Decision, StatementKind, Timestamp};
use crate::processing::text;
use crate::work::standing::is_reopened;

const MAX_STATEMENTS: usize = 50;
const STATEMENT_CHARS: usize = 260;
/// A longer prompt is a task's brief or something pasted, and its rules are that task's alone.
const SHORT_PROMPT_CHARS: usize = 500;
const BAN_BYTES: usize = 160;
const FEWEST_WORDS: usize = 2;

#[rustfmt::skip]
const PREFACES: &[&str] = &[
    "ok, ", "okay, ", "so ", "actually, ", "actually ", "yes, ", "no, ", "also, ", "also ", "and ",
    "but ", "please ", "oh, ",
];
/// Labels that are dropped from what follows them.
const LABELS: &[&str] = &["decision:", "decided:", "final decision:", "design decision:"];
/// Whoever says these reports what is settled.
#[rustfmt::skip]
const SETTLED: &[&str] = &[
    "we decided", "we've decided", "we have decided", "we chose", "we agreed", "we settled on",
    "we replaced", "we switched", "we've switched", "we migrated from",
];
/// From an agent, these only say what it will do next.
#[rustfmt::skip]
const CHOICES: &[&str] = &[
    "i decided", "i've decided", "i have decided", "i chose", "let's go with", "lets go with",
    "we'll go with", "we will go with", "we're going with", "we are going with",
];
/// These decide something only when they also name what was passed over.
const PREFERENCES: &[&str] =
    &["we'll use", "we will use", "let's use", "we're switching", "let's switch"];
const REASONS: &[&str] = &[" because ", ", since ", " so that "];
/// How a rule begins that is meant to last.
#[rustfmt::skip]
const RULES: &[&str] = &[
    "always ", "never ", "from now on", "going forward", "in future", "in the future", "remember to ",
    "remember that ", "remember: ", "i prefer ", "we prefer ", "we always ", "we never ",
    "you should always ", "you should never ", "you must always ", "you must never ",
];
/// The same in Korean, Japanese and Chinese, where it may stand anywhere in the sentence.
const RULE_WORDS: &[&str] =
    &["항상 ", "절대 ", "절대로 ", "앞으로는", "今後は", "常に", "絶対に", "以后", "永远不要"];
const BANS: &[&str] = &["don't ", "dont ", "do not ", "stop using ", "avoid "];
/// These tie a sentence to the moment at which it was said.
#[rustfmt::skip]
const PASSING_WORDS: &[&str] = &[
    "yet", "just", "anything", "mind", "worry", "bother", "forget", "assume", "it", "this", "that", "these", "those",
    "them", "here", "now", "understand", "know", "think",
];
/// A question with one of these asks how to go on, and its answer is spent once it is acted on.
#[rustfmt::skip]
const PROCEDURE: &[&str] = &[
    "proceed", "next", "ready", "commit", "push", "merge", "rebase", "approve", "continue", "now",
    "first", "when", "running", "run", "wait", "bump", "pr", "승인", "머지", "진행", "커밋", "다음", "푸시",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    pub kind: StatementKind,
    pub decision: Decision,
    pub at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statements {
    pub all: Vec<Statement>,
    /// The last prompt, if it is short enough to be a rule.
    prompt: Option<String>,
}

impl Statements {
    pub(super) fn add_prompt(
        &mut self,
        text: &str,
        blocks: &[Block],
        is_first: bool,
        at: Timestamp,
    ) {
        let is_short = text.chars().nth(SHORT_PROMPT_CHARS).is_none();
        self.all.retain(|it| !is_reopened(it.kind, &it.decision.decision, text));
        self.prompt = is_short.then(|| text::one_line(text));
        for (index, sentence) in prose(blocks).enumerate() {
            // A ban that follows a task is a condition of that task.
            let may_ban = index == 0 || (!is_first && text.len() <= BAN_BYTES);
            if is_short && is_instruction(sentence, may_ban) {
                self.add_said(StatementKind::Instruction, sentence, at);
            } else if let Some(decision) = decision(sentence, true) {
                self.add(StatementKind::Decision, decision, at);
            }
        }
    }

    pub(super) fn add_feedback(&mut self, text: &str, at: Timestamp) {
        let before = self.all.last().cloned();
        self.add_prompt(text, &gist::opening_blocks(text), false, at);
        if self.all.last() == before.as_ref() {
            self.add_said(StatementKind::Correction, &text::one_line(text), at);
        }
    }

    pub(super) fn add_reply(&mut self, blocks: &[Block], at: Timestamp) {
        for decision in prose(blocks).filter_map(|sentence| decision(sentence, false)) {
            self.add(StatementKind::Decision, decision, at);
        }
    }

    pub(super) fn add_answers(&mut self, text: &str, at: Timestamp) {
        for answered in answers_in(text) {
            let (question, answer) =
                (text::one_line(&answered.question), text::one_line(&answered.answer));
            let lower = question.to_lowercase();
            let mut words = lower.split(|letter: char| !letter.is_alphanumeric());
            let is_procedure = |word: &str| {
                PROCEDURE.iter().any(|it| word == *it || (it.len() > 4 && word.starts_with(it)))
            };
            if answer.contains(['?', '？']) || answer.is_empty() {
                continue;
            }
            // "All four" and "Do 1 and 3" need the options, which are not kept.
            let points_at_options = answer
                .to_lowercase()
                .split([' ', ','])
                .take(2)
                .any(|word| ["all", "both", "option", "1", "2", "3"].contains(&word));
            let is_spent = points_at_options
                || ["want me to", "would you like to", "how to handle", "background"]
                    .iter()
                    .any(|it| lower.contains(it))
                || words.any(is_procedure);
            let kind = if is_spent { StatementKind::Correction } else { StatementKind::Answer };
            let said = format!("{question} → {answer}");
            if said.chars().count() <= STATEMENT_CHARS {
                self.add(kind, Decision { decision: said, ..Decision::default() }, at);
            }
        }
    }

    /// The agent wrote to its own memory, so the prompt was one to remember, in whatever language.
    pub(super) fn remember_prompt(&mut self, at: Timestamp) {
        let is_known = |prompt: &String| {
            self.all.last().is_some_and(|it| prompt.contains(&it.decision.decision))
        };
        if let Some(prompt) = self.prompt.clone().filter(|it| {
            !is_known(it)
                && !it.ends_with('?')
                && !["the ", "this ", "that ", "it "].iter().any(|word| after(it, word).is_some())
                && telling_words(it) > FEWEST_WORDS * 2
        }) {
            self.add_said(StatementKind::Instruction, &prompt, at);
        }
    }

    fn add_said(&mut self, kind: StatementKind, said: &str, at: Timestamp) {
        if said.chars().count() <= STATEMENT_CHARS && telling_words(said) >= FEWEST_WORDS {
            let decision = said.trim_end_matches(['.', ',', ' ']).to_owned();
            self.add(kind, Decision { decision, ..Decision::default() }, at);
        }
    }

    fn add(&mut self, kind: StatementKind, decision: Decision, at: Timestamp) {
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

fn without_preface(sentence: &str) -> &str {
    let rests = std::iter::successors(Some(sentence), |rest| {
        PREFACES.iter().find_map(|it| after(rest, it))
    });
    rests.last().unwrap_or(sentence)
}

fn is_instruction(sentence: &str, may_ban: bool) -> bool {
    let lower = without_preface(sentence).to_lowercase().replace('’', "'");
    let opening = |openings: &[&str]| openings.iter().find_map(|it| lower.strip_prefix(it));
    let is_passing = |rest: &str, words: usize| {
        let clause =
            rest.trim_start_matches([',', ' ']).split([',', ';']).next().unwrap_or_default();
        let clause = [" since ", " because "]
            .iter()
            .find_map(|it| clause.split_once(it))
            .map_or(clause, |it| it.0);
        clause.split([' ', '.', '!']).take(words).any(|word| PASSING_WORDS.contains(&word))
    };
    let is_rule = opening(RULES).is_some_and(|rest| !is_passing(rest, 2))
        || RULE_WORDS.iter().any(|word| lower.contains(word));
    // As in "Do not edit files", for one review.
    let is_hands_off = |rest: &str| {
        const ALL_WORK: &[&str] = &[
            "edit", "modify", "change", "changes", "make", "write", "run", "any", "files", "code",
            "commands", "edits",
        ];
        let words = rest.split(|letter: char| !letter.is_alphanumeric());
        words.take(2).all(|word| ALL_WORK.contains(&word))
    };
    let is_ban = may_ban
        && !opening(BANS).is_some_and(is_hands_off)
        && opening(BANS).is_some_and(|rest| !is_passing(rest, usize::MAX));
    (is_rule || is_ban) && is_prose(sentence)
}

fn decision(sentence: &str, is_users: bool) -> Option<Decision> {
    let sentence = without_preface(sentence);
    let opening = |openings: &[&str]| openings.iter().find_map(|opening| after(sentence, opening));
    let names_the_other = sentence.contains(" instead of ") || sentence.contains(" rather than ");
    let chosen = || opening(CHOICES).or(opening(PREFERENCES).filter(|_| names_the_other));
    let (statement, choice) = match opening(LABELS) {
        Some(statement) => (statement.trim(), statement),
        None => (sentence, opening(SETTLED).or_else(|| chosen().filter(|_| is_users))?),
    };
    // "Let's go with option A" cannot be understood alone.
    let is_pointer = |word: &str| {
        [
            "option",
            "approach",
            "first",
            "second",
            "third",
            "former",
            "latter",
            "one",
            "suggestion",
            "recommendation",
            "your",
            "that",
            "this",
            "it",
        ]
        .contains(&word)
    };
    let first_words = choice.to_lowercase();
    let points_back =
        first_words.split([' ', '.', ',']).filter(|it| !it.is_empty()).take(3).any(is_pointer);
    let stands_alone = telling_words(choice) > if points_back { 3 } else { 0 };
    if !stands_alone || statement.chars().count() > STATEMENT_CHARS {
        return None;
    }
    let split = REASONS.iter().find_map(|word| statement.split_once(word));
    let (decision, reason) = split.map_or((statement, None), |(what, why)| (what, Some(why)));
    let tidy = |text: &str| text.trim_end_matches(['.', ',', ' ']).to_owned();
    Some(Decision { subject: String::new(), decision: tidy(decision), reason: reason.map(tidy) })
}

fn after<'a>(sentence: &'a str, opening: &str) -> Option<&'a str> {
    let (start, rest) = sentence.split_at_checked(opening.len())?;
    start.eq_ignore_ascii_case(opening).then_some(rest)
}
