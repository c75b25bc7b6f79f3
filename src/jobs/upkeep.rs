//! Work that spans the archive and all that is derived from it.

use std::sync::Arc;

use crate::archive::{Archive, Doomed};
use crate::reports::Reports;
use crate::search::Search;
use crate::wire::{Deleted, IndexStatus, ProjectDeletion, Result, Verified, VerifyRequest};

#[derive(Clone)]
pub struct Upkeep {
    archive: Arc<Archive>,
    search: Arc<Search>,
    reports: Arc<Reports>,
}

impl Upkeep {
    pub fn new(archive: Arc<Archive>, search: Arc<Search>, reports: Arc<Reports>) -> Self {
        Self { archive, search, reports }
    }

    /// Returns once all that is stored is searchable.
    pub async fn update_index(&self, rebuilds: bool) -> Result<IndexStatus> {
        let indexer = &self.search.indexer;
        if rebuilds {
            self.archive.parse_all_again().await?;
            indexer.discard().await;
        }
        self.archive.update_outdated().await?;
        indexer.catch_up().await?;
        indexer.status().await
    }

    /// A damaged search index is no damage to the archive: it is made again.
    pub async fn verify(&self, request: VerifyRequest) -> Result<Verified> {
        let verified = self.archive.verify(request).await?;
        if !request.known_only {
            self.search.indexer.verify().await?;
        }
        if request.repair && verified.faults.is_empty() {
            self.search.indexer.catch_up().await?;
        }
        Ok(verified)
    }

    pub async fn delete_session(&self, name: &str) -> Result<Deleted> {
        self.delete(self.archive.session_to_delete(name).await?).await
    }

    pub async fn delete_project(&self, request: ProjectDeletion) -> Result<Deleted> {
        self.delete(self.archive.project_to_delete(request).await?).await
    }

    /// Removes every trace too. Goes on to its end even if the caller stops waiting, since a second
    /// request would find nothing to delete.
    async fn delete(&self, sessions: Doomed) -> Result<Deleted> {
        let Self { archive, search, reports } = self.clone();
        let deleting = tokio::spawn(async move {
            let removed = archive.remove(sessions, |removed| search.forget_vectors(removed)).await;
            let cleaned = (archive.scrub().await)
                .and(search.indexer.catch_up().await)
                .and(reports.sync_memory_folder().await);
            let deleted = removed?;
            cleaned.map_err(|error| {
                anyhow::anyhow!("it is deleted, but traces may stay until the next delete: {error}")
            })?;
            Ok(deleted)
        });
        deleting.await.map_err(anyhow::Error::from)?
    }
}
