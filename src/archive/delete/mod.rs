//! Deletes sessions from the database, for good.

mod scope;

use std::collections::BTreeSet;

use super::Archive;
use super::edit::lock_of;
use super::ingest::tombstones;
use crate::model::SessionNum;
use crate::project::{self, Project};
use crate::store::{Change, ChangeKind, SessionFilter, SessionRow};
use crate::wire::{ProjectDeletion, Result};

/// The sessions that a request to delete means.
pub struct Doomed(Vec<SessionRow>);

impl Archive {
    /// Leaves nothing of deleted rows in the database's files.
    pub async fn scrub(&self) -> Result<()> {
        Ok(self.store.scrub().await?)
    }

    pub async fn session_to_delete(&self, name: &str) -> Result<Doomed> {
        Ok(Doomed(vec![self.find_session(name).await?]))
    }

    pub async fn project_to_delete(&self, request: ProjectDeletion) -> Result<Doomed> {
        // Sessions of an earlier version must have their folders to be told apart.
        self.update_places().await?;
        let mut db = self.store.read().await?;
        let projects = match request.repository {
            Some(_) => project::all_named(&mut db, &request.project).await?,
            None => vec![project::named(&mut db, &request.project).await?],
        };
        let places = Some(projects.iter().flat_map(Project::place_ids).collect());
        let filter = SessionFilter { places, ..SessionFilter::default() };
        scope::chosen(&projects, db.sessions(&filter, usize::MAX, 0).await?, &request).map(Doomed)
    }

    /// A few at a time, because Postgres has room for only so many locks.
    /// `on_removed` is told of each few. Returns how many went, subagents included.
    pub async fn remove(
        &self,
        Doomed(sessions): Doomed,
        on_removed: impl Fn(&[SessionNum]),
    ) -> Result<u64> {
        let mut removed = BTreeSet::new();
        for some in sessions.chunks(256) {
            let mut edit = self.edit().await?;
            let locks = |sessions: &[SessionRow]| {
                sessions.iter().map(|session| lock_of(session.id)).collect()
            };
            edit.db.lock(locks(some)).await?;
            let all = [some, &edit.subagents(some).await?].concat();
            edit.db.lock(locks(&all[some.len()..])).await?;
            let nums: Vec<SessionNum> = all.iter().map(|session| session.num).collect();
            edit.db
                .remove_sessions(&nums, &all.iter().flat_map(tombstones).collect::<Vec<_>>())
                .await?;
            edit.places_left.extend(all.iter().map(|session| session.place.id()));
            edit.changes.extend(nums.iter().map(|num| Change::of(*num, ChangeKind::Deleted)));
            for family in all.iter().filter_map(|session| session.family).collect::<BTreeSet<_>>() {
                edit.share_out(family, None).await?;
            }
            edit.commit().await?;

            on_removed(&nums);
            removed.extend(nums);
        }
        Ok(removed.len() as u64)
    }
}
