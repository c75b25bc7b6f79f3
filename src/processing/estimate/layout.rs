//! The format of the tables that `build.rs` writes. It compiles this file too.
//!
//! A vocabulary is three arrays: every token's bytes in order of rank, where each token starts, and
//! an open-addressing hash table. A character table is sorted `code point << 8 | class` entries,
//! each of which holds until the next. Numbers are little-endian `u32`.

/// A slot holds a rank in these low bits. The rest are from the hash, so that a miss seldom has to
/// read the token.
pub const RANK_MASK: u32 = (1 << 18) - 1;
pub const EMPTY_SLOT: u32 = u32::MAX;

pub const UPPER: u8 = 1;
pub const LOWER: u8 = 2;
pub const CASELESS: u8 = 4;
pub const MARK: u8 = 8;
pub const NUMBER: u8 = 16;
pub const SPACE: u8 = 32;

/// The first slot to try for a token, and the bits stored beside its rank.
pub fn place(token: &[u8], slot_count: usize) -> (usize, u32) {
    let hash = token.iter().fold(1, |hash: u64, &byte| {
        (hash.rotate_left(23) ^ u64::from(byte)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    });
    ((((hash >> 32) * slot_count as u64) >> 32) as usize, hash as u32 & !RANK_MASK)
}
