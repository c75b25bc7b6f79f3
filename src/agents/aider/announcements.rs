//! What Aider's own lines say.

use crate::agents::slots::notice;
use crate::model::{Effect, Event, Notice, Usage};

/// Aider has no tool calls. What it says that it did stands for their results.
pub fn announcement(text: &str) -> Option<Event> {
    let done = |output: &str, effect| Event {
        effects: vec![effect],
        ..Event::result(output, false, None)
    };
    if let Some(path) = text.strip_prefix("Applied edit to ") {
        return Some(done(text, Effect::Edit(path.to_owned())));
    }
    if let Some(commit) = text.strip_prefix("Commit ")
        && let Some((hash, message)) = commit.split_once(' ')
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
    {
        return Some(done(
            commit,
            Effect::Command(format!("git commit -F - <<EOF\n{message}\nEOF")),
        ));
    }
    match text {
        _ if text.starts_with("litellm.") => notice(Notice::ApiError, text),
        _ if text.contains("KeyboardInterrupt") => notice(Notice::Interrupt, text),
        _ if text.contains("failed to match") => Some(Event::result(text, true, None)),
        // The rest is chatter, and the command line, which may hold a key.
        _ => None,
    }
}

pub fn model_named(text: &str) -> Option<String> {
    let rest = text.strip_prefix("Main model: ").or_else(|| text.strip_prefix("Model: "))?;
    rest.split_whitespace().next().map(str::to_owned)
}

/// From `Tokens: 2.4k sent, 1.0k cache hit, 37 received. Cost: …`. The figures are rounded.
pub fn usage_reported(text: &str) -> Option<Usage> {
    let (figures, _) = text.strip_prefix("Tokens: ")?.split_once(" received")?;
    let figure = |label: &str| {
        let written = figures
            .split(", ")
            .find_map(|part| part.strip_suffix(label).filter(|rest| !rest.contains(' ')))?;
        let (digits, scale) =
            written.strip_suffix('k').map_or((written, 1.0), |digits| (digits, 1e3));
        Some((digits.replace(',', "").parse::<f64>().ok()? * scale).round() as u64)
    };
    let [sent, cache_read, cache_creation, output] =
        [" sent", " cache hit", " cache write", ""].map(|label| figure(label).unwrap_or(0));
    let input = sent.saturating_sub(cache_read).saturating_sub(cache_creation);
    Some(Usage { input, output, cache_read, cache_creation, reasoning: 0 })
}

/// In dollars, from the same line.
pub fn cost_reported(text: &str) -> Option<f64> {
    let (_, rest) = text.strip_prefix("Tokens: ")?.split_once("Cost: $")?;
    rest.split_once(" message")?.0.parse().ok()
}

/// The hash in a line such as `Commit 1a2b3c4 Fix it`.
pub fn hash_after<'a>(label: &str, text: &'a str) -> Option<&'a str> {
    text.strip_prefix(label)?.split(' ').next()
}

/// Whether this is a command line that has Aider answer one message and exit.
pub fn is_one_off_run(text: &str) -> bool {
    const PROGRAMS: &[&str] = &["aider", "aider.exe", "__main__.py"];
    let is_aider = |word: &str| PROGRAMS.iter().any(|program| word.ends_with(program));
    let mut flags = text.split([' ', '=']).skip_while(|word| !is_aider(word));
    flags.any(|flag| matches!(flag, "--message" | "--msg" | "-m" | "--message-file" | "-f"))
}

#[test]
fn rounded_token_counts_are_read() {
    let usage =
        usage_reported("Tokens: 2.4k sent, 1.0k cache hit, 37 received. Cost: $0.01 message");
    assert_eq!(
        usage,
        Some(Usage { input: 1400, output: 37, cache_read: 1000, ..Usage::default() })
    );
}

#[test]
fn only_aiders_own_flags_make_a_one_off_run() {
    assert!(is_one_off_run("/usr/bin/aider --yes-always --message=Fix it"));
    assert!(!is_one_off_run("/usr/bin/python -m pip install --upgrade aider-chat"));
}
