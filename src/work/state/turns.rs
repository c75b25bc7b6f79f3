//! Which of a session's turns are told, without what later work has overtaken.

use super::intentions::turn_in;
use super::{Inquiry, share_branch, share_tree};
use crate::model::paths;
use crate::processing::text::sentences;
use crate::work::evidence::{Recent, Record};
use crate::work::facts::findings;
use crate::work::items::{Scope, Told};
use crate::work::observation::{Ending, Files, Seen, Sweep, Turn};
use crate::work::similarity::Words;

/// A sentence with one of these tells the state of the repository, which the next commit changes.
const PASSING_STATE: &[&str] =
    &["commit", "staged", "pushed", "working tree", "worktree is", "커밋", "푸시"];
/// A request with one of these, and a short reply, only moved the repository along.
const UPKEEP: &[&str] = &["origin", "rebase", "pull", "push", "commit", "merge", "pr"];
/// With these many findings, a request says what it is about.
const REQUEST_WORDS: usize = 2;
const TASK_WORDS: usize = 4;
const ADJUSTMENT_WORDS: usize = 6;
/// A longer one is not quoted beside a report of the change.
const REQUEST_BYTES: usize = 200;
/// A request is short, so it takes most of its words for a report to have said it all.
const SAID_SHARE: f32 = 0.9;

/// Of a turn that changed files.
#[derive(Clone, Copy)]
struct Position {
    /// No talk came before it.
    is_opening: bool,
    /// Among the changes.
    is_first: bool,
    is_last: bool,
}

