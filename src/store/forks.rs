//! Sessions that hold copies of the same records.

use super::sql::{insert, row, sql};
use super::{Db, Result};

impl Db {
    /// Returns the other sessions that have any of these anchors.
    pub async fn add_anchors(&mut self, session: i64, anchors: &[i64]) -> Result<Vec<i64>> {
        let mut others = Vec::new();
        for anchors in anchors.chunks(512) {
            let select = sql!("SELECT DISTINCT session FROM anchors WHERE session <> ?", session);
            others.extend(
                select.and_in("hash", Some(anchors.iter().copied())).column::<i64>(self).await?,
            );
        }
        let rows = anchors.iter().map(|hash| row![*hash, session]).collect();
        insert(self, "INSERT INTO anchors (hash, session)", rows, "ON CONFLICT DO NOTHING").await?;
        Ok(others)
    }

    /// Marks the session's events that an `earlier` session has too, and unmarks the rest. Given a
    /// session and an id, it looks only at the keys which that session has gained since that id.
    /// Returns whether anything changed.
    pub async fn mark_inherited(
        &mut self,
        session: i64,
        earlier: &[i64],
        since: Option<(i64, i64)>,
    ) -> Result<bool> {
        let mut update =
            sql!("UPDATE events SET is_inherited = NOT is_inherited WHERE session = ?", session);
        if let Some((source, first)) = since {
            update = update.then(sql!(
                "AND key IN (SELECT key FROM events WHERE session = ? AND id >= ?)",
                source,
                first
            ));
        }
        let shared = sql!("AND is_inherited <> EXISTS (SELECT 1 FROM events AS other WHERE other.key = events.key AND other.at = events.at")
            .and_in("other.session", Some(earlier.iter().copied()));
        Ok(update.then(shared).then(sql!(")")).run(self).await? > 0)
    }

    pub async fn count_shared_events(&mut self, session: i64, other: i64) -> Result<i64> {
        sql!(
            "SELECT COUNT(*) FROM events JOIN events AS other ON other.key = events.key AND other.at = events.at
             WHERE events.session = ? AND other.session = ?",
            session, other
        )
        .number(self)
        .await
    }
}
