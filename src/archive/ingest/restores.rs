//! For an agent that rewinds by starting another session with the earlier records. Neither log names
//! the other, so what was abandoned is worked out from their family, whichever of them arrives last.

use std::collections::HashSet;

use super::findings::undone_in;
use crate::archive::edit::Edit;
use crate::model::{Listing, Role, SessionNum, Stretch, Timestamp};
use crate::store::{EventFilter, HeldEvent, SessionRow};
use crate::wire::Result;

/// Such an agent keeps a session in one file.
const PART: i64 = 0;

struct Member {
    session: SessionRow,
    events: Vec<HeldEvent>,
    last_prompt_at: Option<Timestamp>,
}

impl Edit<'_> {
    pub(super) async fn follow_restores(&mut self, session: &SessionRow) -> Result<()> {
        let Some(family) = session.family else { return Ok(()) };
        let sessions = self.members(family).await?;
        if !sessions.iter().any(|it| it.details.is_restored || it.details.abandoned_from.is_some())
        {
            return Ok(());
        }
        let mut members = Vec::new();
        for session in sessions {
            let whole = Stretch { from: 0, until: Listing::LOG_END };
            let events = self.db.events_within(session.num, PART, whole).await?;
            let prompts =
                EventFilter { roles: Some(vec![Role::User]), ..EventFilter::of(session.num) };
            let last_prompt_at = self.db.last_events(&prompts, 1).await?.pop().map(|it| it.at);
            members.push(Member { session, events, last_prompt_at });
        }
        let replaced: HashSet<SessionNum> =
            members.iter().filter_map(|member| member.replaces(&members)).collect();
        // A record stays current while any session that goes on has it, such as a fork.
        let going_on = members.iter().filter(|it| !replaced.contains(&it.session.num));
        let current: HashSet<_> = going_on.flat_map(|it| &it.events).map(record).collect();
        let has_started_over = members
            .iter()
            .any(|it| it.restored_at().is_some_and(|at| it.last_before(at).is_none()));
        for Member { session, events, .. } in &members {
            let kept = events.iter().filter(|event| current.contains(&record(event)));
            let last_kept = kept.map(|event| event.position).max();
            let rest = events.iter().map(|event| event.position).filter(|at| Some(*at) > last_kept);
            // Otherwise a session of which nothing is kept was only cut short to save room.
            let from = rest.min().filter(|_| last_kept.is_some() || has_started_over);
            if from != session.details.abandoned_from {
                self.abandon(session, from).await?;
            }
        }
        Ok(())
    }

    async fn abandon(&mut self, session: &SessionRow, from: Option<i64>) -> Result<()> {
        let Some(mut session) = self.hold(session).await? else { return Ok(()) };
        session.details.abandoned_from = from;
        self.db.mark_undone(session.num, PART, &undone_in(&session.details, PART)).await?;
        session.revision += 1;
        self.refold(&mut session).await?;
        self.schedule_work(&session, false).await
    }
}

impl Member {
    /// Of the sessions that have what this one kept, the one that was in use when this one began,
    /// unless the person has since returned to it.
    fn replaces(&self, members: &[Self]) -> Option<SessionNum> {
        let began_at = self.restored_at()?;
        let last_kept = self.last_before(began_at).map(record);
        let holders = members.iter().filter(|other| {
            other.session.details.log_started_at < Some(began_at)
                && last_kept.is_none_or(|last| other.events.iter().any(|it| record(it) == last))
        });
        let original = holders.max_by_key(|other| {
            other.last_before(began_at).map(|it| it.at).max(other.session.details.log_started_at)
        })?;
        (original.last_prompt_at < Some(began_at)).then_some(original.session.num)
    }

    fn restored_at(&self) -> Option<Timestamp> {
        self.session.details.log_started_at.filter(|_| self.session.details.is_restored)
    }

    fn last_before(&self, time: Timestamp) -> Option<&HeldEvent> {
        self.events.iter().filter(|event| event.at < time).max_by_key(|event| event.position)
    }
}

/// What is the same in every copy of an event.
fn record(event: &HeldEvent) -> (i64, i64) {
    (event.key, event.at.micros())
}
