//! Deletes sessions, and every trace of them.

mod scope;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::edit::{Edit, lock_of};
use super::ingest::tombstones;
use super::{Error, Result, Service, projects};
use crate::store::{Change, ChangeKind, SessionFilter, SessionRow};
use crate::wire::{Deleted, ProjectDeletion};

impl Service {
    pub async fn delete_session(self: &Arc<Self>, name: &str) -> Result<Deleted> {
        self.delete(vec![self.find_session(name).await?]).await
    }

    pub async fn delete_project(self: &Arc<Self>, request: ProjectDeletion) -> Result<Deleted> {
        let mut db = self.store.read().await?;
        let places = Some(projects::ids(&projects::named(&mut db, &request.project).await?));
        let sessions = db
            .sessions(&SessionFilter { places, ..SessionFilter::default() }, usize::MAX, 0)
            .await?;
        drop(db);
        self.delete(scope::chosen(sessions, &request)?).await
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
