//! What was worked out from each session's events. The store does not look inside.

use std::collections::HashMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::compression::{compress, decompress};
use super::sql::{json, sql};
use super::{Db, Result};
use crate::model::SessionNum;

impl Db {
    /// Those that are not of `version`, if one is asked for, or cannot be read are left out.
    pub async fn facts<F: DeserializeOwned>(
        &mut self,
        sessions: Vec<SessionNum>,
        version: Option<i64>,
    ) -> Result<HashMap<SessionNum, F>> {
        let select =
            sql!("SELECT session, body FROM facts WHERE TRUE").and("version + 0 = ?", version);
        let rows: Vec<(SessionNum, Vec<u8>)> =
            select.and_in("session", Some(sessions)).all(self).await?;
        Ok(rows
            .into_iter()
            .filter_map(|(session, body)| {
                Some((session, serde_json::from_slice(&decompress(&body).ok()?).ok()?))
            })
            .collect())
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
            &compress(json(facts)?.as_bytes())?
        )
        .run(self)
        .await
        .map(drop)
    }

    pub async fn sessions_with_facts_before(&mut self, version: i64) -> Result<Vec<SessionNum>> {
        sql!("SELECT session FROM facts WHERE version < ?", version).column(self).await
    }
}
