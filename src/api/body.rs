//! Reads request bodies within limits on their size, their pace and the memory that all of them take.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use futures::StreamExt;
use tokio::time::{Instant, timeout_at};

use crate::model::limits;
use crate::wire::{Error, Result};

// Memory is the process's, so these are too.
pub(super) static UPLOADS: Pool = Pool::new("uploads", limits::UPLOAD_BYTES_AT_ONCE, 0);
/// Ordinary requests fit in the allowance, so large ones that stall cannot shut them out.
static OTHERS: Pool = Pool::new("other request bodies", limits::BODY_BYTES_AT_ONCE, 64 << 10);

/// The memory that the bodies of one kind may take together.
pub(super) struct Pool {
    kind: &'static str,
    limit: usize,
    /// What each body may take without being counted.
    allowance: usize,
    taken: Mutex<usize>,
}

/// One body's share of a pool, which it gives back when it is dropped.
pub(super) struct Room {
    pool: &'static Pool,
    needed: usize,
    held: usize,
}

impl Pool {
    const fn new(kind: &'static str, limit: usize, allowance: usize) -> Self {
        Self { kind, limit, allowance, taken: Mutex::new(0) }
    }

    pub fn room(&'static self) -> Room {
        Room { pool: self, needed: 0, held: 0 }
    }
}

impl Room {
    /// A refusal gives back the whole share in the same step. Otherwise bodies that fill the pool
    /// together would all be refused, and again when they are retried together.
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        let Pool { kind, limit, allowance, taken } = self.pool;
        self.needed = self.needed.saturating_add(bytes);
        let wanted = self.needed.saturating_sub(*allowance).min(*limit);
        let mut taken = taken.lock().unwrap_or_else(PoisonError::into_inner);
        *taken -= std::mem::take(&mut self.held);
        if *taken + wanted > *limit {
            let limit = spelt(*limit);
            return Err(Error::Busy(format!(
                "{kind} under way have reached the limit of {limit} together; try again"
            )));
        }
        *taken += wanted;
        self.held = wanted;
        Ok(())
    }

    pub async fn read(&mut self, body: Body, limit: usize) -> Result<Vec<u8>> {
        let deadline = Instant::now() + Duration::from_secs(limits::BODY_SECONDS);
        let (mut parts, mut bytes) = (body.into_data_stream(), Vec::new());
        loop {
            let pause = Instant::now() + Duration::from_secs(limits::BODY_PAUSE_SECONDS);
            let next = timeout_at(deadline.min(pause), parts.next()).await;
            let part = match next.map_err(|_| too_slow())? {
                Some(Ok(part)) if bytes.len() + part.len() <= limit => part,
                Some(Err(error)) if !error.to_string().contains("length limit") => {
                    return Err(Error::Malformed(format!(
                        "the body could not be read ({error}); check its Content-Encoding"
                    )));
                }
                Some(_) => return Err(too_large(limit)),
                None => return Ok(bytes),
            };
            self.grow(part.len())?;
            bytes.extend_from_slice(&part);
        }
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        *self.pool.taken.lock().unwrap_or_else(PoisonError::into_inner) -= self.held;
    }
}

/// Reads a body that is no upload.
pub async fn read_body(body: Body, limit: usize) -> Result<Vec<u8>> {
    OTHERS.room().read(body, limit).await
}

/// The MCP library would wait for a body for ever, so it is handed one that has been read.
pub async fn read_for_mcp(request: Request, next: Next) -> Result<Response> {
    let (parts, body) = request.into_parts();
    let mut room = OTHERS.room();
    let bytes = room.read(body, limits::MCP_BODY_BYTES).await?;
    Ok(next.run(Request::from_parts(parts, bytes.into())).await)
}

fn too_large(limit: usize) -> Error {
    let limit = spelt(limit);
    Error::TooLarge(format!(
        "the limit for this body is {limit}, compressed or expanded; send less at a time"
    ))
}

fn too_slow() -> Error {
    let (pause, whole) = (limits::BODY_PAUSE_SECONDS, limits::BODY_SECONDS);
    Error::Busy(format!(
        "the body came too slowly: the limit is {pause} s for a pause and {whole} s in all"
    ))
}

fn spelt(bytes: usize) -> String {
    match bytes >> 20 {
        0 => format!("{} KiB", bytes >> 10),
        mebibytes => format!("{mebibytes} MiB"),
    }
}

#[cfg(test)]
mod tests {
    use super::Pool;

    #[test]
    fn a_refused_body_makes_way_for_its_rival_at_once() {
        static POOL: Pool = Pool::new("bodies", 100, 0);
        let (mut first, mut second) = (POOL.room(), POOL.room());
        first.grow(50).unwrap();
        second.grow(50).unwrap();
        assert!(first.grow(1).is_err());
        second.grow(50).unwrap();
        drop(first);
        assert!(POOL.room().grow(1).is_err());
        drop(second);
        POOL.room().grow(100).unwrap();
    }

    #[test]
    fn a_full_pool_still_admits_what_fits_in_the_allowance() {
        static POOL: Pool = Pool::new("bodies", 100, 10);
        let (mut large, mut small) = (POOL.room(), POOL.room());
        large.grow(usize::MAX).unwrap();
        small.grow(10).unwrap();
        assert!(small.grow(1).is_err());
    }
}
