//! Which member of a family came first. A fork's log may begin with the very record that its
//! original's does, and then its start does not tell.

use chrono::TimeDelta;

use super::Edit;
use crate::model::{Checkpoint, SessionNum, Timestamp};
use crate::store::{Details, FirstReading, NewEvent, SessionRow};
use crate::wire::Result;

/// Bookkeeping that stands before a log's first prompt may be dated so much after it.
const BOOKKEEPING_LAG: TimeDelta = TimeDelta::seconds(1);

/// Sorts sessions whose logs begin at about the same time, the original first. The fields are in order
/// of their weight.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Seniority {
    start: Option<Timestamp>,
    ancestors: u32,
    /// The first piece of a long fork would look like a whole original.
    is_unfinished: bool,
    /// Of the events that it had when it was first archived, so that going on later costs an
    /// original nothing. A log that another contains sorts before it; of two that part, the one
    /// that went on first does.
    times: Vec<Timestamp>,
    arrival: SessionNum,
}

impl Edit<'_> {
    /// Each comes before those that copied from it.
    pub(super) async fn members_by_seniority(
        &mut self,
        family: SessionNum,
    ) -> Result<Vec<SessionRow>> {
        let mut members = Vec::new();
        for tied in self.members(family).await?.chunk_by(begin_together) {
            if let [only] = tied {
                members.push(only.clone());
                continue;
            }
            let mut ranked = Vec::new();
            for member in tied {
                ranked.push((self.seniority(member).await?, member));
            }
            ranked.sort_by(|(one, _), (other, _)| one.cmp(other));
            members.extend(ranked.into_iter().map(|(_, member)| member.clone()));
        }
        Ok(members)
    }

    /// Whether an upload may have moved the session in that order.
    pub(super) async fn may_have_changed_rank(
        &mut self,
        session: &SessionRow,
        before: &Details,
    ) -> Result<bool> {
        let is_settled = matches!(before.first_reading, Some(FirstReading::Until(_)))
            && before.ancestors == session.details.ancestors;
        let Some(family) = session.family.filter(|_| !is_settled) else { return Ok(false) };
        let members = self.members(family).await?;
        Ok(members.iter().any(|it| it.num != session.num && begin_together(it, session)))
    }

    async fn seniority(&mut self, member: &SessionRow) -> Result<Seniority> {
        let reading = member.details.first_reading;
        let until = match reading {
            Some(FirstReading::Until(time)) => Some(time),
            Some(FirstReading::Unfinished) | None => None,
        };
        let times = self.db.event_times(member.num, until).await?;
        let start = member.details.log_started_at.map(|start| match times.first() {
            Some(&first) if first < start && start - first <= BOOKKEEPING_LAG => first,
            _ => start,
        });
        Ok(Seniority {
            start,
            ancestors: member.details.ancestors,
            is_unfinished: reading == Some(FirstReading::Unfinished),
            times,
            arrival: member.num,
        })
    }
}

fn begin_together(one: &SessionRow, other: &SessionRow) -> bool {
    let starts = one.details.log_started_at.zip(other.details.log_started_at);
    one.is_subagent == other.is_subagent
        && starts.is_some_and(|(one, other)| (one - other).abs() <= BOOKKEEPING_LAG)
}

/// Only an upload with a checkpoint says whether it reaches the end of its log.
pub fn note_first_reading(
    details: &mut Details,
    checkpoint: Option<&Checkpoint>,
    events: &[NewEvent],
) {
    let Some(checkpoint) = checkpoint.filter(|_| details.log_started_at.is_some()) else { return };
    let last_time = || events.iter().filter_map(|new| new.event.timestamp).max();
    details.first_reading = match details.first_reading {
        Some(FirstReading::Until(_)) => return,
        _ if checkpoint.is_unfinished() => Some(FirstReading::Unfinished),
        _ => last_time().map(FirstReading::Until),
    };
}
