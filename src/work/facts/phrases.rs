//! The words in which rules and choices are stated outright. Anything subtler is left to the model.

use super::prose::{is_prose, telling_words};
use crate::model::{Decision, StatementKind};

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
/// These choose something only if a name follows.
#[rustfmt::skip]
const PICKS: &[&str] = &[
    "we'll use ", "we will use ", "let's use ", "lets use ", "use ", "we're switching to ", "let's switch to ",
    "switch to ", "switch from ", "let's switch from ", "replace ", "we no longer use ",
];
/// What shows that a name is chosen for something, or over another.
const LINKS: &[&str] = &["for", "as", "instead", "rather", "not", "with", "to", "because"];
const REASONS: &[&str] = &[" because ", ", since ", " so that "];
/// How a rule begins that is meant to last.
#[rustfmt::skip]
const RULES: &[&str] = &[
    "always ", "never ", "from now on", "going forward", "in future", "in the future", "remember to ",
    "remember that ", "remember: ", "i prefer ", "we prefer ", "we always ", "we never ", "stop using ",
    "you should always ", "you should never ", "you must always ", "you must never ",
];
/// After those, these begin a complaint.
#[rustfmt::skip]
const COMPLAINTS: &[&str] = &[
    "the", "a", "an", "get", "gets", "got", "see", "saw", "receive", "fail", "fails", "works", "worked",
    "mind", "happens", "seen", "had", "did", "hit", "end",
];
/// The same in Korean, Japanese and Chinese, where they may stand anywhere in a request.
const RULE_WORDS: &[&str] =
    &["항상 ", "절대 ", "절대로 ", "앞으로는", "今後は", "常に", "絶対に", "以后", "永远不要"];
const REQUEST_ENDS: &[&str] = &["세요", "줘", "마", "것", "해", "ください", "ないで", "こと"];
const BANS: &[&str] = &["don't ", "dont ", "do not ", "avoid "];
/// These tie a ban to the moment at which it was said.
#[rustfmt::skip]
const PASSING_WORDS: &[&str] = &[
    "yet", "just", "anything", "worry", "bother", "forget", "assume", "it", "this", "these", "those",
    "them", "here", "now", "understand", "know", "think",
];
/// A ban that begins with two of these, as "Do not edit files" does, is for one review.
#[rustfmt::skip]
const ALL_WORK: &[&str] = &[
    "edit", "modify", "change", "changes", "make", "write", "run", "any", "files", "code", "commands", "edits",
];
/// A question with one of these asks how to go on, and its answer is spent once it is acted on.
#[rustfmt::skip]
const PROCEDURE: &[&str] = &[
    "proceed", "commit", "merge", "rebase", "approve", "continue", " pr ", " pr?", " bump", "force-push",
    " next?", " first?", " now?", " run?", " running", "background", "want me to", "would you like to",
    "how to handle", "승인", "머지", "진행", "커밋", "다음", "푸시",
];
const PROCEDURE_OPENINGS: &[&str] =
    &["when ", "ready ", "shall i ", "should i ", "can i ", "may i ", "pr "];
/// These need the options, which are not kept.
#[rustfmt::skip]
const POINTERS: &[&str] = &[
    "option", "approach", "first", "second", "third", "former", "latter", "one", "suggestion",
    "recommendation", "your", "that", "this", "it", "all", "both",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Speaker {
    User,
    /// An agent's reply, or a long text that the user may have pasted.
    Document,
}

fn without_preface(sentence: &str) -> &str {
    let rests = std::iter::successors(Some(sentence), |rest| {
        PREFACES.iter().find_map(|it| after(rest, it))
    });
    rests.last().unwrap_or(sentence)
}

/// A rule that is meant to last is an instruction, and one for the moment a correction.
pub fn instruction(sentence: &str, may_ban: bool) -> Option<StatementKind> {
    let lower = without_preface(sentence).to_lowercase().replace('’', "'");
    let opening = |openings: &[&str]| openings.iter().find_map(|it| lower.strip_prefix(it));
    let first_clause = |rest: &'_ str| {
        let clause =
            rest.trim_start_matches([',', ' ']).split([',', ';']).next().unwrap_or_default();
        let clause = [" since ", " because "]
            .iter()
            .find_map(|it| clause.split_once(it))
            .map_or(clause, |it| it.0);
        Vec::from_iter(clause.split([' ', '.', '!']).filter(|it| !it.is_empty()).map(str::to_owned))
    };
    let has =
        |words: &[String], list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    (is_prose(sentence) && telling_words(sentence) > 0).then_some(())?;
    if let Some(words) = opening(RULES).map(first_clause) {
        let is_complaint = lower.contains("always") || lower.contains("never");
        let is_rule =
            words.first().is_some_and(|it| !(is_complaint && COMPLAINTS.contains(&it.as_str())));
        return (is_rule && !has(&words[..words.len().min(2)], PASSING_WORDS))
            .then_some(StatementKind::Instruction);
    }
    if RULE_WORDS.iter().any(|word| lower.contains(word)) && !lower.contains("절대 경로") {
        let is_request =
            REQUEST_ENDS.iter().any(|end| lower.trim_end_matches(['.', '。', '!']).ends_with(end));
        return (is_request || lower.contains(['请', '要'])).then_some(StatementKind::Instruction);
    }
    let words = opening(BANS).map(first_clause)?;
    let is_passing = has(&words, PASSING_WORDS)
        || words.len() < 2
        || words.iter().rev().take(2).any(|it| it == "that")
        || words.iter().take(2).all(|it| ALL_WORK.contains(&it.as_str()));
    Some(if may_ban && !is_passing {
        StatementKind::Instruction
    } else {
        StatementKind::Correction
    })
}

