//! A cheap test of whether a name may have a secret value. It holds whether or not the text is
//! escaped, and spares most strings their decoding.

use std::ops::Range;

use super::line::{WIDEST_GAP, run};
use super::name::{DIRECTIVES, Holds, Mention};
use super::prose;

/// How far after a name a random value is looked for: on its line, and anywhere.
const NEAR: u8 = 50;
const FAR: u8 = 130;
const MANY_SPOTS: u8 = 2;
const PASSWORD_WORDS: &[&str] = &["password", "passwords", "passwd", "passphrase", "passcode"];
/// Under these, only a random value is a secret.
const COMMON_WORDS: &[&str] = &["token", "auth", "authorization"];
const LONGEST_WORD: usize = 19;

/// What follows a name.
#[derive(Clone, Copy, PartialEq)]
enum Sequel {
    /// `:`, `=` or the like.
    Sign,
    /// The end of a string or an element.
    Quote,
    /// The border of a table's cell.
    Border,
    /// The rest of an expression.
    Code,
    Other,
}

/// The keyword is at `keyword`, in a name that ends at `name_end`.
pub fn may_have_value(text: &str, keyword: Range<usize>, name_end: usize) -> bool {
    let (up_to_name, rest) = text.as_bytes().split_at(name_end);
    let word = &up_to_name[keyword.clone()];
    let is = |words: &[&str]| words.iter().any(|it| it.as_bytes().eq_ignore_ascii_case(word));
    let is_upper = !word.iter().any(u8::is_ascii_lowercase);
    let is_password =
        is(PASSWORD_WORDS) || DIRECTIVES.iter().any(|it| up_to_name.ends_with(it.as_bytes()));
    let sequel = sequel(rest);
    let may_be_words = match sequel {
        _ if is_upper || is_password => true,
        Sequel::Code => return false,
        Sequel::Border => true,
        _ if is(COMMON_WORDS) => false,
        Sequel::Sign | Sequel::Quote => true,
        Sequel::Other => text[..keyword.start].ends_with('-'),
    };
    let may_be_random = || {
        if sequel == Sequel::Sign
            && let Some(value) = value_on_line(rest)
        {
            let first_word =
                value.iter().take(NEAR.into()).take_while(|it| it.is_ascii_lowercase()).count();
            return random_spots(value, NEAR) > 0
                || first_word > LONGEST_WORD
                || is(&["authorization"]);
        }
        let enough = if is(&["pass", " pw", "_pw", "pwd"]) { 1 } else { MANY_SPOTS };
        may_lead_to_value(rest) && random_spots(rest, FAR) >= enough
    };
    (may_be_words || may_be_random())
        && Mention::ending_at(text, name_end).is_some_and(|Mention { name, .. }| {
            let may_be_chosen =
                name.holds == Holds::Password && (is_password || sequel == Sequel::Border);
            !name.is_vague || may_be_chosen || !may_be_words || may_be_random()
        })
}

fn sequel(rest: &[u8]) -> Sequel {
    let gap =
        run(rest, WIDEST_GAP, |byte| matches!(byte, b'\\' | b'"' | b'\'' | b' ' | b'\t' | b']'));
    match (rest, rest.get(gap)) {
        ([b'.' | b'/' | b')', ..] | [b',', b' ', ..] | [b'(', b')' | b'a'..=b'z', ..], _) => {
            Sequel::Code
        }
        (_, Some(b':' | b'=' | b'>' | b'?')) | ([b'\\', b'u', ..], _) => Sequel::Sign,
        (_, Some(b'|')) => Sequel::Border,
        ([b',' | b';', next, ..], _) if next.is_ascii_alphanumeric() => Sequel::Border,
        ([b'"' | b'\'' | b'<', ..] | [b'\\', b'"' | b'\\', ..], _) => Sequel::Quote,
        _ => Sequel::Other,
    }
}

/// The value after a sign, up to a quote or an escape, if it begins on the same line.
fn value_on_line(rest: &[u8]) -> Option<&[u8]> {
    let gap = run(rest, WIDEST_GAP, |byte| b"\\\"' :=".contains(&byte));
    let value = &rest[gap..];
    let is_text = value.first()?.is_ascii_alphanumeric() && !rest[..gap].ends_with(b"\\");
    let length = run(value, NEAR.into(), |byte| byte != b'"' && byte != b'\\');
    // A type or a call may come before the literal.
    let is_lead = matches!(value[..length].last(), Some(b' ' | b'(' | b'=' | b'b' | b'r'));
    is_text.then(|| if is_lead { value } else { &value[..length] })
}

/// In a sentence, few words after the name lead to a value.
fn may_lead_to_value(rest: &[u8]) -> bool {
    let [b' ', next @ ..] = rest else { return true };
    let (word, after) = next.split_at(run(next, WIDEST_GAP, |byte| byte.is_ascii_lowercase()));
    let is_plain = matches!(after.first(), Some(b' ' | b'.' | b',' | b'\\'))
        && (1..=LONGEST_WORD).contains(&word.len());
    !is_plain || str::from_utf8(word).is_ok_and(prose::goes_on)
}

/// In how many of the first `reach` places a digit touches a letter, or capitals come as in no
/// word. Without branches, so that many bytes are tested at once.
fn random_spots(bytes: &[u8], reach: u8) -> u8 {
    let window = &bytes[..bytes.len().min(reach.into())];
    let from = |start: usize| window.get(start..).unwrap_or_default();
    window.iter().zip(from(1)).zip(from(2)).fold(0, |spots, ((&one, &two), &three)| {
        let begins_number =
            one.is_ascii_alphanumeric() & two.is_ascii_alphabetic() & three.is_ascii_digit();
        let ends_number = two.is_ascii_digit() & three.is_ascii_alphabetic();
        let is_jumbled = (one.is_ascii_uppercase()
            & two.is_ascii_lowercase()
            & three.is_ascii_uppercase())
            | (one.is_ascii_lowercase() & two.is_ascii_uppercase() & three.is_ascii_uppercase());
        spots + u8::from(begins_number | ends_number | is_jumbled)
    })
}
