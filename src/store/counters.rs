//! Named numbers.

use super::sql::sql;
use super::{Db, Result};

impl Db {
    /// Returns the new value.
    pub async fn add_to_counter(&mut self, name: &str, amount: i64) -> Result<i64> {
        sql!(
            "INSERT INTO counters (name, value) VALUES (?, ?)
             ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value RETURNING value",
            name, amount
        )
        .number(self)
        .await
    }

    pub async fn set_counter(&mut self, name: &str, value: i64) -> Result<()> {
        let text = "INSERT INTO counters (name, value) VALUES (?, ?)
            ON CONFLICT (name) DO UPDATE SET value = excluded.value";
        sql!(text, name, value).run(self).await.map(drop)
    }

    pub async fn counter(&mut self, name: &str) -> Result<i64> {
        sql!("SELECT value FROM counters WHERE name = ?", name).number(self).await
    }
}
