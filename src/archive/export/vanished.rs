//! Finds where the lines that a log has lost belong among those that it has: each goes after the
//! line that it followed. A record that is still there in another form is not lost.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::source::{in_place_of_damaged, push_line};
use crate::agents::record_identity;
use crate::store::{BlockHead, Store};
use crate::wire::{Result, blocking};

/// By the number of the current line that they follow, which is 0 for those that come first.
pub type Vanished = BTreeMap<i64, String>;

/// An identity, and how many lines before this one have it too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Record {
    identity: u64,
    repeats: u32,
}

struct Line {
    number: i64,
    record: Record,
}

/// The log as it was at one time.
#[derive(Default)]
struct Version {
    lines: Vec<Line>,
    repeats: HashMap<u64, u32>,
}

impl Version {
    fn push(&mut self, number: i64, identity: u64) -> Record {
        let repeats = self.repeats.entry(identity).and_modify(|count| *count += 1).or_default();
        let record = Record { identity, repeats: *repeats };
        self.lines.push(Line { number, record });
        record
    }

    /// What it had in common with the version before it, which differed from this line on.
    fn before(&self, line: i64) -> Self {
        let mut start = Self::default();
        // Otherwise the numbers are the byte offsets of another shipper.
        if self.lines.iter().any(|it| it.number + 1 == line) {
            for Line { number, record } in self.lines.iter().filter(|it| it.number < line) {
                start.push(*number, record.identity);
            }
        }
        start
    }
}

struct Entry {
    record: Record,
    text: Text,
}

enum Text {
    AtLine(i64),
    Vanished(String),
}

/// The blocks are those of one file. Goes back through its versions, from the latest.
pub async fn vanished_lines(
    store: &Store,
    current: &[BlockHead],
    mut superseded: Vec<BlockHead>,
) -> Result<Vanished> {
    let (mut version, mut merged) = (Version::default(), Vec::new());
    for head in current {
        for ReadLine { number, identity, .. } in read(store, *head).await? {
            merged
                .push(Entry { record: version.push(number, identity), text: Text::AtLine(number) });
        }
    }
    superseded.sort_by_key(|head| (head.rewrite, head.first));
    let is_same_version =
        |one: &BlockHead, next: &BlockHead| one.rewrite == next.rewrite && one.last < next.first;
    for blocks in Vec::from_iter(superseded.chunk_by(is_same_version)).into_iter().rev() {
        version = version.before(blocks[0].first);
        let known: HashSet<Record> = merged.iter().map(|entry| entry.record).collect();
        let mut previous = version.lines.last().map(|line| line.record);
        let mut lost = HashMap::<Option<Record>, Vec<Entry>>::new();
        for head in blocks {
            for ReadLine { number, identity, text } in read(store, *head).await? {
                match version.push(number, identity) {
                    record if known.contains(&record) => previous = Some(record),
                    record => lost
                        .entry(previous)
                        .or_default()
                        .push(Entry { record, text: Text::Vanished(text) }),
                }
            }
        }
        let later = std::mem::replace(&mut merged, lost.remove(&None).unwrap_or_default());
        for entry in later {
            let following = lost.remove(&Some(entry.record)).unwrap_or_default();
            merged.extend([entry].into_iter().chain(following));
        }
    }
    Ok(by_current_line(merged))
}

fn by_current_line(merged: Vec<Entry>) -> Vanished {
    let (mut vanished, mut line) = (Vanished::new(), 0);
    for entry in merged {
        match entry.text {
            Text::AtLine(number) => line = number,
            Text::Vanished(text) => push_line(vanished.entry(line).or_default(), &text),
        }
    }
    vanished
}

struct ReadLine {
    number: i64,
    identity: u64,
    text: String,
}

async fn read(store: &Store, head: BlockHead) -> Result<Vec<ReadLine>> {
    let Some(block) = store.read().await?.block(&head).await? else { return Ok(Vec::new()) };
    blocking(move || {
        let lines = block.lines().unwrap_or_else(|_| vec![(head.last, in_place_of_damaged(&head))]);
        let read = |(number, text): (i64, String)| ReadLine {
            number,
            identity: record_identity(&text),
            text,
        };
        Ok(lines.into_iter().map(read).collect())
    })
    .await
}
