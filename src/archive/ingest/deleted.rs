//! Keeps the turns that an agent deleted from its log. They are moved to the spare last position of
//! the record before them, where they stay undone and out of the way of what took their place.

use std::collections::{BTreeSet, HashSet};

use super::Prepared;
use crate::agents::SLOTS_PER_RECORD;
use crate::archive::edit::Edit;
use crate::model::Listing;
use crate::store::{HeldEvent, SessionRow};
use crate::wire::Result;

/// Of one file. A real log has far fewer.
pub(super) const MOST_CUTS: usize = 2000;

impl Edit<'_> {
    /// Returns whether the upload showed any more events to be deleted.
    pub(super) async fn set_aside_deleted(
        &mut self,
        session: &mut SessionRow,
        upload: &mut Prepared,
    ) -> Result<bool> {
        let Some(listing) = upload.header.findings.listing.take() else { return Ok(false) };
        let part = upload.header.part;
        let mut cuts = session.details.cuts.get(&part).cloned().unwrap_or_default();
        let held = self.db.events_within(session.num, part, listing.stretch).await?;
        let cut = Cut::find(&held, upload, &listing, &cuts).filter(|_| cuts.len() < MOST_CUTS);
        if let Some(Cut { position, events }) = &cut {
            let ids = Vec::from_iter(events.iter().map(|event| event.id));
            self.db.set_aside(&ids, *position).await?;
            cuts.insert(*position);
            session.details.cuts.insert(part, cuts);
            session.details.last_order = None;
        }
        self.take_held_from_totals(session, upload).await?;
        Ok(cut.is_some())
    }
}

struct Cut<'a> {
    position: i64,
    events: Vec<&'a HeldEvent>,
}

impl<'a> Cut<'a> {
    fn find(
        held: &'a [HeldEvent],
        upload: &Prepared,
        listing: &Listing,
        earlier: &BTreeSet<i64>,
    ) -> Option<Self> {
        let listed: HashSet<i64> = upload.events.iter().map(|new| new.key).collect();
        let (kept, mut events): (Vec<_>, Vec<_>) =
            held.iter().partition(|event| listed.contains(&event.key));
        let latest = upload.events.iter().filter_map(|new| new.event.timestamp).max();
        let has_news = kept.len() < listed.len();
        events.retain(|event| {
            // An old copy of a log lacks events too, but only those later than its own.
            let is_overtaken = Some(event.at) < latest || (Some(event.at) == latest && has_news);
            (listing.has_shrunk || is_overtaken) && !is_of_other_log(event, upload)
        });
        let positions = events.iter().map(|event| event.position);
        let first = positions.filter(|position| !earlier.contains(position)).min()?;
        let last_kept = kept.iter().map(|event| event.position).filter(|at| *at < first).max();
        events.retain(|event| event.position >= first);
        Some(Self { position: cut_before(first, last_kept), events })
    }
}

/// Where the events go that were deleted from the position `first` on.
pub(super) fn cut_before(first: i64, last_kept: Option<i64>) -> i64 {
    let start = first.saturating_sub(first.rem_euclid(SLOTS_PER_RECORD));
    let is_partly_kept = last_kept >= Some(start);
    start.saturating_add(if is_partly_kept { SLOTS_PER_RECORD - 1 } else { -1 })
}

/// A document does not speak for a log of lines that went on from it.
pub(super) fn is_of_other_log(event: &HeldEvent, upload: &Prepared) -> bool {
    event.line.is_some() && upload.blocks.is_empty()
}
