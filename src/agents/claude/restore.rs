//! Where Claude Code looks for a session's log.

use std::path::PathBuf;

use anyhow::Context;
use uuid::Uuid;

use super::SUBAGENT_PREFIX;
use crate::agents::restore::{Archived, plain_name};

const MAX_SLUG_CHARS: usize = 200;

/// Relative to Claude Code's folder.
pub fn place(session: &Archived) -> anyhow::Result<PathBuf> {
    let id = plain_name(session.own_id)?;
    let source: Vec<&str> = session.source_path.unwrap_or_default().split(['/', '\\']).collect();
    // The log's own folder is best: a session moves with its worktree, and long names are hashed.
    let (known_slug, was_beside_parent) = match source[..] {
        [.., "projects", slug, _] => (plain_name(slug).ok(), true),
        [.., "projects", slug, _, "subagents", _] => (plain_name(slug).ok(), false),
        _ => (None, false),
    };
    let slug = (known_slug.map(str::to_owned).or_else(|| session.cwd.map(slug_of)))
        .context("the session has no working folder, so Claude Code has no place for it")?;
    let project = PathBuf::from("projects").join(plain_name(&slug)?);
    let subagent_log = format!("{SUBAGENT_PREFIX}{id}.jsonl");
    // A fork has a parent too, but its id is a UUID.
    Ok(match session.parent_own_id.filter(|_| Uuid::try_parse(id).is_err()) {
        Some(_) if was_beside_parent => project.join(subagent_log),
        Some(parent) => project.join(plain_name(parent)?).join("subagents").join(subagent_log),
        None => project.join(format!("{id}.jsonl")),
    })
}

/// Claude Code replaces by UTF-16 unit, so an emoji becomes two dashes.
fn slug_of(cwd: &str) -> String {
    (cwd.encode_utf16().take(MAX_SLUG_CHARS))
        .map(|unit| char::from_u32(unit.into()).filter(char::is_ascii_alphanumeric).unwrap_or('-'))
        .collect()
}
