//! Recognises what redaction leaves in place of secrets.

use std::sync::LazyLock;

use regex::Regex;

pub const REDACTED: &str = "[REDACTED]";

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = "KEY|TOKEN|SECRET|PAT|PASSWORD|WEBHOOK|SIGNATURE";
    Regex::new(&format!(r"\[(?:REDACTED|[A-Z0-9_]+_(?:{kinds}))\]")).expect("the pattern is valid")
});

pub fn count_placeholders(text: &str) -> usize {
    PLACEHOLDER.find_iter(text).count()
}

/// Whether the two are the same but for what stands at the placeholders of `redacted`.
pub fn could_be_redacted_from(redacted: &str, text: &str) -> bool {
    let mut kept = PLACEHOLDER.split(redacted);
    let Some(rest) = text.strip_prefix(kept.next().unwrap_or_default()) else { return false };
    let mut kept = Vec::from_iter(kept);
    let Some(end) = kept.pop() else { return rest.is_empty() };
    let Some(middle) = rest.strip_suffix(end) else { return false };
    kept.iter().try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

#[test]
fn only_a_placeholder_stands_for_other_text() {
    let fits = |text| could_be_redacted_from("a [REDACTED] b [NPM_TOKEN] [INFO]", text);
    assert!(fits("a [STRIPE_KEY] b x [INFO]") && fits("a x y b [REDACTED] [INFO]"));
    assert!(!fits("a x c x [INFO]") && !fits("a x b x [WARN]") && !fits("z a x b x [INFO]"));
    assert!(could_be_redacted_from("a", "a") && !could_be_redacted_from("a", "ab"));
}
