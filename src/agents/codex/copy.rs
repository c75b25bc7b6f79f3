//! Where the records end that an older fork or subagent repeats of its parent. They were written in
//! one go, with new times, and nothing marks the last of them.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::records::Payload;
use crate::agents::slots::SLOTS_PER_RECORD;
use crate::model::{Stretch, Timestamp};

/// Copying never pauses for so long, and a person or a model hardly ever takes less.
const PAUSE_MICROS: i64 = 1_000_000;

#[derive(Default, Serialize, Deserialize)]
pub struct CopiedHistory {
    /// The position that it reaches up to, or 0.
    until: i64,
    is_under_way: bool,
    /// Where a turn began that is unfinished, and may be the thread's own first.
    doubtful_turn: Option<i64>,
}

impl CopiedHistory {
    /// The parent's header comes first.
    pub fn begin(&mut self) {
        self.is_under_way = true;
    }

    /// Takes in a record of the thread `own_id`, with the time of the one before it.
    pub fn follow(
        &mut self,
        own_id: &str,
        payload: &Payload,
        position: i64,
        [before, at]: [Option<Timestamp>; 2],
    ) {
        let kind = payload.kind.as_deref().unwrap_or_default();
        let starts_turn = kind == "task_started";
        let is_older = || Some(made_at(payload.turn_id.as_deref()?)? < made_at(own_id)?);
        let is_older = starts_turn.then(is_older).flatten();
        let pause =
            before.zip(at).map_or(0, |(one, next)| next.micros().saturating_sub(one.micros()));
        match is_older {
            Some(is_older) => {
                if self.is_under_way {
                    self.until = position;
                }
                (self.is_under_way, self.doubtful_turn) = (is_older, None);
            }
            None if !self.is_under_way => {}
            None if pause >= PAUSE_MICROS => {
                self.until = self.doubtful_turn.filter(|_| !starts_turn).unwrap_or(position);
                self.is_under_way = false;
            }
            None if starts_turn => self.doubtful_turn = Some(position),
            None if matches!(kind, "task_complete" | "turn_aborted") => self.doubtful_turn = None,
            None => {}
        }
        if self.is_under_way {
            self.until = self.doubtful_turn.unwrap_or(position + SLOTS_PER_RECORD);
        }
    }

    pub fn is_under_way(&self) -> bool {
        self.is_under_way
    }

    pub fn stretch(&self) -> Option<Stretch> {
        (self.until > 0).then_some(Stretch { from: 0, until: self.until })
    }
}

/// The ids of threads and turns begin with the millisecond in which they were made.
fn made_at(id: &str) -> Option<u128> {
    const BITS_AFTER_TIME: u32 = 80;
    let id = Uuid::try_parse(id).ok().filter(|id| id.get_version_num() == 7)?;
    Some(id.as_u128() >> BITS_AFTER_TIME)
}
