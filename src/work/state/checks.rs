//! Checks that fail, checks that pass, and commands that never work.

use std::collections::BTreeSet;

use super::{Inquiry, is_commit};
use crate::model::paths;
use crate::work::coverage::{covers, is_general};
use crate::work::evidence::{Record, Source};
use crate::work::items::{Cited, DeadEnd, Open};
use crate::work::observation::{Check, Seen, Sweep, Verdict};

const MAX_FAILING: usize = 3;
const MAX_PASSING: usize = 4;
/// A longer command was made for one occasion.
const PASSING_CHARS: usize = 100;
const PASSING_SPAN: chrono::TimeDelta = chrono::TimeDelta::days(3);
const MAX_DEAD_ENDS: usize = 2;
const DEAD_END_SESSIONS: usize = 3;

impl<'a> Inquiry<'a> {
    fn checks(&self) -> impl DoubleEndedIterator<Item = (&'a Record, &'a Check)> + use<'a> {
        self.records().filter_map(|record| Some((record, check_in(record)?)))
    }

    pub(super) fn failing(&self) -> Vec<Cited<Open>> {
        let claims = self.claims(self.evidence.checks_horizon);
        let failing = self.checks().rev().filter_map(|(record, check)| {
            let Verdict::Failed(test) = &check.verdict else { return None };
            (claims(record) && !self.is_run_again(record, check)).then_some(())?;
            let is_edited_since =
                self.after_there(record).any(|later| self.touches_its_work(record, later));
            // A task of several steps may have failed to start, and its steps then been run one by one.
            let is_worked_around = !check.is_test
                && self.after_there(record).any(|later| {
                    later.source.num == record.source.num
                        && check_in(later).is_some_and(|it| {
                            it.verdict == Verdict::Passed && !it.is_test && covers(check, it)
                        })
                });
            if is_worked_around || (is_edited_since && self.may_be_mended(record, check)) {
                return None;
            }
            let has_passed = |name: &&String| {
                let own = name.rsplit("::").next().unwrap_or(name);
                self.after_there(record)
                    .filter_map(check_in)
                    .any(|it| it.verdict == Verdict::Passed && it.line.contains(own))
            };
            if test.as_ref().is_some_and(|name| has_passed(&name)) {
                return None;
            }
            Some((record, check, test.clone(), is_edited_since))
        });
        let failing = Vec::from_iter(failing);
        // A part of a check that fails is no further news.
        let is_part = |check: &Check| {
            failing.iter().any(|(_, whole, ..)| covers(whole, check) && !covers(check, whole))
        };
        let whole = failing.iter().filter(|(_, check, ..)| !is_part(check)).take(MAX_FAILING);
        let item =
            |(record, check, test, is_edited_since): &(&Record, &Check, Option<String>, bool)| {
                self.cite(
                    Open::Failing {
                        command: shown(check),
                        test: test.clone(),
                        is_edited_since: *is_edited_since,
                    },
                    record,
                )
            };
        whole.map(item).collect()
    }

    /// After the session's last edit, tests passed and no check failed.
    pub(super) fn is_tested(&self, source: &Source) -> bool {
        let since =
            || self.records_of(source).rev().take_while(|it| !it.is_edit()).filter_map(check_in);
        since().any(|it| it.is_test && it.verdict == Verdict::Passed)
            && !since().any(|it| matches!(it.verdict, Verdict::Failed(_) | Verdict::Suspect))
    }

    fn is_run_again(&self, record: &Record, failed: &Check) -> bool {
        self.after_there(record).filter_map(check_in).any(|later| {
            let is_above =
                later.folder.is_empty() || paths::below(&failed.folder, &later.folder).is_some();
            !matches!(later.verdict, Verdict::Broken(_)) && is_above && covers(later, failed)
        })
    }

    /// A later edit by its own session, or one of the files that its session had changed.
    fn touches_its_work(&self, failure: &Record, later: &Record) -> bool {
        let is_its_file = |path: &String| {
            self.records_of(&failure.source)
                .any(|it| matches!(&it.seen, Seen::Edit(own) if own.path == *path))
        };
        match &later.seen {
            Seen::Edit(edit) => later.source.num == failure.source.num || is_its_file(&edit.path),
            // The edits themselves may be too old to have been read.
            Seen::Turn(turn) => {
                turn.has_edited()
                    && later.source.num == failure.source.num
                    && self.records_of(&failure.source).all(|it| !it.is_edit())
            }
            _ => false,
        }
    }

    /// After an edit, a part of the check passed, or the work was committed.
    fn may_be_mended(&self, record: &Record, failed: &Check) -> bool {
        let mut since_edit = self
            .after_there(record)
            .skip_while(|later| !self.touches_its_work(record, later) && !is_commit(later));
        since_edit.any(|later| match &later.seen {
            Seen::Check(part) => {
                let is_own = later.source.num == record.source.num;
                is_own
                    && matches!(part.verdict, Verdict::Passed | Verdict::Unclear)
                    && (covers(failed, part) || (part.is_test && !failed.is_test))
            }
            Seen::Sweep(sweep) => matches!(sweep, Sweep::Committed { .. } | Sweep::Rebased),
            _ => false,
        })
    }

    /// Newest first. Those that check a whole project, or else the latest that checks a part.
    pub(super) fn passing(&self, open: &[Cited<Open>]) -> Vec<Cited<String>> {
        let is_failing = |line: &str| {
            open.iter()
                .any(|it| matches!(&it.item, Open::Failing { command, .. } if command == line))
        };
        let (mut general, mut narrow) = (Vec::<(&Record, &Check)>::new(), None);
        let mut broken = BTreeSet::new();
        for (record, check) in self.checks().rev() {
            if matches!(check.verdict, Verdict::Broken(_) | Verdict::Failed(_) | Verdict::Suspect) {
                broken.insert(&check.line);
            }
            let is_reusable =
                check.line.chars().count() <= PASSING_CHARS && !check.line.contains(['$', '`']);
            let is_told = record.source.may_be_told && self.can_reach(&record.source);
            if check.verdict != Verdict::Passed
                || !is_reusable
                || !is_told
                || broken.contains(&check.line)
            {
                continue;
            }
            let is_same = |(_, known): &(_, &Check)| {
                known.line == check.line
                    || (known.folder == check.folder
                        && covers(known, check)
                        && covers(check, known))
            };
            // The way to run it may have changed since.
            let is_outdated = |(later, known): &(&Record, &Check)| {
                known.is_test == check.is_test && record.at() < later.at() - PASSING_SPAN
            };
            if general.len() == MAX_PASSING
                || general.iter().any(is_outdated)
                || general.iter().any(is_same)
                || is_failing(&shown(check))
            {
                continue;
            }
            match is_general(check) {
                true => general.push((record, check)),
                false => narrow = narrow.or(Some((record, check)).filter(|_| check.is_test)),
            }
        }
        let narrow = narrow.filter(|_| general.iter().all(|(_, check)| !check.is_test));
        general
            .into_iter()
            .chain(narrow)
            .map(|(record, check)| self.cite(shown(check), record))
            .collect()
    }

    pub(super) fn dead_ends(&self) -> Vec<Cited<DeadEnd>> {
        let claims = self.claims(None);
        let mut found = Vec::<Cited<DeadEnd>>::new();
        for (record, check) in self.checks().rev().filter(|(record, _)| claims(record)) {
            let Verdict::Broken(error) = &check.verdict else { continue };
            let alike = self.checks().filter(|(_, other)| {
                other.verdict == check.verdict && other.folder == check.folder
            });
            let alike = Vec::from_iter(
                alike
                    .map(|(record, _)| record)
                    .filter(|it| it.source.may_be_told && self.can_reach(&it.source)),
            );
            let sessions = BTreeSet::from_iter(alike.iter().map(|it| it.source.num)).len();
            let has_run = |later: &Check| {
                !matches!(later.verdict, Verdict::Broken(_))
                    && later.folder == check.folder
                    && later
                        .line
                        .strip_prefix(&check.line)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
            };
            let is_known = found.iter().any(|known| known.item.error == *error);
            if is_known
                || sessions < DEAD_END_SESSIONS
                || self.after(record).filter_map(check_in).any(has_run)
            {
                continue;
            }
            let instead = alike.iter().rev().find_map(|failure| self.worked_after(failure));
            let dead_end =
                DeadEnd { command: shown(check), error: error.clone(), sessions, instead };
            found.push(self.cite(dead_end, record));
        }
        found.truncate(MAX_DEAD_ENDS);
        found
    }

    /// The next check of its kind that the same session ran, if that passed.
    fn worked_after(&self, failure: &Record) -> Option<String> {
        const SOON: chrono::TimeDelta = chrono::TimeDelta::minutes(10);
        let broken = check_in(failure)?;
        let own = self
            .after(failure)
            .filter(|it| it.source.num == failure.source.num && it.at() - failure.at() <= SOON);
        let is_alike = |check: &&Check| match broken.line.contains(' ') || broken.is_test {
            true => check.is_test == broken.is_test && !matches!(check.verdict, Verdict::Broken(_)),
            // Of a program that was not found, only another way to run it is a variant.
            false => check.line.contains(&broken.line),
        };
        own.filter_map(check_in)
            .find(is_alike)
            .filter(|it| it.verdict == Verdict::Passed)
            .map(shown)
    }
}

fn check_in(record: &Record) -> Option<&Check> {
    match &record.observation.seen {
        Seen::Check(check) => Some(check),
        _ => None,
    }
}

/// As it would be run from the top of the working tree.
fn shown(check: &Check) -> String {
    match shlex::try_quote(&check.folder) {
        Ok(folder) if !check.folder.is_empty() => format!("cd {folder} && {}", check.line),
        _ => check.line.clone(),
    }
}