impl Inquiry<'_> {
    /// Its changes, and the answer that followed them.
    pub(super) fn turns(&self, recent: &Recent, reversed: &[&str]) -> (Vec<Told>, Option<Told>) {
        let own = self.records_of(&recent.source).filter(|record| record.source.may_be_told);
        let turns = Vec::from_iter(own.filter_map(|record| Some((record, turn_in(record)?))));
        let is_told = |(index, (record, turn)): &(usize, &(&Record, &Turn))| {
            let is_news = recent.summary.is_none()
                || recent.summarised_until.is_some_and(|until| record.at() > until);
            let is_reversed =
                reversed.iter().any(|it| turn.reply.contains(it) || turn.request.contains(it));
            // A reply to what was forgotten would repeat it.
            let is_forgotten = self.quotable(&turn.request) != turn.request;
            // As "You're welcome." does, a short reply to no request says nothing.
            let is_courtesy =
                turn.is_thin && turn.request.is_empty() && *index > 0 && !turn.has_edited();
            is_news && !is_reversed && !is_forgotten && !is_courtesy
        };
        let first_change = turns.iter().position(|(_, turn)| turn.has_edited());
        let last_change = turns.iter().rposition(|(_, turn)| turn.has_edited());
        let position = |index| Position {
            is_opening: index == 0,
            is_first: Some(index) == first_change,
            is_last: Some(index) == last_change,
        };
        let told = || turns.iter().enumerate().filter(is_told);
        let (mut changes, mut said) = (Vec::<Told>::new(), Vec::new());
        for (index, (record, turn)) in told().filter(|(_, (_, turn))| turn.has_edited()) {
            let Some(told) = self.change(record, turn, position(index)) else { continue };
            let words = Words::of(&[&*told.request, &told.reply].join(" "));
            if !said.iter().any(|earlier| words.repeat(earlier)) {
                said.push(words);
                changes.push(told);
            }
        }
        let mut answers = told().rev().filter_map(|(index, (record, turn))| {
            // With no request to show, it makes sense only as the end of the conversation.
            let has_context =
                !turn.request.is_empty() || turns[index + 1..].iter().all(|(_, it)| it.is_slight);
            (has_context && !turn.has_edited() && !recent.is_automated)
                .then(|| self.answer(record, turn))?
        });
        let answer = answers.next().and_then(|(stands_alone, last)| {
            let last = Told { is_last: true, ..last };
            if stands_alone {
                return Some(last);
            }
            let earlier = answers.find_map(|(stands_alone, told)| stands_alone.then_some(told));
            earlier.or(changes.is_empty().then_some(last))
        });
        changes.iter_mut().for_each(|told| told.is_last &= answer.is_none());
        (changes, answer)
    }

    fn change(&self, record: &Record, turn: &Turn, position: Position) -> Option<Told> {
        let Position { is_first, is_last, .. } = position;
        if self.is_taken_back(record, turn) {
            return None;
        }
        // What it quotes of a pasted error or review means little beside a report of the change.
        let is_quoted = !turn.is_steered
            && !leans_on_talk(&turn.request)
            && (!turn.is_excerpt
                || (is_first
                    && is_last
                    && turn.is_thin
                    && turn.request.len() <= REQUEST_BYTES / 4))
            && turn.request.len() <= REQUEST_BYTES;
        let mut request = if is_quoted { turn.request.clone() } else { String::new() };
        // What a session said last is news even if it tells of no change: it may have failed.
        let is_clear = if request.is_empty() {
            turn.reply.contains("ed ")
        } else {
            findings(&turn.reply) >= REQUEST_WORDS
        };
        let is_news = is_last
            && is_clear
            && findings(&turn.reply) > 0
            && turn.reply.starts_with(char::is_alphanumeric);
        let stands_alone = !request.is_empty() || !points_back(&turn.reply);
        let is_told = (!turn.is_thin || is_news) && stands_alone && !is_list_item(&turn.reply);
        let reply = if is_told { self.reply(record, turn) } else { String::new() };
        let scope = scope_of(turn, &request, &reply, position);
        let is_said =
            !turn.is_thin && Words::of(&request).share_in(&Words::of(&reply)) >= SAID_SHARE;
        let says_less = !reply.is_empty() && !turn.is_thin && findings(&request) < REQUEST_WORDS;
        if (is_said || says_less) && !points_back(&reply) {
            request.clear();
        }
        let is_edit = |it: &&Record| it.is_edit() && it.moment <= record.moment;
        let last_edit = self.records_of(&record.source).rfind(is_edit);
        let says_what = findings(&request) >= REQUEST_WORDS
            || (is_first && is_last && !request.is_empty() && !turn.is_slight);
        // Later changes are mostly small adjustments, so they need more to say for themselves.
        let is_adjustment = !is_first
            && !is_last
            && scope < Scope::Task
            && (reply.is_empty() || findings(&reply) + findings(&request) < ADJUSTMENT_WORDS);
        ((!reply.is_empty() || says_what) && !is_adjustment).then(|| Told {
            request,
            reply,
            files: turn.files.clone(),
            scope,
            is_slight: turn.is_thin,
            is_open: turn.is_open(),
            is_last,
            is_committed: self.is_committed_after(last_edit.unwrap_or(record)),
        })
    }

    /// With whether it can be understood alone.
    fn answer(&self, record: &Record, turn: &Turn) -> Option<(bool, Told)> {
        let is_upkeep = turn.is_thin
            && turn.request.to_lowercase().split([' ', ',']).any(|word| UPKEEP.contains(&word));
        let is_said = matches!(turn.ending, Ending::Replied | Ending::Asking);
        (is_said && !is_upkeep && !self.is_overtaken(record, turn)).then_some(())?;
        let request = if turn.is_steered { String::new() } else { turn.request.clone() };
        let reply = Some(self.reply(record, turn))
            .filter(|it| findings(it) > 0 || !(it.is_empty() || request.is_empty()))?;
        let stands_alone = !turn.is_thin
            && (request.is_empty() || findings(&request) > REQUEST_WORDS)
            && !leans_on_talk(&request);
        let is_slight = turn.is_thin && findings(&request) < REQUEST_WORDS;
        let is_committed = self.is_committed_after(record);
        Some((stands_alone, Told { request, reply, is_slight, is_committed, ..Told::default() }))
    }

    /// The session went on to put back or remove all the files that the turn had edited.
    fn is_taken_back(&self, record: &Record, turn: &Turn) -> bool {
        let is_put_back = |name: &String| {
            let last = self.records_of(&record.source).rfind(|it| match &it.seen {
                Seen::Edit(edit) => paths::last_part(&edit.path) == Some(name),
                Seen::Sweep(Sweep::Cleared(Files::Only(files))) => {
                    files.iter().any(|it| paths::last_part(it) == Some(name))
                }
                _ => false,
            });
            last.is_some_and(|it| matches!(it.seen, Seen::Sweep(_)) && !self.is_committed_after(it))
        };
        turn.files.iter().all(is_put_back)
            && !["remov", "delet"].iter().any(|it| turn.request.to_lowercase().contains(it))
    }

    fn is_committed_after(&self, record: &Record) -> bool {
        self.after(record)
            .any(|it| it.source.num == record.source.num && matches!(it.seen, Seen::Commit { .. }))
    }

    /// Up to where it tells of the repository's state, if that has changed since or is told apart.
    fn reply(&self, record: &Record, turn: &Turn) -> String {
        let moves_on = |later: &Record| {
            matches!(
                later.seen,
                Seen::Sweep(Sweep::Committed { .. }) | Seen::Shared { .. } | Seen::Pull(_)
            )
        };
        let has_committed =
            || self.records_of(&record.source).any(|it| matches!(it.seen, Seen::Commit { .. }));
        let has_moved_on = || self.after_there(record).any(moves_on);
        let stands = |sentence: &&str| {
            let lower = sentence.to_lowercase();
            let tells_state = PASSING_STATE.iter().any(|word| lower.contains(word));
            !(tells_state && (has_committed() || has_moved_on()))
                && !(lower.contains("pr #") && has_moved_on())
                && !(sentence.contains('/')
                    && self.removed_after(record).any(|path| sentence.contains(path)))
        };
        Vec::from_iter(sentences(&self.quotable(&turn.reply)).take_while(stands)).join(" ")
    }

    /// The paths that its session went on to move or remove.
    fn removed_after(&self, record: &Record) -> impl Iterator<Item = &str> {
        let own = self.after(record).filter(|it| it.source.num == record.source.num);
        let cleared = own.flat_map(|it| match &it.observation.seen {
            Seen::Sweep(Sweep::Cleared(Files::Only(paths))) => &paths[..],
            _ => &[],
        });
        cleared.map(String::as_str).filter(|path| path.contains('/'))
    }

    /// An answer describes the code as it was, so later changes to that code may have made it false.
    fn is_overtaken(&self, record: &Record, turn: &Turn) -> bool {
        let said = std::cell::LazyCell::new(|| Words::of(&[&*turn.request, &turn.reply].join(" ")));
        let is_review = turn.is_review();
        let is_asked_again = |later: &Record| {
            let is_on_topic = |it: &Turn| {
                is_review
                    || it.is_review()
                    || Words::of(&it.request).shared_with(&said) > REQUEST_WORDS
            };
            later.source.num == record.source.num
                && turn_in(later).is_some_and(|it| {
                    it.ending == Ending::Replied && !it.is_slight && is_on_topic(it)
                })
        };
        let is_changed_since = |later: &Record| {
            later.source.num == record.source.num
                && later.is_change()
                && !matches!(later.seen, Seen::Commit { .. })
        };
        if self.after(record).any(is_changed_since) || self.after(record).any(is_asked_again) {
            return true;
        }
        self.after(record)
            .filter(|later| later.is_change() && later.source.num != record.source.num)
            .any(|later| {
                let is_same_topic = || {
                    let subject = match &later.seen {
                        Seen::Turn(turn) => [&*turn.request, &turn.reply].join(" "),
                        Seen::Commit { subject, .. } => subject.clone(),
                        Seen::Edit(edit) => paths::last_part(&edit.path)
                            .and_then(|it| it.split('.').next())
                            .unwrap_or_default()
                            .to_owned(),
                        _ => String::new(),
                    };
                    let subject = Words::of(&subject);
                    subject.shared_with(&said) >= subject.len().clamp(1, 2)
                };
                (record.is_on_topic_branch() && later.branch == record.branch)
                    || (is_review && share_tree(record, later) && share_branch(record, later))
                    || is_same_topic()
            })
    }
}

