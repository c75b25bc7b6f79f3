//! Branches and their pull requests, as they were last seen.

use std::collections::BTreeMap;

use super::{Inquiry, share_tree};
use crate::model::paths;
use crate::work::evidence::Record;
use crate::work::items::{Account, Branch, Cited, ForGit, PullRequest};
use crate::work::observation::{Pull, PullState, Seen};
use crate::work::similarity::repeats;

const MAX_BRANCHES: usize = 4;
/// One that was not seen for this long before the latest session has most likely been merged.
const PULL_AGE: chrono::TimeDelta = chrono::TimeDelta::days(4);

/// All that was seen of a pull request.
struct Tracked<'a> {
    pull: Pull,
    /// The last that gave its state.
    record: &'a Record,
    /// Something since suggests that it is no longer open, and does not say what it is.
    is_in_doubt: bool,
}

impl<'a> Inquiry<'a> {
    /// The asker's own first, then those with something still to do, the newest first.
    pub(super) fn branches(&self, for_git: &mut ForGit) -> Vec<Cited<Branch>> {
        let pulls = self.pulls();
        let claims = self.claims(self.evidence.branches_horizon);
        let is_worked_on = |head: &Option<String>| {
            head.is_some()
                && self.records().any(|it| it.branch == *head && it.is_change() && claims(it))
        };
        // One that was only seen in a list matters if the work goes on there.
        let last_change = self.records().rfind(|it| it.is_change());
        let is_current = |head: &Option<String>| {
            *head == self.asker.branch || last_change.is_some_and(|it| it.branch == *head)
        };
        let (latest, mut lines) = (self.latest(), Vec::new());
        for Tracked { pull, record, is_in_doubt } in pulls.values() {
            let is_open = !matches!(pull.state, Some(PullState::Merged | PullState::Closed));
            let is_ours = (pull.is_own && is_open && claims(record))
                || ((pull.is_own || is_current(&pull.head))
                    && is_worked_on(&pull.head)
                    && self.tells(&record.source));

            let is_stale = record.at() < latest - PULL_AGE
                && (pull.head.is_none() || pull.head != self.asker.branch);
            if is_ours
                && !is_stale
                && !(is_open && *is_in_doubt)
                && (pull.head.is_some() || pull.title.is_some())
            {
                let title =
                    pull.title.as_deref().map(|it| self.quotable(it)).filter(|it| !it.is_empty());
                let pull_request = PullRequest { number: pull.number, title, state: pull.state };
                let cited = self.cite(Branch { pull: Some(pull_request), unpushed: 0 }, record);
                lines.push(Cited { branch: pull.head.clone(), elsewhere: None, ..cited });
            }
        }
        let mut hashes = BTreeMap::new();
        for (record, unpushed, hash) in self.unpushed(&claims) {
            hashes.extend(record.branch.clone().zip(hash));
            match lines.iter_mut().rfind(|line| line.branch == record.branch) {
                Some(line) if line.item.pull.as_ref().is_some_and(is_finished) => {}
                Some(line) => line.item.unpushed = unpushed,
                None => lines.push(self.cite(Branch { pull: None, unpushed }, record)),
            }
        }
        let is_own =
            |line: &Cited<Branch>| self.asker.branch.is_some() && line.branch == self.asker.branch;
        let is_done = |line: &Cited<Branch>| line.item.pull.as_ref().is_some_and(is_finished);
        lines.sort_by_key(|line| (!is_own(line), is_done(line), std::cmp::Reverse(line.at)));
        // Of those that are finished, only the latest is news.
        let first_done = lines.iter().position(|line| is_done(line) && !is_own(line));
        lines.truncate(first_done.map_or(MAX_BRANCHES, |index| MAX_BRANCHES.min(index + 1)));
        let unpushed = lines.iter().filter(|line| line.item.unpushed > 0);
        for_git.unpushed =
            unpushed.filter_map(|line| hashes.remove(line.branch.as_ref()?)).collect();
        lines
    }

