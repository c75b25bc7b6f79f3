//! The git branches that the editor notes of a session. It gives no times for them.

use chrono::TimeDelta;
use serde::Deserialize;

use crate::model::json::lenient;
use crate::model::{BranchVisit, Upload};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Branches {
    #[serde(deserialize_with = "lenient")]
    created_on_branch: Option<String>,
    #[serde(deserialize_with = "lenient")]
    last_message_sent_on_branch: Option<String>,
    #[serde(deserialize_with = "lenient")]
    active_branch: Option<Active>,
    #[serde(deserialize_with = "lenient")]
    committed_to_branch: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Active {
    branch_name: String,
}

impl Branches {
    /// For a session that has its events. The branch of its commits comes last, and so is shown.
    pub fn add_to(self, session: &mut Upload) {
        session.git_branch = self.created_on_branch;
        let last_prompt = session.events.iter().rfind(|event| event.is_prompt());
        let Some(at) = last_prompt.and_then(|prompt| prompt.timestamp) else { return };
        let active = self.active_branch.map(|active| active.branch_name);
        let later = [self.last_message_sent_on_branch, active, self.committed_to_branch];
        let visit =
            |(order, name)| BranchVisit { since: at + TimeDelta::milliseconds(order), name };
        session.findings.branches = (0..).zip(later.into_iter().flatten()).map(visit).collect();
    }
}
