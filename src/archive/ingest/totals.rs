//! An agent may log one total of the requests that it deleted. The archive leaves in that total only
//! the requests that it does not hold themselves, whichever of them arrives first.

use super::Prepared;
use super::deleted::MOST_CUTS;
use crate::archive::edit::Edit;
use crate::model::{Event, Timestamp, Usage};
use crate::store::{Details, NewEvent, SessionRow};
use crate::wire::Result;

/// Of one upload.
const MOST_TOTALS: usize = 64;

struct Total {
    key: i64,
    since: Timestamp,
    event: Event,
}

pub(super) fn note_totals(details: &mut Details, upload: &Prepared) {
    let totals = upload.header.findings.listing.iter().flat_map(|listing| &listing.totals);
    for total in totals.take(MOST_TOTALS) {
        let new = upload.events.iter().find(|new| new.position() == total.position);
        if let Some(new) = new.filter(|_| details.deleted_totals.len() < MOST_CUTS) {
            details.deleted_totals.insert(new.key, total.since);
        }
    }
}

impl Edit<'_> {
    /// Takes the deleted requests that the archive holds from the upload's totals.
    pub(super) async fn take_held_from_totals(
        &mut self,
        session: &SessionRow,
        upload: &mut Prepared,
    ) -> Result<()> {
        let part = upload.header.part;
        let Some(cuts) = session.details.cuts.get(&part) else { return Ok(()) };
        for new in &mut upload.events {
            let Some(&since) = session.details.deleted_totals.get(&new.key) else { continue };
            let mut total = Total { key: new.key, since, event: new.event.clone() };
            for row in self.db.usage_at(session.num, part, cuts).await? {
                if total.covers(Some(row.at)) {
                    total.subtract(&row.event());
                }
            }
            *new = total.encode()?;
        }
        Ok(())
    }

    /// For an upload of events that the archive never saw. Takes its requests from the archive's
    /// totals, and adds those to it, to be replaced.
    pub(super) async fn take_unseen_from_totals(
        &mut self,
        session: &SessionRow,
        upload: &mut Prepared,
    ) -> Result<()> {
        let noted = &session.details.deleted_totals;
        let mut totals = Vec::new();
        for known in
            self.db.known_events(session.num, &Vec::from_iter(noted.keys().copied())).await?
        {
            let row = self.db.events_with_ids([known.order.id]).await?.pop();
            let Some((row, &since)) = row.zip(noted.get(&known.key)) else { continue };
            totals.extend(row.checked().ok().map(|event| Total { key: known.key, since, event }));
        }
        // A total that was itself deleted has already been taken from the later one.
        totals.sort_by_key(|total| total.event.timestamp);
        for NewEvent { event, .. } in &upload.events {
            if let Some(total) = totals.iter_mut().find(|total| total.covers(event.timestamp)) {
                total.subtract(event);
            }
        }
        for total in totals {
            upload.events.push(total.encode()?);
        }
        Ok(())
    }
}

impl Total {
    fn covers(&self, at: Option<Timestamp>) -> bool {
        Some(self.since) < at && at <= self.event.timestamp
    }

    fn subtract(&mut self, request: &Event) {
        let total = &mut self.event;
        let less = |usage: Usage| usage.zip(request.usage.unwrap_or_default(), u64::saturating_sub);
        total.usage = total.usage.map(less);
        if let Some(cost) = total.billing.as_mut().and_then(|it| it.reported_nano_usd.as_mut()) {
            let paid = request.billing.as_ref().and_then(|it| it.reported_nano_usd);
            *cost = cost.saturating_sub(paid.unwrap_or(0));
        }
    }

    fn encode(self) -> Result<NewEvent> {
        let mut new = NewEvent::encode(self.event)?;
        new.key = self.key;
        Ok(new)
    }
}
