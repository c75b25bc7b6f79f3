//! When the background work on a session that has changed falls due.

use chrono::TimeDelta;

use super::Edit;
use crate::model::Timestamp;
use crate::store::{JobKind, Lease, NewJob, SessionRow};
use crate::wire::Result;

/// Unasked, a session is summarised if it was active this lately.
pub const RECENT: TimeDelta = TimeDelta::days(7);
/// Old sessions wait until none has arrived for this long; until then it is not known which are a
/// project's newest.
pub const IMPORT_LULL: TimeDelta = TimeDelta::seconds(2);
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
        if session.is_subagent || session.is_trivial {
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
        let job = NewJob::for_session(JobKind::Summary, session, due_at);
        let again_at = if is_more_coming { due_at } else { quiet };
        Ok(self.db.schedule(job, is_first && !is_more_coming, again_at).await?)
    }

    /// A model that is set up later finds the sessions by itself.
    pub async fn schedule_embedding(&mut self, session: &SessionRow) -> Result<()> {
        if self.settings.embeddings.model.is_none() || session.is_subagent {
            return Ok(());
        }
        let now = Timestamp::now();
        let job = NewJob::for_session(JobKind::Embedding, session, now);
        Ok(self.db.schedule(job, true, now).await?)
    }

    /// Ends a job with this transaction, or has it run again at a later time.
    pub async fn end_job(&mut self, lease: Lease, again_at: Option<Timestamp>) -> Result<()> {
        match again_at {
            Some(time) => Ok(self.db.repeat(lease, time).await?),
            None => Ok(self.db.finish(lease).await?),
        }
    }
}
