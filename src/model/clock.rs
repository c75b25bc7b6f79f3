//! The one place where the time is read.

use std::sync::LazyLock;

use chrono::{TimeDelta, Utc};

use super::Timestamp;

/// For tests: the process's clock starts at this time, and runs on from there.
const START: &str = "LONGHOUSE_TEST_NOW";

static SHIFT: LazyLock<TimeDelta> = LazyLock::new(|| {
    let start = std::env::var(START).ok().and_then(|time| time.parse::<Timestamp>().ok());
    start.map(|start| start.utc() - system_time()).unwrap_or_default()
});

#[expect(clippy::disallowed_methods)]
fn system_time() -> chrono::DateTime<Utc> {
    Utc::now()
}

impl Timestamp {
    pub fn now() -> Self {
        let shift = *SHIFT;
        (system_time() + shift).into()
    }
}
