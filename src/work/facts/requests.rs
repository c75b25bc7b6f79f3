//! The part of a request that can stand alone: whole sentences in their order, or nothing.

use super::gist::{self, Block};
use super::prose::{SENTENCE_CHARS, is_prose, leading, telling_words};
use crate::processing::text::{SENTENCE_ENDS, one_line, sentences};

const REQUEST_WORDS: usize = 2;

/// Empty if the request would fit any work, or is only something pasted.
pub fn quote(text: &str, blocks: &[Block]) -> String {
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
    telling_words(request) + request.matches(" #").count() < REQUEST_WORDS
}

/// Whether a request leaves out much of its text, such as something that was pasted.
pub fn is_excerpt(request: &str, text: &str) -> bool {
    text.trim().len() > request.len() + request.len() / 4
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

#[test]
fn a_request_is_quoted_without_what_was_pasted() {
    let request = |text| quote(text, &gist::opening_blocks(text));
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
