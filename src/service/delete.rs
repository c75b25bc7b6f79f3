//! Deletes sessions, and every trace of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::edit::{Edit, lock_of};
use super::ingest::tombstones;
use super::{Error, Result, Service, projects};
use crate::model::{Deleted, ProjectDeletion, paths};
use crate::store::{Change, ChangeKind, Place, SessionFilter, SessionRow};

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
        let mut places: Vec<Place> = sessions.iter().map(|session| session.place.clone()).collect();
        places.sort_by_key(Place::id);
        places.dedup();
        let repository = |place: &Place| repository_of(place, &places);
        let repositories: BTreeSet<String> = places.iter().filter_map(repository).collect();
        if let Some(chosen) = &request.repository {
            let spellings = [Some(paths::normalise(chosen)), paths::normalise_remote(chosen)];
            sessions.retain(|session| {
                repository(&session.place).is_some_and(|own| spellings.contains(&Some(own)))
            });
        } else if repositories.len() > 1 {
            let list = Vec::from_iter(repositories).join(", ");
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

/// The remote or root that tells a place from others of its name. A root stands for its remote
/// where one of `places` knows that.
fn repository_of(place: &Place, places: &[Place]) -> Option<String> {
    let twin = places.iter().find(|other| {
        other.git_repo.is_some()
            && other.repo_root.is_some()
            && projects::is_same_project(place, other)
    });
    let learnt = place.repo_root.as_ref().and(twin).and_then(|twin| twin.git_repo.clone());
    place.git_repo.clone().or(learnt).or(place.repo_root.clone()).filter(|_| !place.is_pinned)
}
