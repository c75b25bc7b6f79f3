//! How far each shipper has got with each log, and when each device was last heard from.

use super::sql::sql;
use super::{Db, Result};
use crate::model::{Checkpoint, Device, Timestamp};

impl Db {
    pub async fn save_checkpoint(
        &mut self,
        checkpoint: &Checkpoint,
        session: Option<i64>,
    ) -> Result<()> {
        sql!(
            "INSERT INTO checkpoints (log, session, stamp, state) VALUES (?, ?, ?, ?) ON CONFLICT (log)
             DO UPDATE SET session = excluded.session, stamp = excluded.stamp, state = excluded.state",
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

    pub async fn note_device(&mut self, device_id: &str, at: Timestamp) -> Result<()> {
        sql!(
            "INSERT INTO devices (device_id, last_seen_at) VALUES (?, ?)
             ON CONFLICT (device_id) DO UPDATE SET last_seen_at = excluded.last_seen_at",
            device_id,
            at
        )
        .run(self)
        .await
        .map(drop)
    }

    /// Each was last seen at its latest heartbeat or session.
    pub async fn devices(&mut self) -> Result<Vec<Device>> {
        let rows = sql!(
            "SELECT device_id, MAX(seen_at)
             FROM (SELECT device_id, last_seen_at AS seen_at FROM devices
                   UNION ALL
                   SELECT device_id, (SELECT MAX(ended_at) FROM sessions
                                      WHERE place = places.id AND is_agent = FALSE)
                   FROM places WHERE device_id IS NOT NULL) AS sightings
             WHERE seen_at IS NOT NULL GROUP BY device_id ORDER BY 2 DESC LIMIT 1000"
        )
        .all(self)
        .await?;
        Ok(rows
            .into_iter()
            .map(|(device_id, last_seen_at)| Device { device_id, last_seen_at })
            .collect())
    }
}
