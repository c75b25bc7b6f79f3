//! Which statements still stand, now that later ones have been made.

use super::similarity::Words;
use crate::model::StatementKind;
use crate::store::DecisionRow;

/// How much of what a decision rejects an earlier choice must hold to be the one that is meant.
const REJECTING_SHARE: f32 = 0.75;
/// A name, such as a product's, has no more words than this.
const NAME_WORDS: usize = 2;

pub struct Statement<Source> {
    pub row: DecisionRow,
    pub source: Source,
}

/// Takes and gives them newest first. Only one of the same project, as `is_beside` tells, replaces another.
pub fn standing<Source>(
    statements: &[Statement<Source>],
    is_beside: impl Fn(&Source, &Source) -> bool,
) -> Vec<&Statement<Source>> {
    let (mut standing, mut later) = (Vec::new(), Vec::<(&Source, Gist)>::new());
    for statement in statements {
        let gist = Gist::of(&statement.row);
        // One that was forgotten or hidden must not bring back what it reversed.
        let is_replaced = later
            .iter()
            .any(|(other, newer)| is_beside(other, &statement.source) && newer.replaces(&gist));
        later.push((&statement.source, gist));
        standing.extend((!is_replaced && !statement.row.is_forgotten).then_some(statement));
    }
    standing
}

/// A ban with no reason given is mostly for the task at hand.
pub fn is_bare_ban(kind: StatementKind, text: &str) -> bool {
    let lower = text.to_lowercase();
    let is_ban = ["don't ", "don’t ", "dont ", "do not "].iter().any(|it| lower.starts_with(it));
    kind == StatementKind::Instruction
        && is_ban
        && ![",", ";", " because ", " since ", " ever "].iter().any(|it| lower.contains(it))
}

/// Whether a later request takes up an answer or a bare ban again, so that it may no longer hold.
pub fn is_reopened(kind: StatementKind, text: &str, request: &str) -> bool {
    /// A longer request shares words with anything.
    const MOST_BYTES: usize = 400;
    if request.len() > MOST_BYTES {
        return false;
    }
    let (lower, request) = (|| request.to_lowercase(), || Words::of(request));
    if let Some((_, answer)) = text.rsplit_once(" → ").filter(|_| kind == StatementKind::Answer) {
        let (request, answer) = (request(), Words::of(answer));
        let denies = ["not ", "n't ", "instead"].iter().any(|it| lower().contains(it));
        let is_repeated = answer.share_in(&request) == 1.0 && !denies;
        return !is_repeated
            && Words::of(text).shared_with(&request) + answer.shared_with(&request).min(1) >= 3;
    }
    let banned = || text.split_once("t ").map_or(text, |(_, rest)| rest);
    is_bare_ban(kind, text)
        && !request().is_empty()
        && Words::of(banned()).share_in(&request()) == 1.0
}

/// A statement of the form "use CHOICE instead of REJECTED for PURPOSE".
#[derive(Default)]
struct Gist {
    kind: StatementKind,
    /// The question that it answers, where that is given.
    subject: Words,
    choice: Words,
    rejected: Words,
    purpose: Words,
    /// The choice is a bare name, and not a phrase such as "a one-hour TTL".
    is_name: bool,
    is_answer: bool,
}

