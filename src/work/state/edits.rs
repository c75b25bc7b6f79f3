//! Edits that nothing has committed, found by replaying what became of each working tree.

use super::{Inquiry, is_commit, share_branch, share_tree};
use crate::model::paths;
use crate::work::evidence::Record;
use crate::work::items::{Cited, ForGit, Open};
use crate::work::observation::{Seen, Sweep};

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Changed,
    Stashed,
    Settled,
}

impl Inquiry<'_> {
    /// One item for each session and tree. A file belongs to the session that edited it last.
    pub(super) fn uncommitted(&self, for_git: &mut ForGit) -> Vec<Cited<Open>> {
        let claims = self.claims(None);
        let sweeps = Vec::from_iter(self.records().filter(|it| matches!(it.seen, Seen::Sweep(_))));
        let (mut seen, mut items) =
            (Vec::<(&str, &Record)>::new(), Vec::<(&Record, Vec<String>)>::new());
        for record in self.records().rev() {
            let Seen::Edit(edit) = &record.seen else { continue };
            let is_edited_later =
                seen.iter().any(|(path, later)| *path == edit.path && share_tree(record, later));
            seen.push((&edit.path, record));
            if is_edited_later || !claims(record) {
                continue;
            }
            let whole = paths::resolve(record.tree.as_deref(), &edit.path);
            let is_open = match &self.git.changed {
                Some(changed) => changed.contains(whole.as_str()),
                None => {
                    self.evidence.is_repository
                        && Some(record.at()) >= self.evidence.horizon
                        && !may_be_ignored(&edit.path)
                        && self.fate(record, &edit.path, &sweeps) == Fate::Changed
                        && !self.is_left_behind(record)
                }
            };
            if is_open {
                for_git.uncommitted.push(whole.clone());
                let is_same =
                    |it: &Record| it.source.num == record.source.num && it.tree == record.tree;
                match items.iter_mut().find(|(latest, _)| is_same(latest)) {
                    Some((_, files)) => files.push(edit.path.clone()),
                    None => items.push((record, vec![edit.path.clone()])),
                }
            }
            for_git.edited.push(whole);
        }
        let is_confirmed = self.git.changed.is_some() || self.git.will_be_asked;
        items
            .into_iter()
            .map(|(record, files)| self.cite(Open::Edits { files, is_confirmed }, record))
            .collect()
    }

    fn fate(&self, edit: &Record, path: &str, sweeps: &[&Record]) -> Fate {
        // Records lie in one list, so their addresses give their order.
        let later = &sweeps[sweeps.partition_point(|sweep| std::ptr::from_ref(*sweep) < edit)..];
        let mut fate = Fate::Changed;
        for record in later.iter().filter(|record| share_tree(edit, record)) {
            let Seen::Sweep(sweep) = &record.seen else { continue };
            fate = match (fate, sweep) {
                (Fate::Stashed, Sweep::Unstashed) => Fate::Changed,
                (Fate::Changed, Sweep::Stashed(files)) if files.holds(path) => Fate::Stashed,
                (Fate::Changed, Sweep::Cleared(files)) if files.holds(path) => {
                    return Fate::Settled;
                }
                (Fate::Changed, Sweep::Rebased) => return Fate::Settled,
                (Fate::Changed, Sweep::Committed { files, came_from, .. }) => {
                    // A session takes the tree's changes along to a branch that it makes.
                    let is_on_branch = share_branch(edit, record) || *came_from == edit.branch;
                    if files.names(path) || (files.holds(path) && is_on_branch) {
                        Fate::Settled
                    } else {
                        fate
                    }
                }
                _ => fate,
            };
        }
        fate
    }

    /// Its tree went on to other branches, where edits were again left to the person. They commit by
    /// hand, then, and the logs do not show it.
    pub(super) fn is_left_behind(&self, edit: &Record) -> bool {
        let is_elsewhere = |later: &&Record| {
            later.is_edit() && !share_branch(edit, later) && share_tree(edit, later)
        };
        let mut sessions =
            Vec::from_iter(self.after(edit).filter(is_elsewhere).map(|it| it.source.num));
        sessions.dedup();
        let commits = |num: &_| self.after(edit).any(|it| it.source.num == *num && is_commit(it));
        edit.branch != self.asker.branch && !sessions.iter().all(commits)
    }

    pub(super) fn refused_commits(&self, edits: &[Cited<Open>]) -> Vec<Cited<Open>> {
        let claims = self.claims(self.evidence.horizon);
        let refused = self.records().filter_map(|record| {
            let Seen::Sweep(Sweep::Refused(error)) = &record.seen else { return None };
            let is_tried_again = |later: &Record| {
                is_commit(later) || matches!(later.seen, Seen::Sweep(Sweep::Refused(_)))
            };
            let stands = claims(record)
                && edits.iter().any(|open| open.session == record.source.id)
                && !self.after_there(record).any(is_tried_again);
            stands.then(|| self.cite(Open::CommitRefused(error.clone()), record))
        });
        refused.collect()
    }
}

/// Tools keep their scratch files in hidden folders, which git is told to ignore.
fn may_be_ignored(path: &str) -> bool {
    const TRACKED: &[&str] =
        &[".github", ".gitlab", ".claude", ".cargo", ".ci", ".circleci", ".devcontainer"];
    path.split_once(['/', '\\'])
        .is_some_and(|(top, _)| top.starts_with('.') && !TRACKED.contains(&top))
}
