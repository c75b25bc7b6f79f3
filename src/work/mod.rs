//! From events to facts, and from facts to the state of a project's work.

mod decisions;
mod episodes;
pub mod facts;
mod hot_files;
mod unfinished;

pub use self::decisions::{Decisions, decision_log};
pub use self::episodes::{Episode, episodes, fold_forks, recent_episodes};
pub use self::hot_files::hot_files;
pub use self::unfinished::{Inquiry, Unfinished};
