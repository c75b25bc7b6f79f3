//! Applies a stretch of the change feed to the index, in one commit.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use tokio::time::timeout;

use super::documents::{add_event, add_heading};
use super::{Indexer, Mark};
use crate::search::keywords::Writer;
use crate::store::{Change, ChangeKind, FeedEntry, SessionRow};
use crate::wire::{Result, blocking};

/// Every commit makes a segment that must be merged, so one is put off while changes keep coming,
/// unless a search is waiting for it.
const LULL: Duration = Duration::from_millis(300);
const LONGEST_UNCOMMITTED: Duration = Duration::from_secs(10);
const CHANGES_AT_ONCE: usize = 64;
const EVENTS_AT_ONCE: usize = 1024;
const BYTES_AT_ONCE: i64 = 1 << 20;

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
        loop {
            let entries =
                self.store.read().await?.feed_after(mark.feed.seq, CHANGES_AT_ONCE).await?;
            writer = self.apply(writer, entries.iter().map(|entry| entry.change).collect()).await?;
            for FeedEntry { position, change } in &entries {
                has_deleted |= change.kind == ChangeKind::Deleted;
                let added = if change.kind == ChangeKind::Added { change.last_event } else { 0 };
                mark = Mark { feed: *position, event: mark.event.max(added) };
            }
            self.added.store(mark.feed.seq, SeqCst);
            let is_awaited = (committed + 1..=mark.feed.seq).contains(&self.wanted.load(SeqCst));
            if is_awaited
                || started.elapsed() > LONGEST_UNCOMMITTED
                || (entries.is_empty()
                    && (!lingers
                        || timeout(LULL, self.changes.for_index.notified()).await.is_err()))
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

    /// Removes what the changes outdate, then adds what they cover as it is now, once.
    async fn apply(&self, writer: Writer, mut changes: Vec<Change>) -> Result<Writer> {
        if changes.is_empty() {
            return Ok(writer);
        }
        let mut db = self.store.read().await?;
        let sessions = db.sessions_numbered(changes.iter().map(|change| change.session)).await?;
        let mut headings = BTreeSet::new();
        for change in &changes {
            match change.kind {
                ChangeKind::Added => {}
                ChangeKind::Changed => {
                    writer.remove(change.session, change.first_event..=change.last_event)?
                }
                ChangeKind::Heading => drop(headings.insert(change.session)),
                ChangeKind::Deleted => writer.remove_session(change.session),
            }
        }
        changes.retain(|change| matches!(change.kind, ChangeKind::Added | ChangeKind::Changed));
        let events = db.searchable_events(&changes).await?;
        drop(db);
        for session in headings.iter().filter_map(|num| sessions.get(num)) {
            writer.remove(session.num, 0..=0)?;
            add_heading(&writer, session)?;
        }
        self.add_events(writer, Arc::new(sessions), &events).await
    }

    /// Reads a few at a time, by their ids and sizes.
    async fn add_events(
        &self,
        mut writer: Writer,
        sessions: Arc<BTreeMap<i64, SessionRow>>,
        mut events: &[(i64, i64)],
    ) -> Result<Writer> {
        while !events.is_empty() {
            let mut room = BYTES_AT_ONCE;
            let has_room = |(_, size): &&(i64, i64)| {
                room -= size;
                room + size > 0
            };
            let ids: Vec<i64> = events
                .iter()
                .take(EVENTS_AT_ONCE)
                .take_while(has_room)
                .map(|(id, _)| *id)
                .collect();
            events = &events[ids.len()..];
            let (rows, sessions) =
                (self.store.read().await?.events_with_ids(ids).await?, sessions.clone());
            writer = blocking(move || {
                for row in rows {
                    if let Some(session) = sessions.get(&row.session) {
                        add_event(&writer, session, &row.stored()?)?;
                    }
                }
                Ok(writer)
            })
            .await?;
        }
        Ok(writer)
    }
}
