//! The decision log.

use super::sql::{insert, row, sql};
use super::{Db, Result, SessionRow, hash_of};
use crate::model::{Decision, PlaceId, SessionNum, Timestamp};

pub struct NewDecision<'a> {
    pub decision: &'a Decision,
    pub at: Timestamp,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct DecisionRow {
    pub id: i64,
    pub session: SessionNum,
    pub at: Timestamp,
    pub is_forgotten: bool,
    pub subject: String,
    pub decision: String,
    pub reason: Option<String>,
}

impl Db {
    /// Replaces the session's decisions from one source. A forgotten one stays forgotten.
    pub async fn save_decisions(
        &mut self,
        session: &SessionRow,
        is_from_model: bool,
        decisions: &[NewDecision<'_>],
    ) -> Result<()> {
        let text =
            "DELETE FROM decisions WHERE session = ? AND is_from_model = ? AND NOT is_forgotten";
        sql!(text, session.num, is_from_model).run(self).await?;
        let mut rows = Vec::new();
        for NewDecision { decision: Decision { subject, decision, reason }, at } in decisions {
            let id = hash_of(&[&session.id.to_string(), decision]) & 0xffff_ffff_ffff;
            rows.push(row![
                id,
                session.num,
                session.place.id(),
                *at,
                is_from_model,
                false,
                subject,
                decision,
                reason
            ]);
        }
        insert(self, "INSERT INTO decisions", rows, "ON CONFLICT DO NOTHING").await
    }

    /// Newest first.
    pub async fn decisions(
        &mut self,
        places: Option<Vec<PlaceId>>,
        limit: usize,
    ) -> Result<Vec<DecisionRow>> {
        (sql!("SELECT * FROM decisions WHERE TRUE").and_in("place", places))
            .then(sql!("ORDER BY at DESC, is_from_model DESC, id LIMIT ?", limit))
            .all(self)
            .await
    }

    pub async fn move_decisions(&mut self, session: &SessionRow) -> Result<()> {
        let text = "UPDATE decisions SET place = ? WHERE session = ?";
        sql!(text, session.place.id(), session.num).run(self).await.map(drop)
    }

    pub async fn forget_decision(&mut self, id: i64) -> Result<bool> {
        Ok(sql!("UPDATE decisions SET is_forgotten = TRUE WHERE id = ?", id).run(self).await? > 0)
    }
}
