//! Reads the value that plain text gives to a secret's name, wherever it stands.

use super::line::{self, WIDEST_GAP, run};
use super::name::{Holds, Mention};
use super::span::{self, Span};
use super::value::{self, Form};
use super::{extent, field, prose, separator};

const LONGEST_COOKIE: usize = 8192;
/// How far after a name a generated value is looked for, in text that may be escaped.
const LOOK_AHEAD: usize = 200;
const SHORTEST_GENERATED: usize = 8;
const PROMPT_WORDS: [&str; 6] = ["Enter ", "New ", "new ", "Current ", "Confirm ", "Retype "];

/// A cheap test that holds whether or not the text is escaped.
pub fn may_have_value(text: &str, name_end: usize) -> bool {
    let Some(Mention { before, written, after, name }) = Mention::ending_at(text, name_end) else {
        return false;
    };
    let rest = after.as_bytes();
    let gap = run(rest, WIDEST_GAP, |byte| b"\\\"' \t]".contains(&byte));
    let is_attached = matches!(rest.get(gap), Some(b':' | b'=' | b'>' | b'|' | b'?'))
        || matches!(rest.first(), Some(b'"' | b'\'' | b'\\' | b'\t' | b'<'))
        || rest.first().is_some_and(|&byte| byte < b' ')
        || name.is_upper
        || written.starts_with("--");
    let is_in_row = before.ends_with([',', ';']) || matches!(rest, [b',' | b';', b'!'..=b'~', ..]);
    name.holds == Holds::Password
        || is_in_row
        || (is_attached && !name.is_vague)
        || has_generated_word(rest)
}

fn has_generated_word(bytes: &[u8]) -> bool {
    let words = bytes[..bytes.len().min(LOOK_AHEAD)].split(|byte| !byte.is_ascii_alphanumeric());
    words.filter(|word| word.len() >= SHORTEST_GENERATED).any(|word| {
        word.iter().any(u8::is_ascii_digit)
            || word.iter().filter(|it| it.is_ascii_uppercase()).count() * 4 > word.len()
    })
}

#[derive(Default)]
pub struct Reader {
    /// Where the last value without quotes began and ended.
    value: std::ops::Range<usize>,
    /// Kept apart, since a cookie takes the rest of its line, where other names may be.
    cookie_end: usize,
}

impl Reader {
    pub fn find(&mut self, text: &str, name_end: usize) -> Option<Span> {
        let mention = Mention::ending_at(text, name_end)?;
        if mention.name.holds == Holds::Cookie {
            return self.cookie(text, &mention);
        }
        if self.value.start < name_end && name_end < self.value.end {
            return None;
        }
        let mut read = |(rest, form)| self.read(text, &mention, rest, form);
        let attached = separator::value_of(&mention);
        (attached.and_then(&mut read))
            .or_else(|| field::in_value_field(&mention).and_then(&mut read))
            .or_else(|| field::on_next_line(&mention).and_then(&mut read))
            .or_else(|| attached.is_none().then(|| prose::values_of(&mention))?.into_iter().find_map(read))
    }

    fn cookie(&mut self, text: &str, mention: &Mention) -> Option<Span> {
        let (rest, form) = separator::value_of(mention)?;
        if span::offset(text, rest) < self.cookie_end {
            return None;
        }
        let is_part = |byte: u8| byte >= b' ' && !b"\"'`\\".contains(&byte);
        let found = match extent::quoted(rest) {
            Some((rest, length)) => &rest[..length?],
            None => rest.get(..run(rest.as_bytes(), LONGEST_COOKIE, is_part))?,
        };
        self.cookie_end = span::offset(text, found) + found.len();
        judge(text, mention, found.trim_end_matches(['.', ':', ',', ';']), form)
    }

    /// `rest` is the text from where the value begins.
    fn read(&mut self, text: &str, mention: &Mention, rest: &str, form: Form) -> Option<Span> {
        if let Some((rest, length)) = extent::quoted(rest) {
            let form = if form == Form::Nearby { form } else { Form::Quoted };
            return judge(text, mention, &rest[..length?], form);
        }
        if form == Form::Tag {
            let (content, _) = line::split(rest).0.split_once("</")?;
            let content = content.trim_end_matches("]]>");
            return judge(text, mention, content, form).filter(|_| !content.contains('<'));
        }
        if mention.name.holds != Holds::Token
            && let Some(word) = extent::punctuated_word(rest)
            && let Some(span) = judge(text, mention, word, form)
        {
            return Some(span);
        }
        let scheme = value::scheme_length(mention.name, rest);
        let (word, after) = rest.split_at(scheme + extent::bare_length(&rest.as_bytes()[scheme..], form));
        let start = span::offset(text, rest);
        self.value = start..start + word.len();
        if after.starts_with(['(', '[', '{', '<']) && !after.starts_with("</") {
            return None;
        }
        let found = word.trim_end_matches(['.', ':', ',', ';']);
        let found = if form == Form::Nearby { found.trim_end_matches('*') } else { found };
        let may_be_setting = form == Form::Loose || (form == Form::Tight && !mention.name.is_upper);
        let is_setting = may_be_setting
            && found.len() == word.len()
            && line::is_blank_or_comment(after)
            && (line::is_at_start(mention.before) || PROMPT_WORDS.iter().any(|it| mention.before.ends_with(it)));
        judge(text, mention, found, if is_setting { Form::Setting } else { form })
    }
}

fn judge(text: &str, mention: &Mention, found: &str, form: Form) -> Option<Span> {
    let span = value::secret(mention.name, found, form)?;
    (!mention.is_respelt_by(found)).then(|| span.moved(span::offset(text, found)))
}
