//! What a call's commands did to the repository, and how its tests went.

use super::{OpenCall, Work};
use crate::model::{BranchVisit, Commit, Timestamp, paths};
use crate::work::facts::printed;
use crate::work::facts::shell::{Intent, Step};
use crate::work::facts::test_runs::TestRun;

const MAX_COMMITS: usize = 2000;
const MAX_SWITCHES: usize = 200;
const MAX_WORKTREES: usize = 16;

impl Work {
    /// Leaves the steps of which a later result may tell. Returns whether a commit was made.
    pub(super) fn follow_git(&mut self, call: &mut OpenCall, report: &Report) -> bool {
        let mut announced = printed::announced_commits(report.output);
        let mut switches = printed::switches(report.output);
        let (mut has_committed, has_worked) = (false, !report.failed && !report.is_running);
        call.steps.retain(|step| {
            let is_done = match &step.intent {
                Intent::Commit { subject, amends } => {
                    let commit = report.commit(announced.next(), subject.as_deref());
                    let is_made = commit.is_some();
                    if let Some(commit) = commit {
                        let is_own = self.is_own(step, commit.branch.as_deref(), report.cwd);
                        let is_new = !is_own || self.commit(commit, *amends, &call.id);
                        if is_new {
                            self.settle(step, is_own, report.at);
                        }
                    }
                    has_committed |= is_made;
                    is_made
                }
                Intent::Discard if has_worked => {
                    self.settle(step, self.is_own(step, None, report.cwd), report.at);
                    true
                }
                Intent::Switch => {
                    let name = switches.next();
                    if let Some(name) = name.filter(|_| self.is_own(step, name, report.cwd)) {
                        self.switches.drain(..self.switches.len().saturating_sub(MAX_SWITCHES));
                        self.switches.push(BranchVisit { since: report.at, name: name.to_owned() });
                    }
                    name.is_some()
                }
                Intent::AddWorktree(folder) => {
                    if self.checkouts.len() < MAX_WORKTREES && self.is_own(step, None, report.cwd) {
                        self.checkouts.push(paths::resolve(step.folder.as_deref(), folder));
                    }
                    true
                }
                Intent::Discard => false,
                Intent::Test(_) => return true,
            };
            !is_done && report.is_running
        });
        has_committed
    }

    /// A run that seems to have passed is left, since a later result may yet fail it.
    pub(super) fn follow_tests(&mut self, call: &mut OpenCall, report: &Report) {
        let own_test = |step: &Step| match &step.intent {
            Intent::Test(command) if self.is_own(step, None, report.cwd) => Some(command.clone()),
            _ => None,
        };
        let tests: Vec<String> = call.steps.iter().filter_map(own_test).collect();
        if tests.is_empty() || printed::did_not_finish(report.output) {
            return;
        }
        let says_failed = printed::reports_failed_tests(report.output);
        if !says_failed && (report.is_running || (report.failed && call.has_bystanders)) {
            return;
        }
        let failed = report.failed || says_failed;
        // Which of several failed is not known. The last is named, and nothing said of the rest.
        let unknown = if failed { tests.len() - 1 } else { 0 };
        for command in tests.into_iter().skip(unknown) {
            self.tests.record(TestRun { command, failed, at: report.at });
        }
        if failed {
            call.steps.retain(|step| !matches!(step.intent, Intent::Test(_)));
        }
    }

    /// Whether a step is in the session's own repository, as far as can be told.
    fn is_own(&self, step: &Step, branch: Option<&str>, cwd: Option<&str>) -> bool {
        let (Some(folder), Some(cwd)) = (step.folder.as_deref(), cwd) else { return true };
        let mut own = std::iter::once(cwd).chain(self.checkouts.iter().map(String::as_str));
        own.any(|own| paths::may_share_repository(own, folder, branch))
    }

    /// Returns whether it was news: two results may tell of one commit.
    fn commit(&mut self, mut commit: Commit, amends: bool, call_id: &Option<String>) -> bool {
        if commit.hash.is_some() && self.commits.iter().any(|known| known.hash == commit.hash) {
            return false;
        }
        let is_same_call = call_id.is_some() && *call_id == self.committing_call;
        let is_retold = |last: &mut Commit| {
            let may_be_same = last.hash.is_none() || commit.hash.is_none();
            is_same_call && may_be_same && last.subject == commit.subject
        };
        if let Some(told) = self.commits.pop_if(|last| amends || is_retold(last)) {
            if commit.subject.is_empty() {
                commit.subject = told.subject;
            }
            commit.branch = commit.branch.or(told.branch);
            commit.hash = commit.hash.or(told.hash.filter(|_| !amends));
        }
        if !commit.subject.is_empty() {
            if self.commits.len() == MAX_COMMITS {
                self.commits.remove(0);
            }
            self.commits.push(commit);
            self.committing_call.clone_from(call_id);
        }
        true
    }

    /// A step in another repository settles only the files that were edited there.
    fn settle(&mut self, step: &Step, is_own: bool, at: Timestamp) {
        if is_own {
            self.settled_at = Some(at);
        }
        let is_there =
            |path| step.folder.as_ref().is_some_and(|it| paths::below(path, it).is_some());
        for (path, file) in &mut self.files {
            file.is_uncommitted &= !is_own && !is_there(path);
        }
    }
}

/// What one result says of its call's commands.
#[derive(Clone, Copy)]
pub(super) struct Report<'a> {
    pub output: &'a str,
    pub failed: bool,
    pub is_running: bool,
    pub at: Timestamp,
    pub cwd: Option<&'a str>,
}

impl Report<'_> {
    /// The commit that a command made, if it made one. Its subject is empty if it is not known.
    fn commit(
        &self,
        announced: Option<printed::Announcement>,
        subject: Option<&str>,
    ) -> Option<Commit> {
        let at = self.at;
        if let Some(printed::Announcement { branch, hash, subject }) = announced {
            let (hash, branch) = (Some(hash.to_owned()), branch.map(str::to_owned));
            return Some(Commit { hash, subject, at, branch });
        }
        let hash = subject.and_then(|subject| printed::logged_hash(self.output, subject));
        let is_doubtful = self.is_running || printed::commit_was_refused(self.output);
        if self.failed || (hash.is_none() && is_doubtful) {
            return None;
        }
        let subject = subject.unwrap_or_default().to_owned();
        Some(Commit { hash: hash.map(str::to_owned), subject, at, branch: None })
    }
}
