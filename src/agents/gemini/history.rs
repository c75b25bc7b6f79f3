//! The order of a log's messages, which are written again when they change, and under new ids when
//! the conversation is compressed.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::agents::slots::SLOTS_PER_RECORD;
use crate::model::Stretch;

const REMEMBERED_MESSAGES: usize = 2048;
/// Enough of a message's start to know it by.
const COMPARED_BYTES: usize = 512;

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    latest: VecDeque<Seen>,
    forgotten: i64,
    undone: Vec<Stretch>,
}

/// Hashes of a message's id and of its text. A pair, since every checkpoint repeats them.
#[derive(Serialize, Deserialize)]
struct Seen(u64, TextHash);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TextHash(u32);

impl TextHash {
    /// Leaves out white space, since a copy may be split into other parts.
    pub fn of(author: &str, text: &str) -> Self {
        let letters = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
        let start: Vec<u8> = author.bytes().chain(letters).take(COMPARED_BYTES).collect();
        Self(xxh3_64(&start) as u32)
    }
}

impl History {
    pub fn has(&self, id: &str) -> bool {
        self.index_of(id).is_some()
    }

    pub fn next_number(&self) -> i64 {
        self.forgotten + self.latest.len() as i64
    }

    /// A message that is written again keeps its number.
    pub fn number(&mut self, id: &str, text: TextHash) -> i64 {
        if let Some(index) = self.index_of(id) {
            self.latest[index].1 = text;
            return self.forgotten + index as i64;
        }
        if self.latest.len() == REMEMBERED_MESSAGES {
            self.latest.pop_front();
            self.forgotten += 1;
        }
        self.latest.push_back(Seen(xxh3_64(id.as_bytes()), text));
        self.next_number() - 1
    }

    /// Whether a message numbered below `before` has this text. It then goes by the new id.
    pub fn take_as_copy(&mut self, id: &str, text: TextHash, before: i64) -> bool {
        let count = usize::try_from(before - self.forgotten).unwrap_or(0);
        let original = self.latest.iter_mut().take(count).rfind(|Seen(_, own)| *own == text);
        original.map(|Seen(own, _)| *own = xxh3_64(id.as_bytes())).is_some()
    }

    /// Takes back this message and all that follow it.
    pub fn rewind_to(&mut self, id: &str) {
        let Some(index) = self.index_of(id) else { return };
        let from = (self.forgotten + index as i64) * SLOTS_PER_RECORD;
        self.undone.retain(|earlier| earlier.from < from);
        self.undone.push(Stretch { from, until: self.next_number() * SLOTS_PER_RECORD });
    }

    pub fn undone(&self) -> Vec<Stretch> {
        self.undone.clone()
    }

    fn index_of(&self, id: &str) -> Option<usize> {
        let hash = xxh3_64(id.as_bytes());
        self.latest.iter().rposition(|Seen(own, _)| *own == hash)
    }
}
