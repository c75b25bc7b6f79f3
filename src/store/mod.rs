//! All SQL. Each query is a method of [`Db`], written once for SQLite and Postgres.

mod activity;
mod checkpoints;
mod columns;
mod compression;
mod connect;
mod copy;
mod counters;
mod decisions;
mod devices;
mod error;
mod event_row;
mod events;
mod facts;
mod feed;
mod forks;
mod jobs;
mod keys;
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
pub use columns::Json;
pub use connect::{OpenError, Store};
pub use decisions::{DecisionRow, NewDecision};
pub use event_row::{EventRow, KnownEvent, NewEvent, Order};
pub use events::EventFilter;
pub use feed::{Change, ChangeKind, FeedEntry, FeedPosition};
pub use forks::Gain;
pub use jobs::{Job, JobKind, Lease, NewJob};
pub use keys::{hash_of, random_number};
pub use places::Place;
pub use sessions::{Details, Namer, Origin, SessionFilter, SessionRow};
pub use source::{BlockHead, SourceBlock};
pub use sql::Db;
pub use vectors::{Neighbour, VectorRow};

pub type Error = sqlx::Error;
pub type Result<T> = sqlx::Result<T>;
