//! The part of a reply that can stand alone: whole sentences in their order, or nothing.

use super::filler::is_narration;
use super::gist::{self, Block, BlockKind};
use super::next_steps::is_label;
use super::prose::{QUOTE_CHARS, findings, is_prose, leading, telling_words};
use crate::processing::text::{SENTENCE_ENDS, sentences};

/// The items of a list that a sentence leads up to.
const MAX_ITEMS: usize = 4;
const REPLY_WORDS: usize = 4;
/// A point that is further down than this is a detail.
const READ_BLOCKS: usize = 4;
/// A document's point stands under one of these.
#[rustfmt::skip]
const CONCLUSIONS: &[&str] = &[
    "conclusion", "verdict", "recommendation", "bottom line", "tl;dr", "root cause", "summary",
];

fn is_heading(block: &Block) -> bool {
    block.kind == BlockKind::Heading
}

fn is_statement(sentence: &str) -> bool {
    let is_aside = sentence.starts_with("Summary of") || sentence.ends_with(" here.");
    is_prose(sentence) && !is_aside && !is_narration(sentence) && !sentence.ends_with(['?', '？'])
}

/// Unlike "All tests pass."
fn says_more(sentence: &str) -> bool {
    findings(sentence) > 0 || sentence.contains(" fail")
}

/// What an answer concludes. `closing` is its last blocks.
pub fn conclusion(opening: &[Block], closing: &[Block]) -> Option<String> {
    let concluding = |blocks: &[Block]| {
        let is_conclusion = |block: &Block| {
            is_heading(block)
                && CONCLUSIONS.iter().any(|it| block.text.to_lowercase().starts_with(it))
        };
        let start = blocks.iter().position(is_conclusion)? + 1;
        first_statement(blocks[start..].split(is_heading).next()?)
    };
    let lead = opening.split(is_heading).next().and_then(first_statement);
    lead.or_else(|| concluding(opening)).or_else(|| concluding(closing))
}

/// What the reply to a turn that edited files says was changed. Its lists are of details, so only a
/// paragraph will do.
pub fn report(blocks: &[Block]) -> Option<String> {
    let paragraphs =
        blocks.iter().take(READ_BLOCKS * 2).filter(|it| it.kind == BlockKind::Paragraph);
    let report = paragraphs.into_iter().find_map(|paragraph| {
        let all = Vec::from_iter(sentences(&paragraph.text));
        let is_said = |sentence: &&str| is_statement(sentence) && says_more(sentence);
        let change = all
            .iter()
            .position(|it| is_said(it) && findings(it) >= REPLY_WORDS - 1 && tells_of_change(it))?;
        // What was wrong often comes just before what was done.
        let cause = change.checked_sub(1).filter(|at| {
            is_said(&all[*at])
                && findings(all[*at]) >= REPLY_WORDS - 1
                && all[*at].len() + all[change].len() < QUOTE_CHARS
        });
        let own = all[cause.unwrap_or(change)..=change].iter();
        let sequel = all.get(change + 1).filter(|it| {
            is_said(it)
                && !it.ends_with(':')
                && cause.is_none()
                && it.len() + all[change].len() < QUOTE_CHARS * 2 / 3
        });
        Some(leading(own.chain(sequel).copied()))
    })?;
    Some(gist::with_short_paths(report.trim_end_matches(':'))).filter(|it| !it.is_empty())
}

/// English marks it by a verb in the past, or by "now". Of other scripts, any full sentence is taken.
fn tells_of_change(sentence: &str) -> bool {
    const OPENING_WORDS: usize = 8;
    const MARKS: &[&str] = &["now", "made", "wrote", "rewrote", "built", "split", "instead"];
    const NO_CHANGES: &[&str] = &[
        "need",
        "based",
        "used",
        "failed",
        "passed",
        "checked",
        "verified",
        "confirmed",
        "tested",
        "expected",
        "asked",
        "looked",
        "noticed",
        "reviewed",
    ];
    if sentence.chars().filter(|it| it.is_alphabetic() && !it.is_ascii()).count() > 1 {
        return sentence.ends_with(SENTENCE_ENDS) && telling_words(sentence) > REPLY_WORDS;
    }
    let lower = sentence.to_lowercase();
    // A label, or a sentence that needs the list after it.
    let needs_list = [
        " that:",
        " which:",
        " with:",
        " to:",
        " now:",
        "following",
        " two ",
        " three ",
        " both ",
        " these ",
    ]
    .iter()
    .any(|it| lower.contains(it));
    let is_fragment = match sentence.ends_with(':') {
        true => needs_list || findings(sentence) <= REPLY_WORDS,
        false => !sentence.ends_with(['.', '!']),
    };
    let words = lower.split(' ').take(OPENING_WORDS).map(|word| word.trim_matches([',', '.', ':']));
    let is_mark = |word: &str| {
        MARKS.contains(&word)
            || (word.len() > 4 && word.ends_with("ed") && !NO_CHANGES.contains(&word))
    };
    !is_fragment && words.into_iter().any(is_mark)
}

