//! What each session came to.

use super::intentions::turn_in;
use super::{Inquiry, is_commit};
use crate::work::evidence::{Recent, Record};
use crate::work::facts::findings;
use crate::work::items::{Account, Cited, Committed};
use crate::work::observation::{Seen, Sweep, Turn};

impl Inquiry<'_> {
    /// No turn is told that holds one of the `reversed` statements.
    pub(super) fn account(&self, recent: &Recent, reversed: &[&str]) -> Cited<Account> {
        let source = &recent.source;
        let text = |text: &Option<String>| {
            text.as_deref().map(|it| self.quotable(it)).filter(|it| !it.is_empty())
        };
        let own = || self.records_of(source).filter(|record| record.source.may_be_told);
        let made = Vec::from_iter(own().filter(|it| matches!(it.seen, Seen::Commit { .. })));
        let commits = Vec::from_iter(made.iter().filter_map(|record| self.committed(record)));
        let last = self.last_turn(source).filter(|_| !recent.is_automated);
        let is_current =
            |(record, _): &(&Record, _)| !self.after_there(record).any(Record::is_change);
        let (changes, answer) = self.turns(recent, reversed);
        // An agent names a session by its first prompt, and its commits say better what came of it.
        let title = text(&recent.agents_title).filter(|it| commits.is_empty() && findings(it) > 1);
        let account = Account {
            provider: recent.provider.clone(),
            title: text(&recent.title).or(title),
            summary: text(&recent.summary),
            changes,
            answer,
            commit_count: commits.len() + recent.commit_count.saturating_sub(made.len()),
            commits,
            caveat: last.filter(is_current).and_then(|(_, turn)| text(&turn.caveat)),
            recap: last.filter(is_current).and_then(|(_, turn)| text(&turn.recap)),
            // With no word from the person, it was only set aside, to be carried out in a new session.
            rejected_plan: last
                .filter(|(_, turn)| turn.is_steered)
                .and_then(|(_, turn)| text(&turn.rejected_plan)),
            is_running: last.is_some_and(|(record, turn)| self.is_running(record, turn)),
        };
        let last_change =
            made.last().copied().or_else(|| own().rfind(|it| matches!(it.seen, Seen::Edit(_))));
        let branch = last_change.and_then(|it| it.branch.clone()).or(recent.branch.clone());
        let elsewhere = self.elsewhere(source, recent.tree.as_deref());
        Cited { item: account, session: source.id, at: source.ended_at, branch, elsewhere }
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
}
