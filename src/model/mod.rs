//! Sessions, events, and the requests and responses of the API.

mod event;
pub mod json;
mod notes;
mod notice;
pub mod paths;
mod summary;
mod time;
mod upload;
mod words;

pub use event::*;
pub use json::RawJson;
pub use notes::*;
pub use notice::*;
pub use summary::*;
pub use time::*;
pub use upload::*;
pub use words::*;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
