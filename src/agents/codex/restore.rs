//! Where Codex looks for a session's log.

use std::path::PathBuf;

use chrono::{Local, NaiveDateTime};

use crate::agents::restore::{Archived, plain_name};
use crate::model::paths;

const TIME_IN_NAME: &str = "%Y-%m-%dT%H-%M-%S";

/// Relative to Codex's folder. An archived or compressed log comes back as an ordinary one.
pub fn place(session: &Archived) -> anyhow::Result<PathBuf> {
    let id = plain_name(session.own_id)?;
    let (time, ids) = (session.source_path.and_then(read_name))
        .filter(|(_, ids)| ids.starts_with(id))
        .unwrap_or_else(|| (session.started_at.utc().with_timezone(&Local).naive_local(), id));
    let [year, month, day, time] =
        ["%Y", "%m", "%d", TIME_IN_NAME].map(|format| time.format(format).to_string());
    Ok(["sessions", &year, &month, &day, &format!("rollout-{time}-{ids}.jsonl")].iter().collect())
}

/// The time and the thread's id, which after a rewind is followed by another.
fn read_name(path: &str) -> Option<(NaiveDateTime, &str)> {
    let (stem, _) = paths::last_part(path)?.strip_prefix("rollout-")?.split_once('.')?;
    let (time, rest) = NaiveDateTime::parse_and_remainder(stem, TIME_IN_NAME).ok()?;
    Some((time, plain_name(rest.strip_prefix('-')?).ok()?))
}
