//! Tells whether two lines of a log are the same record, though one was edited or redacted.

use serde::Deserialize;
use serde_json::value::RawValue;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::files::without_padding;

/// What agents name their records by.
#[derive(Deserialize)]
struct Names<'a> {
    #[serde(borrow)]
    uuid: Option<&'a RawValue>,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    timestamp: Option<&'a RawValue>,
    #[serde(borrow, rename = "type")]
    kind: Option<&'a RawValue>,
}

/// A hash of a record's ids, time and kind; of its whole line if it has neither id nor time.
pub fn record_identity(line: &str) -> u64 {
    let line = without_padding(line);
    match serde_json::from_str::<Names>(line) {
        Ok(Names { uuid, id, timestamp, kind }) if uuid.or(id).or(timestamp).is_some() => {
            let names = [uuid, id, timestamp, kind].map(|name| name.map_or("", RawValue::get));
            names.iter().fold(0, |hash, name| xxh3_64_with_seed(name.as_bytes(), hash))
        }
        _ => xxh3_64(line.as_bytes()),
    }
}
