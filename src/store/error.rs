//! What a caller is told when the database fails.

use crate::wire::Error;

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let cause = match &error {
            sqlx::Error::Database(refusal) => refusal.message().to_owned(),
            other => other.to_string(),
        };
        Self::Unavailable(format!("the database failed ({cause}); try again"))
    }
}