/// By what can be quoted of a change, and by how many files it took.
fn scope_of(turn: &Turn, request: &str, reply: &str, position: Position) -> Scope {
    let (asked, is_wide) = (findings(request), turn.files.len() > 1);
    let is_reported = !reply.is_empty() && !turn.is_thin;
    match asked {
        1.. if turn.is_heading => Scope::Plan,
        REQUEST_WORDS.. if position.is_first => Scope::Task,
        TASK_WORDS.. if is_wide && is_reported => Scope::Task,
        0 if position.is_opening && is_wide && is_reported => Scope::Task,
        _ if !reply.is_empty() && (asked >= REQUEST_WORDS || is_reported) => Scope::Detail,
        _ => Scope::Chore,
    }
}

/// As "src/tides.py — Added a field" is: one line of a list of files.
fn is_list_item(reply: &str) -> bool {
    let Some((file, rest)) = reply.trim_start_matches("New file: ").split_once(' ') else {
        return false;
    };
    file.contains('.') && rest.starts_with(['—', '-'])
}

/// Its subject is something that was named before it.
fn points_back(reply: &str) -> bool {
    #[rustfmt::skip]
    const SUBJECTS: &[&str] = &[
        "Both ", "It ", "This ", "That ", "These ", "They ", "The issue was", "The problem was", "The code ",
        "The change ",
    ];
    SUBJECTS.iter().any(|subject| reply.starts_with(subject))
}

/// As "yeah, do that" and "start with suggestions 1-4" do.
fn leans_on_talk(request: &str) -> bool {
    const OPENINGS: &[&str] = &[
        "ok", "okay", "yeah", "yes", "yep", "no", "but", "and", "hmm", "that", "just", "also", "so",
    ];
    const POINTERS: &[&str] =
        &["suggestion", "suggestions", "option", "options", "proposed", "above", "those"];
    let lower = request.to_lowercase();
    let mut words = lower.split(|letter: char| !letter.is_alphanumeric());
    words.next().is_some_and(|first| OPENINGS.contains(&first))
        || words.any(|it| POINTERS.contains(&it))
}
