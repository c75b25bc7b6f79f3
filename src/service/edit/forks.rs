//! Forks keep what they copied, marked as inherited. Of the sessions that hold a record, it belongs
//! to the one whose log began first, whatever the order in which they arrived.

use std::collections::BTreeSet;

use super::Edit;
use crate::model::{Notice, Role};
use crate::service::Result;
use crate::store::{NewEvent, SessionFilter, SessionRow, hash_of};

impl Edit<'_> {
    /// `fresh` are the events just added, from the id `first_event` on.
    pub async fn find_kin(
        &mut self,
        session: &mut SessionRow,
        fresh: &[&NewEvent],
        first_event: i64,
        begins: bool,
    ) -> Result<()> {
        if session.details.log_started_at.is_none() || fresh.is_empty() {
            return Ok(());
        }
        // A copy starts at the session's start or at a compaction, and holds the prompts after it.
        let is_anchor = |(index, new): &(usize, &&NewEvent)| {
            (begins && *index == 0)
                || new.event.role == Role::User
                || new.event.notice == Some(Notice::Compaction)
        };
        let owner = session.details.owner.as_deref().unwrap_or_default();
        let anchor = |new: &NewEvent| {
            hash_of(&[
                &session.provider,
                owner,
                &format!("{}/{}/{:?}", new.key, new.digest, new.event.timestamp),
            ])
        };
        let anchors: Vec<i64> =
            fresh.iter().enumerate().filter(is_anchor).map(|(_, new)| anchor(new)).collect();
        let sharers = self.db.add_anchors(session.num, &anchors).await?;
        let mut families = BTreeSet::from([session.family.unwrap_or(session.num)]);
        let mut members = Vec::new();
        if !sharers.is_empty() {
            members.extend(self.db.sessions_numbered(sharers).await?.into_values());
            families.extend(members.iter().map(|sharer| sharer.family.unwrap_or(sharer.num)));
        }
        let Some(&family) =
            families.first().filter(|_| families.len() > 1 || session.family.is_some())
        else {
            return Ok(());
        };
        let is_joining = families.len() > 1;
        if is_joining {
            members.push(session.clone());
            for other in families {
                members.extend(self.members(other).await?);
            }
            for member in members {
                if let Some(mut member) =
                    self.hold(&member).await?.filter(|member| member.family != Some(family))
                {
                    member.family = Some(family);
                    self.save(&mut member).await?;
                }
            }
        }
        self.share_out(family, (!is_joining).then_some((session.num, first_event))).await?;
        if let Some(current) = self.db.session(session.num).await? {
            *session = current;
        }
        Ok(())
    }

    /// Settles which member each record belongs to: all records, or those that one member has
    /// gained since an id.
    pub async fn share_out(&mut self, family: i64, since: Option<(i64, i64)>) -> Result<()> {
        let members = self.members(family).await?;
        let nums: Vec<i64> = members.iter().map(|member| member.num).collect();
        let first_affected =
            since.and_then(|(source, _)| nums.iter().position(|num| *num == source)).unwrap_or(0);
        for (index, member) in members.iter().enumerate().skip(first_affected) {
            let Some(mut member) = self.hold(member).await? else { continue };
            let has_changed = self.db.mark_inherited(member.num, &nums[..index], since).await?;
            if !member.is_agent && (has_changed || since.is_none()) {
                member.parent_id = self.nearest_ancestor(&member, &members[..index]).await?;
                self.save(&mut member).await?;
            }
            if has_changed {
                member.revision += 1;
                self.refold(&mut member).await?;
                self.reindex(member.num).await?;
                self.schedule_work(&member, false).await?;
            }
        }
        Ok(())
    }

    /// Earliest first. A subagent never owns what its parent has too.
    async fn members(&mut self, family: i64) -> Result<Vec<SessionRow>> {
        let mut members = self
            .db
            .sessions(
                &SessionFilter { family: Some(family), ..SessionFilter::default() },
                usize::MAX,
                0,
            )
            .await?;
        members.sort_by_key(|member| (member.is_agent, member.details.log_started_at, member.id));
        Ok(members)
    }

    /// The earliest of those that share the most with it.
    async fn nearest_ancestor(
        &mut self,
        fork: &SessionRow,
        earlier: &[SessionRow],
    ) -> Result<Option<String>> {
        let mut nearest = (0, None);
        for other in earlier {
            let shared = self.db.count_shared_events(fork.num, other.num).await?;
            if shared > nearest.0 {
                nearest = (shared, Some(other.id.to_string()));
            }
        }
        Ok(nearest.1)
    }
}
