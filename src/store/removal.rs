//! Deleting sessions, for good.

use super::connect::Pools;
use super::sql::{insert, row, sql};
use super::{Db, Result, Store};
use crate::model::SessionNum;

const TABLES: [&str; 10] = [
    "events",
    "packs",
    "source_blocks",
    "activity",
    "facts",
    "observations",
    "decisions",
    "anchors",
    "vectors",
    "embedded",
];

impl Db {
    /// For a session that starts over. Its source lines are kept, as superseded.
    pub async fn clear_events(&mut self, session: SessionNum) -> Result<()> {
        sql!("DELETE FROM events WHERE session = ?", session).run(self).await?;
        self.remove_unused_packs(session).await?;
        self.supersede_blocks(session, 0, i64::MIN).await.map(drop)
    }

    pub async fn remove_sessions(
        &mut self,
        sessions: &[SessionNum],
        tombstones: &[i64],
    ) -> Result<()> {
        for sessions in sessions.chunks(512) {
            let listed = || Some(sessions.iter().copied());
            for table in TABLES {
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
        if let Pools::Sqlite { writer, .. } = &self.pools {
            // The copy that it makes may not fit in memory.
            let vacuum = "PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY";
            sqlx::raw_sql(vacuum).execute(writer).await?;
            let is_held: bool =
                sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(writer).await?;
            if is_held {
                return Err(std::io::Error::other("another program is reading the database").into());
            }
        }
        Ok(())
    }
}
