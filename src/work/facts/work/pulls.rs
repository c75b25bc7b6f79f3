//! What a session learnt of its repository's pull requests.

use super::Work;
use super::commands::Report;
use crate::model::{Event, Role, paths};
use crate::processing::text;
use crate::work::facts::forge;
use crate::work::facts::shell::{Pulling, Step, Verb};
use crate::work::observation::{Pull, Seen};

impl Work {
    /// `is_alone` if the result tells of no other `gh pr` command that looks.
    pub(super) fn follow_pull(
        &mut self,
        command: &Pulling,
        step: &Step,
        report: &Report,
        is_alone: bool,
    ) {
        let created =
            forge::addresses(report.output).next().filter(|_| command.verb == Verb::Create);
        let repository = created.as_ref().map(|it| it.repository).or(command.repository.as_deref());
        let is_here = command.repository.is_none() && self.is_own(step, None, report.cwd);
        if !is_here && !repository.is_some_and(|name| self.is_called(name, report.cwd)) {
            return;
        }
        let given = &command.pull;
        let pulls = match command.verb {
            // It also prints the address of one that exists already.
            Verb::Create if report.output.contains("already exists") => Vec::new(),
            Verb::Create => {
                Vec::from_iter(created.map(|it| Pull { number: it.number, ..given.clone() }))
            }
            Verb::Change if forge::reports_failure(report.output) || report.is_running => {
                Vec::new()
            }
            // It may have been merged before the branch failed to be deleted.
            Verb::Change if report.failed => Vec::new(),
            Verb::Change => vec![given.clone()],
            Verb::ListOpen(limit) => {
                let open = forge::pulls(report.output);
                if (1..limit.min(forge::MAX_LISTED)).contains(&open.len())
                    && !report.output.contains("truncated")
                {
                    self.note(
                        None,
                        None,
                        Seen::OnlyOpen(open.iter().map(|it| it.number).collect()),
                    );
                }
                open
            }
            Verb::Look => {
                let mut seen = forge::pulls(report.output);
                match &mut seen[..] {
                    [only] if only.number == 0 && is_alone => only.number = given.number,
                    _ => seen.retain(|pull| pull.number != 0),
                }
                let is_unread =
                    given.number != 0 && seen.iter().all(|it| it.number != given.number);
                if is_unread && ["CLOSED", "MERGED"].iter().any(|it| report.output.contains(it)) {
                    self.note(None, None, Seen::Logged(vec![given.number]));
                }
                seen
            }
        };
        for pull in pulls {
            self.note(step.folder.clone(), None, Seen::Pull(pull));
        }
    }

    /// The agent itself tied the session to this address.
    pub(super) fn link_pull(&mut self, address: &str, cwd: Option<&str>) {
        if let Some(address) =
            forge::address(address).filter(|it| self.is_called(it.repository, cwd))
        {
            let pull = Pull { number: address.number, is_own: true, ..Pull::default() };
            self.note(None, None, Seen::Pull(pull));
        }
    }

    /// People merge in their browser, and say so afterwards.
    pub(super) fn hear_of_merges(&mut self, message: &Event) {
        const MOST: usize = 16;
        let speaks_of_merge = |text: &&str| text.contains("erged") || text.contains("머지");
        let Some(text) = Some(message.text()).filter(speaks_of_merge) else { return };
        let sentences = text.lines().flat_map(text::sentences).filter(speaks_of_merge);
        let after_signs = sentences.flat_map(|sentence| sentence.split('#').skip(1));
        let number = |rest: &str| rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok();
        let mut numbers = Vec::from_iter(after_signs.filter_map(number).take(MOST));
        if numbers.is_empty() && message.role == Role::User && text.contains(" merged") {
            numbers.extend(self.log.iter().find_map(|noted| match &noted.seen {
                Seen::Pull(pull) if pull.is_own => Some(pull.number),
                _ => None,
            }));
        }
        if !numbers.is_empty() {
            self.note(None, None, Seen::Logged(numbers));
        }
    }

    fn is_called(&self, repository: &str, cwd: Option<&str>) -> bool {
        let folders = cwd.into_iter().flat_map(paths::ancestors).filter_map(paths::last_part);
        match &self.remote {
            Some(remote) => remote.eq_ignore_ascii_case(repository),
            None => folders.into_iter().any(|name| name.eq_ignore_ascii_case(repository)),
        }
    }
}
