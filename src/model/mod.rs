//! Sessions, events, and the requests and responses of the API.
//!
//! A request's fields are also its command's flags, so each is described once.

mod access;
mod briefing;
mod browse;
mod calendar;
pub mod display;
mod event;
pub mod json;
pub mod limits;
mod notes;
mod notice;
pub mod patch;
pub mod paths;
mod recall;
mod report;
mod search;
mod session;
mod status;
mod summary;
mod time;
mod upload;
mod words;

pub use access::*;
pub use briefing::*;
pub use browse::*;
pub use calendar::*;
pub use event::*;
pub use json::RawJson;
pub use notes::*;
pub use notice::*;
pub use recall::*;
pub use report::*;
pub use search::*;
pub use session::*;
pub use status::*;
pub use summary::*;
pub use time::*;
pub use upload::*;
pub use words::*;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The items of a comma-separated parameter.
pub fn comma_list(list: Option<&str>) -> impl Iterator<Item = &str> {
    list.unwrap_or_default().split(',').map(str::trim).filter(|item| !item.is_empty())
}
