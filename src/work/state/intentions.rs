//! What sessions were asked or meant to do, and did not.

use std::collections::BTreeSet;

use chrono::TimeDelta;

use super::{Inquiry, is_commit, share_tree};
use crate::model::paths;
use crate::work::evidence::{Recent, Record, Source};
use crate::work::items::{Cited, Open};
use crate::work::observation::{Ending, Files, Seen, Sweep, Turn};
use crate::work::similarity::Words;

/// A session that is in the middle of a turn, and was heard from this lately, is still running.
const RUNNING: TimeDelta = TimeDelta::minutes(5);
/// An intention lapses once so many other sessions have changed files on its branch.
const SESSIONS_OF_INTENT: usize = 5;

impl<'a> Inquiry<'a> {
    pub(super) fn last_turn(&self, source: &Source) -> Option<(&'a Record, &'a Turn)> {
        self.records_of(source).rev().find_map(|record| Some((record, turn_in(record)?)))
    }

    pub(super) fn is_running(&self, record: &Record, turn: &Turn) -> bool {
        let is_mid_turn =
            matches!(turn.ending, Ending::Working | Ending::Asking | Ending::Unanswered);
        let is_own = self.asker.session == Some(record.source.num);
        is_mid_turn && turn.is_open() && (is_own || (self.now - record.at()).abs() < RUNNING)
    }

    pub(super) fn requests(&self) -> Vec<Cited<Open>> {
        let claims = self.claims(self.evidence.horizon);
        let open = self.records().filter_map(|record| {
            let turn = turn_in(record).filter(|turn| turn.is_open() && claims(record))?;
            let is_running = self.is_running(record, turn);
            let is_last =
                self.last_turn(&record.source).is_some_and(|(last, _)| std::ptr::eq(last, record));
            let request = if turn.is_slight || (turn.is_woken && !is_running) {
                String::new()
            } else {
                self.quotable(&turn.request)
            };
            // With neither, there is nothing to go on with.
            let says_something = !request.is_empty() || turn.during.is_some();
            let stands =
                is_last && says_something && (is_running || !self.is_taken_up(record, turn));
            let item = Open::Request {
                request,
                ending: turn.ending,
                during: turn.during.clone(),

                is_tested: turn.has_edited() && self.is_tested(&record.source),
                is_running,
            };
            // Its last call may have been sent along with a change of branch.
            let last = self
                .records_of(&record.source)
                .rfind(|it| share_tree(it, record))
                .unwrap_or(record);
            stands.then(|| Cited { branch: last.branch.clone(), ..self.cite(item, record) })
        });
        open.collect()
    }

    fn is_taken_up(&self, record: &Record, turn: &Turn) -> bool {
        let is_asked_again = |later: &Record| {
            let [own, other] = [Some(turn), turn_in(later)]
                .map(|it| it.map(|it| it.request.trim_end_matches('.')));
            !turn.is_slight
                && own.zip(other).is_some_and(|(own, other)| own.eq_ignore_ascii_case(other))
        };
        // Once a turn has got as far as committing, only the very next session needs to hear of it.
        let is_slight = turn.is_slight
            || turn
                .during
                .as_ref()
                .is_some_and(|it| it.contains("git commit") || it.contains("git push"));
        let is_followed = self
            .after(record)
            .any(|later| later.source.num != record.source.num && later.is_change());
        let is_on_its_branch =
            |later: &&Record| later.is_on_topic_branch() && later.branch == record.branch;
        (is_slight && is_followed)
            || self
                .after(record)
                .filter(is_on_its_branch)
                .any(|it| is_commit(it) && self.goes_on_with(record, it))
            || self.after(record).any(is_asked_again)
            || self.has_lapsed(record)
            || (turn.has_edited() && self.is_left_behind(record))
            || self.after_there(record).any(|later| self.goes_on_with(record, later))
    }

    /// Whether it changes a file that the record's session had changed, or commits what is not known
    /// to be other work.
    fn goes_on_with(&self, record: &Record, later: &Record) -> bool {
        let mut edited = self
            .records_of(&record.source)
            .filter_map(|it| match &it.observation.seen {
                Seen::Edit(edit) => Some(edit.path.as_str()),
                _ => None,
            })
            .peekable();
        match &later.seen {
            Seen::Sweep(Sweep::Committed { files, .. }) => match edited.peek() {
                Some(_) => edited.any(|path| files.holds(path)),
                None => self.may_carry_out(record, later),
            },
            Seen::Edit(edit) => {
                later.source.num != record.source.num && edited.any(|path| path == edit.path)
            }
            _ => false,
        }
    }

