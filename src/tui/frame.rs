//! The border around a pane or a window.

use ratatui::text::Span;
use ratatui::widgets::{Block, BorderType};

use super::text::{ACCENT, BOLD, DIM};
use crate::present::safe;

pub fn frame(title: &str, is_focused: bool) -> Block<'static> {
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(if is_focused { ACCENT } else { DIM })
        .title(Span::styled(format!(" {} ", safe(title)), BOLD.not_dim()))
}
