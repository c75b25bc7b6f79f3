//! Deleting sessions, for good.

use super::connect::Pools;
use super::sql::{insert, row, sql};
use super::{Db, Result, Store};

/// What is made from a session's uploads, and can be made again from new ones.
const CONTENT: [&str; 4] = ["events", "packs", "source_blocks", "activity"];
const DERIVED: [&str; 5] = ["facts", "decisions", "anchors", "vectors", "embedded"];

impl Db {
    pub async fn clear_session(&mut self, session: i64) -> Result<()> {
        for table in CONTENT {
            sql!(format!("DELETE FROM {table} WHERE session = ?"), session).run(self).await?;
        }
        Ok(())
    }

    pub async fn remove_sessions(&mut self, sessions: &[i64], tombstones: &[i64]) -> Result<()> {
        for sessions in sessions.chunks(512) {
            let listed = || Some(sessions.iter().copied());
            for table in CONTENT.iter().chain(&DERIVED) {
                sql!(format!("DELETE FROM {table} WHERE TRUE"))
                    .and_in("session", listed())
                    .run(self)
                    .await?;
            }
            sql!("UPDATE checkpoints SET state = NULL, session = NULL WHERE TRUE")
                .and_in("session", listed())
                .run(self)
                .await?;
            sql!("DELETE FROM jobs WHERE kind <> 'digest'")
                .and_in("subject", listed())
                .run(self)
                .await?;
            sql!("DELETE FROM sessions WHERE TRUE").and_in("num", listed()).run(self).await?;
        }
        sql!(
            "DELETE FROM places WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE place = places.id)"
        )
        .run(self)
        .await?;
        let rows = tombstones.iter().map(|hash| row![*hash]).collect();
        insert(self, "INSERT INTO tombstones (hash)", rows, "ON CONFLICT DO NOTHING").await
    }

    pub async fn has_tombstone(&mut self, hashes: Vec<i64>) -> Result<bool> {
        sql!("SELECT hash FROM tombstones WHERE TRUE")
            .and_in("hash", Some(hashes))
            .exists(self)
            .await
    }
}

impl Store {
    /// Leaves nothing of deleted rows in SQLite's file or log. Zeroing on delete is not enough:
    /// pages keep stale copies of the rows that moved when they were split.
    pub async fn scrub(&self) -> Result<()> {
        if let Pools::Sqlite { writer, .. } = &self.0 {
            sqlx::raw_sql("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").execute(writer).await?;
        }
        Ok(())
    }
}
