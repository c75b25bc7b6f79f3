//! The words for each item, the same wherever it is told.

use super::facts::findings;
use super::items::{Account, Branch, Cited, Committed, DeadEnd, Open, Said, Told};
use super::observation::{Ending, PullState};
use super::similarity::Words;
use crate::model::{StatementKind, Timestamp, Zone, paths};
use crate::present::{self, counted};
use crate::processing::text::{clip, one_line};

/// Of a list, the rest is counted.
const NAMED: usize = 5;
const NAME_CHARS: usize = 80;
/// A request is quoted beside a report if it is no longer than this, and has so many telling words.
const REQUEST_BYTES: usize = 200;
const REQUEST_WORDS: usize = 2;
const SUMMARY_CHARS: usize = 700;
/// Of a text's words: with this share of them said already, it adds nothing.
const REPEATED_SHARE: f32 = 0.6;
/// A request is short, so it takes more for its reply to have said it all.
const SAID_SHARE: f32 = 0.9;

/// The reader's time.
#[derive(Clone, Copy)]
pub struct Clock {
    pub now: Timestamp,
    pub zone: Zone,
}

impl<Item> Cited<Item> {
    pub fn age(&self, clock: Clock) -> String {
        present::calendar_age(self.at, clock.now, clock.zone)
    }

    /// Such as ` on fix-dst in /code/app-two`, without a branch that goes without saying.
    pub fn whereabouts(&self, known_branch: Option<&str>) -> String {
        let branch = self.branch.as_deref().filter(|it| Some(*it) != known_branch);
        let branch = branch.map(|name| format!(" on {}", clip(name, NAME_CHARS)));
        let place = self.elsewhere.as_ref().map(|place| format!(" in {}", clip(place, NAME_CHARS)));
        branch.into_iter().chain(place).collect()
    }
}

impl Cited<Open> {
    /// It ends with when and where it was left open, in brackets.
    pub fn line(&self, clock: Clock, known_branch: Option<&str>) -> String {
        let place = self.whereabouts(known_branch);
        let place = if place.is_empty() { place } else { format!(",{place}") };
        format!("{}{place} ({}, {})", self.item.text(), self.age(clock), self.session.short())
    }
}

impl Open {
    pub fn text(&self) -> String {
        match self {
            Self::Request { request, ending, during, is_running } => {
                let label = match ending {
                    _ if *is_running => "Being worked on now",
                    Ending::Interrupted => "Interrupted request",
                    Ending::Failed => "Unanswered request (the model failed)",
                    Ending::Asking => "Waiting for the user",
                    Ending::Working => "Log ends with no reply",
                    _ => "Unanswered request",
                };
                let request = (!request.is_empty()).then(|| quoted(request));
                let during = during
                    .as_ref()
                    .map(|command| format!("last call, with no result: {}", code(command)));
                format!("{label}: {}", Vec::from_iter(request.into_iter().chain(during)).join("; "))
            }
            Self::Failing { command, test, is_edited_since } => {
                let label = if *is_edited_since {
                    "Failed, and not run again after edits"
                } else {
                    "Failed when last run"
                };
                let test = test.as_ref().map(|test| format!(" ({test})")).unwrap_or_default();
                format!("{label}: {}{test}", code(command))
            }
            Self::CommitRefused(error) => format!("A hook refused the commit: {}", quoted(error)),
            Self::Edits { files, is_confirmed: true } => {
                format!("Uncommitted edits: {}", listed(files, ", "))
            }
            Self::Edits { files, .. } => {
                format!("Edited, with no commit seen: {}", listed(files, ", "))
            }
            Self::PlanSteps(steps) => format!("Plan steps not ticked off: {}", listed(steps, "; ")),
            Self::NextSteps(steps) => format!("Next steps it named: {}", listed(steps, "; ")),
            Self::Question(question) => format!("Asked the user, no answer: {}", quoted(question)),
        }
    }
}

impl Cited<Branch> {
    pub fn line(&self, clock: Clock) -> String {
        let pull = self.item.pull.as_ref().map(|pull| {
            let title =
                pull.title.as_ref().map(|title| format!(" {}", quoted(title))).unwrap_or_default();
            let state = pull.state.map_or("", |state| match state {
                PullState::Draft => ", draft",
                PullState::Open => ", open",
                PullState::Queued => ", set to merge automatically",
                PullState::Merged => ", merged",
                PullState::Closed => ", closed",
            });
            format!("PR #{}{title}{state}", pull.number)
        });
        let unpushed = Some(self.item.unpushed as u64).filter(|count| *count > 0);
        let unpushed = unpushed.map(|count| format!("{}, no push seen", counted(count, "commit")));
        let name = self
            .branch
            .as_ref()
            .map(|name| format!("{}: ", clip(name, NAME_CHARS)))
            .unwrap_or_default();
        let news = Vec::from_iter(pull.into_iter().chain(unpushed)).join("; ");
        format!("{name}{news} ({}, {})", self.age(clock), self.session.short())
    }
}

