//! How bulk is compressed.

use std::cell::RefCell;
use std::io;

use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{self, CCtx, CParameter, DCtx};

/// Higher levels cost more time than they save space.
const LEVEL: i32 = 2;
/// The level's own window and table are too small to remember a prefix of a megabyte. The checksum
/// tells if a frame is ever unpacked with another prefix than its own.
const AFTER_PREFIX: [CParameter; 5] = [
    CParameter::CompressionLevel(LEVEL),
    CParameter::WindowLog(23),
    CParameter::HashLog(17),
    CParameter::MinMatch(7),
    CParameter::ChecksumFlag(true),
];

thread_local! {
    static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) };
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// Whether a frame ends with a checksum of what it holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Checksum {
    Whole,
    /// Its parts have checks of their own, so that one which is damaged does not cost the others.
    None,
}

pub fn compress(bytes: &[u8], checksum: Checksum) -> io::Result<Vec<u8>> {
    COMPRESSOR.with_borrow_mut(|slot| {
        let compressor = match slot {
            Some(compressor) => compressor,
            None => slot.insert(Compressor::new(LEVEL)?),
        };
        compressor.include_checksum(checksum == Checksum::Whole)?;
        let mut packed = compressor.compress(bytes)?;
        packed.shrink_to_fit();
        Ok(packed)
    })
}

pub fn decompress(packed: &[u8]) -> io::Result<Vec<u8>> {
    let mut bytes = room_for(packed)?;
    DECOMPRESSOR.with_borrow_mut(|it| it.decompress_to_buffer(packed, &mut bytes))?;
    Ok(bytes)
}

/// As RFC 8878 lays out a frame's header.
pub fn has_checksum(packed: &[u8]) -> bool {
    const DESCRIPTOR: usize = 4;
    const CHECKSUM_FLAG: u8 = 1 << 2;
    packed.get(DESCRIPTOR).is_some_and(|descriptor| descriptor & CHECKSUM_FLAG != 0)
}

/// Whatever `prefix` holds too takes almost no space.
pub fn compress_after(prefix: &[u8], bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut context = CCtx::create();
    for parameter in AFTER_PREFIX {
        context.set_parameter(parameter).map_err(failure)?;
    }
    context.ref_prefix(prefix).map_err(failure)?;
    let mut packed = Vec::with_capacity(zstd_safe::compress_bound(bytes.len()));
    context.compress2(&mut packed, bytes).map_err(failure)?;
    packed.shrink_to_fit();
    Ok(packed)
}

pub fn decompress_after(prefix: &[u8], packed: &[u8]) -> io::Result<Vec<u8>> {
    let (mut context, mut bytes) = (DCtx::create(), room_for(packed)?);
    context.ref_prefix(prefix).map_err(failure)?;
    context.decompress(&mut bytes, packed).map_err(failure)?;
    Ok(bytes)
}

pub fn unpacked_size(packed: &[u8]) -> Option<usize> {
    let size = zstd_safe::get_frame_content_size(packed).ok()??;
    Some(u32::try_from(size).ok()? as usize)
}

/// A damaged frame may claim any size.
fn room_for(packed: &[u8]) -> io::Result<Vec<u8>> {
    let mut room = Vec::new();
    room.try_reserve_exact(unpacked_size(packed).ok_or(io::ErrorKind::InvalidData)?)?;
    Ok(room)
}

fn failure(code: zstd_safe::ErrorCode) -> io::Error {
    io::Error::other(zstd_safe::get_error_name(code))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_saves_its_space_and_another_prefix_is_refused() {
        let noise = |seed: u64| -> Vec<u8> {
            let hash = |at: u64| xxhash_rust::xxh3::xxh3_64_with_seed(&at.to_le_bytes(), seed);
            (0..50_000).flat_map(|at| hash(at).to_le_bytes()).collect()
        };
        let text = [b"before ", &noise(1)[..], b" after"].concat();
        let packed = compress_after(&noise(1), &text).unwrap();
        assert!(packed.len() < 1000, "{} bytes", packed.len());
        assert_eq!(decompress_after(&noise(1), &packed).unwrap(), text);
        assert!(decompress_after(&noise(2), &packed).is_err());
        assert!(decompress_after(&[], &packed).is_err());
    }
}
