//! What is read from a log at a time.

use crate::model::Upload;

pub const PIECE_BYTES: usize = 2 << 20;

pub type Pieces = Box<dyn Iterator<Item = anyhow::Result<Piece>> + Send>;

/// A few megabytes at most of one session, unless a single record is larger. The pieces of one log
/// may belong to different sessions.
#[derive(Debug, Default)]
pub struct Piece {
    /// Every event has a `key` and a `position`. `None` if what was read is not part of a session.
    pub upload: Option<Upload>,
    /// JSON from which a connector goes on after this piece.
    pub state: Option<String>,
    /// No piece follows this one. A log that never says so is read again by every scan.
    pub is_last: bool,
    /// Records that could not be read.
    pub damaged: u64,
}
