//! How a call's tests, linters and builds went.

use super::commands::Report;
use super::{OpenCall, Work};
use crate::work::facts::shell::{Exit, Intent, Step};
use crate::work::facts::{printed, verdicts};
use crate::work::observation::{Check, Seen, Verdict};

impl Work {
    /// A run that has not failed is left, since a later result may yet fail it.
    pub(super) fn follow_checks(&mut self, call: &mut OpenCall, report: &Report) {
        let is_own = |step: &&Step| self.is_own(step, None, report.cwd);
        let checks: Vec<_> = (call.steps.iter().filter(is_own))
            .filter_map(|step| match &step.intent {
                Intent::Check(check, exit) => Some((check, *exit, &step.folder)),
                _ => None,
            })
            .collect();
        if checks.is_empty() || call.has_stashed || report.was_stopped() {
            return;
        }
        let tests = checks.iter().filter(|(check, ..)| check.is_test).count();
        let is_missing =
            |(check, ..): &(&Check, _, _)| verdicts::missing(report.output, &check.line);
        if let Some((index, why)) =
            checks.iter().enumerate().find_map(|(at, it)| Some((at, is_missing(it)?)))
        {
            let (check, _, folder) = checks[index];
            let check = Check { verdict: Verdict::Broken(why), ..check.clone() };
            return self.note(folder.clone(), None, Seen::Check(check));
        }
        let mut has_failed = false;
        for (check, exit, folder) in checks.iter().copied() {
            let exit = if call.has_bystanders && exit == Exit::Own { Exit::Shared } else { exit };
            let verdict = match report.verdict(check, exit, tests) {
                // Without the changes, to see whether it failed before them.
                Verdict::Failed(_) if self.is_stashed => continue,
                _ if check.is_test && verdicts::ran_no_tests(report.output) => continue,
                verdict => verdict,
            };
            has_failed |= matches!(verdict, Verdict::Failed(_));
            self.note(folder.clone(), None, Seen::Check(Check { verdict, ..check.clone() }));
        }
        if has_failed {
            call.steps.retain(|step| !matches!(step.intent, Intent::Check(..)));
        }
    }
}

impl Report<'_> {
    /// A test's name or message may have the same words, so a runner's verdict outranks them.
    pub(super) fn was_stopped(&self) -> bool {
        self.failed && printed::was_stopped(self.output) && !verdicts::says_failed(self.output)
    }

    /// The call runs `tests` commands that test, whose outputs cannot be told apart.
    fn verdict(&self, check: &Check, exit: Exit, tests: usize) -> Verdict {
        let output = self.output;
        if verdicts::was_hindered(output) && !output.contains("FAIL") {
            return Verdict::Unclear;
        }
        let says_failed = tests > 0 && verdicts::says_failed(output);
        if (says_failed && check.is_test && tests == 1) || (self.failed && exit == Exit::Own) {
            return Verdict::Failed(verdicts::failed_test(output).filter(|_| check.is_test));
        }
        let has_passed = exit != Exit::Hidden || verdicts::says_passed(output, check.is_test);
        // Some agents log no exit status for a command that a script of theirs ran.
        let says_failed = says_failed || verdicts::says_error(output);
        match has_passed && !says_failed && !self.failed && !self.is_running {
            true => Verdict::Passed,
            false if self.failed || says_failed => Verdict::Suspect,
            false => Verdict::Unclear,
        }
    }
}
