//! What a call's commands did to the repository and its working tree.

use super::{OpenCall, Work};
use crate::model::{BranchVisit, paths};
use crate::work::facts::shell::{Intent, Step, Verb};
use crate::work::facts::{printed, verdicts};
use crate::work::observation::{Check, Files, Seen, Sweep, Verdict};

const MAX_SWITCHES: usize = 200;
const MAX_WORKTREES: usize = 16;

/// What one result says of its call's commands.
#[derive(Clone, Copy)]
pub(super) struct Report<'a> {
    pub output: &'a str,
    pub failed: bool,
    pub is_running: bool,
    pub cwd: Option<&'a str>,
}

impl Work {
    /// Leaves the steps of which a later result may tell. Returns whether a commit was made.
    pub(super) fn follow_commands(&mut self, call: &mut OpenCall, report: &Report) -> bool {
        if report.was_stopped() && !report.output.contains("] ") {
            call.steps.clear();
        }
        let mut announced = printed::announced_commits(report.output);
        let mut switches = printed::switches(report.output);
        let count =
            |fits: fn(&Intent) -> bool| call.steps.iter().filter(|it| fits(&it.intent)).count();
        let commits = count(|intent| matches!(intent, Intent::Commit(_)));
        let runs = count(|intent| matches!(intent, Intent::Run(_)));
        let looks = count(|intent| matches!(intent, Intent::Pull(it) if it.verb == Verb::Look));
        call.has_stashed |= count(|intent| matches!(intent, Intent::Stash(_))) > 0;
        let mut has_committed = false;
        call.steps.retain(|step| {
            let is_done = match &step.intent {
                Intent::Commit(command) => {
                    let is_made =
                        self.follow_commit(command, announced.next(), step, report, &call.id);
                    has_committed |= is_made;
                    is_made
                }
                Intent::Run(_) if commits == 0 && !report.failed && !report.is_running => {
                    while let Some(made) =
                        printed::files_changed(report.output).and_then(|_| announced.next())
                    {
                        has_committed |= self.follow_script(made, step, report, &call.id);
                    }
                    true
                }
                Intent::Switch(files) => {
                    let name = switches.next();
                    // Git says this when it checks out a file.
                    match files
                        .clone()
                        .filter(|_| name.is_none() && report.output.contains("Updated "))
                    {
                        Some(files) => self.sweep(step, report, Sweep::Cleared(files)),
                        None => self.switch(name, step, report),
                    }
                    if name.is_some_and(|name| printed::is_up_to_date(report.output, name))
                        && self.is_own(step, name, report.cwd)
                    {
                        self.note(
                            step.folder.clone(),
                            name,
                            Seen::Shared { ahead: 0, is_push: false },
                        );
                    }
                    name.is_some()
                }
                Intent::Pull(command) => {
                    self.follow_pull(command, step, report, looks == 1);
                    false
                }
                Intent::Check(..) => return true,
                _ => self.follow_step(step, report),
            };
            !is_done && report.is_running
        });
        if runs > 0 && printed::speaks_of_push(report.output) {
            self.note(None, None, Seen::Shared { ahead: 0, is_push: true });
        }
        if has_committed {
            self.learn_hashes(report.output);
        }
        has_committed
    }

    /// Returns whether no later result can add to it.
    fn follow_step(&mut self, step: &Step, report: &Report) -> bool {
        let (output, is_own) = (report.output, self.is_own(step, None, report.cwd));
        let has_worked = !report.failed && !report.is_running;
        match &step.intent {
            Intent::Stage(files) if is_own => {
                self.staged =
                    Some(self.staged.take().map_or(files.clone(), |it| it.with(files.clone())));
            }
            Intent::Reset(target) if is_own => {
                let went_on = printed::announced_commits(output).next().is_some();
                if went_on || !(report.failed || output.contains("fatal:")) {
                    self.reset(target, step);
                }
            }
            Intent::Write(_) | Intent::SwitchQuietly(_) if !has_worked => return false,
            Intent::Write(files) => {
                files.iter().for_each(|file| self.edit(file.clone(), 0, report.cwd))
            }
            Intent::SwitchQuietly(name) if !printed::reports_error(output) => {
                self.switch(Some(name), step, report);
            }
            // What failed may be a later command, and then to claim the edits would be false.
            Intent::Discard(files) => self.sweep(step, report, Sweep::Cleared(files.clone())),
            Intent::Stash(files) => self.sweep(step, report, Sweep::Stashed(files.clone())),
            Intent::Unstash if !printed::unstash_failed(output) => {
                self.sweep(step, report, Sweep::Unstashed);
                // It ends by printing the tree's status.
                if output.contains("Dropped refs/stash") {
                    self.follow_status(false, step, report);
                }
            }
            Intent::Rebase { is_pull }
                if output.contains("Successfully rebased")
                    || (has_worked
                        && !is_pull
                        && !printed::reports_error(output)
                        && !output.contains("up to date")) =>
            {
                self.sweep(step, report, Sweep::Rebased);
            }
            Intent::Rebase { is_pull: true } if is_own && output.contains("Fast-forward") => {
                self.note(step.folder.clone(), None, Seen::Pulled);
            }
            Intent::AddWorktree(folder) if is_own => {
                self.add_checkout(Some(paths::resolve(step.folder.as_deref(), folder)));
            }
            Intent::Status { is_short } if has_worked => {
                self.follow_status(*is_short, step, report)
            }
            Intent::Rename(name) if has_worked && is_own => self.rename(name),
            Intent::Share(named) if !printed::push_failed(output) => {
                self.share(named, step, report)
            }
            Intent::Log if is_own => {
                let merged = Vec::from_iter(
                    printed::merged_branches(output).take(MAX_WORKTREES).map(str::to_owned),
                );
                if !merged.is_empty() {
                    self.note(None, None, Seen::Merged(merged));
                }
                let pulls = Vec::from_iter(printed::logged_pulls(output));
                if !pulls.is_empty() {
                    self.note(None, None, Seen::Logged(pulls));
                }
            }
            Intent::Run(line) if is_own && report.failed => {
                let program = line.split(' ').next().unwrap_or_default();
                if let Some(why) = verdicts::missing(output, program) {
                    let (line, verdict) = (program.to_owned(), Verdict::Broken(why));
                    let check =
                        Check { line, start: 0, folder: String::new(), is_test: false, verdict };
                    self.note(step.folder.clone(), None, Seen::Check(check));
                }
            }
            Intent::Status { .. } | Intent::Rebase { .. } | Intent::Run(_) => return false,
            _ => {}
        }
        true
    }

