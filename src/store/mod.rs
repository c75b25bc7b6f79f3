//! All SQL. Each query is a method of [`Db`], written once for SQLite and Postgres.

mod activity;
mod checkpoints;
mod compression;
mod connect;
mod copy;
mod counters;
mod decisions;
mod devices;
mod event_row;
mod events;
mod facts;
mod feed;
mod forks;
#[expect(dead_code, reason = "nothing reads `Job::attempts`")]
mod jobs;
mod packs;
mod pgvector;
mod places;
mod removal;
mod sessions;
mod source;
mod sql;
mod tokens;
mod vectors;

pub use activity::ActivityFilter;
pub use connect::{OpenError, Store};
pub use decisions::{DecisionRow, NewDecision};
pub use event_row::{EventRow, KnownEvent, NewEvent, Order};
pub use events::EventFilter;
pub use feed::{Change, ChangeKind, FeedEntry, FeedPosition};
pub use forks::Gain;
pub use jobs::{Job, JobKind, Lease, NewJob};
pub use places::Place;
pub use sessions::{Details, Namer, Origin, SessionFilter, SessionRow};
pub use source::{BlockHead, SourceBlock};
pub use sql::{Db, Json};
pub use vectors::{Neighbour, VectorRow};

pub type Error = sqlx::Error;
pub type Result<T> = sqlx::Result<T>;

/// A stable hash of several texts, for use as a key.
pub fn hash_of(parts: &[&str]) -> i64 {
    let mut hash = 0;
    for part in parts {
        hash = xxhash_rust::xxh3::xxh3_64_with_seed(part.as_bytes(), hash ^ part.len() as u64);
    }
    hash as i64
}

pub fn random_number() -> i64 {
    let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
    (high ^ low) as i64
}
