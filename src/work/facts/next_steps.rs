//! The steps that a reply says are still to be taken.

use super::filler::is_stock;
use super::gist::{Block, BlockKind};
use crate::processing::text;

const MAX_NEXT_STEPS: usize = 4;
const NEXT_STEP_CHARS: usize = 200;
#[rustfmt::skip]
const NEXT_STEP_LABELS: &[&str] = &[
    "next steps", "next step", "next up", "next", "remaining work", "remaining", "still to do",
    "left to do", "what's left", "todo", "to do", "follow-ups", "follow-up", "not done yet",
    "still open",
];

/// What stands under, or after, a label such as "Next steps".
pub fn next_steps(blocks: &[Block]) -> Vec<String> {
    let is_label =
        |text: &str| NEXT_STEP_LABELS.iter().any(|label| label.eq_ignore_ascii_case(text));
    let mut steps = Vec::new();
    let mut is_listing = false;
    for block in blocks.iter().filter(|block| block.kind != BlockKind::Code) {
        if is_listing && block.kind == BlockKind::Item {
            steps.push(block.text.as_str());
            continue;
        }
        is_listing = false;
        for sentence in text::sentences(&block.text) {
            let plain = sentence.strip_prefix("The ").unwrap_or(sentence);
            let split = [": ", " is to ", " are to ", " would be to "]
                .iter()
                .find_map(|word| plain.split_once(word));
            is_listing = is_label(plain.trim_end_matches(':'));
            steps.extend(split.filter(|(label, _)| is_label(label)).map(|(_, step)| step));
        }
    }
    let says_none = |step: &&str| {
        ["none", "nothing", "n/a"].iter().any(|none| step.to_lowercase().starts_with(none))
    };
    let steps = steps.into_iter().filter(|step| !says_none(step) && !is_stock(step));
    steps
        .take(MAX_NEXT_STEPS)
        .map(|step| text::clip(step.trim_end_matches(':'), NEXT_STEP_CHARS))
        .collect()
}
