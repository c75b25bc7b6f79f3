//! Aider logs a reply with the model's thinking still in it.

/// The last is Aider's own, for thinking that the model's service sent apart.
const TAGS: &[&str] =
    &["think", "thinking", "reasoning", "thinking-content-7bbeb8e1441453ad999a0bbba8a46d4b"];

pub fn without_thinking(reply: &str) -> &str {
    TAGS.iter().fold(reply, |reply, tag| after(reply, tag).map_or(reply, str::trim_start))
}

fn after<'a>(reply: &'a str, tag: &str) -> Option<&'a str> {
    let (opening, closing) = (format!("<{tag}>"), format!("</{tag}>"));
    let parts = reply.split_once(&closing);
    if reply.trim_start().starts_with(&opening) {
        return Some(parts.map_or("", |(_, rest)| rest));
    }
    // Some models leave out the opening tag.
    let (thought, rest) = parts?;
    (thought.ends_with('\n') && !thought.contains(&opening)).then_some(rest)
}

#[test]
fn only_thinking_that_comes_first_is_removed() {
    assert_eq!(without_thinking("<think>\nHm.\n</think>\n\nYes."), "Yes.");
    assert_eq!(without_thinking("Hm.\n</think>\nYes."), "Yes.");
    assert_eq!(without_thinking("<think>\nHm, cut sh"), "");
    let quoting = "Strip this:\n<think>\nHm.\n</think>";
    assert_eq!(without_thinking(quoting), quoting);
}
