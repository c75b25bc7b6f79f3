//! Where a session's latest turns began, so that a rewind can say which events it takes back.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::Stretch;

/// Bounds a parser's state. A rewind past these is not noticed.
const REMEMBERED: usize = 256;

#[derive(Default, Serialize, Deserialize)]
pub struct Turns {
    /// Those that are current, in order.
    starts: VecDeque<Start>,
    undone: Vec<Stretch>,
}

/// A hash of the turn's name, and its position. A pair, since every checkpoint repeats them.
#[derive(Serialize, Deserialize)]
struct Start(u32, i64);

fn hashed(name: &str) -> u32 {
    xxh3_64(name.as_bytes()) as u32
}

impl Turns {
    /// `name` is whatever a rewind will know the turn by.
    pub fn begin(&mut self, name: &str, position: i64) {
        if self.starts.len() == REMEMBERED {
            self.starts.pop_front();
        }
        self.starts.push_back(Start(hashed(name), position));
    }

    pub fn is_current(&self, name: &str) -> bool {
        let name = hashed(name);
        self.starts.iter().any(|Start(own, _)| *own == name)
    }

    /// Takes back the turn of this name, if there is one, and all that follows up to `position`.
    pub fn rewind_to(&mut self, name: &str, position: i64) {
        let name = hashed(name);
        if let Some(index) = self.starts.iter().rposition(|Start(own, _)| *own == name) {
            self.rewind_by(self.starts.len() - index, position);
        }
    }

    /// Takes back the last `count` turns, up to `position`.
    pub fn rewind_by(&mut self, count: usize, position: i64) {
        let taken = self.starts.split_off(self.starts.len().saturating_sub(count));
        if let Some(&Start(_, from)) = taken.front() {
            self.undone.retain(|earlier| earlier.from < from);
            self.undone.push(Stretch { from, until: position });
        }
    }

    pub fn undone(&self) -> Vec<Stretch> {
        self.undone.clone()
    }
}

#[test]
fn a_rewind_takes_back_only_current_turns() {
    let mut turns = Turns::default();
    for (name, position) in [("a", 10), ("b", 20), ("c", 30)] {
        turns.begin(name, position);
    }
    turns.rewind_to("c", 40);
    turns.rewind_to("c", 41);
    assert_eq!(turns.undone(), [Stretch { from: 30, until: 40 }]);
    turns.begin("d", 40);
    turns.rewind_by(2, 50);
    assert_eq!(turns.undone(), [Stretch { from: 20, until: 50 }]);
}
