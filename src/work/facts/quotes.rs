//! The part of a request or a reply that can stand alone: whole sentences in their order, or nothing.

use super::filler::{is_narration, is_stock_heading, is_stock_word};
use super::gist::{self, Block, BlockKind};
use super::next_steps::is_label;
use super::printed::is_hash;
use crate::model::is_stop_word;
use crate::processing::text::{SENTENCE_ENDS, one_line, sentences};

/// A quote takes no further sentence that would make it longer than this.
const QUOTE_CHARS: usize = 280;
const SENTENCE_CHARS: usize = 400;
/// The items of a list that a sentence leads up to.
const MAX_ITEMS: usize = 4;
const REQUEST_WORDS: usize = 2;
const REPLY_WORDS: usize = 4;
/// A document's point stands under one of these.
#[rustfmt::skip]
const CONCLUSIONS: &[&str] = &[
    "conclusion", "verdict", "recommendation", "bottom line", "tl;dr", "root cause", "summary",
];

/// How many of a text's words tell what it is about. In scripts that pack a word into two or three
/// letters, or set no spaces, so many letters count as one.
pub fn telling_words(text: &str) -> usize {
    let lower = text.to_lowercase().replace('’', "'");
    let words = lower.split(|letter: char| !letter.is_alphanumeric() && letter != '\'');
    let weight = |word: &str| match word.chars().filter(|letter| *letter >= '\u{2e80}').count() {
        0 => usize::from(word.len() > 1 && !is_stop_word(word) && !is_stock_word(word)),
        letters => letters.div_ceil(4),
    };
    words.map(weight).sum()
}

/// Unlike a log, code or data.
pub fn is_prose(text: &str) -> bool {
    let is_word = |word: &&str| {
        let word = word.trim_matches(|letter: char| "\"'`“”()*.,;:!?".contains(letter));
        word.chars().all(|letter| letter.is_alphabetic() || "'’-".contains(letter))
    };
    let words = || text.split(' ');
    !text.starts_with(['{', '[', '<', '$', '❯', '|', '+', ':', '-'])
        && words().filter(is_word).count() * 2 >= words().count()
}

/// Empty if the request would fit any work, or is only something pasted.
pub fn of_request(text: &str, blocks: &[Block]) -> String {
    let opening = match gist::heading(blocks) {
        Some(heading) => heading.strip_prefix("Plan: ").unwrap_or(heading).to_owned(),
        None => opening_lines(text),
    };
    let quote = leading(sentences(&opening).take_while(|sentence| is_prose(sentence)));
    if telling_words(&quote) > 0 {
        quote.trim_end_matches([':', ' ']).to_owned()
    } else {
        String::new()
    }
}

/// Too little to be taken up again, as "status?" and "next one" are.
pub fn is_slight(request: &str) -> bool {
    telling_words(request) < REQUEST_WORDS
}

/// Whether a request says all that was asked, and does not lead up to something that was pasted.
pub fn is_whole(request: &str, text: &str, blocks: &[Block]) -> bool {
    gist::heading(blocks).is_some() || text.trim().len() <= request.len() + request.len() / 4
}

/// The first line, and those that go on with it. What follows in a long text is often pasted.
fn opening_lines(text: &str) -> String {
    const TYPED_BYTES: usize = 700;
    let is_typed = text.len() <= TYPED_BYTES;
    let text = &text[..text.floor_char_boundary(SENTENCE_CHARS * 8)];
    let (mut opening, mut is_apart) = (String::new(), false);
    for line in text.lines().map(|line| one_line(line.trim_start_matches(['❯', '#']))) {
        if line.is_empty() {
            is_apart = true;
            continue;
        }
        let is_wrapped = !std::mem::take(&mut is_apart) && line.starts_with(char::is_lowercase);
        let is_too_little = telling_words(&opening) < REQUEST_WORDS;
        let goes_on = is_prose(&line)
            && !line.starts_with('-')
            && !opening.ends_with(':')
            && (is_wrapped || is_typed || is_too_little);
        if !opening.is_empty() && (!goes_on || opening.len() > SENTENCE_CHARS * 3) {
            break;
        }
        let is_ended =
            opening.is_empty() || opening.ends_with(SENTENCE_ENDS) || opening.ends_with(',');
        opening.extend([if is_ended || is_wrapped { " " } else { ". " }, &line]);
        opening = opening.trim_start().to_owned();
    }
    opening
}

/// As many as fit.
fn leading<'a>(sentences: impl Iterator<Item = &'a str>) -> String {
    let mut quote = String::new();
    for sentence in sentences {
        let room = if quote.is_empty() { SENTENCE_CHARS } else { QUOTE_CHARS };
        if quote.chars().count() + sentence.chars().count() > room {
            break;
        }
        quote.extend([if quote.is_empty() { "" } else { " " }, sentence]);
    }
    quote
}

/// What a reply concludes. `closing` is its last blocks.
pub fn of_reply(opening: &[Block], closing: &[Block]) -> Option<String> {
    let is_heading = |block: &Block| block.kind == BlockKind::Heading;
    let lead = opening.split(is_heading).next().unwrap_or_default();
    let concluding = |blocks: &[Block]| {
        let is_conclusion = |block: &Block| {
            is_heading(block)
                && CONCLUSIONS.iter().any(|it| block.text.to_lowercase().starts_with(it))
        };
        let start = blocks.iter().position(is_conclusion)? + 1;
        first_statement(blocks[start..].split(is_heading).next()?)
    };
    // Agents head a report with what they did, as in "Fixed: the total was rounded twice".
    let headline = opening
        .iter()
        .find(|block| is_heading(block))
        .filter(|it| it.text.contains(": ") && !is_stock_heading(&it.text) && is_report(&it.text));
    first_statement(lead)
        .or_else(|| headline.map(|block| block.text.clone()))
        .or_else(|| concluding(opening))
        .or_else(|| concluding(closing))
}

