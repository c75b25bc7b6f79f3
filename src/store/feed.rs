//! The numbered record of changes that the search index follows.

use serde::{Deserialize, Serialize};

use super::sql::{insert, row, sql};
use super::{Db, Result, random_number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChangeKind {
    /// The session's events in the range are new.
    Added = 0,
    /// They have changed or gone.
    Changed = 1,
    /// The session's title or summary has changed.
    Heading = 2,
    /// The session is gone, and must leave no trace.
    Deleted = 3,
}

impl From<i64> for ChangeKind {
    fn from(number: i64) -> Self {
        [Self::Added, Self::Heading, Self::Deleted]
            .into_iter()
            .find(|kind| *kind as i64 == number)
            .unwrap_or(Self::Changed)
    }
}

#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct Change {
    pub session: i64,
    #[sqlx(try_from = "i64")]
    pub kind: ChangeKind,
    pub first_event: i64,
    pub last_event: i64,
}

impl Change {
    pub fn of(session: i64, kind: ChangeKind) -> Self {
        Self { session, kind, first_event: 0, last_event: 0 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, sqlx::FromRow)]
pub struct FeedPosition {
    pub seq: i64,
    pub stamp: i64,
}

#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct FeedEntry {
    #[sqlx(flatten)]
    pub position: FeedPosition,
    #[sqlx(flatten)]
    pub change: Change,
}

impl Db {
    /// Commits with these changes. Their numbers come from a row that is locked last, so that on
    /// Postgres too they become visible in order.
    pub async fn commit_changes(mut self, changes: &[Change]) -> Result<()> {
        if !changes.is_empty() {
            let count = changes.len() as i64;
            let first = self.add_to_counter("feed", count).await? - count + 1;
            let rows = (first..).zip(changes).map(|(seq, change)| {
                row![
                    seq,
                    random_number(),
                    change.session,
                    change.kind as i64,
                    change.first_event,
                    change.last_event
                ]
            });
            insert(&mut self, "INSERT INTO feed", rows.collect(), "").await?;
        }
        self.commit().await
    }

    pub async fn feed_head(&mut self) -> Result<FeedPosition> {
        Ok(sql!("SELECT seq, stamp FROM feed ORDER BY seq DESC LIMIT 1")
            .first(self)
            .await?
            .unwrap_or_default())
    }

    /// False if the position is from another database, or from after this one was backed up.
    pub async fn feed_has(&mut self, position: FeedPosition) -> Result<bool> {
        let entry =
            sql!("SELECT seq FROM feed WHERE seq = ? AND stamp = ?", position.seq, position.stamp);
        Ok(position.seq == 0 || entry.exists(self).await?)
    }

    pub async fn feed_after(&mut self, seq: i64, limit: usize) -> Result<Vec<FeedEntry>> {
        sql!("SELECT * FROM feed WHERE seq > ? ORDER BY seq LIMIT ?", seq, limit).all(self).await
    }

    pub async fn sessions_changed_after(&mut self, seq: i64) -> Result<u64> {
        Ok(sql!("SELECT COUNT(DISTINCT session) FROM feed WHERE seq > ?", seq).number(self).await?
            as u64)
    }
}
