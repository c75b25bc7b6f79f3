//! Whose a note is, and who saved it.

use super::agent_name;
use crate::wire::{Author, Note};

/// `a person`, `ana`, `an agent`, `an agent (Codex, for ana)`. A token's name is stored text.
pub fn note_author(note: &Note) -> String {
    let agent = note.agent.as_deref().map(agent_name);
    match (note.saved_by, agent, note.token_name.as_deref()) {
        (Author::Person, _, name) => name.unwrap_or("a person").to_owned(),
        (Author::Agent, None, None) => "an agent".to_owned(),
        (Author::Agent, Some(agent), None) => format!("an agent ({agent})"),
        (Author::Agent, None, Some(name)) => format!("an agent (for {name})"),
        (Author::Agent, Some(agent), Some(name)) => format!("an agent ({agent}, for {name})"),
    }
}

/// Its project's name, or `all projects`.
pub fn note_scope(note: &Note) -> &str {
    note.project.as_deref().unwrap_or("all projects")
}