impl Cited<Said> {
    pub fn line(&self, clock: Clock) -> String {
        let Said { kind, subject, text, reason, .. } = &self.item;
        let subject = if subject.is_empty() {
            String::new()
        } else {
            format!("{}: ", clip(subject, NAME_CHARS))
        };
        let text = match kind {
            StatementKind::Instruction | StatementKind::Correction => quoted(text),
            StatementKind::Decision | StatementKind::Answer => {
                text.trim_end_matches('.').to_owned()
            }
        };
        let reason = reason.as_ref().map(|it| format!(". Reason: {it}")).unwrap_or_default();
        format!(
            "{subject}{text}{reason} ({}{}, {})",
            self.age(clock),
            self.whereabouts(None),
            self.session.short()
        )
    }
}

pub fn passing(commands: &[Cited<String>]) -> Option<String> {
    let by_session = commands.chunk_by(|one, next| one.session == next.session).map(|own| {
        let commands = Vec::from_iter(own.iter().map(|it| code(&it.item)));
        format!("{} ({})", commands.join(", "), own[0].session.short())
    });
    Some(format!("Passed lately: {}", by_session.reduce(|all, next| all + "; " + &next)?))
}

impl Cited<DeadEnd> {
    pub fn line(&self) -> String {
        let DeadEnd { command, error, sessions, instead } = &self.item;
        let instead =
            instead.as_ref().map(|it| format!("; {} then worked", code(it))).unwrap_or_default();
        format!(
            "Failed in {sessions} sessions: {} ({error}){instead} ({})",
            code(command),
            self.session.short()
        )
    }
}

impl Told {
    pub fn text(&self) -> String {
        // A report of a change stands alone, unless its request says more.
        let adds_to_report = || {
            let is_said = Words::of(&self.request).share_in(&Words::of(&self.reply)) >= SAID_SHARE;
            self.request.len() <= REQUEST_BYTES
                && findings(&self.request) >= REQUEST_WORDS
                && !is_said
        };
        match (self.request.is_empty(), self.reply.is_empty()) {
            (_, true) => format!("worked on {}", quoted(&self.request)),
            (false, _) if !self.has_edited || self.is_thin || adds_to_report() => {
                format!("{} → {}", quoted(&self.request), quoted(&self.reply))
            }
            _ => quoted(&self.reply),
        }
    }

    fn is_answer(&self) -> bool {
        !self.has_edited
            && !self.is_thin
            && (findings(&self.request) > REQUEST_WORDS || self.request.is_empty())
    }
}

impl Account {
    /// Such as `14h ago, codex on main, 233591f8`.
    pub fn byline(cited: &Cited<Self>, clock: Clock, with_folder: bool) -> String {
        let running = if cited.item.is_running { ", running now" } else { "" };
        let provider = clip(&cited.item.provider, NAME_CHARS);
        let branch = cited
            .branch
            .as_ref()
            .map(|name| format!(" on {}", clip(name, NAME_CHARS)))
            .unwrap_or_default();
        // Another folder matters only for work that is still there.
        let is_device = |place: &&String| !paths::is_absolute(place) || cited.item.is_running;
        let place = cited.elsewhere.as_ref().filter(|it| with_folder || is_device(it));
        let place =
            place.map(|place| format!(" in {}", clip(place, NAME_CHARS))).unwrap_or_default();
        format!(
            "{}{running}, {provider}{branch}{place}, {}",
            cited.age(clock),
            cited.session.short()
        )
    }

    /// Its latest `count` commits, the last first.
    pub fn commits_text(&self, count: usize) -> Option<String> {
        let mut named = Vec::<&Committed>::new();
        let is_merge = |commit: &&Committed| commit.subject.to_lowercase().starts_with("merge ");
        let has_others = !self.commits.iter().all(|commit| is_merge(&commit));
        for commit in self.commits.iter().rev().filter(|it| !has_others || !is_merge(it)) {
            if named.len() < count && named.iter().all(|known| known.subject != commit.subject) {
                named.push(commit);
            }
        }
        let hash = named
            .first()?
            .hash
            .as_deref()
            .map(|hash| format!(" ({})", present::start_of(hash, 10)));
        let mut subjects = Vec::from_iter(named.iter().map(|commit| quoted(&commit.subject)));
        subjects[0].extend(hash);
        let more = self.commit_count.saturating_sub(named.len());
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        Some(format!("Committed: {}{more}", subjects.join(", ")))
    }

