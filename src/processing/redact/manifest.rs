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
        let mut found = Vec::new();
        let mut data_depth = None;
        for whole in line::lines(&text[from..]) {
            let (start, content) = (span::offset(text, whole), line::content(whole));
            let field = content.split_once(':').map_or("", |(field, _)| field.trim_matches('"'));
            let depth = span::offset(line::without_margin(whole), content);
            let is_border = whole.ends_with("---") || field == "apiVersion";
            if is_border && start < keyword {
                found.clear();
            } else if is_border && !found.is_empty() || field == "kind" && start > keyword {
                break;
            }
            self.read_to = start + whole.len();
            if data_depth.is_some_and(|data| depth > data) {
                found.extend(entry_value(content).map(|value| Span::over(text, value)));
            } else {
                data_depth = DATA_FIELDS.contains(&field).then_some(depth);
            }
        }
        spans.append(&mut found);
    }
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