pub fn decision(sentence: &str, speaker: Speaker) -> Option<Decision> {
    let sentence = without_preface(sentence);
    let opening = |openings: &[&str]| openings.iter().find_map(|opening| after(sentence, opening));
    let chosen = || opening(CHOICES).or(opening(PICKS).filter(|rest| picks_a_name(sentence, rest)));
    let (statement, choice) = match opening(LABELS) {
        Some(statement) => (statement.trim(), statement),
        None => {
            (sentence, opening(SETTLED).or_else(|| chosen().filter(|_| speaker == Speaker::User))?)
        }
    };
    // "Let's go with option A" cannot be understood alone.
    (telling_words(choice) > if points_back(choice) { 3 } else { 0 }).then_some(())?;
    let split = REASONS.iter().find_map(|word| statement.split_once(word));
    let (decision, reason) = split.map_or((statement, None), |(what, why)| (what, Some(why)));
    let tidy = |text: &str| text.trim_end_matches(['.', ',', ' ']).to_owned();
    Some(Decision { subject: String::new(), decision: tidy(decision), reason: reason.map(tidy) })
}

/// "Use Redis for the cache" does, and "Use a map for this" and "Replace it with a map" do not.
fn picks_a_name(sentence: &str, rest: &str) -> bool {
    let words = Vec::from_iter(rest.split(' ').map(|word| word.trim_matches([',', '.'])));
    let is_name = |word: &str| {
        word.chars().all(|it| it.is_alphanumeric() || "-+.".contains(it))
            && telling_words(word) > 0
            && !POINTERS.contains(&word)
    };
    let is_proper = |word: &str| is_name(word) && word.contains(char::is_uppercase);
    let is_pointed =
        words.iter().any(|word| matches!(*word, "this" | "that" | "it" | "here" | "now" | "these"));
    !is_pointed
        && match words[..] {
            [name] => is_proper(name) || (is_name(name) && sentence.contains("no longer")),
            [old, "with" | "to", new, ..] => is_proper(old) && is_proper(new) && words.len() <= 7,
            [name, "not" | "instead" | "rather", ..] => is_name(name),
            [name, link, ..] => {
                is_proper(name)
                    && LINKS.contains(&link)
                    && !sentence.to_lowercase().starts_with("replace")
            }
            [] => false,
        }
}

fn points_back(choice: &str) -> bool {
    let lower = choice.to_lowercase();
    lower
        .split([' ', '.', ','])
        .filter(|it| !it.is_empty())
        .take(3)
        .any(|it| POINTERS.contains(&it))
}

/// Whether an answer only says how to go on, or which of the options.
pub fn is_menu_choice(question: &str, answer: &str) -> bool {
    let (question, lower) = (question.to_lowercase(), answer.to_lowercase());
    let is_numbered = lower.split([' ', ',']).filter(|it| it.parse::<u8>().is_ok()).count() > 1
        || telling_words(answer) + lower.matches(char::is_alphabetic).count() == 0;
    let is_pointer =
        points_back(answer) && lower.split(' ').count() <= 3 && telling_words(answer) <= 2;
    is_numbered
        || is_pointer
        || PROCEDURE.iter().any(|it| question.contains(it))
        || PROCEDURE_OPENINGS.iter().any(|it| question.starts_with(it))
}

fn after<'a>(sentence: &'a str, opening: &str) -> Option<&'a str> {
    let (start, rest) = sentence.split_at_checked(opening.len())?;
    start.eq_ignore_ascii_case(opening).then_some(rest)
}
