//! Notices turns that an agent deleted from the end of a document after they were read. The archive
//! still has them, so they are marked as undone, and what takes their place is put after them.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::documents::{Draft, GROWING_SESSIONS};
use super::files::fingerprint;
use super::slots::SLOTS_PER_RECORD;
use crate::model::{Event, Stretch, Timestamp};

#[derive(Default, Serialize, Deserialize)]
pub struct Dropped {
    /// Of the sessions that were read last.
    ends: VecDeque<End>,
    /// For each session that has any, in order.
    gaps: BTreeMap<u64, Vec<Stretch>>,
}

/// A session's last record.
#[derive(Serialize, Deserialize)]
struct End {
    session: u64,
    record: u64,
    at: Option<Timestamp>,
    until: i64,
}

impl Dropped {
    pub fn make_room_in(&mut self, draft: &mut Draft) {
        let session = fingerprint(&draft.session.provider_session_id);
        for gap in self.gaps.get(&session).into_iter().flatten() {
            open_gap(draft, *gap);
        }
        let known = self.ends.iter().position(|end| end.session == session);
        let end = known.and_then(|index| self.ends.remove(index)).filter(|_| draft.damaged == 0);
        if let Some(gap) = end.and_then(|end| end.gap_in(&draft.session.events)) {
            open_gap(draft, gap);
            self.gaps.entry(session).or_default().push(gap);
        }
        if let Some(last) = draft.session.events.last() {
            let (record, until) = (record_of(last), start_of(last) + SLOTS_PER_RECORD);
            self.ends.truncate(GROWING_SESSIONS - 1);
            self.ends.push_front(End { session, record, at: last.timestamp, until });
        }
    }
}

impl End {
    /// If this record is gone: from where the session now differs, to where it used to end.
    fn gap_in(&self, events: &[Event]) -> Option<Stretch> {
        if events.iter().rev().any(|event| record_of(event) == self.record) {
            return None;
        }
        let kept = events.iter().take_while(|event| event.timestamp <= self.at).last();
        let from = kept.map_or(0, |last| start_of(last) + SLOTS_PER_RECORD);
        (from < self.until).then_some(Stretch { from, until: self.until })
    }
}

fn record_of(event: &Event) -> u64 {
    fingerprint(event.key.as_deref().and_then(|key| key.rsplit_once('/')).map(|(id, _)| id))
}

fn start_of(event: &Event) -> i64 {
    event.position.unwrap_or_default() / SLOTS_PER_RECORD * SLOTS_PER_RECORD
}

fn open_gap(draft: &mut Draft, gap: Stretch) {
    let shift = |position: &mut i64| {
        if *position >= gap.from {
            *position = position.saturating_add(gap.until.saturating_sub(gap.from));
        }
    };
    let (events, findings) = (&mut draft.session.events, &mut draft.session.findings);
    // The archive has what this total stands for.
    let first_after = events.iter().position(|event| event.position >= Some(gap.from));
    if let Some(index) = first_after
        && events[index].position.is_some_and(|at| draft.totals_of_dropped.contains(&at))
    {
        events.remove(index);
    }
    events.iter_mut().filter_map(|event| event.position.as_mut()).for_each(shift);
    draft.totals_of_dropped.iter_mut().for_each(shift);
    for stretch in &mut findings.undone {
        shift(&mut stretch.from);
        shift(&mut stretch.until);
    }
    findings.undone.push(gap);
}
