//! Deletes sessions, and every trace of them.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::edit::{Edit, lock_of};
use super::ingest::tombstones;
use super::{Error, Result, Service, projects};
use crate::model::{Deleted, ProjectDeletion, paths};
use crate::store::{Change, ChangeKind, SessionFilter, SessionRow};

impl Service {
    pub async fn delete_session(self: &Arc<Self>, name: &str) -> Result<Deleted> {
        self.delete(vec![self.find_session(name).await?]).await
    }

    pub async fn delete_project(self: &Arc<Self>, request: ProjectDeletion) -> Result<Deleted> {
        let name = &request.project;
        let mut db = self.store.read().await?;
        let places = Some(projects::ids(&projects::named(&mut db, name).await?));
        let sessions = db
            .sessions(&SessionFilter { places, ..SessionFilter::default() }, usize::MAX, 0)
            .await?;
        drop(db);
        if sessions.is_empty() {
            return Err(Error::NotFound(format!(
                "project `{name}` has no sessions; `longhouse stats` lists the projects"
            )));
        }
        // A subagent goes with its parent, wherever it ran.
        let ids: HashSet<String> = sessions.iter().map(|session| session.id.to_string()).collect();
        let follows = |session: &SessionRow| {
            session.is_agent && session.parent_id.as_ref().is_some_and(|id| ids.contains(id))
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
            return self.delete([leaders, followers].concat()).await;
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
        self.delete(sessions).await
    }

    /// Goes on to its end even if the caller stops waiting, since a second request would find
    /// nothing to delete.
    async fn delete(self: &Arc<Self>, sessions: Vec<SessionRow>) -> Result<Deleted> {
        let this = self.clone();
        let deleting = tokio::spawn(async move {
            let removed = this.remove(&sessions).await;
            let scrubbed = this.store.scrub().await.map_err(Error::from);
            let cleaned =
                scrubbed.and(this.indexer.catch_up().await).and(this.sync_memory_folder().await);
            let sessions_deleted = removed?;
            cleaned.map_err(|error| {
                anyhow::anyhow!("it is deleted, but traces may stay until the next delete: {error}")
            })?;
            Ok(Deleted { sessions_deleted })
        });
        deleting.await.map_err(anyhow::Error::from)?
    }

    /// A few at a time, because Postgres has room for only so many locks.
    async fn remove(&self, sessions: &[SessionRow]) -> Result<u64> {
        let mut removed = BTreeSet::new();
        for some in sessions.chunks(256) {
            let mut edit = Edit::begin(&self.store, &self.settings).await?;
            let locks = |sessions: &[SessionRow]| {
                sessions.iter().map(|session| lock_of(session.id)).collect()
            };
            edit.db.lock(locks(some)).await?;
            let all = [some, &edit.subagents(some).await?].concat();
            edit.db.lock(locks(&all[some.len()..])).await?;
            let nums: Vec<i64> = all.iter().map(|session| session.num).collect();
            edit.db
                .remove_sessions(&nums, &all.iter().flat_map(tombstones).collect::<Vec<_>>())
                .await?;
            edit.changes.extend(nums.iter().map(|num| Change::of(*num, ChangeKind::Deleted)));
            for family in all.iter().filter_map(|session| session.family).collect::<BTreeSet<_>>() {
                edit.share_out(family, None).await?;
            }
            edit.commit().await?;
            self.forget_vectors(&nums);
            removed.extend(nums);
        }
        Ok(removed.len() as u64)
    }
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
                && projects::is_same_device(device, *on)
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