    fn follow_status(&mut self, is_short: bool, step: &Step, report: &Report) {
        let status = printed::status(report.output, is_short);
        if !self.is_own(step, status.branch, report.cwd) {
            return;
        }
        if let Some(branch) = status.branch {
            self.visit(branch);
        }
        if let Some(files) = status.unchanged {
            self.note(step.folder.clone(), status.branch, Seen::Sweep(Sweep::Cleared(files)));
        }
        if let Some(ahead) = status.ahead {
            self.note(step.folder.clone(), status.branch, Seen::Shared { ahead, is_push: false });
        }
    }

    fn share(&mut self, named: &[String], step: &Step, report: &Report) {
        let printed = printed::pushed_branches(report.output);
        let mut branches =
            Vec::from_iter(named.iter().map(String::as_str).chain(printed).map(Some));
        // A hook may push a branch of its own first, and the rest may not be printed.
        branches.extend(named.is_empty().then_some(None));
        for branch in branches.into_iter().take(MAX_WORKTREES) {
            if self.is_own(step, branch, report.cwd) {
                self.note(step.folder.clone(), branch, Seen::Shared { ahead: 0, is_push: true });
            }
        }
    }

    fn sweep(&mut self, step: &Step, report: &Report, sweep: Sweep) {
        // Files that are named are in whichever tree their paths say.
        let names_files = matches!(sweep, Sweep::Cleared(Files::Only(_)));
        if names_files || self.is_own(step, None, report.cwd) {
            self.is_stashed = match sweep {
                Sweep::Stashed(_) => true,
                Sweep::Unstashed => false,
                _ => self.is_stashed,
            };
            self.note(step.folder.clone(), None, Seen::Sweep(sweep));
        }
    }

    /// Whether a step is in the session's own repository, as far as can be told.
    pub(super) fn is_own(&self, step: &Step, branch: Option<&str>, cwd: Option<&str>) -> bool {
        let Some(cwd) = cwd else { return true };
        let Some(folder) = step.folder.as_deref() else { return false };
        let mut own = std::iter::once(cwd).chain(self.checkouts.iter().map(String::as_str));
        own.any(|own| paths::may_share_repository(own, folder, branch))
    }

    pub(super) fn add_checkout(&mut self, folder: Option<String>) {
        if self.checkouts.len() < MAX_WORKTREES {
            self.checkouts.extend(folder);
        }
    }

    fn switch(&mut self, name: Option<&str>, step: &Step, report: &Report) {
        if self.is_own(step, name, report.cwd) {
            self.tip.leave(step);
            name.inspect(|name| self.visit(name));
        }
    }

    /// Of the current branch.
    fn rename(&mut self, name: &str) {
        let printed = self.log.iter().rev().find_map(|noted| noted.branch.clone());
        let branches = self
            .commits
            .iter_mut()
            .map(|it| &mut it.branch)
            .chain(self.log.iter_mut().map(|it| &mut it.branch));
        for branch in branches.filter(|it| it.is_some() && **it == printed) {
            *branch = Some(name.to_owned());
        }
        self.visit(name);
    }

    fn visit(&mut self, branch: &str) {
        self.switches.drain(..self.switches.len().saturating_sub(MAX_SWITCHES));
        self.switches.push(BranchVisit { since: self.now.at, name: branch.to_owned() });
    }
}
