//! Keeps in order the events whose lines a log has lost. Each goes in the spare last position of the
//! record that it followed, where it is ahead of whatever took its place.

use std::collections::BTreeMap;

use crate::agents::SLOTS_PER_RECORD;
use crate::archive::edit::Edit;
use crate::model::{EventId, Listing, Stretch};
use crate::store::SessionRow;
use crate::wire::Result;

/// Before every record.
const FIRST_POSITION: i64 = -1;

impl Edit<'_> {
    /// Returns whether any had to be moved.
    pub(in crate::archive) async fn place_vanished(
        &mut self,
        session: &mut SessionRow,
        part: i64,
    ) -> Result<bool> {
        // This agent erases what it takes back, and that has been set aside as undone.
        if session.details.cuts.contains_key(&part) {
            return Ok(false);
        }
        let log = Stretch { from: FIRST_POSITION, until: Listing::LOG_END };
        let mut events = self.db.events_within(session.num, part, log).await?;
        events.sort_by_key(|event| event.id);
        let (mut spare, mut moves) = (FIRST_POSITION, BTreeMap::<i64, Vec<EventId>>::new());
        for event in events {
            if event.line.is_some() {
                let start = event.position - event.position.rem_euclid(SLOTS_PER_RECORD);
                spare = start + SLOTS_PER_RECORD - 1;
            } else if event.position != spare {
                moves.entry(spare).or_default().push(event.id);
            }
        }
        for (position, ids) in &moves {
            self.db.set_aside(ids, *position).await?;
            session.details.last_order = None;
        }
        Ok(!moves.is_empty())
    }
}
