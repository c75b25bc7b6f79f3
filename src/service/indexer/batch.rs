//! Applies a stretch of the change feed to the index, in one commit.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use tokio::time::timeout;

use super::documents::{add_event, add_heading};
use super::{Indexer, Mark};
use crate::search::Writer;
use crate::service::{Result, blocking};
use crate::store::{Change, ChangeKind, SessionRow};

/// Every commit makes a segment that must be merged, so one is put off while changes keep coming,
/// unless a search is waiting for it.
const LULL: Duration = Duration::from_millis(300);
const LONGEST_UNCOMMITTED: Duration = Duration::from_secs(10);
const EVENTS_AT_ONCE: usize = 512;

impl Indexer {
    /// Adds what follows `mark`, and commits. Returns the writer unless it had to be given up.
    pub(super) async fn write_batch(
        &self,
        mut writer: Writer,
        mut mark: Mark,
        lingers: bool,
    ) -> Result<Option<Writer>> {
        let (started, committed) = (Instant::now(), mark.feed.seq);
        let mut has_deleted = false;
        'batch: loop {
            let mut db = self.store.read().await?;
            let entries = db.feed_after(mark.feed.seq, 64).await?;
            let sessions =
                db.sessions_numbered(entries.iter().map(|entry| entry.change.session)).await?;
            drop(db);
            for entry in &entries {
                let change = entry.change;
                match sessions.get(&change.session) {
                    Some(session) => writer = self.apply(writer, session, change).await?,
                    None if change.kind == ChangeKind::Deleted => {
                        writer.remove_session(change.session);
                        has_deleted = true;
                    }
                    None => {}
                }
                let added = if change.kind == ChangeKind::Added { change.last_event } else { 0 };
                mark = Mark { feed: entry.position, event: mark.event.max(added) };
                self.added.store(mark.feed.seq, SeqCst);
                if started.elapsed() > LONGEST_UNCOMMITTED {
                    break 'batch;
                }
            }
            let is_awaited = (committed + 1..=mark.feed.seq).contains(&self.wanted.load(SeqCst));
            if is_awaited
                || (entries.is_empty()
                    && (!lingers || timeout(LULL, self.changed.notified()).await.is_err()))
            {
                break;
            }
        }
        let payload = serde_json::to_string(&mark).map_err(anyhow::Error::from)?;
        blocking(move || {
            writer.commit(&payload)?;
            Ok(if has_deleted { writer.purge().map(|()| None)? } else { Some(writer) })
        })
        .await
    }

    async fn apply(
        &self,
        mut writer: Writer,
        session: &SessionRow,
        change: Change,
    ) -> Result<Writer> {
        if change.kind != ChangeKind::Added {
            writer.remove(session.num, change.first_event..=change.last_event)?;
        }
        let session = Arc::new(session.clone());
        if change.kind == ChangeKind::Heading {
            add_heading(&writer, &session)?;
            return Ok(writer);
        }
        let mut first = change.first_event;
        loop {
            let rows = self
                .store
                .read()
                .await?
                .searchable_events(session.num, first, change.last_event, EVENTS_AT_ONCE)
                .await?;
            let next = rows.get(EVENTS_AT_ONCE - 1).map(|row| row.order.id + 1);
            let session = session.clone();
            writer = blocking(move || {
                rows.iter().try_for_each(|row| add_event(&writer, &session, &row.stored()?))?;
                Ok(writer)
            })
            .await?;
            match next {
                Some(next) => first = next,
                None => return Ok(writer),
            }
        }
    }
}
