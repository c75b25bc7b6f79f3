//! How far each shipper has got with each log.

use super::sql::sql;
use super::{Db, Result};
use crate::model::Checkpoint;

impl Db {
    pub async fn save_checkpoint(
        &mut self,
        checkpoint: &Checkpoint,
        session: Option<i64>,
    ) -> Result<()> {
        sql!(
            "INSERT INTO checkpoints (log, session, stamp, state) VALUES (?, ?, ?, ?) ON CONFLICT (log)
             DO UPDATE SET session = COALESCE(excluded.session, checkpoints.session),
             stamp = excluded.stamp, state = excluded.state",
            checkpoint.log, session, checkpoint.stamp, &checkpoint.state
        )
        .run(self)
        .await
        .map(drop)
    }

    /// Each known log of these, with its stamp.
    pub async fn stamps(&mut self, logs: &[i64]) -> Result<Vec<(i64, i64)>> {
        sql!("SELECT log, stamp FROM checkpoints WHERE TRUE")
            .and_in("log", Some(logs.iter().copied()))
            .all(self)
            .await
    }

    pub async fn checkpoint_state(&mut self, log: i64) -> Result<Option<String>> {
        Ok(sql!("SELECT state FROM checkpoints WHERE log = ?", log)
            .column(self)
            .await?
            .pop()
            .flatten())
    }
}
