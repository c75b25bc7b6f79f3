//! Where in which pack an event's text is.

use std::io;
use std::sync::{Arc, OnceLock};

use super::compression::decompress;

#[derive(Clone, Default, sqlx::FromRow)]
pub(super) struct BodyPlace {
    pub pack: i64,
    pub start: i64,
    pub size: i64,
    #[sqlx(skip)]
    pub fetched: Option<Arc<Pack>>,
}

/// Unpacked when it is first read, which may be on another thread than the query's.
pub(super) struct Pack {
    packed: Vec<u8>,
    unpacked: OnceLock<Option<Vec<u8>>>,
}

impl Pack {
    pub fn new(packed: Vec<u8>) -> Self {
        Self { packed, unpacked: OnceLock::new() }
    }
}

impl BodyPlace {
    pub fn json(&self) -> io::Result<&[u8]> {
        // The event was deleted or replaced between the two queries that read it.
        let Some(pack) = &self.fetched else { return Ok(b"{}") };
        let bytes = pack.unpacked.get_or_init(|| decompress(&pack.packed).ok()).as_deref();
        let json =
            bytes.and_then(|bytes| bytes.get(self.start as usize..)?.get(..self.size as usize));
        json.ok_or_else(|| io::Error::other("an event's stored text is damaged"))
    }
}
