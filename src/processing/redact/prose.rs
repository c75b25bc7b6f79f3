//! A value that a sentence or a prompt gives: "the password for staging is …".

use super::line::{self, ITEM_BREAK};
use super::name::{Holds, Mention, is_among};
use super::span;
use super::value::Form;

const LINKS: &[&str] =
    &["is", "are", "was", "to", "be", "now", "as", "=", "-", "–", "—", "->", "→", "=>", "|"];
/// Words with which a sentence goes on about the same secret.
#[rustfmt::skip]
const CONTINUATIONS: &[&str] = &[
    "for", "of", "on", "in", "has", "should", "will", "set", "changed", "reset", "I", "we", "here",
    "value", "again",
];
const MOST_WORDS: usize = 8;
const REACH: usize = 160;

/// The places after a name where its value may begin.
pub fn values_of<'a>(mention: &Mention<'a>) -> Vec<(&'a str, Form)> {
    let after = mention.after.trim_start_matches(['*', '`', '"', '\'']);
    let after = after.strip_prefix(char::from(ITEM_BREAK)).or(after.strip_prefix([' ', '\t']));
    let Some(after) = after else { return Vec::new() };
    let sentence = line::split(&after[..after.floor_char_boundary(REACH)]).0;
    let mut places = Vec::new();
    // As a verb, `pass` is followed by anything.
    let is_verb = mention.name.is_vague && mention.name.holds == Holds::Password;
    let mut link = (!is_verb).then_some("");
    for (number, word) in sentence.split_ascii_whitespace().take(MOST_WORDS).enumerate() {
        if let Some(link) = link {
            let value = after[span::offset(after, word)..].trim_start_matches('*');
            let is_stated = link == "is" && number == 1 && value.starts_with(['"', '\'']);
            let is_sure = is_stated && mention.name.holds == Holds::Password;
            places.push((value, if is_sure { Form::Loose } else { Form::Nearby }));
        }
        let is_link = is_among(word, LINKS) || word.trim_end_matches('*').ends_with(':');
        if (number == 0 && !goes_on(word.trim_end_matches(':'))) || word.ends_with(['.', ',', ';'])
        {
            break;
        }
        link = (is_link && (!is_verb || word == "is")).then_some(word);
    }
    places
}

/// Whether a sentence may go on with this word from a name to its value.
pub fn goes_on(word: &str) -> bool {
    is_among(word, LINKS) || is_among(word, CONTINUATIONS) || word.starts_with(['(', '['])
}
