//! Reads the value that plain text gives to a secret's name, wherever it stands.

use super::line::{self, run};
use super::name::{Holds, Mention};
use super::span::{self, REDACTED, Span};
use super::value::{self, Form};
use super::{env_line, extent, field, prose, separator};

const LONGEST_COOKIE: usize = 8192;
const PROMPT_WORDS: [&str; 6] = ["Enter ", "New ", "new ", "Current ", "Confirm ", "Retype "];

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
            .or_else(|| {
                let password = env_line::password(&mention)?;
                let start = span::offset(text, password);
                Some(Span::new(start..start + password.len(), REDACTED))
            })
            .or_else(|| {
                let earlier = field::in_earlier_field(&mention);
                earlier.or_else(|| field::in_value_field(&mention)).and_then(&mut read)
            })
            .or_else(|| field::in_result(&mention).and_then(&mut read))
            .or_else(|| field::on_next_line(&mention).and_then(&mut read))
            .or_else(|| {
                attached.is_none().then(|| prose::values_of(&mention))?.into_iter().find_map(read)
            })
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
            let (content, after) = rest.split_at(rest.find(['<', '\n'])?);
            let content = Some(content).filter(|_| after.starts_with("</"))?;
            return judge(text, mention, content.trim_end_matches("]]>"), form);
        }
        if let Some(password) = extent::braced(rest).filter(|_| form == Form::Tight) {
            return judge(text, mention, password, Form::Quoted);
        }
        if mention.name.holds != Holds::Token
            && let Some(word) = extent::punctuated_word(rest)
            && (form != Form::Code || line::is_blank_or_comment(&rest[word.len()..]))
            && let Some(span) = judge(text, mention, word, form)
        {
            return Some(span);
        }
        let scheme = value::scheme_length(mention.name, rest);
        let (word, after) =
            rest.split_at(scheme + extent::bare_length(&rest.as_bytes()[scheme..], form));
        let start = span::offset(text, rest);
        let first = if self.value.contains(&start) { self.value.start } else { start };
        self.value = first..start + word.len();
        if after.starts_with(['(', '[', '{', '<']) && !after.starts_with("</") {
            return None;
        }
        let found = word.trim_end_matches(['.', ':', ',', ';']);
        let found = if form == Form::Nearby { found.trim_end_matches('*') } else { found };
        let may_be_setting = form == Form::Loose || (form == Form::Tight && !mention.name.is_upper);
        let is_setting = may_be_setting
            && found.len() == word.len()
            && line::is_blank_or_comment(after)
            && (line::is_at_start(mention.before)
                || PROMPT_WORDS.iter().any(|it| mention.before.ends_with(it)));
        judge(text, mention, found, if is_setting { Form::Setting } else { form })
    }
}

fn judge(text: &str, mention: &Mention, found: &str, form: Form) -> Option<Span> {
    let span = value::secret(mention.name, found, form)?;
    (!mention.is_respelt_by(found)).then(|| span.moved(span::offset(text, found)))
}
