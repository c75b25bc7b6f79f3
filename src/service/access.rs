//! Tokens.

use sha2::{Digest, Sha256};

use super::{Error, Result};
use crate::model::Scope;
use crate::store::Store;

const NAME_CHARS: usize = 64;

/// Redaction knows this shape.
pub fn new_secret() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes)
        .map_err(|error| anyhow::anyhow!("no source of randomness: {error}"))?;
    Ok(format!("lh_{}", hex::encode(bytes)))
}

/// A token is random, so a plain hash is enough.
pub fn token_hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

/// Returns the token, which is not kept.
pub async fn create_token(store: &Store, name: &str, scopes: &[Scope]) -> Result<String> {
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_.@".contains(letter));
    if !is_plain || !(1..=NAME_CHARS).contains(&name.chars().count()) {
        return Err(Error::Invalid(format!(
            "a token's name is 1 to {NAME_CHARS} letters, digits or - _ . @"
        )));
    }
    let token = new_secret()?;
    let mut db = store.write().await?;
    db.add_token(name, &token_hash(&token), scopes).await?;
    db.commit().await?;
    Ok(token)
}
