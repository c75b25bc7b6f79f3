//! What a call's commands did to the repository, and how its tests went.

use super::{OpenCall, Work};
use crate::model::{BranchVisit, Commit, Timestamp, paths};
use crate::work::facts::printed;
use crate::work::facts::shell::{Committing, Intent, Step};
use crate::work::facts::test_runs::TestRun;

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
                Intent::Commit(command) => {
                    let announced = announced.next();
                    let branch = announced.as_ref().and_then(|it| it.branch);
                    let subject = self.subject_of(command, step);
                    let commit = report.commit(announced, subject, command);
                    let is_made = commit.is_some();
                    if let Some(commit) = commit {
                        let is_own = self.is_own(step, branch, report.cwd);
                        // Later commands there may print no branch to know it by.
                        if is_own && !self.is_own(step, None, report.cwd) {
                            self.add_checkout(step.folder.clone());
                        }
                        let is_new = !is_own || self.commit(commit, command.amends, step, &call.id);
                        if is_new {
                            self.settle(step, is_own, report.at);
                        }
                    }
                    has_committed |= is_made;
                    is_made
                }
                Intent::Reset(target) => {
                    let went_on = printed::announced_commits(report.output).next().is_some();
                    let has_failed = report.failed || report.output.contains("fatal:");
                    if (went_on || !has_failed) && self.is_own(step, None, report.cwd) {
                        self.reset(target, step);
                    }
                    true
                }
                Intent::Discard if has_worked => {
                    self.settle(step, self.is_own(step, None, report.cwd), report.at);
                    true
                }
                Intent::Switch => {
                    let name = switches.next();
                    // Git says this when it checks out a file.
                    if name.is_some() || !report.output.contains("Updated ") {
                        self.switch(name, step, report);
                    }
                    name.is_some()
                }
                Intent::SwitchQuietly(name) if has_worked => {
                    if !printed::reports_error(report.output) {
                        self.switch(Some(name), step, report);
                    }
                    true
                }
                Intent::AddWorktree(folder) => {
                    if self.is_own(step, None, report.cwd) {
                        self.add_checkout(Some(paths::resolve(step.folder.as_deref(), folder)));
                    }
                    true
                }
                Intent::Discard | Intent::SwitchQuietly(_) => false,
                Intent::Test(_) => return true,
            };
            !is_done && report.is_running
        });
        if has_committed {
            self.learn_hashes(report.output);
        }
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
        let Some(cwd) = cwd else { return true };
        let Some(folder) = step.folder.as_deref() else { return false };
        let mut own = std::iter::once(cwd).chain(self.checkouts.iter().map(String::as_str));
        own.any(|own| paths::may_share_repository(own, folder, branch))
    }

    fn add_checkout(&mut self, folder: Option<String>) {
        if self.checkouts.len() < MAX_WORKTREES {
            self.checkouts.extend(folder);
        }
    }

    fn switch(&mut self, name: Option<&str>, step: &Step, report: &Report) {
        if !self.is_own(step, name, report.cwd) {
            return;
        }
        self.tip.leave(step);
        if let Some(name) = name {
            self.switches.drain(..self.switches.len().saturating_sub(MAX_SWITCHES));
            self.switches.push(BranchVisit { since: report.at, name: name.to_owned() });
        }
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
        command: &Committing,
    ) -> Option<Commit> {
        let at = self.at;
        if let Some(printed::Announcement { branch, hash, subject }) = announced {
            let (hash, branch) = (Some(hash.to_owned()), branch.map(str::to_owned));
            return Some(Commit { hash, subject, at, branch });
        }
        let hash = subject.and_then(|subject| printed::logged_hash(self.output, subject));
        let is_unannounced = command.is_heard && !printed::may_hide_commit(self.output);
        let is_doubtful =
            self.is_running || is_unannounced || printed::commit_was_refused(self.output);
        if self.failed || (hash.is_none() && is_doubtful) {
            return None;
        }
        let subject = subject.unwrap_or_default().to_owned();
        Some(Commit { hash: hash.map(str::to_owned), subject, at, branch: None })
    }
}
