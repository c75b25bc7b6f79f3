//! What a caller is told when the database fails, and whether trying again can help.

use std::io::ErrorKind;

use rusqlite::ErrorCode;
use sqlx::error::DatabaseError;
use sqlx::sqlite::SqliteError;

use super::Damaged;
use crate::wire::Error;

/// Postgres's codes for a lost connection, a standby, a deadlock, a lack of room, a lock that is
/// taken, a shutdown, a failure of its system, and a key that another transaction added first.
const PASSING_ON_POSTGRES: [&str; 8] = ["08", "25", "40", "53", "55", "57", "58", "23505"];

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let cause = match &error {
            sqlx::Error::Database(refusal) => refusal.message().to_owned(),
            other => other.to_string(),
        };
        match may_pass(&error) {
            true => Self::Unavailable(format!("the database failed ({cause}); try again")),
            false => anyhow::anyhow!("the database failed ({cause})").into(),
        }
    }
}

impl From<Damaged> for Error {
    fn from(damaged: Damaged) -> Self {
        Self::Internal(damaged.into())
    }
}

/// SQLite cannot make sense of its file.
pub(super) fn is_corruption(error: &sqlx::Error) -> bool {
    let refusal = error.as_database_error().and_then(|it| it.try_downcast_ref::<SqliteError>());
    let code = refusal.and_then(|refusal| refusal.code()?.parse().ok());
    let code = code.map(|code| rusqlite::ffi::Error::new(code).code);
    matches!(code, Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
}

fn may_pass(error: &sqlx::Error) -> bool {
    use sqlx::Error::*;
    match error {
        Database(refusal) => may_be_lifted(refusal.as_ref()),
        Io(error) => error.kind() != ErrorKind::InvalidData,
        Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed | WorkerCrashed | BeginFailed => true,
        _ => false,
    }
}

fn may_be_lifted(refusal: &dyn DatabaseError) -> bool {
    use ErrorCode::*;
    let code = refusal.code().unwrap_or_default();
    if refusal.try_downcast_ref::<SqliteError>().is_none() {
        return PASSING_ON_POSTGRES.iter().any(|class| code.starts_with(class));
    }
    matches!(
        rusqlite::ffi::Error::new(code.parse().unwrap_or_default()).code,
        DatabaseBusy
            | DatabaseLocked
            | OutOfMemory
            | OperationInterrupted
            | SystemIoFailure
            | DiskFull
            | CannotOpen
            | FileLockingProtocolFailed
    )
}
