//! When the background work on a session that has changed falls due.

use chrono::TimeDelta;

use super::Edit;
use crate::model::Timestamp;
use crate::service::{IMPORT_LULL, RECENT};
use crate::store::{JobKind, NewJob, SessionRow};
use crate::wire::Result;

/// Lets the uploads of one turn arrive before its summary starts.
const FIRST_SUMMARY_DELAY: TimeDelta = TimeDelta::milliseconds(500);

impl Edit<'_> {
    /// Sets the background work going for a session whose events have changed. It is queued even
    /// with no model, so that one which is set up later finds it.
    pub async fn schedule_work(
        &mut self,
        session: &SessionRow,
        is_more_coming: bool,
    ) -> Result<()> {
        self.schedule_embedding(session).await?;
        if session.is_agent || session.is_trivial {
            return Ok(());
        }
        let now = Timestamp::now();
        let is_first = session.summary_revision.is_none();
        let quiet = now + self.settings.llm.quiet();
        let due_at = match is_first {
            true if is_more_coming || session.ended_at < now - RECENT => now + IMPORT_LULL,
            true => now + FIRST_SUMMARY_DELAY,
            false => quiet,
        };
        let job = NewJob {
            kind: JobKind::Summary,
            subject: session.num,
            priority: session.ended_at,
            due_at,
        };
        let again_at = if is_more_coming { due_at } else { quiet };
        Ok(self.db.schedule(job, is_first && !is_more_coming, again_at).await?)
    }
}