    /// For what changed no file. All kinds of work are committed on a trunk, so there it takes a
    /// word in common, or a second commit.
    fn may_carry_out(&self, record: &Record, commit: &Record) -> bool {
        let Some(turn) =
            turn_in(record).filter(|_| record.branch.as_deref().is_none_or(paths::is_trunk))
        else {
            return true;
        };
        let request = Words::of(&turn.request);
        let is_about_it = |it: &Record| match &it.seen {
            Seen::Commit { subject, .. } => Words::of(subject).shared_with(&request) > 0,
            Seen::Turn(later) => Words::of(&later.request).shared_with(&request) > 1,
            _ => false,
        };
        commit.source.num == record.source.num
            || self.records_of(&commit.source).any(is_about_it)
            || self.after_there(record).filter(|it| is_commit(it)).count() > 1
    }

    fn has_lapsed(&self, record: &Record) -> bool {
        let changes = self
            .after_there(record)
            .filter(|it| it.is_change() && it.source.num != record.source.num);
        BTreeSet::from_iter(changes.map(|it| it.source.num)).len() >= SESSIONS_OF_INTENT
    }

    pub(super) fn plan_steps(&self) -> Vec<Cited<Open>> {
        let claims = self.claims(self.evidence.horizon);
        let plans = self.records().filter_map(|record| {
            let Seen::Plan(steps) = &record.seen else { return None };
            let mut open = Vec::from_iter(
                steps.iter().filter(|it| !it.done).map(|it| self.quotable(&it.text)),
            );
            let is_kept_up = open.len() < steps.len();
            (claims(record)
                && !open.is_empty()
                && !self.is_carried_out(record, open.len(), is_kept_up))
            .then_some(())?;
            if self.has_worked_on(record) {
                open.remove(0);
            }
            open.retain(|step| !step.is_empty() && !self.is_step_done(record, step));
            (!open.is_empty()).then(|| self.cite(Open::PlanSteps(open), record))
        });
        plans.collect()
    }

    /// Since the plan last changed, its session made edits, passed its tests and finished its turn.
    /// The step that it was on is then most likely done.
    fn has_worked_on(&self, plan: &Record) -> bool {
        let own = self.after(plan).filter(|it| it.source.num == plan.source.num);
        let mut turns = own.skip_while(|it| !it.is_edit()).filter_map(turn_in);
        turns.any(|it| it.ending == Ending::Replied) && self.is_tested(&plan.source)
    }

    /// Agents forget to tick their steps off.
    fn is_carried_out(&self, plan: &Record, open: usize, is_kept_up: bool) -> bool {
        let commits = self
            .after_there(plan)
            .filter(|it| is_commit(it) && self.goes_on_with(plan, it))
            .count();
        let mut since_edit = self.after_there(plan).skip_while(|it| !it.is_edit());
        let is_clean =
            since_edit.any(|it| it.seen == Seen::Sweep(Sweep::Cleared(Files::AllBut(Vec::new()))));
        let is_replanned = self
            .after(plan)
            .any(|it| it.source.num == plan.source.num && matches!(it.seen, Seen::Plan(_)));
        commits >= if is_kept_up { open } else { 1 }
            || is_clean
            || is_replanned
            || self.after_there(plan).any(|it| !is_commit(it) && self.goes_on_with(plan, it))
            || self.has_lapsed(plan)
    }

    /// A later plan has the same step, or a commit's subject says the same.
    fn is_step_done(&self, plan: &Record, step: &str) -> bool {
        let words = Words::of(step);
        self.after(plan).filter(|later| share_tree(plan, later)).any(|later| match &later.seen {
            Seen::Plan(steps) => steps.iter().any(|it| it.text == step),
            Seen::Commit { subject, .. } => Words::of(subject).resembles(&words),
            Seen::Sweep(_) => step.to_lowercase().starts_with("commit"),
            _ => false,
        })
    }

    /// What a session's last reply left to be done or answered, until work goes on there.
    pub(super) fn left_by(&self, recent: &Recent) -> Vec<Cited<Open>> {
        let claims = self.claims(self.evidence.horizon);
        let last = self
            .last_turn(&recent.source)
            .filter(|(record, _)| claims(record) && !recent.is_automated);
        let Some((record, turn)) =
            last.filter(|(record, _)| !self.after_there(record).any(Record::is_change))
        else {
            return Vec::new();
        };
        let steps = turn.next_steps.iter().map(|step| self.quotable(step));
        let steps =
            Vec::from_iter(steps.filter(|step| {
                !step.is_empty() && !turn.reply.contains(step.trim_end_matches('.'))
            }));
        let question =
            turn.question.as_deref().map(|it| self.quotable(it)).filter(|it| !it.is_empty());
        let items = (!steps.is_empty())
            .then_some(Open::NextSteps(steps))
            .into_iter()
            .chain(question.map(Open::Question));
        items.map(|item| self.cite(item, record)).collect()
    }
}

pub(super) fn turn_in(record: &Record) -> Option<&Turn> {
    match &record.observation.seen {
        Seen::Turn(turn) => Some(turn),
        _ => None,
    }
}
