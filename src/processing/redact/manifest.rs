//! The values of a Kubernetes `Secret`, whatever their names.

use super::line;
use super::span::{self, Span};
use super::value;

pub const KEYWORD: &str = "kind: Secret";
/// `kubectl` prints the data before the kind.
const REACH_BACK: usize = 4096;
const SHORTEST_VALUE: usize = 8;

#[derive(Default)]
pub struct Reader {
    read_to: usize,
}

impl Reader {
    /// `keyword` is where [`KEYWORD`] starts.
    pub fn find(&mut self, text: &str, keyword: usize, spans: &mut Vec<Span>) {
        if keyword < self.read_to || !line::is_blank_or_comment(&text[keyword + KEYWORD.len()..]) {
            return;
        }
        let from = text.ceil_char_boundary(keyword.saturating_sub(REACH_BACK).max(self.read_to));
        let mut found = Vec::new();
        let mut data_depth = None;
        for whole in line::lines(&text[from..]) {
            let (start, content) = (span::offset(text, whole), line::content(whole));
            let depth = span::offset(line::without_margin(whole), content);
            let is_border = whole.ends_with("---") || content.starts_with("apiVersion:");
            if is_border && start < keyword {
                found.clear();
            } else if is_border && !found.is_empty() || content.starts_with("kind:") && start > keyword {
                break;
            }
            self.read_to = start + whole.len();
            if data_depth.is_some_and(|data| depth > data) {
                found.extend(entry_value(content).map(|value| Span::over(text, value)));
            } else {
                data_depth = matches!(content, "data:" | "stringData:").then_some(depth);
            }
        }
        spans.append(&mut found);
    }
}

fn entry_value(entry: &str) -> Option<&str> {
    let value = entry.split_once(": ")?.1.trim().trim_matches(['"', '\'']);
    let is_data = value.len() >= SHORTEST_VALUE && !value.contains(' ');
    (is_data && value::is_random(value)).then_some(value)
}
