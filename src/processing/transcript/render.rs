//! The text of a transcript.

use super::{SessionMessage, TranscriptMetadata, TranscriptOptions};
use crate::model::Role;
use crate::processing::{Strategy, redact_secrets, truncate};

pub const GAP: &str = "[messages left out]\n\n";
const LONGEST_LIST: usize = 40;

pub fn transcript(header: &str, messages: &[SessionMessage]) -> String {
    let mut text = header.to_owned();
    for message in messages {
        text.push_str(if message.follows_gap { GAP } else { "" });
        text.push_str(&paragraph(message));
    }
    text.truncate(text.trim_end().len());
    text
}

pub fn paragraph(message: &SessionMessage) -> String {
    let speaker = match message.role {
        Role::User => "User: ",
        Role::Assistant => "Assistant: ",
        Role::System => "Request: ",
        Role::Tool => "",
    };
    format!("{speaker}{}\n\n", defuse(&message.content))
}

/// Takes at most a quarter of the budget, and no one line takes more than a third of that.
pub fn header(metadata: &TranscriptMetadata, options: &TranscriptOptions) -> String {
    let list = |items: &[String]| items[..items.len().min(LONGEST_LIST)].join("; ");
    let decisions: Vec<_> = (metadata.known_decisions.iter())
        .map(|known| format!("\"{}\": {}", known.subject, known.decision))
        .collect();
    let cut = |text: String, share: usize| match options.token_budget {
        Some(budget) => {
            truncate(&text, budget / share, Strategy::Head, options.token_encoding).text
        }
        None => text,
    };
    let lines: Vec<String> = [
        ("Project", metadata.project.clone().unwrap_or_default()),
        ("Agent", metadata.provider.clone().unwrap_or_default()),
        ("Branch", metadata.git_branch.clone().unwrap_or_default()),
        ("Files edited", list(&metadata.files_edited)),
        ("Commits", list(&metadata.commits)),
        ("Decisions of earlier sessions", list(&decisions)),
    ]
    .into_iter()
    .filter(|(_, value)| !value.is_empty())
    .map(|(label, value)| {
        let value = if options.redact_secrets { redact_secrets(&value).into() } else { value };
        format!("{label}: {}", cut(defuse(&value).replace('\n', " "), 12))
    })
    .collect();
    let header = cut(lines.join("\n"), 4);
    if header.is_empty() { header } else { header + "\n\n" }
}

/// The prompt puts the text in a `transcript` element, which the text must not open or close.
fn defuse(text: &str) -> String {
    const NAME: &str = "transcript";
    let mut parts = text.split('<');
    let mut defused = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let name = part.trim_start_matches(|letter: char| letter == '/' || letter.is_whitespace());
        let is_frame = name.get(..NAME.len()).is_some_and(|name| name.eq_ignore_ascii_case(NAME));
        defused.push_str(if is_frame { "&lt;" } else { "<" });
        defused.push_str(part);
    }
    defused
}
