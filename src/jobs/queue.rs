//! What can be asked of background jobs of every kind.

use super::Jobs;
use crate::model::Timestamp;
use crate::store::JobKind;
use crate::wire::{JobCounts, JobFailure, Queued, Result};

/// Of the kinds that the settings allow.
pub struct QueueStatus {
    pub counts: JobCounts,
    pub failures: Vec<JobFailure>,
}

impl Jobs {
    /// Runs now every job that is waiting or was given up on.
    pub async fn retry(&self) -> Result<Queued> {
        let mut db = self.store.write().await?;
        let queued = db.hurry_jobs(Timestamp::now()).await?;
        db.commit().await?;
        self.hurried.notify_waiters();
        Ok(Queued { queued, estimated_tokens: 0 })
    }

    pub async fn status(&self) -> Result<QueueStatus> {
        let kinds = [
            self.settings.llm.model.as_ref().map(|_| JobKind::Summary),
            self.settings.embeddings.model.as_ref().map(|_| JobKind::Embedding),
            Some(JobKind::Digest),
        ];
        let kinds: Vec<_> = kinds.into_iter().flatten().collect();
        let mut db = self.store.read().await?;
        let counts = db.count_jobs(&kinds, Timestamp::now()).await?;
        Ok(QueueStatus { counts, failures: db.job_failures(&kinds).await? })
    }
}
