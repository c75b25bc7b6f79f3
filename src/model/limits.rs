//! What the server accepts. Each is far above what agents really send.

/// Of one upload, on the wire and expanded alike.
pub const UPLOAD_BYTES: usize = 256 << 20;
pub const UPLOAD_EVENTS: usize = 1_000_000;
/// Of any other request body.
pub const BODY_BYTES: usize = 8 << 20;
/// Of a session's name-like fields, such as its id, project or branch.
pub const NAME_BYTES: usize = 512;
/// Postgres cannot index a value much longer.
pub const PATH_BYTES: usize = 2048;
pub const QUERY_BYTES: usize = 32 << 10;
/// A longer query is searched by its first words.
pub const QUERY_WORDS: usize = 128;
/// Parentheses nested deeper are text.
pub const QUERY_NESTING: usize = 16;
/// Rows in one page of any list.
pub const PAGE: usize = 10_000;
pub const FIELDS: usize = 50;
pub const BUCKETS: usize = 10;
