//! Where an archived log goes when it is written back.

use std::path::PathBuf;

use anyhow::Context;

use super::{CONNECTORS, Environment};
use crate::model::Timestamp;

/// What the archive says of a session. Whoever uploaded it chose every field.
pub struct Archived<'a> {
    pub source_path: Option<&'a str>,
    pub cwd: Option<&'a str>,
    pub own_id: &'a str,
    pub parent_own_id: Option<&'a str>,
    pub started_at: Timestamp,
}

/// Where an agent on this machine looks for a session's log: always inside that agent's folder.
pub fn restore_path(
    provider: &str,
    environment: &Environment,
    source_path: Option<&str>,
    cwd: Option<&str>,
    own_id: &str,
    parent_own_id: Option<&str>,
    started_at: Timestamp,
) -> anyhow::Result<PathBuf> {
    let session = Archived { source_path, cwd, own_id, parent_own_id, started_at };
    (CONNECTORS.iter().find(|connector| connector.provider() == provider))
        .and_then(|connector| connector.restore_path(environment, &session))
        .with_context(|| {
            format!("{provider} sessions cannot be restored; export this one instead")
        })?
}

/// `name`, if it can be nothing but one part of a path.
pub(super) fn plain_name(name: &str) -> anyhow::Result<&str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    anyhow::ensure!(
        (1..=240).contains(&name.len()) && name.bytes().all(is_plain),
        "{name:?} cannot be the name of a log; export the session instead"
    );
    Ok(name)
}
