//! What a person typed in Cline, apart from what it was wrapped in.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::agents::content::inside;

/// Cline's words before the argument of `/team`. Other commands have theirs outside the element.
const TEAM_OPENING: &str = "spawn a team of agents for the following task:";
const FORK_ENDING: &str = " (fork)";

/// A note of a change of mode, or the instructions that took a slash command's place.
static INSERTED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let command = r#"<user_command slash="([^"]+)">(.*?)</user_command>"#;
    Regex::new(&format!("(?s)<mode_notice>.*?</mode_notice>|{command}")).ok()
});

pub fn prompt_in(message: &str) -> String {
    with_commands_as(message, |name, instructions| {
        format!("/{name}{}", instructions.strip_prefix(TEAM_OPENING).unwrap_or_default())
    })
}

/// Cline's own titles are the start of a message. It asks no model for one.
pub fn is_title_of(title: &str, message: &str) -> bool {
    let letters = |text: &str| text.split_whitespace().collect::<String>();
    let sent = with_commands_as(message, |_, instructions| instructions.to_owned());
    // It may be cut within a character.
    letters(&sent).starts_with(&letters(title.trim_end_matches('\u{fffd}')))
}

/// A fork has its original's title with a mark.
pub fn is_fork_title(title: &str) -> bool {
    title.ends_with(FORK_ENDING)
}

fn with_commands_as(message: &str, written: fn(&str, &str) -> String) -> String {
    let text = inside(message, "user_input").unwrap_or(message);
    let Some(inserted) = INSERTED.as_ref().filter(|it| it.is_match(text)) else {
        return text.to_owned();
    };
    let replacement = |found: &Captures| {
        let command = found.get(1).zip(found.get(2));
        command.map(|(name, rest)| written(name.as_str(), rest.as_str())).unwrap_or_default()
    };
    inserted.replace_all(text, replacement).trim().to_owned()
}
