//! Where a session's latest turns began, so that a rewind can say which events it takes back.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::Stretch;

/// Bounds a parser's state. A rewind past these is not noticed.
const REMEMBERED: usize = 256;

#[derive(Default, Serialize, Deserialize)]
pub struct Turns {
    /// In order. Undone ones stay, since the conversation may return to them.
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
        self.current_start(name).is_some()
    }

    fn current_start(&self, name: &str) -> Option<i64> {
        let name = hashed(name);
        let start = self.starts.iter().rfind(|Start(own, at)| *own == name && !self.is_undone(*at));
        start.map(|Start(_, at)| *at)
    }

    pub fn is_undone(&self, position: i64) -> bool {
        self.undone.iter().any(|stretch| stretch.contains(position))
    }

    pub fn has_undone(&self) -> bool {
        !self.undone.is_empty()
    }

    /// Takes back the turn of this name, if there is one, and all that follows up to `position`.
    pub fn rewind_to(&mut self, name: &str, position: i64) {
        if let Some(from) = self.current_start(name) {
            self.undo(Stretch { from, until: position });
        }
    }

    /// Takes back the last `count` turns, up to `position`.
    pub fn rewind_by(&mut self, count: usize, position: i64) {
        let starts = self.starts.iter().rev().map(|Start(_, at)| *at);
        if let Some(from) = starts.filter(|at| !self.is_undone(*at)).take(count).last() {
            self.undo(Stretch { from, until: position });
        }
    }

    fn undo(&mut self, stretch: Stretch) {
        self.undone.retain(|earlier| earlier.from < stretch.from);
        self.undone.push(stretch);
    }

    /// The conversation is now a line of records that begins at `root` and passes by `beside`.
    /// What it passes by within a turn, such as a parallel result, is not undone.
    pub fn return_to(&mut self, root: i64, beside: Vec<Stretch>) {
        let was_undone = std::mem::take(&mut self.undone);
        let earlier = was_undone.iter().filter(|it| it.from < root);
        self.undone.extend(earlier.map(|it| Stretch { until: it.until.min(root), ..*it }));
        let holds_turn = |stretch: &Stretch| {
            self.starts.iter().any(|Start(_, at)| stretch.contains(*at))
                || was_undone.iter().any(|it| stretch.contains(it.from))
        };
        self.undone.extend(beside.into_iter().filter(|it| it.from > root && holds_turn(it)));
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
