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

pub fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    COMPRESSOR.with_borrow_mut(|slot| {
        let compressor = match slot {
            Some(compressor) => compressor,
            None => slot.insert(Compressor::new(LEVEL)?),
        };
        let mut packed = compressor.compress(bytes)?;
        packed.shrink_to_fit();
        Ok(packed)
    })
}

pub fn decompress(packed: &[u8]) -> io::Result<Vec<u8>> {
    let size = unpacked_size(packed)?;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(packed, size))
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
    let (mut context, mut bytes) = (DCtx::create(), Vec::with_capacity(unpacked_size(packed)?));
    context.ref_prefix(prefix).map_err(failure)?;
    context.decompress(&mut bytes, packed).map_err(failure)?;
    Ok(bytes)
}

fn unpacked_size(packed: &[u8]) -> io::Result<usize> {
    let size = zstd_safe::get_frame_content_size(packed).ok().flatten();
    Ok(size.filter(|&size| size <= u32::MAX.into()).ok_or(io::ErrorKind::InvalidData)? as usize)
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
