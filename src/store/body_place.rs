//! Where in which pack an event's text is.

use std::sync::{Arc, OnceLock};

use super::compression::decompress;
use super::damage::Noticed;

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
    pub noticed: Noticed,
}

impl Pack {
    pub fn new(packed: Vec<u8>, noticed: Noticed) -> Self {
        Self { packed, unpacked: OnceLock::new(), noticed }
    }
}

impl BodyPlace {
    /// Not yet checked.
    pub fn json(&self) -> Option<&[u8]> {
        let pack = self.fetched.as_ref()?;
        let bytes = pack.unpacked.get_or_init(|| decompress(&pack.packed).ok()).as_deref()?;
        bytes.get(self.start as usize..)?.get(..self.size as usize)
    }
}
