//! Keeps a backup of a log from turning its session back to before a rewind. Only for agents that
//! rewind by deleting, whose logs do not themselves say that they are out of date.

use std::collections::{HashMap, HashSet};

use super::Prepared;
use super::deleted::{MOST_CUTS, cut_before, is_of_other_log};
use super::totals::note_totals;
use crate::agents::SLOTS_PER_RECORD;
use crate::archive::edit::Edit;
use crate::model::{Findings, Stretch};
use crate::store::{HeldEvent, NewEvent, SessionRow};
use crate::wire::Result;

/// An upload beside what the archive holds of the same file.
struct Comparison {
    /// By key, where the archive has the upload's events.
    positions: HashMap<i64, i64>,
    /// The events that the upload should list or follow, and that have not been deleted.
    standing: Vec<HeldEvent>,
}

impl Edit<'_> {
    /// Leaves in an old copy's upload only the events that the archive never saw.
    pub(super) async fn hold_back_old_copy(
        &mut self,
        session: &mut SessionRow,
        upload: &mut Prepared,
    ) -> Result<()> {
        let (header, part) = (&upload.header, upload.header.part);
        let Some(listing) = header.findings.listing.as_ref().filter(|it| !it.has_shrunk) else {
            return Ok(());
        };
        if !is_elsewhere(session, upload) && !session.details.cuts.contains_key(&part) {
            return Ok(());
        }
        let keys = Vec::from_iter(upload.events.iter().map(|new| new.key));
        let known = self.db.known_events(session.num, &keys).await?;
        let stretch = match known.is_empty() {
            false => listing.stretch,
            // Logs that share nothing from their start on are no copies of each other.
            true if listing.stretch.from <= SLOTS_PER_RECORD => return Ok(()),
            // A later piece of a long copy may lie past the end of the current log.
            true => Stretch { from: 0, ..listing.stretch },
        };
        let mut standing = self.db.events_within(session.num, part, stretch).await?;
        standing.retain(|it| !is_cut(session, part, it.position) && !is_of_other_log(it, upload));
        let positions = known.iter().map(|event| (event.key, event.order.position)).collect();
        let comparison = Comparison { positions, standing };
        if comparison.shows_old_copy(session, upload) {
            note_totals(&mut session.details, upload);
            comparison.keep_unseen(session, upload);
            self.take_held_from_totals(session, upload).await?;
            self.take_unseen_from_totals(session, upload).await?;
            silence_header(upload);
        }
        Ok(())
    }
}

impl Comparison {
    fn shows_old_copy(&self, session: &SessionRow, upload: &Prepared) -> bool {
        let listed: HashSet<i64> = upload.events.iter().map(|new| new.key).collect();
        let latest = upload.events.iter().filter_map(|new| new.event.timestamp).max();
        let is_behind =
            self.standing.iter().any(|it| !listed.contains(&it.key) && Some(it.at) > latest);
        let goes_on = !is_behind && self.positions.len() < listed.len();
        // Each sign alone has another cause: a rewind, a rewind that is taken back, a moved log.
        let signs = [is_behind, self.revives(session, upload), is_elsewhere(session, upload)];
        !goes_on && signs.iter().filter(|sign| **sign).count() > 1
    }

    /// Whether the upload has as current an event that the archive has as undone.
    fn revives(&self, session: &SessionRow, upload: &Prepared) -> bool {
        let (part, still_undone) = (upload.header.part, &upload.header.findings.undone);
        let undone = session.details.undone.get(&part).map_or(&[][..], Vec::as_slice);
        let is_in = |stretches: &[Stretch], at: i64| stretches.iter().any(|it| it.contains(at));
        upload.events.iter().any(|new| {
            self.positions.get(&new.key).is_some_and(|&held| {
                is_cut(session, part, held)
                    || (is_in(undone, held) && !is_in(still_undone, new.position()))
            })
        })
    }

    /// What follows the last event that still stands was deleted since the copy was made.
    fn keep_unseen(&self, session: &mut SessionRow, upload: &mut Prepared) {
        let part = upload.header.part;
        let held_at = |new: &NewEvent| self.positions.get(&new.key).copied();
        let stands = |new: &NewEvent| held_at(new).is_some_and(|at| !is_cut(session, part, at));
        let count = upload.events.iter().rposition(stands).map_or(0, |last| last + 1);
        let (kept, deleted) = upload.events.split_at_mut(count);
        let mut cut = None;
        for new in deleted {
            let first = || cut_before(new.position(), kept.last().map(NewEvent::position));
            let position = held_at(new).or(cut).unwrap_or_else(first);
            (new.event.position, cut) = (Some(position), Some(position));
            let cuts = session.details.cuts.entry(part).or_default();
            if cuts.len() < MOST_CUTS {
                cuts.insert(position);
            }
        }
        upload.events.retain(|new| held_at(new).is_none());
        upload.events.iter_mut().for_each(|new| new.event.line_number = None);
    }
}

fn is_elsewhere(session: &SessionRow, upload: &Prepared) -> bool {
    upload.header.source_path.is_some() && upload.header.source_path != session.source_path
}

fn is_cut(session: &SessionRow, part: i64, position: i64) -> bool {
    session.details.cuts.get(&part).is_some_and(|cuts| cuts.contains(&position))
}

fn silence_header(upload: &mut Prepared) {
    let header = &mut upload.header;
    (header.title, header.source_path, header.findings) = (None, None, Findings::default());
    upload.blocks.clear();
    // If an agent goes on with the copy, all of it is needed again.
    if let Some(checkpoint) = &mut header.checkpoint {
        checkpoint.state = None;
    }
}
