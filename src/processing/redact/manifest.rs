//! The values of a Kubernetes `Secret`, whatever their names.

use super::line;
use super::span::{self, Span};
use super::value;

pub const KEYWORDS: &[&str] = &["kind: Secret", "kind\": \"Secret\""];
pub const DATA_FIELDS: [&str; 2] = ["data", "stringData"];
/// `kubectl` prints the data before the kind.
const REACH_BACK: usize = 4096;
const SHORTEST_VALUE: usize = 8;

#[derive(Default)]
pub struct Reader {
    read_to: usize,
}

impl Reader {
    /// One of [`KEYWORDS`] stands from `keyword` to `end`.
    pub fn find(&mut self, text: &str, keyword: usize, end: usize, spans: &mut Vec<Span>) {
        if keyword < self.read_to || !line::is_blank_or_comment(text[end..].trim_start_matches(','))
        {
            return;
        }
        let from = text.ceil_char_boundary(keyword.saturating_sub(REACH_BACK).max(self.read_to));
        let kind_depth = depth(line::last(&text[..end], REACH_BACK));
        let mut found = Vec::new();
        let (mut is_in_data, mut has_version) = (false, false);
        for whole in line::lines(&text[from..]) {
            let (start, content) = (span::offset(text, whole), line::content(whole));
            let is_top = depth(whole) <= kind_depth;
            let field = content.split_once(':').filter(|_| is_top).map(|it| it.0.trim_matches('"'));
            let is_version = field == Some("apiVersion");
            let begins_another = whole.ends_with("---") || (is_version && has_version);
            if start > keyword && (begins_another || field == Some("kind")) {
                break;
            }
            if start < keyword && (begins_another || is_version) {
                found.clear();
            }
            has_version = is_version || (has_version && !begins_another);
            self.read_to = start + whole.len();
            if is_top {
                is_in_data =
                    depth(whole) == kind_depth && field.is_some_and(|it| DATA_FIELDS.contains(&it));
            } else if is_in_data {
                found.extend(entry_value(content).map(|value| Span::over(text, value)));
            }
        }
        spans.append(&mut found);
    }
}

fn depth(line: &str) -> usize {
    span::offset(line::without_margin(line), line::content(line))
}

fn entry_value(entry: &str) -> Option<&str> {
    let (name, value) = entry.split_once(": ")?;
    let value = value.trim().trim_matches(['"', '\'', ',']);
    is_secret(name, value).then_some(value)
}

/// A `Secret` often holds a user and a host beside the password.
pub fn is_secret(name: &str, value: &str) -> bool {
    let is_address =
        ["user", "host", "name"].iter().any(|it| name.to_ascii_lowercase().contains(it));
    let is_data = value.len() >= SHORTEST_VALUE && !value.contains(' ') && !is_address;
    is_data && value::is_password(value)
}
