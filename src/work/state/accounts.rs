//! What each session came to, without what later work has overtaken.

use super::intentions::turn_in;
use super::{Inquiry, is_commit, share_branch, share_tree};
use crate::model::paths;
use crate::processing::text::sentences;
use crate::work::evidence::{Recent, Record};
use crate::work::facts::findings;
use crate::work::items::{Account, Cited, Committed, Told};
use crate::work::observation::{Ending, Seen, Sweep, Turn};
use crate::work::similarity::Words;

/// A sentence with one of these tells the state of the repository, which the next commit changes.
const PASSING_STATE: &[&str] =
    &["commit", "staged", "pushed", "working tree", "worktree is", "pr #", "커밋", "푸시"];

/// A request with one of these, and a short reply, only moved the repository along.
const UPKEEP: &[&str] = &["origin", "rebase", "pull", "push", "commit", "merge", "pr"];

/// With these many findings, a request says what was worked on.
const REQUEST_WORDS: usize = 2;

impl Inquiry<'_> {
    pub(super) fn account(&self, recent: &Recent) -> Cited<Account> {
        let source = &recent.source;
        let text = |text: &Option<String>| {
            text.as_deref().map(|it| self.quotable(it)).filter(|it| !it.is_empty())
        };
        let own = || self.records_of(source).filter(|record| record.source.may_be_told);
        let made = Vec::from_iter(own().filter(|it| matches!(it.seen, Seen::Commit { .. })));
        let commits = Vec::from_iter(made.iter().filter_map(|record| self.committed(record)));
        let last = self.last_turn(source).filter(|_| !recent.is_automated);
        let is_news = |record: &Record| {
            recent.summary.is_none()
                || recent.summarised_until.is_some_and(|until| record.at() > until)
        };
        let turns = Vec::from_iter(own().filter_map(|record| Some((record, turn_in(record)?))));
        let spoken = turns
            .iter()
            .filter(|(record, turn)| (turn.has_edited || !recent.is_automated) && is_news(record));
        let mut told = Vec::from_iter(spoken.filter_map(|(record, turn)| self.told(record, turn)));
        // As "You're welcome." does, a short reply to no request says nothing, unless it is all there is.
        told.retain(|it| {
            !it.is_thin || !it.request.is_empty() || (turns.len() == 1 && findings(&it.reply) > 0)
        });
        let account = Account {
            provider: recent.provider.clone(),
            title: text(&recent.title)
                .filter(|it| recent.summary.is_some() || !it.contains(' ') || findings(it) > 1),
            summary: text(&recent.summary),
            turns: told,
            commit_count: commits.len() + recent.commit_count.saturating_sub(made.len()),
            commits,
            recap: last
                .filter(|(record, _)| !self.after_there(record).any(Record::is_change))
                .and_then(|(_, turn)| text(&turn.recap)),
            // With no word from the person, it was only set aside, to be carried out in a new session.
            rejected_plan: last
                .filter(|(_, turn)| turn.is_steered)
                .and_then(|(_, turn)| text(&turn.rejected_plan)),
            is_running: last.is_some_and(|(record, turn)| self.is_running(record, turn)),
        };
        let elsewhere = self.elsewhere(source, recent.tree.as_deref());
        Cited {
            item: account,
            session: source.id,
            at: source.ended_at,
            branch: recent.branch.clone(),
            elsewhere,
        }
    }

    /// A review or a long brief that a script sent was for its caller, which has since dealt with it.
    pub(super) fn is_errand(&self, recent: &Recent) -> bool {
        const BRIEF_BYTES: usize = 150;
        let own = || self.records_of(&recent.source);
        let is_scripted = |turn: &Turn| {
            let request = turn.request.to_lowercase();
            request.len() > BRIEF_BYTES || request.contains("review") || request.contains("verify")
        };
        recent.is_headless
            && recent.source.ended_at < self.latest()
            && self.asker.session != Some(recent.source.num)
            && !own().any(Record::is_change)
            && own().filter_map(turn_in).any(is_scripted)
    }

    fn committed(&self, record: &Record) -> Option<Committed> {
        let Seen::Commit { hash, subject } = &record.seen else { return None };
        let is_rebased = |later: &Record| {
            later.seen == Seen::Sweep(Sweep::Rebased) && later.branch == record.branch
        };
        let hash = hash.clone().filter(|_| !self.after(record).any(is_rebased));
        let committed = Committed {
            hash,
            subject: self.quotable(subject),
            at: record.at(),
            branch: record.branch.clone(),
        };
        (!committed.subject.is_empty() && !self.is_replaced(record)).then_some(committed)
    }

    /// The next commit there, by another session, amended it.
    pub(super) fn is_replaced(&self, commit: &Record) -> bool {
        let next = self.after_there(commit).find(|it| is_commit(it) && it.moment != commit.moment);
        next.is_some_and(|it| {
            it.source.num != commit.source.num
                && matches!(it.seen, Seen::Sweep(Sweep::Committed { replaces: true, .. }))
        })
    }

    fn told(&self, record: &Record, turn: &Turn) -> Option<Told> {
        let mut request = self.quotable(&turn.request);
        // A reply to what was forgotten would repeat it.
        let is_forgotten = request != turn.request;
        // What it quotes of a pasted error or review means little beside a report of the change.
        if turn.is_steered || (turn.is_excerpt && turn.has_edited) {
            request.clear();
        }
        let is_said = matches!(turn.ending, Ending::Replied | Ending::Asking);

        let is_upkeep = turn.is_thin
            && request.to_lowercase().split([' ', ',']).any(|word| UPKEEP.contains(&word));
        ((is_said || turn.has_edited)
            && !is_upkeep
            && !is_forgotten
            && (turn.has_edited || !self.is_overtaken(record, turn)))
        .then_some(())?;
        let moves_on = |later: &Record| {
            matches!(
                later.seen,
                Seen::Sweep(Sweep::Committed { .. }) | Seen::Shared { .. } | Seen::Pull(_)
            )
        };
        let has_committed =
            self.records_of(&record.source).any(|it| matches!(it.seen, Seen::Commit { .. }));
        let has_moved_on = has_committed || self.after_there(record).any(moves_on);
        let reply = if turn.has_edited && findings(&turn.reply) == 0 {
            String::new()
        } else {
            self.quotable(&turn.reply)
        };
        let stands = |sentence: &&str| {
            let lower = sentence.to_lowercase();
            !has_moved_on || !PASSING_STATE.iter().any(|word| lower.contains(word))
        };
        let reply = Vec::from_iter(sentences(&reply).take_while(stands)).join(" ");
        let last_edit = self
            .records_of(&record.source)
            .rfind(|it| matches!(it.seen, Seen::Edit(_)) && it.moment <= record.moment);
        let is_own_commit = |later: &Record| {
            later.source.num == record.source.num && matches!(later.seen, Seen::Commit { .. })
        };
        let is_committed = self.after(last_edit.unwrap_or(record)).any(is_own_commit)
            && (turn.has_edited || request.is_empty() || self.after(record).any(is_own_commit));
        let stands_alone =
            !reply.is_empty() || (turn.has_edited && findings(&request) >= REQUEST_WORDS);
        let (is_thin, has_edited, is_open) = (turn.is_thin, turn.has_edited, turn.is_open());
        stands_alone.then_some(Told { request, reply, is_thin, has_edited, is_open, is_committed })
    }

    /// An answer describes the code as it was, so later changes to that code may have made it false.
    fn is_overtaken(&self, record: &Record, turn: &Turn) -> bool {
        let is_on_topic_branch = record.branch.as_deref().is_some_and(|it| !paths::is_trunk(it));
        let said = std::cell::LazyCell::new(|| Words::of(&[&*turn.request, &turn.reply].join(" ")));
        let is_review = turn.request.to_lowercase().contains("review");
        self.after(record).filter(|later| later.is_change()).any(|later| {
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
            match later.source.num == record.source.num {
                true => !matches!(later.seen, Seen::Commit { .. }),
                false if is_on_topic_branch && later.branch == record.branch => true,
                false => {
                    (is_review && share_tree(record, later) && share_branch(record, later))
                        || is_same_topic()
                }
            }
        })
    }
}
