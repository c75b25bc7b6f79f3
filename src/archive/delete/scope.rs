//! Which sessions the deletion of a project takes, when its name may cover several repositories.

use std::collections::{BTreeSet, HashSet};

use crate::model::paths;
use crate::project;
use crate::store::SessionRow;
use crate::wire::{Error, ProjectDeletion, Result};

/// Of the sessions that have the project's name.
pub fn chosen(sessions: Vec<SessionRow>, request: &ProjectDeletion) -> Result<Vec<SessionRow>> {
    let name = &request.project;
    if sessions.is_empty() {
        return Err(Error::NotFound(format!(
            "project `{name}` has no sessions; `longhouse stats` lists the projects"
        )));
    }
    // A subagent goes with its parent, wherever it ran.
    let ids: HashSet<_> = sessions.iter().map(|session| session.id).collect();
    let follows = |session: &SessionRow| {
        session.is_subagent && session.parent_id.as_ref().is_some_and(|id| ids.contains(id))
    };
    let (followers, leaders): (Vec<_>, Vec<_>) = sessions.into_iter().partition(follows);
    let repositories = repositories(&leaders, name);
    let distinct: BTreeSet<&str> = repositories.iter().flatten().map(String::as_str).collect();
    let covered = || format!("it covers {}", Vec::from_iter(distinct.clone()).join(", "));
    let Some(chosen) = &request.repository else {
        if distinct.len() > 1 {
            return Err(Error::Conflict(format!(
                "project `{name}` is ambiguous: {}; give one of them as the repository",
                covered()
            )));
        }
        return Ok([leaders, followers].concat());
    };
    let spellings = [Some(paths::normalise(chosen)), paths::normalise_remote(chosen)];
    let is_chosen = |own: &str| spellings.iter().flatten().any(|chosen| chosen == own);
    let sessions: Vec<_> = (leaders.into_iter().zip(&repositories))
        .filter(|(session, own)| {
            own.as_deref().into_iter().chain(folder_of(session, name)).any(is_chosen)
        })
        .map(|(session, _)| session)
        .collect();
    if sessions.is_empty() {
        let others = if distinct.is_empty() { "leave that out".to_owned() } else { covered() };
        return Err(Error::NotFound(format!(
            "project `{name}` has no sessions in that repository; {others}"
        )));
    }
    Ok(sessions)
}

/// What tells each session from those of another project with this name: the remote, else the
/// folder. A folder stands for its remote where another session on the device knows that.
fn repositories(sessions: &[SessionRow], name: &str) -> Vec<Option<String>> {
    fn known<'a>(session: &'a SessionRow, name: &str) -> [Option<&'a str>; 3] {
        let place = &session.place;
        [
            place.git_repo.as_deref().filter(|_| !place.is_pinned),
            folder_of(session, name),
            place.device_id.as_deref(),
        ]
    }
    let all = sessions.iter().map(|session| known(session, name));
    let with_remotes: BTreeSet<_> =
        all.clone().filter(|[remote, folder, _]| remote.is_some() && folder.is_some()).collect();
    all.map(|[remote, folder, device]| {
        let mut twins = with_remotes.iter().filter(|[_, theirs, on]| {
            folder.zip(*theirs).is_some_and(|(one, other)| paths::is_same(one, other))
                && project::is_same_device(device, *on)
        });
        remote.or_else(|| twins.next()?[0]).or(folder).map(str::to_owned)
    })
    .collect()
}

/// Its repository's root, else the nearest folder with the project's name. A session that was moved
/// into the project has none.
fn folder_of<'a>(session: &'a SessionRow, name: &str) -> Option<&'a str> {
    let parent = |folder: &&'a str| folder.rsplit_once(['/', '\\']).map(|(parent, _)| parent);
    let is_named = |folder: &&str| {
        paths::last_part(folder).is_some_and(|last| last.eq_ignore_ascii_case(name))
    };
    let named = || std::iter::successors(session.cwd.as_deref(), parent).find(is_named);
    session.place.repo_root.as_deref().or_else(named).filter(|_| !session.place.is_pinned)
}
