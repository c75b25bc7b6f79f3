//! Removes what an agent, or Longhouse itself, put into a conversation.

use std::borrow::Cow;

use memchr::memmem;

use crate::model::{Event, NOTES_BEGIN, NOTES_END, Role};

/// Named one by one, because a rule for any paired tag would eat HTML and JSX.
const NOISE_ELEMENTS: [&str; 5] =
    ["system-reminder", "function_results", "env", "claude_background_info", "fast_mode_info"];

/// Removes injected elements and our own briefing, leaves at most one blank line in a row, and
/// trims. Unclosed tags and tags with attributes stay.
pub fn strip_noise(text: &str) -> Cow<'_, str> {
    match strip_briefing(text) {
        Cow::Borrowed(text) => match strip_elements(text) {
            Cow::Borrowed(text) => tidy(text),
            Cow::Owned(text) => tidy(&text).into_owned().into(),
        },
        Cow::Owned(text) => tidy(&strip_elements(&text)).into_owned().into(),
    }
}

/// Removes each block of our own notes, so that it is not taken for new work.
pub fn strip_briefing(text: &str) -> Cow<'_, str> {
    let mut kept = String::new();
    let mut rest = text;
    while let Some(end) = memmem::find(rest.as_bytes(), NOTES_END.as_bytes()) {
        // The nearest opening, since an earlier one is only a mention of the marker.
        let after = end + NOTES_END.len();
        kept.push_str(&rest[..rest[..end].rfind(NOTES_BEGIN).unwrap_or(after)]);
        rest = &rest[after..];
    }
    if kept.len() + rest.len() == text.len() { text.into() } else { (kept + rest).into() }
}

pub fn is_tool_result(event: &Event) -> bool {
    event.role == Role::Tool || (event.tool_output_text.is_some() && event.text().is_empty())
}

fn strip_elements(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let mut kept = String::new();
    let mut copied = 0;
    // Remembered so that many unclosed tags do not each search to the end.
    let mut never_closed = [false; NOISE_ELEMENTS.len()];
    for open in memchr::memchr_iter(b'<', bytes) {
        let element = NOISE_ELEMENTS.iter().position(|name| is_tag(&bytes[open + 1..], name));
        let Some(element) = element.filter(|&index| open >= copied && !never_closed[index]) else {
            continue;
        };
        let name = NOISE_ELEMENTS[element];
        let close = memmem::find_iter(&bytes[open..], "</")
            .map(|offset| open + offset + 2)
            .find(|&at| is_tag(&bytes[at..], name));
        match close {
            Some(close) => {
                kept.push_str(&text[copied..open]);
                copied = close + name.len() + 1;
            }
            None => never_closed[element] = true,
        }
    }
    if copied == 0 { text.into() } else { (kept + &text[copied..]).into() }
}

fn is_tag(bytes: &[u8], name: &str) -> bool {
    bytes.get(name.len()) == Some(&b'>')
        && bytes[..name.len()].eq_ignore_ascii_case(name.as_bytes())
}

fn tidy(text: &str) -> Cow<'_, str> {
    let mut rest = text.trim();
    let mut kept = String::new();
    while let Some(at) = memmem::find(rest.as_bytes(), b"\n\n\n") {
        kept.push_str(&rest[..at + 2]);
        rest = rest[at..].trim_start_matches('\n');
    }
    if kept.is_empty() { rest.into() } else { (kept + rest).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn named_elements_go_and_other_markup_stays() {
        assert_eq!(strip_noise(" a\n\n<System-Reminder>x\ny</system-reminder>\n\nb\n"), "a\n\nb");
        assert_eq!(strip_noise("<env>1</env>a<env>2</env>b</env>"), "ab</env>");
        for text in ["<div>a</div>", "<env>open", "<env id=1>a</env>", "<command-name>é"] {
            assert_eq!(strip_noise(text), text);
        }
    }

    #[test]
    fn only_whole_briefings_go() {
        let notes = format!("{NOTES_BEGIN} for app]\nold work\n{NOTES_END}");
        assert_eq!(strip_briefing(&format!("a {notes} b {notes}")), "a  b ");
        assert_eq!(
            strip_briefing(&format!("{NOTES_BEGIN} a {notes}")),
            format!("{NOTES_BEGIN} a ")
        );
        assert_eq!(strip_briefing(NOTES_END), NOTES_END);
        assert_eq!(strip_noise(&format!("{notes}\nFix it")), "Fix it");
    }

    #[test]
    fn calls_are_not_results() {
        assert!(is_tool_result(&Event::result("ok", false, None)));
        assert!(!is_tool_result(&Event::call("Bash", None, None)));
    }
}
