//! Keeps the list of commits to those that stand, as amends and resets replace them.

use serde::{Deserialize, Serialize};

use super::{Work, push_within};
use crate::model::{Commit, paths};
use crate::work::facts::printed;
use crate::work::facts::shell::{Committing, Step, Target};

const MAX_COMMITS: usize = 2000;
const MAX_REPLACED: usize = 32;

/// The last so many commits were made in one working tree, which has kept its branch since.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Tip {
    folder: Option<String>,
    commits: usize,
    /// What the branch was reset to, just before them.
    base: Option<String>,
}

impl Tip {
    fn is_tree_of(&self, step: &Step) -> bool {
        paths::may_share_tree(self.folder.as_deref(), step.folder.as_deref())
    }

    /// How many of the last commits lead up to the `HEAD` that a step works on.
    fn commits_under(&self, step: &Step) -> usize {
        if self.is_tree_of(step) { self.commits } else { 0 }
    }

    fn extend(&mut self, step: &Step) {
        if !self.is_tree_of(step) {
            *self = Self::default();
        }
        self.folder.clone_from(&step.folder);
        self.commits += 1;
    }

    pub(super) fn leave(&mut self, step: &Step) {
        if self.is_tree_of(step) {
            *self = Self::default();
        }
    }
}

impl Work {
    /// As the command gives it, or as the commit has it whose message is kept.
    pub(super) fn subject_of<'a>(
        &'a self,
        command: &'a Committing,
        step: &Step,
    ) -> Option<&'a str> {
        let source = match &command.reuses {
            Some(hash) => {
                self.commits.iter().chain(&self.replaced_commits).find(|it| has_hash(it, hash))
            }
            None => {
                self.commits.last().filter(|_| command.amends && self.tip.commits_under(step) > 0)
            }
        };
        command.subject.as_deref().or(source.map(|known| known.subject.as_str()))
    }

    /// Returns whether it was news: two results may tell of one commit.
    pub(super) fn commit(
        &mut self,
        mut commit: Commit,
        amends: bool,
        step: &Step,
        call_id: &Option<String>,
    ) -> bool {
        if commit.hash.is_some() && self.commits.iter().any(|known| known.hash == commit.hash) {
            return false;
        }
        let is_same_call = call_id.is_some() && *call_id == self.committing_call;
        let is_retold = self.commits.last().is_some_and(|last| {
            let may_be_same = last.hash.is_none() || commit.hash.is_none();
            !amends && is_same_call && may_be_same && last.subject == commit.subject
        });
        let replaced = match (is_retold, amends) {
            (true, _) => self.commits.len().checked_sub(1),
            (_, true) => self.amended_by(&commit, step),
            _ => self.commits.iter().take(self.commits_before_reset).rposition(|known| {
                known.subject == commit.subject && may_share_branch(known, &commit)
            }),
        };
        if let Some(told) = replaced.map(|index| self.remove_commit(index)) {
            commit.branch = commit.branch.or(told.branch);
            commit.hash = commit.hash.or(told.hash.filter(|_| is_retold));
        }
        if !commit.subject.is_empty() {
            if self.commits.len() == MAX_COMMITS {
                self.remove_commit(0);
            }
            self.commits.push(commit);
            self.tip.extend(step);
            self.committing_call.clone_from(call_id);
        }
        true
    }

    pub(super) fn amended_by(&self, commit: &Commit, step: &Step) -> Option<usize> {
        let last = self.commits.last()?;
        if self.tip.commits_under(step) > 0 && may_share_branch(last, commit) {
            return Some(self.commits.len() - 1);
        }
        self.commits.iter().rposition(|known| match (&known.branch, &commit.branch) {
            (Some(known), Some(own)) => known == own,
            _ => known.subject == commit.subject,
        })
    }

    /// If it is not known what a reset takes back, that shows when a subject is committed again.
    pub(super) fn reset(&mut self, target: &Target, step: &Step) {
        let reachable = self.tip.commits_under(step);
        let above = |hash| {
            self.commits.iter().rev().take(reachable).position(|known| has_hash(known, hash))
        };
        let taken = match target {
            Target::Back(count) => Some(*count),
            Target::Named(name) if self.tip.base.as_ref() == Some(name) => Some(reachable),
            Target::Named(hash) => above(hash),
            Target::Before(hash) => above(hash).map(|count| count + 1),
        };
        for _ in 0..taken.unwrap_or(0).min(reachable) {
            self.remove_commit(self.commits.len() - 1);
        }
        if taken.is_none_or(|taken| taken > reachable) {
            // A push moves a remote's branch, so going back to it again may take back nothing.
            let base = match target {
                Target::Named(name) if !name.contains(['/', '@', '$']) => Some(name.clone()),
                _ => None,
            };
            self.commits_before_reset = self.commits.len();
            self.tip = Tip { folder: step.folder.clone(), commits: 0, base };
        }
    }

    /// A log that follows a commit also shows the quiet ones before it.
    pub(super) fn learn_hashes(&mut self, output: &str) {
        for index in
            (self.commits.len() - self.tip.commits..self.commits.len()).rev().take(MAX_REPLACED)
        {
            let commit = &self.commits[index];
            let hash = commit.hash.is_none().then(|| printed::logged_hash(output, &commit.subject));
            let is_new = |hash: &&str| !self.commits.iter().any(|known| has_hash(known, hash));
            if let Some(hash) = hash.flatten().filter(is_new) {
                self.commits[index].hash = Some(hash.to_owned());
            }
        }
    }

    fn remove_commit(&mut self, index: usize) -> Commit {
        self.commits_before_reset -= usize::from(index < self.commits_before_reset);
        self.tip.commits -= usize::from(index + self.tip.commits >= self.commits.len());
        let commit = self.commits.remove(index);
        if commit.hash.is_some() {
            push_within(MAX_REPLACED, &mut self.replaced_commits, commit.clone());
        }
        commit
    }
}

/// Either may be the shorter form.
fn has_hash(commit: &Commit, hash: &str) -> bool {
    commit.hash.as_deref().is_some_and(|own| own.starts_with(hash) || hash.starts_with(own))
}

fn may_share_branch(one: &Commit, other: &Commit) -> bool {
    one.branch.is_none() || other.branch.is_none() || one.branch == other.branch
}
