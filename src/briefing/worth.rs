//! What each line is worth when not all fit. A session's lines are scaled by how recent it is, and
//! the items of a list by their place in it.

/// Naming a session comes before all else.
pub const SESSION_NAMED: f32 = 100.0;
pub const SESSION_TITLED: f32 = 50.0;
pub const SHORT_SUMMARY: f32 = 5.0;
pub const UNFINISHED: f32 = 3.0;
pub const SESSION_IN_A_LINE: f32 = 2.5;
pub const LAST_COMMITS: f32 = 2.4;
pub const WHOLE_SUMMARY: f32 = 2.2;
pub const EXCHANGE: f32 = 2.0;
pub const SIMILAR: f32 = 2.0;
pub const TOOLS: f32 = 1.5;
pub const DECISION: f32 = 1.2;
pub const MORE_COMMITS: f32 = 1.1;
pub const HOT_FILES: f32 = 0.8;

/// Of an exchange's worth: with its result, if it is the last or any other, and at length.
pub const SHARE_WITH_LAST_RESULT: f32 = 0.95;
pub const SHARE_WITH_RESULT: f32 = 0.55;
pub const SHARE_AT_LENGTH: f32 = 0.3;

/// The first item of a list has `rank` 0.
pub fn of_item(worth: f32, rank: usize) -> f32 {
    worth / (1.0 + rank as f32)
}
