//! What Claude Code keeps for itself, between sessions and for a person who comes back.

use serde::Deserialize;

use crate::model::Event;

/// The description of a memory file that a call writes, if that is about what the user wants.
pub fn remembered(call: &Event, path: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Written {
        content: String,
    }
    let path = path.replace('\\', "/");
    let (_, name) = path.split_once("/.claude/projects/")?.1.split_once("/memory/")?;
    let Written { content } = call.tool_input_json.as_ref()?.read()?;
    let field = |name| {
        content
            .lines()
            .find_map(|line| Some(line.trim().strip_prefix(name)?.trim().trim_matches('"')))
    };
    let is_users = name.starts_with("feedback") || field("type:") == Some("feedback");
    field("description:").filter(|_| is_users).map(str::to_owned)
}

/// Without the hint on how to turn recaps off.
pub fn recap_in(text: &str) -> &str {
    text.trim_end().trim_end_matches("(disable recaps in /config)")
}
