//! Reads logs of one JSON record per line: in pieces, from a checkpoint, and through damage.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use super::files::{is_compressed, lossy_text, open, without_padding};
use super::piece::{PIECE_BYTES, Piece, Pieces};
use super::slots::SLOTS_PER_RECORD;
use crate::model::json::mend_surrogates;
use crate::model::{Event, Findings, Listing, SourceLines, Stretch, Timestamp, Upload};

/// How much of the start, and of the end of what was read, is compared to notice a rewrite.
const SAMPLE_BYTES: u64 = 16 << 10;
/// Of the bookkeeping that is held back until the first message.
const MAX_PREAMBLE_BYTES: usize = 8 * PIECE_BYTES;
/// Bounds the search for whole records in a damaged line.
const SALVAGE_ATTEMPTS: usize = 64;

/// One agent's line format. The value is the parser's state, which is saved in checkpoints: keep
/// it small.
pub trait LineParser: Default + Serialize + DeserializeOwned + Send + 'static {
    /// A record may be written again, with the same keys, when it changes.
    const REVISES: bool = false;
    /// The agent rewinds by deleting the last lines.
    const DROPS_UNDONE: bool = false;

    /// Adds the events of one record, each with a key. An error means that the record is damaged,
    /// and must leave `self` and `events` as they were. `position` is that of its first event.
    fn record(
        &mut self,
        path: &Path,
        position: i64,
        json: &str,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<()>;

    /// The session's fields, or `None` if what was read so far is not a session.
    fn session(&self, path: &Path) -> Option<Upload>;

    /// Whether it holds words of the conversation for a record to come. A saved state comes back
    /// redacted, so it leaves out those that it needs exactly, and the checkpoint waits.
    fn holds_text(&self) -> bool {
        false
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Progress<P> {
    offset: u64,
    lines: u32,
    /// Of the bytes at both ends of what was read.
    sample: u64,
    parser: P,
}

pub fn read<P: LineParser>(path: &Path, state: Option<&str>) -> anyhow::Result<Pieces> {
    let saved = state.and_then(|state| serde_json::from_str::<Progress<P>>(state).ok());
    let is_past_end = |saved: &Progress<P>| path.metadata().is_ok_and(|it| it.len() < saved.offset);
    let has_shrunk = P::DROPS_UNDONE && saved.as_ref().is_some_and(is_past_end);
    let resumed = saved.filter(|progress| sample(path, progress.offset) == Some(progress.sample));
    let source: Box<dyn Read + Send> = match &resumed {
        Some(progress) => {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(progress.offset))?;
            Box::new(file)
        }
        None => open(path)?,
    };
    let mut reader = Reader {
        path: path.to_owned(),
        source: BufReader::with_capacity(64 << 10, source),
        state: state.filter(|_| resumed.is_some()).map(str::to_owned),
        is_listed: P::DROPS_UNDONE && resumed.is_none(),
        has_shrunk,
        progress: resumed.unwrap_or_default(),
    };
    let mut is_done = false;
    Ok(Box::new(std::iter::from_fn(move || {
        let piece = (!is_done).then(|| reader.piece())?;
        is_done = piece.as_ref().map_or(true, |piece| piece.is_last);
        Some(piece)
    })))
}

/// `None` if the log cannot be resumed at `offset`.
fn sample(path: &Path, offset: u64) -> Option<u64> {
    let mut file = File::open(path).ok().filter(|_| !is_compressed(path))?;
    let length = offset.min(SAMPLE_BYTES);
    let mut ends = vec![0; 2 * length as usize];
    let (start, end) = ends.split_at_mut(length as usize);
    file.read_exact(start).ok()?;
    file.seek(SeekFrom::Start(offset - length)).ok()?;
    file.read_exact(end).ok()?;
    Some(xxh3_64(&ends))
}

struct Reader<P> {
    path: PathBuf,
    source: BufReader<Box<dyn Read + Send>>,
    progress: Progress<P>,
    /// The latest from which reading can go on.
    state: Option<String>,
    /// The log may have been rewound, and has shown no damage that would explain a missing line.
    is_listed: bool,
    has_shrunk: bool,
}

impl<P: LineParser> Reader<P> {
    fn piece(&mut self) -> anyhow::Result<Piece> {
        let mut source = SourceLines { first_line: self.progress.lines + 1, text: String::new() };
        let mut piece = Piece::default();
        let mut events = Vec::new();
        let mut bytes = Vec::new();
        loop {
            bytes.clear();
            self.source.read_until(b'\n', &mut bytes)?;
            if !bytes.ends_with(b"\n") {
                piece.is_last = true;
                break;
            }
            self.progress.offset += bytes.len() as u64;
            piece.damaged += self.line(&bytes, &mut source.text, &mut events);
            // Bookkeeping before the first message waits for it, within reason.
            let is_full = source.text.len() >= PIECE_BYTES
                && (!events.is_empty() || source.text.len() >= MAX_PREAMBLE_BYTES);
            if is_full {
                break;
            }
        }
        // A log that is no session yet is read from the start next time, to keep all its lines.
        if self.progress.parser.session(&self.path).is_some()
            && !self.progress.parser.holds_text()
            && let Some(sample) = sample(&self.path, self.progress.offset)
        {
            self.progress.sample = sample;
            self.state = Some(serde_json::to_string(&self.progress)?);
        }
        piece.state.clone_from(&self.state);
        // A last line with no ending counts if it is whole, but the checkpoint stays before it.
        if piece.is_last && is_whole(&String::from_utf8_lossy(&bytes)) {
            piece.damaged += self.line(&bytes, &mut source.text, &mut events);
        } else if piece.is_last && !bytes.is_empty() {
            self.is_listed = false;
        }
        self.is_listed &= piece.damaged == 0;
        let listing = self.is_listed.then(|| self.listing(source.first_line, piece.is_last));
        if P::REVISES {
            keep_last_revisions(&mut events);
        }
        piece.upload = self.progress.parser.session(&self.path).map(|session| Upload {
            source: (!source.text.is_empty()).then_some(source),
            events,
            findings: Findings { listing, ..session.findings },
            ..session
        });
        Ok(piece)
    }

    fn listing(&self, first_line: u32, is_last: bool) -> Listing {
        let next = (i64::from(self.progress.lines) + 1) * SLOTS_PER_RECORD;
        let until = if is_last { Listing::LOG_END } else { next };
        let stretch = Stretch { from: i64::from(first_line) * SLOTS_PER_RECORD, until };
        Listing { stretch, has_shrunk: self.has_shrunk, totals: Vec::new() }
    }

    /// Returns how many records of the line are damaged.
    fn line(&mut self, bytes: &[u8], source: &mut String, events: &mut Vec<Event>) -> u64 {
        let line = lossy_text(bytes);
        source.push_str(&line);
        self.progress.lines = self.progress.lines.saturating_add(1);
        let json = mend_surrogates(without_padding(&line));
        let first = events.len();
        let start = i64::from(self.progress.lines) * SLOTS_PER_RECORD;
        let mut record =
            |json: &str| self.progress.parser.record(&self.path, start, json, events).is_ok();
        let damaged = if json.is_empty() || record(&json) { 0 } else { salvage(&json, record) };
        for (index, event) in (0..).zip(&mut events[first..]) {
            event.position.get_or_insert(start + index);
            event.line_number.get_or_insert(self.progress.lines);
        }
        damaged
    }
}

pub fn keep_last_revisions(events: &mut Vec<Event>) {
    let mut seen = HashSet::new();
    events.reverse();
    events.retain(|event| seen.insert(event.key.clone()));
    events.sort_by_key(|event| event.position);
}

fn is_whole(line: &str) -> bool {
    let json = without_padding(line);
    json.starts_with('{') && serde_json::from_str::<IgnoredAny>(json).is_ok()
}

/// Passes on the whole records of a line that holds several, or the remains of a cut one, and
/// returns 1 if anything else was there.
fn salvage(line: &str, mut record: impl FnMut(&str) -> bool) -> u64 {
    let mut rest = line;
    let mut is_damaged = false;
    let mut attempts = 0;
    while !rest.is_empty() && attempts < SALVAGE_ATTEMPTS {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>();
        if let Some(Ok(value)) = values.next() {
            let after = without_padding(&rest[values.byte_offset()..]);
            // An object nested in a cut record is followed by more of that record.
            if after.is_empty() || after.starts_with('{') {
                is_damaged |= !record(value.get());
                rest = after;
                continue;
            }
        }
        is_damaged = true;
        attempts += 1;
        rest = rest.match_indices("{\"").find(|(at, _)| *at > 0).map_or("", |(at, _)| &rest[at..]);
    }
    u64::from(is_damaged)
}

/// Keys for records that have no id: their kind, time and call, and which such record this is.
#[derive(Default, Serialize, Deserialize)]
pub struct Occurrences {
    /// The latest time so far, so that a clock which steps back cannot repeat a key.
    time: Option<Timestamp>,
    /// Each name, and how often it has been repeated at that time.
    seen: Vec<(String, u32)>,
}

impl Occurrences {
    /// A record's own id, or a key in its place.
    pub fn id_or_key(&mut self, id: Option<String>, time: Option<Timestamp>, name: &str) -> String {
        id.unwrap_or_else(|| self.key(time, name))
    }

    pub fn key(&mut self, time: Option<Timestamp>, name: &str) -> String {
        /// Bounds the state of a log in which every record has the same time.
        const REMEMBERED: usize = 64;
        if time > self.time {
            *self = Self { time, seen: Vec::new() };
        }
        let known = self.seen.iter().position(|(seen, _)| seen == name);
        let count = known.map_or(0, |index| self.seen.remove(index).1 + 1);
        if self.seen.len() == REMEMBERED {
            let once = self.seen.iter().position(|(name, _)| name.contains(':'));
            self.seen.remove(once.unwrap_or(0));
        }
        self.seen.push((name.to_owned(), count));
        format!("{name}@{}#{count}", self.time.unwrap_or_default().micros())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn salvaged(line: &str) -> (Vec<String>, u64) {
        let mut records = Vec::new();
        let damaged = salvage(line, |json| {
            records.push(json.to_owned());
            true
        });
        (records, damaged)
    }

    #[test]
    fn whole_records_are_salvaged() {
        let (a, b) = (r#"{"a":{"x":1}}"#, r#"{"b":2}"#);
        assert_eq!(salvaged(&format!("{a}\0\0{b}")), (vec![a.into(), b.into()], 0));
        assert_eq!(salvaged(&format!(r#"{{"cut":{{"x":1}},"y":"te{b}"#)), (vec![b.into()], 1));
        assert_eq!(salvaged("not json é"), (vec![], 1));
    }
}
