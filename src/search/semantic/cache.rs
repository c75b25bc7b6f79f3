//! Brute-force search over vectors held in memory, at a byte for each dimension.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::model::SessionNum;
use crate::store::{ChunkSource, Db, Neighbour, SessionFilter, VectorRow};
use crate::wire::Result;

const SESSIONS_AT_ONCE: usize = 64;

/// A cache of the database, checked against it by every search.
#[derive(Default)]
pub struct VectorCache(Mutex<HashMap<SessionNum, Arc<SessionVectors>>>);

#[derive(Default)]
pub struct SessionVectors {
    session: SessionNum,
    nonce: i64,
    chunks: Vec<Chunk>,
    /// The vectors, end to end.
    bytes: Vec<u8>,
}

struct Chunk {
    source: ChunkSource,
    /// Of its vector.
    length: f32,
}

impl VectorCache {
    fn held(&self) -> MutexGuard<'_, HashMap<SessionNum, Arc<SessionVectors>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn forget(&self, sessions: &[SessionNum]) {
        let mut held = self.held();
        for session in sessions {
            held.remove(session);
        }
    }

    /// The vectors of the sessions that pass the filter. Reads only those that have changed.
    pub async fn current(
        &self,
        db: &mut Db,
        model: &str,
        filter: &SessionFilter,
    ) -> Result<Vec<Arc<SessionVectors>>> {
        let nonces = db.vector_nonces(model, filter).await?;
        let (mut current, mut outdated) = (Vec::new(), Vec::new());
        {
            let held = self.held();
            for (session, nonce) in nonces {
                match held.get(&session).filter(|known| known.nonce == nonce) {
                    Some(known) => current.push(known.clone()),
                    None => outdated.push((session, nonce)),
                }
            }
        }
        for outdated in outdated.chunks(SESSIONS_AT_ONCE) {
            let nums = outdated.iter().map(|(session, _)| *session).collect();
            let rows = db.vectors_of(model, nums).await?;
            for &(session, nonce) in outdated {
                let own: Vec<_> = rows.iter().filter(|row| row.session == session).collect();
                let read = Arc::new(SessionVectors::new(session, nonce, &own));
                self.held().insert(session, read.clone());
                current.push(read);
            }
        }
        Ok(current)
    }
}

impl SessionVectors {
    fn new(session: SessionNum, nonce: i64, rows: &[&VectorRow]) -> Self {
        Self {
            session,
            nonce,
            chunks: rows
                .iter()
                .map(|row| Chunk { source: row.source, length: length(&row.vector) })
                .collect(),
            bytes: rows.iter().map(|row| row.vector.as_slice()).collect::<Vec<_>>().concat(),
        }
    }
}

/// Nearest first.
pub fn nearest(sessions: &[Arc<SessionVectors>], query: &[u8], limit: usize) -> Vec<Neighbour> {
    let query_length = length(query);
    let mut found = Vec::new();
    for held in sessions.iter().filter(|held| held.bytes.len() == held.chunks.len() * query.len()) {
        let vectors = held.bytes.chunks_exact(query.len().max(1));
        found.extend(held.chunks.iter().zip(vectors).map(|(&Chunk { source, length }, vector)| {
            Neighbour {
                session: held.session,
                source,
                similarity: dot(vector, query) / (length * query_length),
            }
        }));
    }
    let order = |one: &Neighbour, other: &Neighbour| {
        other.similarity.total_cmp(&one.similarity).then(one.source.cmp(&other.source))
    };
    if found.len() > limit {
        found.select_nth_unstable_by(limit, order);
        found.truncate(limit);
    }
    found.sort_by(order);
    found
}

/// Signed bytes, scaled to fill their range. Only a vector's direction is ever used.
pub fn quantise(vector: &[f32]) -> Vec<u8> {
    let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    vector.iter().map(|value| (value / largest * 127.0).round() as i8 as u8).collect()
}

/// Undoes [`quantise`], giving a vector of length 1.
pub fn direction(vector: &[u8]) -> Vec<f32> {
    let length = length(vector);
    vector.iter().map(|byte| f32::from(*byte as i8) / length).collect()
}

pub fn cosine(one: &[u8], other: &[u8]) -> f32 {
    dot(one, other) / (length(one) * length(other))
}

/// Never 0, so that it can be divided by.
fn length(vector: &[u8]) -> f32 {
    dot(vector, vector).sqrt().max(1.0)
}

/// In blocks of a fixed size, which the compiler turns into wide instructions.
fn dot(one: &[u8], other: &[u8]) -> f32 {
    let block = |one: &[u8], other: &[u8]| -> i32 {
        one.iter().zip(other).map(|(a, b)| i32::from(*a as i8) * i32::from(*b as i8)).sum()
    };
    let ((ones, one_rest), (others, other_rest)) = (one.as_chunks::<32>(), other.as_chunks::<32>());
    let blocks = ones.iter().zip(others).map(|(one, other)| block(one, other));
    blocks.fold(block(one_rest, other_rest), i32::wrapping_add) as f32
}

#[test]
fn a_byte_for_each_dimension_keeps_the_angle() {
    let wave = |phase: f32| {
        quantise(&(0..384).map(|step| (step as f32 + phase).sin()).collect::<Vec<_>>())
    };
    assert!((cosine(&wave(0.0), &wave(1.0)) - 1_f32.cos()).abs() < 0.005);
    assert_eq!(cosine(&wave(0.0), &quantise(&[0.0; 384])), 0.0);
}
