//! Where an archived log goes when it is written back.

use crate::model::Timestamp;

/// What the archive says of a session. Whoever uploaded it chose every field.
pub struct Archived<'a> {
    pub source_path: Option<&'a str>,
    pub cwd: Option<&'a str>,
    pub own_id: &'a str,
    pub parent_own_id: Option<&'a str>,
    pub started_at: Timestamp,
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
