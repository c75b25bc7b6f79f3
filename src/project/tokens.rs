//! Makes, checks and revokes access tokens.

use sha2::{Digest, Sha256};

use crate::store::Store;
use crate::wire::{Caller, Error, Result, Scope, Token};

const NAME_CHARS: usize = 64;

/// Redaction knows this shape.
pub fn new_secret() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes)
        .map_err(|error| anyhow::anyhow!("no source of randomness: {error}"))?;
    Ok(format!("lh_{}", hex::encode(bytes)))
}

/// A token is random, so a plain hash is enough.
fn token_hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

pub struct Tokens {
    store: Store,
}

impl Tokens {
    pub fn new(store: Store) -> Self {
        Self { store }
    }

    /// Returns the token, which is not kept.
    pub async fn create(&self, name: &str, scopes: &[Scope]) -> Result<String> {
        let is_plain =
            name.chars().all(|letter| letter.is_alphanumeric() || "-_.@".contains(letter));
        if !is_plain || !(1..=NAME_CHARS).contains(&name.chars().count()) {
            return Err(Error::Invalid(format!(
                "a token's name is 1 to {NAME_CHARS} letters, digits or - _ . @"
            )));
        }
        let (token, mut db) = (new_secret()?, self.store.write().await?);
        db.add_token(name, &token_hash(&token), scopes).await?;
        db.commit().await?;
        Ok(token)
    }

    pub async fn list(&self) -> Result<Vec<Token>> {
        Ok(self.store.read().await?.tokens().await?)
    }

    /// Revokes all that have this name, else the one with this id, and returns how many that is.
    pub async fn revoke(&self, name: &str) -> Result<u64> {
        let mut db = self.store.write().await?;
        let tokens = db.tokens().await?;
        let is_name = tokens.iter().any(|token| token.name == name);
        let is_meant = |token: &&Token| {
            if is_name { token.name == name } else { token.id.to_string() == name }
        };
        match db
            .revoke_tokens(tokens.iter().filter(is_meant).map(|token| token.id).collect())
            .await?
        {
            0 => Err(Error::NotFound(format!(
                "no token in use is called {name}; `longhouse token list` shows them"
            ))),
            revoked => Ok(db.commit().await.map(|()| revoked)?),
        }
    }

    /// Asks the database every time, so that a revocation holds at once on every replica.
    pub async fn holder(&self, token: &str) -> Result<Option<Caller>> {
        Ok(self.store.read().await?.token_holder(&token_hash(token)).await?)
    }

    pub async fn exist(&self) -> Result<bool> {
        Ok(self.store.read().await?.has_tokens().await?)
    }
}

/// Compares hashes, so that the time taken says nothing of the secret.
pub fn is_same_secret(one: &str, other: &str) -> bool {
    token_hash(one) == token_hash(other)
}