/// For a turn that changed files, whose reply is a report under headings of any name.
pub fn of_report(blocks: &[Block]) -> Option<String> {
    let sections = blocks.split(|block| block.kind == BlockKind::Heading);
    sections.skip(1).take(2).find_map(first_statement)
}

/// That the checks pass, or where a commit is, says nothing of what was done.
pub fn findings(sentence: &str) -> usize {
    #[rustfmt::skip]
    const ROUTINE: &[&str] = &[
        "test", "tests", "pass", "passes", "passed", "passing", "lint", "linter", "linting", "clean", "cleanly",
        "including", "unit", "integration", "issues", "checks", "green", "build", "summary", "branch", "status", "fix", "errors", "error", "run", "implement", "option", "options",
    ];
    let words = || sentence.split(|letter: char| !letter.is_alphanumeric());
    let routine =
        words().filter(|word| ROUTINE.iter().any(|it| it.eq_ignore_ascii_case(word))).count();
    let has_hash = words().any(|word| word.len() >= 40 && is_hash(word));
    if has_hash { 0 } else { telling_words(sentence).saturating_sub(routine) }
}

fn is_report(heading: &str) -> bool {
    heading.split(':').next().is_some_and(|label| label.ends_with("ed"))
        && telling_words(heading) >= REQUEST_WORDS
}

/// From the first sentence that says something, to the end of its paragraph.
fn first_statement(blocks: &[Block]) -> Option<String> {
    /// A point that is further down than this is a detail.
    const READ_BLOCKS: usize = 4;
    let mut prose = blocks
        .iter()
        .enumerate()
        .take(READ_BLOCKS)
        .take_while(|(_, it)| !is_label(&it.text))
        .filter(|(_, it)| it.kind != BlockKind::Code);
    prose.find_map(|(index, block)| {
        let is_said = |sentence: &&str| {
            is_prose(sentence)
                && !sentence.starts_with("Summary of")
                && !is_narration(sentence)
                && !sentence.ends_with('?')
                && !sentence.ends_with(" here.")
        };
        let says_something = |sentence: &&str| {
            is_said(sentence)
                && findings(sentence) + usize::from(sentence.ends_with(':')) >= REPLY_WORDS - 1
        };
        let said: Vec<_> = sentences(&block.text)
            .skip_while(|it| !says_something(it))
            .take_while(is_said)
            .collect();
        let is_finding = |sentence: &&str| {
            !sentence.ends_with(':') && (findings(sentence) > 0 || sentence.contains(" fail"))
        };
        let whole = leading(said.iter().copied().take_while(is_finding));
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
pub fn of_thin_reply(blocks: &[Block]) -> String {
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

/// The question that a reply ends in.
pub fn question(closing: &[Block]) -> Option<String> {
    let last = closing.iter().rfind(|block| !block.text.starts_with("::"))?;
    let all: Vec<_> = sentences(&last.text).filter(|_| last.kind == BlockKind::Paragraph).collect();
    // A second question, as in "Or leave it?", needs the first.
    let start = all.iter().rposition(|it| !it.ends_with(['?', '？'])).map_or(0, |at| at + 1);
    Some(leading(all[start..].iter().copied())).filter(|it| telling_words(it) >= REPLY_WORDS - 1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn request(text: &str) -> String {
        of_request(text, &gist::opening_blocks(text))
    }

    fn reply(text: &str) -> Option<String> {
        let blocks = gist::opening_blocks(text);
        of_reply(&blocks, &blocks)
    }

    #[test]
    fn a_request_is_quoted_without_what_was_pasted() {
        assert_eq!(
            request("Why does the export fail?\ntests/a.py:3: KeyError('x')"),
            "Why does the export fail?"
        );
        assert_eq!(
            request("Clone the ten\nlargest repositories"),
            "Clone the ten largest repositories"
        );
        assert_eq!(
            request("Implement this plan:\n\n# Plan: Cache tide tables\nText"),
            "Cache tide tables"
        );
        assert_eq!(request("조석표 캐시를 추가해 주세요"), "조석표 캐시를 추가해 주세요");
        for nothing in
            ["do 2", "commit this and push", "thanks", "a.go:3:1: x_y 0x1f (err=4)", "{\"a\": 1}"]
        {
            assert_eq!(request(nothing), "", "{nothing}");
        }
    }

    #[test]
    fn a_reply_gives_its_conclusion() {
        let review = "I went through it all.\n\n## My notes\nBackground first.\n\n## Verdict\nThe cache leaks station handles on reload.";
        assert_eq!(reply(review).unwrap(), "The cache leaks station handles on reload.");
        let list = "Done! The new parser test checks that:\n\n- leap days parse\n- zones are kept";
        assert_eq!(
            reply(list).unwrap(),
            "The new parser test checks that: leap days parse; zones are kept."
        );
        for nothing in [
            "Now the tests:",
            "Committed and pushed.",
            "{\"verdict\": \"fine by all four measures\"}",
        ] {
            assert_eq!(reply(nothing), None, "{nothing}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn quotes_are_one_bounded_line(text in r"(?s)(tide |cache |[a-c1é語。.!?:/ \n#*`|-]|\PC){0,300}") {
            let blocks = gist::opening_blocks(&text);
            for quote in [request(&text), reply(&text).unwrap_or_default(), of_thin_reply(&blocks), question(&blocks).unwrap_or_default()] {
                prop_assert!(quote.chars().count() <= SENTENCE_CHARS + 3 && !quote.contains('\n'), "{quote:?}");
            }
        }
    }
}
