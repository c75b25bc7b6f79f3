//! Whether a command made a commit, and of which files.

use super::Work;
use super::commands::Report;
use crate::model::Commit;
use crate::work::facts::printed::{self, Announcement};
use crate::work::facts::shell::{Committing, Step};
use crate::work::observation::{Files, Seen, Sweep};

/// Stands for the branch of a commit that is on none.
const DETACHED: &str = "detached HEAD";

impl Work {
    /// Returns whether it made one, in any repository.
    pub(super) fn follow_commit(
        &mut self,
        command: &Committing,
        announced: Option<Announcement>,
        step: &Step,
        report: &Report,
        call_id: &Option<String>,
    ) -> bool {
        let branch = announced.as_ref().and_then(|it| it.branch);
        let is_own = self.is_own(step, branch, report.cwd);
        let branch = announced.as_ref().map(|_| branch.unwrap_or(DETACHED));
        let Some(commit) = self.made_by(command, announced, step, report) else {
            let sweep = match printed::hook_error(report.output) {
                Some(error) => Some(Sweep::Refused(error)),
                None => report.is_silent_on(command).then_some(Sweep::Cleared(Files::All)),
            };
            if let Some(sweep) = sweep.filter(|_| is_own && !report.is_running) {
                self.note(step.folder.clone(), None, Seen::Sweep(sweep));
            }
            return false;
        };
        if !is_own {
            return true;
        }
        // Later commands there may print no branch to know it by.
        if !self.is_own(step, None, report.cwd) {
            self.add_checkout(step.folder.clone());
        }
        let replaces = command.amends && self.amended_by(&commit, step).is_none();
        if self.commit(commit, command.amends, step, call_id) {
            let files = self.files_committed(command, report);
            self.note(
                step.folder.clone(),
                branch,
                Seen::Sweep(Sweep::Committed { files, replaces, came_from: None }),
            );
        }
        true
    }

    /// A script may commit too, and git then says so.
    pub(super) fn follow_script(
        &mut self,
        announced: Announcement,
        step: &Step,
        report: &Report,
        call_id: &Option<String>,
    ) -> bool {
        // A script that tries something out does so in a new repository.
        let is_trial = report.output.contains("(root-commit)");
        let command = Committing { files: Some(Files::All), ..Committing::default() };
        !is_trial && self.follow_commit(&command, Some(announced), step, report, call_id)
    }

    /// Its subject is empty if it is not known.
    fn made_by(
        &self,
        command: &Committing,
        announced: Option<Announcement>,
        step: &Step,
        report: &Report,
    ) -> Option<Commit> {
        let (at, output) = (self.now.at, report.output);
        if let Some(Announcement { branch, hash, subject }) = announced {
            let (hash, branch) = (Some(hash.to_owned()), branch.map(str::to_owned));
            return Some(Commit { hash, subject, at, branch });
        }
        let subject = self.subject_of(command, step);
        let hash = subject.and_then(|subject| printed::logged_hash(output, subject));
        let hash = hash.or(printed::lone_hash(output).filter(|_| command.is_wrapped));
        let is_unannounced =
            (command.is_heard || command.is_piped) && !printed::may_hide_commit(output);
        let is_unannounced = is_unannounced || (command.is_wrapped && output.trim().is_empty());
        let is_doubtful = report.is_running || is_unannounced || report.refuses(command);
        if report.failed || (hash.is_none() && is_doubtful) {
            return None;
        }
        let subject = subject.unwrap_or_default().to_owned();
        Some(Commit { hash: hash.map(str::to_owned), subject, at, branch: None })
    }

    /// Where that is not known, all of them: a false "not committed" is worse than none.
    fn files_committed(&mut self, command: &Committing, report: &Report) -> Files {
        let named = command.files.clone().or_else(|| self.staged.take());
        if named == Some(Files::All) {
            self.staged = None;
        }
        let count = printed::files_changed(report.output);
        let is_commit = |seen: &Seen| matches!(seen, Seen::Sweep(Sweep::Committed { .. }));
        let since = self.log.iter().rfind(|noted| is_commit(&noted.seen)).map(|noted| noted.moment);
        let edited = self.files.iter().filter(|(_, edits)| Some(edits.last) > since);
        let edited = Vec::from_iter(edited.map(|(path, _)| path.clone()));
        match named {
            Some(Files::Only(paths))
                if count > Some(paths.len())
                    && !command.amends
                    && paths.iter().all(|it| self.files.contains_key(it)) =>
            {
                Files::All
            }
            Some(files) => files,
            None if count.is_some_and(|count| count <= edited.len()) => Files::only(edited),
            None => Files::All,
        }
    }
}

impl Report<'_> {
    fn refuses(&self, command: &Committing) -> bool {
        printed::commit_was_refused(self.output)
            || (command.is_wrapped && printed::error_line(self.output).is_some())
    }

    /// Nothing says that it failed, or a later command may be what did.
    fn is_silent_on(&self, command: &Committing) -> bool {
        !command.is_heard && (self.failed || command.is_wrapped) && !self.refuses(command)
    }
}
