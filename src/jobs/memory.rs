//! Keeps the folder of memory files up to date.

use std::time::Instant;

use super::{POLL, report};
use crate::reports::{MemoryState, Reports};
use crate::settings::Settings;
use crate::wire::Result;

/// Rewriting the folder takes at most one part in this many of the time.
const REST: u32 = 50;

pub async fn keep_folder(settings: &Settings, reports: &Reports) {
    let mut written = None;
    while settings.memory.folder.is_some() {
        let started = Instant::now();
        report("write the memory files", refresh(reports, &mut written).await);
        tokio::time::sleep(POLL.max(started.elapsed() * REST)).await;
    }
}

async fn refresh(reports: &Reports, written: &mut Option<MemoryState>) -> Result<()> {
    let state = Some(reports.memory_state().await?);
    if state != *written {
        reports.sync_memory_folder().await?;
        *written = state;
    }
    Ok(())
}
