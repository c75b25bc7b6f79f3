//! A session's facts as observations, each with its working tree and branch.

use super::Facts;
use super::work::Noted;
use crate::model::{Timestamp, paths};
use crate::store::SessionRow;
use crate::work::observation::{
    Check, Edit, Ending, Files, Moment, Observation, Seen, Sweep, Turn,
};

/// The latest are observed; the session's own row lists them all.
const MAX_COMMITS: usize = 200;

/// The working trees that a session is known to have been in.
struct Trees<'a> {
    own: Option<&'a str>,
    others: &'a [String],
}

impl<'a> Trees<'a> {
    /// The tree that holds a path, and the path from its top. `None` outside the repository.
    fn locate(&self, path: &'a str) -> Option<(Option<&'a str>, &'a str)> {
        let Some(own) = self.own else { return Some((None, path)) };
        let known = std::iter::once(own).chain(self.others.iter().map(String::as_str));
        let holding =
            known.filter(|tree| paths::below(path, tree).is_some()).max_by_key(|it| it.len());
        let is_related = || holding.is_some() || paths::may_share_repository(own, path, None);
        let nested = paths::worktree_top(path)
            .filter(|top| holding.is_none_or(|it| top.len() > it.len()) && is_related());
        let tree = nested.or(holding)?;
        Some((Some(tree), paths::below(path, tree)?))
    }

    /// A folder that is in none of them stands for a tree of its own.
    fn of_folder(&self, folder: Option<&'a str>) -> (Option<&'a str>, &'a str) {
        folder.map_or((self.own, ""), |folder| self.locate(folder).unwrap_or((Some(folder), "")))
    }

    /// `None` if none of the files is in the tree.
    fn relative(&self, files: &'a Files, tree: Option<&str>) -> Option<Files> {
        let Files::Only(listed) = files else { return Some(files.clone()) };
        let within = |path: &'a String| match tree {
            Some(tree) if paths::below(tree, path).is_some() => Some(""),
            Some(tree) => paths::below(path, tree),
            None => Some(path.as_str()),
        };
        let listed = Vec::from_iter(listed.iter().filter_map(within).map(str::to_owned));
        (!listed.is_empty()).then_some(Files::Only(listed))
    }
}

impl Facts {
    pub fn observations(&self, session: &SessionRow) -> Vec<Observation> {
        let own = paths::working_tree(session.cwd.as_deref(), session.place.repo_root.as_deref());
        let trees = Trees { own, others: &self.work.checkouts };
        let mut all = Vec::new();
        let mut observe = |moment: Moment, tree: Option<&str>, branch: Option<&str>, seen| {
            let branch =
                branch.or_else(|| self.branch_in(tree, own, moment.at, session)).map(str::to_owned);
            all.push(Observation { moment, tree: tree.map(str::to_owned), branch, seen });
        };
        // A subagent's words and plan are its parent's business, and only its work is told.
        if !session.is_subagent {
            for dated in &self.conversation.turns {
                let during = self.work.under_way().filter(|_| dated.turn.ending == Ending::Working);
                let turn = Turn { during: during.map(str::to_owned), ..dated.turn.clone() };
                observe(dated.moment, own, None, Seen::Turn(turn));
            }
            if !self.work.plan.steps.is_empty() {
                observe(
                    self.work.plan.changed,
                    own,
                    None,
                    Seen::Plan(self.work.plan.steps.clone()),
                );
            }
        }
        for (path, edits) in &self.work.files {
            if let Some((tree, path)) =
                trees.locate(path).filter(|(_, path)| !path.starts_with(".git/"))
            {
                let edit = Edit { path: path.to_owned(), count: edits.count };
                observe(edits.last, tree, None, Seen::Edit(edit));
            }
        }
        for Noted { moment, folder, branch, seen } in &self.work.log {
            let (tree, folder) = trees.of_folder(folder.as_deref());
            let began_on = session.details.git_branch.as_ref();
            let came_from = began_on.filter(|it| {
                Some(it.as_str()) != branch.as_deref().or(session.branch_at(moment.at))
            });
            if let Some(seen) = placed(seen, tree, folder, &trees, came_from) {
                observe(*moment, tree, branch.as_deref(), seen);
            }
        }
        for step in self.work.doubtful_commits() {
            let moment = Moment { step: self.work.now.step.saturating_add(1), ..self.work.now };
            let (tree, _) = trees.of_folder(step.folder.as_deref());
            observe(moment, tree, None, Seen::Sweep(Sweep::Cleared(Files::All)));
        }
        let is_commit = |noted: &&Noted| matches!(noted.seen, Seen::Sweep(Sweep::Committed { .. }));
        let mut sweeps = Vec::from_iter(self.work.log.iter().filter(is_commit));
        for commit in self.work.commits.iter().rev().take(MAX_COMMITS) {
            let Some(index) = sweeps.iter().rposition(|noted| noted.moment.at == commit.at) else {
                continue;
            };
            let made = sweeps.remove(index);
            let (hash, subject) = (commit.hash.clone(), commit.subject.clone());
            let (tree, _) = trees.of_folder(made.folder.as_deref());
            observe(made.moment, tree, made.branch.as_deref(), Seen::Commit { hash, subject });
        }
        all
    }

    /// The session's own branch says nothing of its other trees.
    fn branch_in<'a>(
        &'a self,
        tree: Option<&str>,
        own: Option<&str>,
        at: Timestamp,
        session: &'a SessionRow,
    ) -> Option<&'a str> {
        if paths::may_share_tree(tree, own) {
            return session.branch_at(at);
        }
        let is_there = |noted: &&Noted| {
            noted.folder.is_some() && paths::may_share_tree(noted.folder.as_deref(), tree)
        };
        self.work.log.iter().rev().filter(is_there).find_map(|noted| noted.branch.as_deref())
    }
}

/// With its paths from the top of its tree. `None` if it concerns nothing in there.
fn placed<'a>(
    seen: &'a Seen,
    tree: Option<&str>,
    folder: &str,
    trees: &Trees<'a>,
    came_from: Option<&String>,
) -> Option<Seen> {
    Some(match seen {
        Seen::Check(check) => Seen::Check(Check { folder: folder.to_owned(), ..check.clone() }),
        Seen::Sweep(Sweep::Committed { files, replaces, .. }) => {
            let files = trees.relative(files, tree).unwrap_or_default();
            Seen::Sweep(Sweep::Committed {
                files,
                replaces: *replaces,
                came_from: came_from.cloned(),
            })
        }
        Seen::Sweep(Sweep::Cleared(files)) => {
            Seen::Sweep(Sweep::Cleared(trees.relative(files, tree)?))
        }
        Seen::Sweep(Sweep::Stashed(files)) => {
            Seen::Sweep(Sweep::Stashed(trees.relative(files, tree)?))
        }
        other => other.clone(),
    })
}
