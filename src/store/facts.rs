//! What was worked out from each session's events. The store does not look inside.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::compression::{Checksum, compress, decompress};
use super::sql::{json, sql};
use super::{Db, Result};
use crate::model::SessionNum;

impl Db {
    /// `None` unless they are of this version, and can be read.
    pub async fn facts<F: DeserializeOwned>(
        &mut self,
        session: SessionNum,
        version: i64,
    ) -> Result<Option<F>> {
        let select =
            sql!("SELECT body FROM facts WHERE session = ? AND version + 0 = ?", session, version);
        let body: Option<Vec<u8>> = select.value(self).await?;
        Ok(body.and_then(|body| serde_json::from_slice(&decompress(&body).ok()?).ok()))
    }

    pub async fn has_damaged_facts(&mut self, session: SessionNum) -> Result<bool> {
        let select = sql!("SELECT body FROM facts WHERE session = ?", session);
        Ok(select.value::<Vec<u8>>(self).await?.is_some_and(|body| decompress(&body).is_err()))
    }

    pub async fn save_facts(
        &mut self,
        session: SessionNum,
        version: i64,
        facts: &(impl Serialize + Sync),
    ) -> Result<()> {
        sql!(
            "INSERT INTO facts (session, version, body) VALUES (?, ?, ?)
             ON CONFLICT (session) DO UPDATE SET version = excluded.version, body = excluded.body",
            session,
            version,
            &compress(json(facts)?.as_bytes(), Checksum::Whole)?
        )
        .run(self)
        .await
        .map(drop)
    }

    /// Newest first, so that what settles open work is known before that work is.
    pub async fn sessions_with_facts_before(&mut self, version: i64) -> Result<Vec<SessionNum>> {
        let text = "SELECT session FROM facts JOIN sessions ON num = session WHERE version < ? ORDER BY ended_at + 0 DESC";
        sql!(text, version).column(self).await
    }
}
