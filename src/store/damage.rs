//! Which sessions are known to be damaged. A reader cannot write, so what it notices is saved later.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::de::IgnoredAny;

use super::columns::Parsed;
use super::sql::sql;
use super::{Db, Result, Store};
use crate::model::{SessionId, SessionNum};

/// Stored bytes that failed their check.
#[derive(Debug, thiserror::Error)]
#[error("stored text is damaged; run `longhouse verify --repair`")]
pub struct Damaged;

/// The sessions in which this process has met damage that it has yet to save.
#[derive(Clone, Default)]
pub(super) struct Noticed(Arc<Mutex<BTreeSet<SessionNum>>>);

impl Noticed {
    pub fn add(&self, session: SessionNum) -> Damaged {
        self.sessions().insert(session);
        Damaged
    }

    fn sessions(&self) -> MutexGuard<'_, BTreeSet<SessionNum>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store {
    pub async fn known_damage(&self) -> Result<BTreeSet<SessionNum>> {
        self.save_noticed_damage().await;
        let select = sql!("SELECT num FROM sessions WHERE is_damaged");
        let saved = select.column::<SessionNum>(&mut self.read().await?).await?;
        Ok(saved.into_iter().chain(self.noticed.sessions().clone()).collect())
    }

    /// What a check of the whole session has shown.
    pub async fn record_check(&self, session: SessionNum, is_damaged: bool) -> Result<()> {
        self.noticed.sessions().remove(&session);
        if self.is_read_only() {
            return Ok(());
        }
        let mut db = self.write().await?;
        sql!("UPDATE sessions SET is_damaged = ? WHERE num = ?", is_damaged, session)
            .run(&mut db)
            .await?;
        db.commit().await
    }

    /// What cannot be saved stays known to this process.
    pub(super) async fn save_noticed_damage(&self) {
        let noticed = self.noticed.sessions().clone();
        for session in noticed {
            if let Ok(newly_marked) = self.mark_damaged(session).await {
                self.noticed.sessions().remove(&session);
                if let Some(id) = newly_marked {
                    tracing::warn!("session {id} is damaged; run `longhouse verify --repair`");
                }
            }
        }
    }

    async fn mark_damaged(&self, session: SessionNum) -> Result<Option<SessionId>> {
        let mut db = self.write().await?;
        let text =
            "UPDATE sessions SET is_damaged = TRUE WHERE num = ? AND NOT is_damaged RETURNING id";
        let id = sql!(text, session).value(&mut db).await?;
        db.commit().await.map(|()| id)
    }
}

impl Db {
    /// Those who read them skip such ones.
    pub async fn has_damaged_observations(&mut self, session: SessionNum) -> Result<bool> {
        let select = sql!("SELECT body FROM observations WHERE session = ?", session);
        Ok(select.column::<Parsed<IgnoredAny>>(self).await?.iter().any(|body| body.0.is_err()))
    }

    /// So that all are written anew with the session's facts.
    pub async fn forget_observations(&mut self, session: SessionNum) -> Result<()> {
        sql!("DELETE FROM observations WHERE session = ?", session).run(self).await.map(drop)
    }

    /// What SQLite finds wrong with its own file. Postgres checks each page as it reads it.
    pub async fn structural_faults(&mut self) -> Result<Vec<String>> {
        if self.is_postgres() {
            return Ok(Vec::new());
        }
        let mut faults = sql!("PRAGMA integrity_check(20)").column::<String>(self).await?;
        faults.retain(|line| line != "ok");
        Ok(faults)
    }
}
