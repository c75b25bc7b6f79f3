//! When each device was last heard from.

use super::sql::sql;
use super::{Db, Result};
use crate::model::Timestamp;
use crate::wire::Device;

impl Db {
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
