//! The git branches that a log's records name.

use serde::{Deserialize, Serialize};

use crate::model::{BranchVisit, Timestamp};

/// Bounds a parser's state. The archive keeps those of earlier uploads.
const REMEMBERED: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct GitBranches(Vec<BranchVisit>);

impl GitBranches {
    pub fn note(&mut self, name: Option<&str>, at: Option<Timestamp>) {
        let (Some(name), Some(since)) = (name, at) else { return };
        let is_no_branch = matches!(name, "" | "HEAD");
        if is_no_branch || self.0.last().is_some_and(|last| last.name == name) {
            return;
        }
        if self.0.len() == REMEMBERED {
            self.0.remove(0);
        }
        self.0.push(BranchVisit { since, name: name.to_owned() });
    }

    pub fn visits(&self) -> Vec<BranchVisit> {
        self.0.clone()
    }
}