    /// At most `count` of the turns that its commits do not tell of, in order: its first change, its
    /// last, and those of which it said most. For a session that changed nothing, its last answer.
    pub fn uncommitted_turns(&self, count: usize) -> Vec<&Told> {
        let news = || self.turns.iter().filter(|it| !it.is_committed || self.commits.is_empty());
        let mut turns = Vec::<&Told>::new();
        for told in news().filter(|it| it.has_edited) {
            if !turns.iter().any(|earlier| repeats(&told.text(), &earlier.text())) {
                turns.push(told);
            }
        }
        if turns.is_empty() && self.commits.is_empty() {
            turns.extend(self.last_answer().or(news().next_back()));
        }
        while turns.len() > count.max(2) {
            let least = (1..turns.len() - 1).min_by_key(|index| findings(&turns[*index].text()));
            turns.remove(least.unwrap_or(1));
        }
        turns.truncate(count);
        turns
    }

    pub fn rejection(&self) -> Option<String> {
        self.rejected_plan
            .as_ref()
            .map(|plan| format!("The user rejected the plan {}", quoted(plan)))
    }

    /// What it said of its last change, unless its commits' subjects say the same.
    pub fn report(&self) -> Option<&Told> {
        let subjects = Vec::from_iter(self.commits.iter().map(|it| it.subject.as_str())).join(" ");
        let last = self.turns.iter().rfind(|it| it.has_edited);
        last.filter(|it| !it.is_thin && !it.reply.is_empty() && !repeats(&it.reply, &subjects))
    }

    /// One that followed all its changes.
    pub fn last_answer(&self) -> Option<&Told> {
        let answers = self
            .turns
            .iter()
            .rev()
            .take_while(|it| !it.has_edited && (!it.is_committed || self.commits.is_empty()));
        answers.into_iter().find(|it| it.is_answer())
    }

    /// All of it in a line, with at most `count` commits and turns.
    fn text(&self, count: usize) -> String {
        let summary = self.summary.as_ref().map(|it| clip(it, SUMMARY_CHARS * count / NAMED));
        let commits = self.commits_text(count).filter(|_| summary.is_none() || count > 1);
        let room = match (&summary, &commits) {
            (None, None) => count,
            (Some(_), _) => usize::from(count > 1),
            // What it changed after them is told as open work.
            (None, Some(_)) => 0,
        };
        let turns = Vec::from_iter(self.uncommitted_turns(room).into_iter().map(Told::text));
        let report =
            self.report().filter(|_| count > 1 && summary.is_none() && self.commit_count == 1);
        let turns = (!turns.is_empty())
            .then(|| turns.join("; then "))
            .or(report.map(|it| quoted(&it.reply)));
        let mut parts = Vec::from_iter(summary.into_iter().chain(commits).chain(turns));
        parts.extend(self.recap.as_deref().filter(|_| parts.is_empty()).map(quoted));
        parts.extend(self.rejection().filter(|_| parts.is_empty()));
        parts
            .into_iter()
            .reduce(|all, next| format!("{}. {next}", all.trim_end_matches('.')))
            .unwrap_or_default()
    }

    /// Its summary, else its last reply, else its last commit.
    pub fn outcome(&self) -> Option<String> {
        let reply = self.turns.last().map(|it| {
            if it.reply.is_empty() { format!("It {}", it.text()) } else { it.reply.clone() }
        });
        self.summary.clone().or(reply).or(self.recap.clone()).or_else(|| self.commits_text(1))
    }

    /// Unless `text` says the same.
    pub fn title_beside(&self, text: &str) -> Option<&str> {
        self.title.as_deref().filter(|title| self.summary.is_some() || !repeats(title, text))
    }

    pub fn line(&self, count: usize) -> String {
        let text = self.text(count);
        self.title_beside(&text).map_or(text.clone(), |title| format!("{title} — {text}"))
    }
}

/// Whether `text` adds nothing to `said`.
pub fn repeats(text: &str, said: &str) -> bool {
    Words::of(text).share_in(&Words::of(said)) >= REPEATED_SHARE
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", one_line(text))
}

fn code(command: &str) -> String {
    format!("`{command}`")
}

fn listed(items: &[String], separator: &str) -> String {
    // The dots of `go test ./...` stay.
    let bare = |item: &'_ String| {
        item.strip_suffix('.').filter(|it| !it.ends_with(['.', ' '])).unwrap_or(item).to_owned()
    };
    let named = Vec::from_iter(items.iter().take(NAMED).map(bare)).join(separator);
    if items.len() > NAMED { format!("{named} and {} more", items.len() - NAMED) } else { named }
}
