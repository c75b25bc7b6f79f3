//! What a session was seen to do, without what it has itself since outdated.

use serde::{Deserialize, Serialize};

use super::Work;
use crate::store::ObservationKind;
use crate::work::coverage::{covers, is_general};
use crate::work::observation::{Check, Files, Moment, Seen, Sweep, Verdict};

const MAX_CHECKS: usize = 12;
const MAX_OF_A_KIND: usize = 200;

/// Its paths are whole, since working trees are told apart only later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Noted {
    pub moment: Moment,
    pub folder: Option<String>,
    /// As git printed it.
    pub branch: Option<String>,
    pub seen: Seen,
}

impl Work {
    pub(super) fn tick(&mut self) -> Moment {
        self.now.step = self.now.step.saturating_add(1);
        self.now
    }

    pub(super) fn note(&mut self, folder: Option<String>, branch: Option<&str>, seen: Seen) {
        let noted = Noted { moment: self.tick(), folder, branch: branch.map(str::to_owned), seen };
        self.log.retain(|earlier| !noted.outdates(earlier));
        let kind = noted.seen.kind();
        let is_check = matches!(kind, ObservationKind::Check | ObservationKind::BrokenCheck);
        let alike = || self.log.iter().enumerate().filter(|(_, it)| it.seen.kind() == kind);
        if alike().count() >= if is_check { MAX_CHECKS } else { MAX_OF_A_KIND } {
            let least = alike().find(|(_, it)| it.is_slight()).or(alike().next());
            if let Some((index, _)) = least {
                self.log.remove(index);
            }
        }
        self.log.push(noted);
    }
}

impl Noted {
    fn outdates(&self, earlier: &Noted) -> bool {
        match (&self.seen, &earlier.seen) {
            (Seen::Shared { .. }, Seen::Shared { .. }) => {
                self.branch.is_some() && self.branch == earlier.branch
            }
            (Seen::Pull(_) | Seen::Logged(_) | Seen::Merged(_) | Seen::OnlyOpen(_), _) => {
                self.seen == earlier.seen
            }
            _ if self.folder != earlier.folder => false,
            (Seen::Check(own), Seen::Check(earlier)) => repeats(own, earlier),
            (Seen::Sweep(own), Seen::Sweep(earlier)) => matches!(
                (own, earlier),
                (Sweep::Cleared(Files::AllBut(_)), Sweep::Cleared(Files::AllBut(_)))
                    | (Sweep::Committed { .. } | Sweep::Refused(_), Sweep::Refused(_))
            ),
            _ => false,
        }
    }

    fn is_slight(&self) -> bool {
        matches!(&self.seen, Seen::Check(check) if !matches!(check.verdict, Verdict::Failed(_)) && !is_general(check))
    }
}

fn repeats(later: &Check, earlier: &Check) -> bool {
    match (&later.verdict, &earlier.verdict) {
        (_, Verdict::Broken(_)) => later.line == earlier.line,
        // That a command once worked is worth keeping.
        (Verdict::Broken(_), _) | (Verdict::Unclear | Verdict::Suspect, Verdict::Passed) => false,
        (Verdict::Unclear, Verdict::Suspect) => false,
        (_, Verdict::Passed) if is_general(earlier) => later.line == earlier.line,
        _ => covers(later, earlier),
    }
}