    fn pulls(&self) -> BTreeMap<u32, Tracked<'a>> {
        let mut pulls = BTreeMap::<u32, Tracked>::new();
        for record in self.records() {
            match &record.observation.seen {
                Seen::Pull(seen) => {
                    let own_branch = record.branch.clone().filter(|it| !paths::is_trunk(it));
                    // With no number, `gh` means that of the current branch.
                    let of_branch = || {
                        pulls
                            .values()
                            .rfind(|it| own_branch.is_some() && it.pull.head == own_branch)
                    };
                    let number = Some(seen.number)
                        .filter(|it| *it != 0)
                        .or_else(|| Some(of_branch()?.pull.number));
                    let Some(number) = number else { continue };
                    let is_new = seen.is_own
                        && matches!(seen.state, Some(PullState::Open | PullState::Draft))
                        && seen.title.is_some();
                    let is_linked = seen.is_own
                        && seen.state.is_none()
                        && of_branch().is_none()
                        && self.has_pushed(record);
                    let fresh = Tracked {
                        pull: Pull { number, ..Pull::default() },
                        record,
                        is_in_doubt: false,
                    };
                    let known = pulls.entry(number).or_insert(fresh);
                    let pull = &mut known.pull;
                    pull.head = seen
                        .head
                        .clone()
                        .or(pull.head.take())
                        .or(own_branch.filter(|_| is_new || is_linked));
                    pull.title = seen
                        .title
                        .clone()
                        .filter(|_| record.source.may_be_told)
                        .or(pull.title.take());
                    pull.is_own |= seen.is_own && record.source.may_be_told;
                    if seen.state.is_some() {
                        (pull.state, known.record, known.is_in_doubt) = (seen.state, record, false);
                    }
                }
                Seen::Logged(numbers) => {
                    for known in pulls.values_mut().filter(|it| numbers.contains(&it.pull.number)) {
                        known.is_in_doubt = true;
                    }
                }
                // People merge in their browser, and then fetch the result.
                Seen::Pulled if record.branch.as_deref().is_some_and(paths::is_trunk) => {
                    for known in pulls.values_mut().filter(|it| share_tree(it.record, record)) {
                        known.is_in_doubt = true;
                    }
                }
                Seen::OnlyOpen(numbers) => {
                    for known in pulls.values_mut().filter(|it| !numbers.contains(&it.pull.number))
                    {
                        known.is_in_doubt = true;
                    }
                }
                _ => {}
            }
        }
        pulls
    }

    fn has_pushed(&self, record: &Record) -> bool {
        self.records_of(&record.source)
            .any(|it| it.branch == record.branch && matches!(it.seen, Seen::Shared { .. }))
    }

    /// For each branch that has some: its last record, how many commits, and the last one's hash.
    fn unpushed(
        &self,
        claims: &impl Fn(&Record) -> bool,
    ) -> Vec<(&'a Record, usize, Option<String>)> {
        let pushes =
            self.records().any(|it| matches!(it.seen, Seen::Shared { .. } | Seen::Pull(_)));
        let mut branches = BTreeMap::<&str, (&Record, usize, Option<String>)>::new();
        for record in self.records().filter(|_| pushes || self.evidence.has_remote) {
            if let Seen::Merged(merged) = &record.seen {
                branches.retain(|name, _| !merged.iter().any(|it| it == name));
            }
            let Some(branch) = record.observation.branch.as_deref() else { continue };
            match &record.seen {
                Seen::Commit { hash, .. } if !self.is_replaced(record) => {
                    let earlier =
                        branches.get(branch).filter(|(last, ..)| share_tree(last, record));
                    let count = earlier.map_or(0, |(_, count, _)| *count) + 1;
                    branches.insert(branch, (record, count, hash.clone()));
                }
                Seen::Shared { ahead, is_push } => {
                    let own = branches.remove(branch);
                    // Its commits were made on another, then, and taken along.
                    if own.is_none() && *is_push {
                        branches.retain(|_, (last, ..)| {
                            last.source.num != record.source.num || !share_tree(last, record)
                        });
                    }
                    let hash = own.and_then(|(.., hash)| hash);
                    branches
                        .extend((*ahead > 0).then_some((branch, (record, *ahead as usize, hash))));
                }
                Seen::Pull(Pull { is_own: true, head, title: Some(_), .. }) => {
                    branches.remove(head.as_deref().unwrap_or(branch));
                }
                _ => {}
            }
        }
        let is_confirmed = |hash: &Option<String>| match &self.git.unpushed {
            Some(unpushed) => hash.as_deref().is_some_and(|hash| unpushed.contains(hash)),
            None => hash.is_some() || !self.git.will_be_asked,
        };
        // People push by hand. With no word from git, that has most likely happened once the branch
        // has a pull request, another tree has had it, or days have passed.
        let is_checked = self.git.unpushed.is_some() || self.git.will_be_asked;
        let may_be_pushed = |record: &Record| {
            let is_its_subject = |text: &str| matches!(&record.seen, Seen::Commit { subject, .. } if repeats(text, subject));
            let shows_it = |later: &Record| match &later.seen {
                Seen::Pull(pull) => {
                    pull.head == record.branch
                        || pull.title.as_deref().is_some_and(is_its_subject)
                        || (pull.head.is_none() && later.branch == record.branch)
                }
                // Its commits may have been picked for the branch that was pushed.
                Seen::Shared { is_push: true, .. } if later.source.num == record.source.num => true,
                _ => {
                    later.branch == record.branch
                        && later.source.num != record.source.num
                        && !share_tree(record, later)
                }
            };
            record.at() < self.latest() - PULL_AGE || self.after(record).any(shows_it)
        };
        let stands = |(record, _, hash): &(&Record, usize, Option<String>)| {
            claims(record) && is_confirmed(hash) && (is_checked || !may_be_pushed(record))
        };
        branches.into_values().filter(stands).collect()
    }
}

fn is_finished(pull: &PullRequest) -> bool {
    matches!(pull.state, Some(PullState::Merged | PullState::Closed))
}

/// A pull request is often titled as its commit is, and the latest sessions' commits are told.
pub(super) fn drop_repeated_titles<'a>(
    lines: &mut [Cited<Branch>],
    accounts: impl Iterator<Item = &'a Cited<Account>>,
) {
    const SESSIONS: usize = 5;
    const COMMITS: usize = 2;
    let told =
        Vec::from_iter(accounts.take(SESSIONS).flat_map(|it| it.item.telling_commits(COMMITS)));
    for Cited { item, branch, .. } in lines {
        if let Some(pull) = item.pull.as_mut().filter(|it| it.state.is_some() && branch.is_some()) {
            pull.title.take_if(|title| {
                told.iter().any(|it| it.branch == *branch && repeats(title, &it.subject))
            });
        }
    }
}
