//! Wording that says nothing of the work.

use crate::model::{WordSet, is_stop_word};

/// Headings that name a part of any document.
#[rustfmt::skip]
const STOCK_HEADINGS: &[&str] = &[
    "summary", "overview", "context", "goal", "goals", "changes", "changes made",
    "summary of changes", "files modified", "files changed", "files to modify", "implementation",
    "problem", "solution", "background", "description", "details", "result", "results",
    "verification", "plan", "the fix",
];

/// How sentences begin that announce work or a summary, and say nothing of it.
#[rustfmt::skip]
const NARRATION: &[&str] = &[
    "let me ", "let's ", "now let", "now i ", "now i'", "i'll ", "i will ", "i need to ",
    "i'm going to ", "here are the changes", "what would you like", "all tasks", "here's a summary",
    "here is a summary", "here's what", "here is what", "here's the summary", "would you like",
    "do you want", "want me to", "should i ", "shall i ", "if you want", "if you'd like",
    "i now understand", "i see the", "you're right", "you're absolutely",
];

/// A sentence made only of these approves, hurries or reports completion, whatever the work was.
#[rustfmt::skip]
static STOCK_WORDS: WordSet = WordSet::of(&[
    "a", "again", "agreed", "ahead", "all", "and", "approved", "are", "awesome", "been", "both",
    "carry", "catch", "change", "changes", "commit", "committed", "complete", "completed",
    "continue", "cool", "do", "done", "everything", "excellent", "fine", "finished", "fixed",
    "fully", "go", "going", "good", "got", "great", "has", "have", "hey", "understood", "noted", "welcome", "hi", "exit", "quit", "i", "i've", "implementation",
    "implemented", "is", "it", "it's", "its", "keep", "let's", "lets", "lgtm", "looks", "nice", "no", "now", "ok",
    "okay", "on", "perfect", "plan", "please", "pls", "proceed", "push", "pushed", "ready",
    "resume", "retry", "right", "ship", "sounds", "successfully", "sure", "thank", "thanks", "that",
    "the", "them", "then", "these", "this", "try", "verified", "y", "yeah", "yep", "yes", "you",
]);

/// Whether a text would fit any piece of work: "ship it", "Committed."
pub fn is_stock(text: &str) -> bool {
    (text.split(|letter: char| !letter.is_alphanumeric() && letter != '\''))
        .filter(|word| !word.is_empty())
        .all(is_stock_word)
}

pub fn is_stock_word(word: &str) -> bool {
    STOCK_WORDS.has(word) || word.parse::<u8>().is_ok()
}

/// A greeting, thanks or a farewell, with no request after it.
pub fn is_courtesy(text: &str) -> bool {
    const MOST_BYTES: usize = 60;
    #[rustfmt::skip]
    const COURTESIES: &[&str] = &[
        "thank", "thx", "cheers", "hello", "morning", "night", "bye", "tomorrow", "mind", "merci", "danke",
        "gracias", "감사", "고마", "수고", "ありがと", "谢谢",
    ];
    const TRIMMINGS: &[&str] = &[
        "work",
        "worked",
        "works",
        "perfectly",
        "see",
        "never",
        "much",
        "lot",
        "help",
        "beaucoup",
        "job",
    ];
    let lower = text[..text.floor_char_boundary(MOST_BYTES)].to_lowercase();
    let is_courteous = |word: &str| COURTESIES.iter().any(|it| word.starts_with(it));
    let words =
        || lower.split(|letter: char| !letter.is_alphanumeric()).filter(|word| word.len() > 1);
    let says_more = |word: &&str| {
        !is_courteous(word)
            && !is_stock_word(word)
            && !is_stop_word(word)
            && !TRIMMINGS.contains(word)
    };
    text.len() <= MOST_BYTES && words().any(is_courteous) && words().filter(says_more).count() < 2
}

/// Whether a request is what stands for a prompt that had images and no text.
pub fn is_only_images(request: &str) -> bool {
    let count = request.strip_prefix('[').and_then(|rest| rest.strip_suffix(" images]"));
    request == "[An image]" || count.is_some_and(|count| count.parse::<usize>().is_ok())
}

pub fn is_narration(sentence: &str) -> bool {
    let start = sentence[..sentence.floor_char_boundary(24)].to_lowercase().replace('’', "'");
    NARRATION.iter().any(|opening| start.starts_with(opening))
}

pub fn is_stock_heading(text: &str) -> bool {
    STOCK_HEADINGS.iter().any(|heading| heading.eq_ignore_ascii_case(text.trim_end_matches(':')))
}