/// From the first sentence that says something, to the end of its paragraph.
fn first_statement(blocks: &[Block]) -> Option<String> {
    let read =
        blocks.iter().enumerate().take(READ_BLOCKS).take_while(|(_, it)| !is_label(&it.text));
    read.filter(|(_, it)| it.kind != BlockKind::Code).find_map(|(index, block)| {
        let is_preamble = |sentence: &&str| {
            !is_statement(sentence)
                || findings(sentence) + usize::from(sentence.ends_with(':')) < REPLY_WORDS - 1
        };
        let said = Vec::from_iter(
            sentences(&block.text).skip_while(is_preamble).take_while(|it| is_statement(it)),
        );
        let whole =
            leading(said.iter().copied().take_while(|it| !it.ends_with(':') && says_more(it)));
        let items = blocks[index + 1..].iter().take_while(|it| it.kind == BlockKind::Item);
        let quote = match said.first() {
            Some(lead) if whole.is_empty() && lead.ends_with(':') => with_items(lead, items)?,
            _ if block.kind == BlockKind::Item => with_items(&whole, items).unwrap_or(whole),
            _ => whole,
        };
        Some(gist::with_short_paths(&quote)).filter(|quote| findings(quote) >= REPLY_WORDS)
    })
}

/// `None` if no item fits. A list that is not whole says so.
fn with_items<'a>(lead: &str, items: impl Iterator<Item = &'a Block>) -> Option<String> {
    let items: Vec<_> = items
        .filter_map(|item| sentences(&item.text).next())
        .filter(|it| it.contains(' '))
        .collect();
    let (mut quote, mut taken) = (lead.trim_end_matches('.').to_owned(), 0);
    for item in items.iter().take(MAX_ITEMS).take_while(|item| !item.ends_with(':')) {
        if lead.is_empty() || quote.chars().count() + item.chars().count() > QUOTE_CHARS {
            break;
        }
        quote.extend([if quote.ends_with(':') { " " } else { "; " }, item.trim_end_matches('.')]);
        taken += 1;
    }
    (taken > 0).then(|| quote + if taken < items.len() { "; …" } else { "." })
}

/// The first sentences of a reply that has no conclusion, if it is short.
pub fn thin(blocks: &[Block]) -> String {
    let Some(first) = blocks.first().filter(|it| it.kind == BlockKind::Paragraph) else {
        return String::new();
    };
    let is_whole = |it: &&str| {
        is_prose(it)
            && !is_narration(it)
            && (findings(it) > 0 || it.len() < 40)
            && !it.ends_with([':', '?'])
    };
    leading(sentences(&first.text).take_while(is_whole))
}

/// The first sentence that admits that something does not work, or was not tried.
pub fn caveat(blocks: &[Block]) -> Option<String> {
    #[rustfmt::skip]
    const ADMISSIONS: &[&str] = &[
        "still fail", "still broken", "but it does not work", "but it doesn't work", "could not run",
        "couldn't run", "unable to run", "not able to run", "were not run", "could not be run",
    ];
    let paragraphs = blocks.iter().filter(|it| it.kind == BlockKind::Paragraph);
    let admits = |sentence: &&str| {
        ADMISSIONS.iter().any(|it| sentence.contains(it))
            && !sentence.ends_with([':', '?'])
            && !sentence.starts_with("If ")
    };
    Some(leading(paragraphs.flat_map(|it| sentences(&it.text)).find(admits).into_iter()))
        .filter(|it| !it.is_empty())
}

/// The question that a reply ends in.
pub fn question(closing: &[Block]) -> Option<String> {
    let last = closing.iter().rfind(|block| !block.text.starts_with("::"))?;
    let all: Vec<_> = sentences(&last.text).filter(|_| last.kind == BlockKind::Paragraph).collect();
    // A second question, as in "Or leave it?", needs the first.
    let start = all.iter().rposition(|it| !it.ends_with(['?', '？'])).map_or(0, |at| at + 1);
    let is_stock = |it: &str| {
        ["anything else", "like to work on", "can I help", "like to do"]
            .iter()
            .any(|words| it.contains(words))
    };
    Some(leading(all[start..].iter().copied()))
        .filter(|it| !is_stock(it) && telling_words(it) >= REPLY_WORDS - 1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::work::facts::prose::SENTENCE_CHARS;
    use crate::work::facts::requests;

    fn answer(text: &str) -> Option<String> {
        let blocks = gist::opening_blocks(text);
        conclusion(&blocks, &blocks)
    }

    #[test]
    fn an_answer_gives_its_conclusion() {
        let review = "I went through it all.\n\n## My notes\nBackground first.\n\n## Verdict\nThe cache leaks station handles on reload.";
        assert_eq!(answer(review).unwrap(), "The cache leaks station handles on reload.");
        let list = "Done! The new parser test checks that:\n\n- leap days parse\n- zones are kept";
        assert_eq!(
            answer(list).unwrap(),
            "The new parser test checks that: leap days parse; zones are kept."
        );
        for nothing in [
            "Now the tests:",
            "Committed and pushed.",
            "{\"verdict\": \"fine by all four measures\"}",
        ] {
            assert_eq!(answer(nothing), None, "{nothing}");
        }
    }

    #[test]
    fn a_report_says_what_changed() {
        let report = |text| report(&gist::opening_blocks(text));
        let reply = "All tests pass. There was no check of leap days. Added a leap day case to the parser suite.";
        assert_eq!(
            report(reply).unwrap(),
            "There was no check of leap days. Added a leap day case to the parser suite."
        );
        for nothing in [
            "Running the review against the tide spec.",
            "Files created:\n\n- tides.rs holds the station table",
        ] {
            assert_eq!(report(nothing), None, "{nothing}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn quotes_are_one_bounded_line(text in r"(?s)(tide |cached |[a-c1é語。.!?:/ \n#*`|-]|\PC){0,300}") {
            let blocks = gist::opening_blocks(&text);
            let replies = [answer(&text), report(&blocks), Some(thin(&blocks)), question(&blocks)];
            for quote in replies.into_iter().flatten().chain([requests::quote(&text, &blocks)]) {
                prop_assert!(quote.chars().count() <= SENTENCE_CHARS + 3 && !quote.contains('\n'), "{quote:?}");
            }
        }
    }
}
