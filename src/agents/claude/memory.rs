//! What Claude Code keeps for itself, between sessions and for a person who comes back.

pub fn is_memory_file(path: &str) -> bool {
    let path = path.replace('\\', "/");
    let name = path.split_once("/.claude/projects/").and_then(|(_, it)| it.split_once("/memory/"));
    // The others hold what it found out by itself.
    name.is_some_and(|(_, name)| name.starts_with("feedback") || name.starts_with("user"))
}

/// Without the hint on how to turn recaps off.
pub fn recap_in(text: &str) -> &str {
    text.trim_end().trim_end_matches("(disable recaps in /config)")
}
