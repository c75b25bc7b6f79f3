//! Access tokens, of which only hashes are kept.

use super::columns::Parsed;
use super::sql::{json, sql};
use super::{Db, Result};
use crate::model::Timestamp;
use crate::wire::{Caller, Scope, Token};

impl Db {
    pub async fn add_token(&mut self, name: &str, hash: &str, scopes: &[Scope]) -> Result<()> {
        let text = "INSERT INTO tokens (name, hash, scopes, created_at) VALUES (?, ?, ?, ?)";
        sql!(text, name, hash, json(&scopes)?, Timestamp::now()).run(self).await.map(drop)
    }

    pub async fn token_holder(&mut self, hash: &str) -> Result<Option<Caller>> {
        let select =
            sql!("SELECT name, scopes FROM tokens WHERE hash = ? AND revoked_at IS NULL", hash);
        let row: Option<(String, Parsed<Vec<Scope>>)> = select.first(self).await?;
        // A token whose scopes are damaged may do nothing.
        Ok(row.map(|(name, scopes)| Caller {
            name: Some(name),
            scopes: scopes.0.unwrap_or_default(),
        }))
    }

    /// Revoked ones count: revoking the last token does not open the server.
    pub async fn has_tokens(&mut self) -> Result<bool> {
        sql!("SELECT id FROM tokens").exists(self).await
    }

    pub async fn tokens(&mut self) -> Result<Vec<Token>> {
        let select =
            sql!("SELECT id, name, scopes, created_at, revoked_at FROM tokens ORDER BY id");
        let rows: Vec<(_, _, Parsed<_>, _, _)> = select.all(self).await?;
        let tokens = rows.into_iter().map(|(id, name, scopes, created_at, revoked_at)| Token {
            id,
            name,
            scopes: scopes.0.unwrap_or_default(),
            created_at,
            revoked_at,
        });
        Ok(tokens.collect())
    }

    pub async fn revoke_tokens(&mut self, ids: Vec<i64>) -> Result<u64> {
        let update =
            sql!("UPDATE tokens SET revoked_at = ? WHERE revoked_at IS NULL", Timestamp::now());
        update.and_in("id", Some(ids)).run(self).await
    }
}
