//! Stored text as terminal lines: harmless, wrapped by cells, with its matches marked.

use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use regex::Regex;

use crate::present::safe_lines;

// The terminal's own palette, so that they suit a light theme as well as a dark one.
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const DIM: Style = Style::new().add_modifier(Modifier::DIM);
pub const BOLD: Style = Style::new().add_modifier(Modifier::BOLD);
pub const MATCH: Style = Style::new().fg(Color::Black).bg(Color::Yellow);
pub const PROBLEM: Style = Style::new().fg(Color::Red);

pub fn cells(text: &str) -> usize {
    Span::raw(text).width()
}

/// Breaks at spaces where it can. A character is never split, whatever its width.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in safe_lines(text).replace('\t', "    ").lines() {
        let (mut line, mut used) = (String::new(), 0);
        for grapheme in Span::raw(paragraph).styled_graphemes(Style::new()) {
            let size = cells(grapheme.symbol);
            if used + size > width && !line.is_empty() {
                let is_space = grapheme.symbol == " ";
                let space =
                    line.rfind(' ').filter(|at| !is_space && !line[..*at].trim().is_empty());
                let rest = space.map(|at| line.split_off(at + 1)).unwrap_or_default();
                used = cells(&rest);
                lines.push(std::mem::replace(&mut line, rest));
                if is_space {
                    continue;
                }
            }
            line.push_str(grapheme.symbol);
            used += size;
        }
        lines.push(line);
    }
    lines
}

pub fn marked(text: &str, style: Style, matches: Option<&Regex>) -> Line<'static> {
    let (mut line, mut done) = (Line::default(), 0);
    for found in matches.into_iter().flat_map(|matches| matches.find_iter(text)) {
        line.push_span(Span::styled(text[done..found.start()].to_owned(), style));
        line.push_span(Span::styled(found.as_str().to_owned(), MATCH));
        done = found.end();
    }
    line.push_span(Span::styled(text[done..].to_owned(), style));
    line
}

#[test]
fn lines_break_at_spaces_and_between_wide_characters() {
    assert_eq!(wrap("one two three", 7), ["one two", "three"]);
    assert_eq!(wrap("潮汐表を直す", 5), ["潮汐", "表を", "直す"]);
    assert_eq!(wrap("\u{1b}[2Jab", 0), ["a", "b"]);
}
