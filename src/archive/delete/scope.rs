//! Which of a project's sessions its deletion takes. What cannot be undone asks for more
//! certainty than a briefing does.

use std::collections::{BTreeSet, HashSet};

use crate::model::paths;
use crate::project::Project;
use crate::store::SessionRow;
use crate::wire::{Error, ProjectDeletion, Result};

/// Of the sessions of the projects that the name fits, which is one unless a repository is given.
pub fn chosen(
    projects: &[Project],
    sessions: Vec<SessionRow>,
    request: &ProjectDeletion,
) -> Result<Vec<SessionRow>> {
    let name = &request.project;
    // A subagent goes with its parent, wherever it ran.
    let ids: HashSet<_> = sessions.iter().map(|session| session.id).collect();
    let follows = |session: &SessionRow| {
        session.is_subagent && session.parent_id.is_some_and(|id| ids.contains(&id))
    };
    let leaders = Vec::from_iter(sessions.into_iter().filter(|session| !follows(session)));
    let covered = || Vec::from_iter(repositories(&leaders)).join(", ");
    if let Some(repository) = &request.repository {
        let (chosen, covered) = (in_repository(&leaders, repository), covered());
        let others = if covered.is_empty() {
            "leave that out".into()
        } else {
            format!("it covers {covered}")
        };
        let none = Error::NotFound(format!(
            "project `{name}` has no sessions in that repository; {others}"
        ));
        return Some(chosen).filter(|chosen| !chosen.is_empty()).ok_or(none);
    }
    if let Some(Project { name: whole, .. }) =
        projects.iter().find(|project| !project.is_called(name))
    {
        return Err(Error::Conflict(format!(
            "`{name}` is a part of project `{whole}`, which covers {}; name the project to delete all of it, or give a folder as the repository",
            covered()
        )));
    }
    if has_strangers(&leaders) {
        return Err(Error::Conflict(format!(
            "project `{name}` is ambiguous: it covers {}; give one of them as the repository",
            covered()
        )));
    }
    Ok(leaders)
}

/// The remotes, and the folders that have none.
fn repositories(sessions: &[SessionRow]) -> BTreeSet<&str> {
    let with_remotes = sessions.iter().filter(|session| remote_of(session).is_some());
    let clones: BTreeSet<_> = with_remotes.filter_map(folder_of).collect();
    let folders = sessions.iter().filter_map(folder_of).filter(|folder| !clones.contains(folder));
    sessions.iter().filter_map(remote_of).chain(folders).collect()
}

/// Those with the remote or in the folder, and those in a folder that has the remote.
fn in_repository(sessions: &[SessionRow], repository: &str) -> Vec<SessionRow> {
    let (folder, remote) = (paths::normalise(repository), paths::normalise_remote(repository));
    let has_remote =
        |session: &&SessionRow| remote.is_some() && remote_of(session) == remote.as_deref();
    let clones: BTreeSet<_> = sessions
        .iter()
        .filter(has_remote)
        .filter_map(|session| Some((session.project_id, folder_of(session)?)))
        .collect();
    let is_chosen = |session: &&SessionRow| {
        let is_in = |own| {
            own == folder
                || (remote_of(session).is_none() && clones.contains(&(session.project_id, own)))
        };
        has_remote(session) || folder_of(session).is_some_and(is_in)
    };
    sessions.iter().filter(is_chosen).cloned().collect()
}

/// Whether the project holds folders that nothing but its name connects.
fn has_strangers(sessions: &[SessionRow]) -> bool {
    let is_sure = |session: &&SessionRow| {
        let place = &session.place;
        !place.is_pinned && (place.git_repo.is_some() || place.repo_root.is_some())
    };
    let is_namesake = |session: &&SessionRow| {
        let names = session.place.name.as_deref().zip(session.project_name.as_deref());
        !is_sure(session)
            && names.is_some_and(|(own, shown)| own.to_lowercase() == shown.to_lowercase())
    };
    let known: BTreeSet<_> = sessions.iter().filter(is_sure).filter_map(folder_of).collect();
    let namesakes: BTreeSet<_> =
        sessions.iter().filter(is_namesake).filter_map(folder_of).collect();
    let strangers =
        namesakes.iter().filter(|folder| !known.iter().any(|own| paths::is_same(own, folder)));
    strangers.count() + usize::from(sessions.iter().any(|session| is_sure(&session))) > 1
}

/// A session that was moved into the project has neither remote nor folder there.
fn remote_of(session: &SessionRow) -> Option<&str> {
    session.place.git_repo.as_deref().filter(|_| !session.place.is_pinned)
}

fn folder_of(session: &SessionRow) -> Option<&str> {
    session.place.tree().filter(|_| !session.place.is_pinned)
}
