//! What can be asked of background jobs of every kind.

use super::{Result, Service};
use crate::model::Timestamp;
use crate::wire::Queued;

impl Service {
    /// Runs now every job that is waiting or was given up on.
    pub async fn retry_jobs(&self) -> Result<Queued> {
        let mut db = self.store.write().await?;
        let queued = db.hurry_jobs(Timestamp::now()).await?;
        db.commit().await?;
        self.jobs_hurried.notify_waiters();
        Ok(Queued { queued, estimated_tokens: 0 })
    }
}
