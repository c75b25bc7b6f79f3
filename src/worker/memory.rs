//! Keeps the folder of memory files up to date.

use std::time::Instant;

use super::{POLL, report};
use crate::service::Service;
use crate::wire::Result;

/// Rewriting the folder takes at most one part in this many of the time.
const REST: u32 = 50;

pub async fn keep_folder(service: &Service) {
    let mut written = None;
    while service.settings.memory.folder.is_some() {
        let started = Instant::now();
        report("write the memory files", refresh(service, &mut written).await);
        tokio::time::sleep(POLL.max(started.elapsed() * REST)).await;
    }
}

/// The files change with the archive, and when a session has been quiet for long enough.
async fn refresh(service: &Service, written: &mut Option<(i64, u64)>) -> Result<()> {
    let mut db = service.store.read().await?;
    let state = Some((db.feed_head().await?.seq, service.unsettled_sessions(&mut db).await?));
    drop(db);
    if state != *written {
        service.sync_memory_folder().await?;
        *written = state;
    }
    Ok(())
}
