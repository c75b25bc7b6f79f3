//! Deletes sessions, and every trace of them.

use std::collections::BTreeSet;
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
        let mut sessions = db
            .sessions(&SessionFilter { places, ..SessionFilter::default() }, usize::MAX, 0)
            .await?;
        drop(db);
        let repositories = repositories(&sessions, name);
        let distinct: BTreeSet<&str> = repositories.iter().flatten().map(String::as_str).collect();
        if let Some(chosen) = &request.repository {
            let spellings = [Some(paths::normalise(chosen)), paths::normalise_remote(chosen)];
            let is_chosen = |own: &Option<String>| own.is_some() && spellings.contains(own);
            sessions = (sessions.into_iter().zip(&repositories))
                .filter_map(|(session, own)| is_chosen(own).then_some(session))
                .collect();
        } else if distinct.len() > 1 {
            let list = Vec::from_iter(distinct).join(", ");
            return Err(Error::Conflict(format!(
                "project `{name}` is ambiguous: it covers {list}; give one of them as the repository"
            )));
        }
        if sessions.is_empty() {
            return Err(Error::NotFound(format!(
                "project `{name}` has no such sessions; `longhouse stats` lists the projects"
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
        let place = Some(&session.place).filter(|place| !place.is_pinned);
        place.map_or([None; 3], |place| {
            let folder = place.repo_root.as_deref().or_else(|| folder_named(session, name));
            [place.git_repo.as_deref(), folder, place.device_id.as_deref()]
        })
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

/// The outermost folder with this name that the session took place in.
fn folder_named<'a>(session: &'a SessionRow, name: &str) -> Option<&'a str> {
    let parent = |folder: &&'a str| folder.rsplit_once(['/', '\\']).map(|(parent, _)| parent);
    std::iter::successors(session.cwd.as_deref(), parent)
        .filter(|folder| {
            paths::last_part(folder).is_some_and(|last| last.eq_ignore_ascii_case(name))
        })
        .last()
}
