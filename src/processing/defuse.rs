//! Makes stored text safe to put between our markers in an agent's context.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::redact_secrets;
use super::text::one_line;

/// One line with no secret, no invisible character, and nothing like our markers or a closing tag.
pub fn defuse(text: &str) -> String {
    static MARKER: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new("(?i)session[^a-z0-9]*notes").ok());
    let is_invisible = |letter: &char| matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}');
    let visible: String = text.chars().filter(|letter| !is_invisible(letter)).collect();
    let text = one_line(&redact_secrets(&visible)).replace("</", "< /");
    let plain: String = if text.is_ascii() { text.clone() } else { text.nfkc().collect() };
    let marker = plain.to_lowercase().contains("notes").then(|| MARKER.as_ref()).flatten();
    match marker.filter(|marker| marker.is_match(&plain)) {
        Some(marker) => marker.replace_all(&plain, "session records").into_owned(),
        None => text,
    }
}
