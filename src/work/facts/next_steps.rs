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

pub fn is_label(text: &str) -> bool {
    NEXT_STEP_LABELS.iter().any(|label| label.eq_ignore_ascii_case(text.trim_end_matches(':')))
}

/// What stands under, or after, a label such as "Next steps".
pub fn next_steps(blocks: &[Block]) -> Vec<String> {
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
            is_listing = is_label(plain);
            steps.extend(split.filter(|(label, _)| is_label(label)).map(|(_, step)| step));
        }
    }
    let says_none = |step: &&str| {
        ["none", "nothing", "n/a"].iter().any(|none| step.to_lowercase().starts_with(none))
    };
    let is_whole = |step: &&str| !step.ends_with(':') && step.chars().count() <= NEXT_STEP_CHARS;
    let steps =
        steps.into_iter().filter(|step| !says_none(step) && !is_stock(step) && is_whole(step));
    steps.take(MAX_NEXT_STEPS).map(str::to_owned).collect()
}
