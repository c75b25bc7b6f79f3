//! Drawing the help and the pickers over the screen.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Clear, List, ListState, Padding};

use super::frame::frame;
use super::keys::HELP;
use super::picker::Picker;
use super::state::{Overlay, State};
use super::text::{ACCENT, DIM};
use crate::present::safe;

pub fn draw(screen: &mut Frame, state: &State) {
    match &state.overlay {
        Some(Overlay::Help) => help(screen),
        Some(Overlay::Picker(picker)) => choices(screen, picker),
        None => {}
    }
}

/// Gives the room inside it.
fn window(screen: &mut Frame, title: &str, width: u16, height: u16) -> Rect {
    let area = screen.area().centered(Length(width + 4), Length(height + 2));
    let block = frame(title, true).padding(Padding::horizontal(1));
    screen.render_widget(Clear, area);
    screen.render_widget(&block, area);
    block.inner(area)
}

fn help(screen: &mut Frame) {
    let line = |(keys, effect): (&str, &'static str)| {
        Line::from(vec![Span::styled(format!("{keys:16}"), ACCENT), effect.into()])
    };
    let text = Text::from_iter(HELP.map(line));
    let area = window(screen, "Keys", text.width() as u16, HELP.len() as u16);
    screen.render_widget(text, area);
}

fn choices(screen: &mut Frame, picker: &Picker) {
    let area = window(screen, picker.title, 40, 12);
    let [top, rest] = Layout::vertical([Length(2), Fill(1)]).areas(area);
    let typed = match picker.typed.as_str() {
        "" => Span::styled("Type to narrow", DIM),
        typed => Span::raw(safe(typed)),
    };
    screen.render_widget(typed, top);
    let list = List::new(picker.offered().into_iter().map(|(label, _)| safe(&label)))
        .highlight_symbol("› ")
        .highlight_style(Style::new().reversed());
    let mut selection = ListState::default().with_selected(Some(picker.selected));
    screen.render_stateful_widget(list, rest, &mut selection);
}