impl Gist {
    fn of(row: &DecisionRow) -> Self {
        #[rustfmt::skip]
        const FILLERS: &[&str] = &[
            "decision", "decided", "chose", "agreed", "settled", "go", "going", "use", "using", "we",
            "switch", "switching", "switched", "now", "forward", "to", "on", "with", "let's", "we'll",
            "always", "never", "don't", "do", "not", "from", "i", "we've", "have",
        ];
        let lower = row.decision.to_lowercase();
        if let Some((question, answer)) = lower.rsplit_once(" → ") {
            return Self {
                kind: row.kind,
                subject: Words::of(question),
                choice: Words::of(answer),
                is_answer: true,
                ..Self::default()
            };
        }
        let split = |text: &'_ str, marks: &[&str]| {
            let parts = marks.iter().find_map(|mark| text.split_once(mark)).unwrap_or((text, ""));
            (parts.0.to_owned(), parts.1.to_owned())
        };
        let swap = [
            ("replaced ", " with "),
            ("replaced ", " by "),
            ("replace ", " with "),
            ("switch from ", " to "),
            ("switched from ", " to "),
            ("migrated from ", " to "),
        ];
        let swapped =
            swap.iter().find_map(|(verb, link)| lower.split_once(verb)?.1.split_once(link));
        let given_up = ["no longer use ", "stop using ", "never use "]
            .iter()
            .find_map(|it| lower.split_once(it));
        let swapped =
            swapped.or(given_up.map(|(_, rest)| rest.split_once(", ").unwrap_or((rest, ""))));
        let (chosen, rejected) = match swapped {
            Some((old, new)) => (new.to_owned(), old.to_owned()),
            None => split(&lower, &[" instead of ", " rather than ", ", not "]),
        };
        let ((choice, purpose), (rejected, late_purpose)) =
            (split(&chosen, &[" for ", " as "]), split(&rejected, &[" for ", " as "]));
        let choice = Vec::from_iter(
            choice.split(' ').filter(|it| !FILLERS.contains(&it.trim_matches([',', ':']))),
        );
        let is_name = choice.len() <= NAME_WORDS
            && !matches!(choice.first(), Some(&("a" | "an" | "the" | "no")));
        let [subject, choice, rejected, purpose] =
            [&row.subject, &choice.join(" "), &rejected, &format!("{purpose} {late_purpose}")]
                .map(|text| Words::of(text));
        Self { kind: row.kind, subject, choice, rejected, purpose, is_name, is_answer: false }
    }

    fn replaces(&self, older: &Gist) -> bool {
        if self.kind == StatementKind::Correction && older.kind != StatementKind::Correction {
            return false;
        }
        let has_purposes = !self.purpose.is_empty() && !older.purpose.is_empty();
        let is_for_other = has_purposes && !self.purpose.resembles(&older.purpose);
        let is_rejected = self.rejected.share_in(&older.choice) >= REJECTING_SHARE && !is_for_other;
        if !self.subject.is_empty() && !older.subject.is_empty() {
            return is_rejected
                || self.subject.resembles(&older.subject)
                || (!self.is_answer
                    && self.choice.resembles(&older.choice)
                    && self.purpose == older.purpose);
        }
        let is_rival = has_purposes && self.is_name && older.is_name;
        is_rejected || (!is_for_other && (is_rival || self.choice.resembles(&older.choice)))
    }
}

#[test]
fn only_a_statement_on_the_same_question_replaces_another() {
    let replaces = |newer: &str, older: &str| {
        let gist = |decision: &str| {
            Gist::of(&DecisionRow { decision: decision.into(), ..DecisionRow::default() })
        };
        gist(newer).replaces(&gist(older))
    };
    let redis = "We decided to use Redis for the cache";
    for (newer, older) in [
        ("We decided to use SQLite for caching", redis),
        ("Let's use SQLite instead of Redis", redis),
        ("We no longer use Redis", redis),
        ("Never use npm, always use pnpm", "Always use npm"),
        ("We switched from Redis to SQLite", redis),
        ("We replaced vLLM with SGLang", "We chose vLLM for serving the model"),
        ("Keep times in which zone? → UTC", "Keep times in which zone? → Local"),
        ("Never squash review commits", "Always squash review commits"),
    ] {
        assert!(replaces(newer, older), "{newer}");
    }
    for (newer, older) in [
        ("We decided to use Redis for the queue", redis),
        ("We decided on a one-hour TTL for the cache", redis),
        ("We replaced Redis with NATS for the queue", redis),
        ("We decided to use tabs", "We decided to use Postgres"),
        ("Add an index? → Yes", "Keep the old route? → Yes"),
    ] {
        assert!(!replaces(newer, older), "{newer}");
    }
}
