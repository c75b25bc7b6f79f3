//! Adds an upload's events to its session.

use std::collections::HashMap;

use super::Prepared;
use crate::model::Role;
use crate::processing::facts::{Activity, FACTS_VERSION, Facts};
use crate::service::Result;
use crate::service::edit::{Edit, describe};
use crate::store::{Change, ChangeKind, KnownEvent, NewEvent, Order, Origin, SessionRow};

const MAX_OPEN_CALLS: usize = 64;

/// What became of the events that the session already had.
#[derive(Default)]
struct Revised {
    replaced: Vec<i64>,
    /// How many of those are more than usage.
    shown: u64,
    has_moved: bool,
}

impl Edit<'_> {
    /// Returns how many events were added or replaced.
    pub(super) async fn add_upload(
        &mut self,
        session: &mut SessionRow,
        upload: &mut Prepared,
    ) -> Result<u64> {
        let before = session.clone();
        let is_new = session.num == 0;
        let outranks = session.details.origin == Origin::Offsets && upload.origin == Origin::Keys;
        let begins_log = upload.blocks.first().is_none_or(|block| block.first == 1);
        let starts_over = outranks && begins_log && !upload.events.is_empty();
        if outranks && !starts_over {
            // A part of a log cannot stand in for all that another shipper sent of it.
            (upload.origin, upload.blocks) = (Origin::Content, Vec::new());
        }
        if starts_over {
            self.db.clear_events(session.num).await?;
            session.details.last_order = None;
        }
        self.take_fields(session, upload, is_new || starts_over).await?;
        if !is_new {
            self.add_source(session.num, upload).await?;
        }
        let keys: Vec<i64> = upload.events.iter().filter(|_| !is_new).map(|new| new.key).collect();
        let known = self.db.known_events(session.num, &keys).await?;
        let known: HashMap<i64, KnownEvent> =
            known.into_iter().map(|known| (known.key, known)).collect();
        place_and_pair(session, upload, &known);
        let (part, events) = (upload.header.part, &upload.events);
        let revised = self.revise(session.num, part, events, &known).await?;
        let mut fresh: Vec<&NewEvent> =
            events.iter().filter(|new| !known.contains_key(&new.key)).collect();
        fresh.sort_by_key(|new| new.position());

        let order_of = |new: &&NewEvent| Order { part, position: new.position(), id: i64::MAX };
        let is_rearranged = starts_over
            || revised.has_moved
            || !revised.replaced.is_empty()
            || (!is_new && session.cwd != before.cwd);
        let only_appends = !is_rearranged
            && fresh
                .first()
                .map(order_of)
                .is_none_or(|first| Some(first) >= session.details.last_order);
        let has_changed = !fresh.is_empty() || is_rearranged;
        session.details.last_order = session.details.last_order.max(fresh.last().map(order_of));
        // A count of tokens that trails the last reply is no reason for another summary.
        let has_news = is_rearranged || fresh.iter().any(|new| new.event.is_shown());
        session.revision += i64::from(has_news);
        let facts = match is_new {
            true => Some(Facts::default()),
            false if has_changed && only_appends => {
                self.db.facts(vec![session.num], FACTS_VERSION).await?.remove(&session.num)
            }
            false => None,
        };
        let folded = facts.map(|facts| fold(session, facts, &fresh));
        if *session != before || is_new {
            self.db.save_session(session, (!is_new).then(|| before.place.id())).await?;
        }
        if is_new {
            for block in &upload.blocks {
                self.db.add_block(session.num, part, block, false).await?;
            }
        }
        let first_event = self.add_events(session, part, &fresh).await?;
        match folded {
            Some((facts, activity, has_decided)) => {
                self.save_facts(session, &facts, &activity, has_decided).await?
            }
            None if has_changed => self.refold(session).await?,
            None => {}
        }
        let has_moved_place = session.place != before.place || session.cwd != before.cwd;
        if starts_over || (!is_new && has_moved_place) {
            self.reindex(session.num).await?;
        } else if session.details.agent_title != before.details.agent_title
            || (!has_changed && *session != before)
            || (is_new && fresh.is_empty())
        {
            self.changes.push(Change::of(session.num, ChangeKind::Heading));
        }
        if let (Some(&first_event), Some(&last_event)) =
            (revised.replaced.iter().min(), revised.replaced.iter().max())
        {
            self.changes.push(Change {
                session: session.num,
                kind: ChangeKind::Changed,
                first_event,
                last_event,
            });
        }
        self.find_kin(session, &fresh, first_event, before.message_count == 0 || starts_over)
            .await?;
        if has_news {
            let is_more_coming =
                upload.header.checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.stamp == 0);
            self.schedule_work(session, is_more_coming).await?;
        }
        Ok(fresh.iter().filter(|new| new.event.is_shown()).count() as u64 + revised.shown)
    }

    async fn revise(
        &mut self,
        session: i64,
        part: i64,
        events: &[NewEvent],
        known: &HashMap<i64, KnownEvent>,
    ) -> Result<Revised> {
        let (mut revised, mut replacements) = (Revised::default(), Vec::new());
        for (new, known) in events.iter().filter_map(|new| Some((new, known.get(&new.key)?))) {
            // The archive may hold the whole of an output whose file has since been deleted.
            if new.digest != known.digest && !new.event.is_stub() {
                replacements.push(new);
                revised.shown += u64::from(new.event.is_shown());
                revised.replaced.push(known.order.id);
            }
            // A record that is written again further down keeps the place of its first line.
            let is_repeat = known.line.is_some() && new.line() > known.line;
            let has_moved = new.position() != known.order.position;
            if new.event.key.is_some()
                && part == known.order.part
                && !is_repeat
                && (has_moved || new.line() != known.line)
            {
                self.db.move_event(known.order.id, new).await?;
                revised.has_moved |= has_moved;
            }
        }
        if !replacements.is_empty() {
            self.db.replace_events(session, &revised.replaced, &replacements).await?;
        }
        Ok(revised)
    }

    /// Returns an id that is above those of all earlier events, and not above any of these.
    async fn add_events(
        &mut self,
        session: &SessionRow,
        part: i64,
        fresh: &[&NewEvent],
    ) -> Result<i64> {
        if fresh.is_empty() {
            return Ok(0);
        }
        let first_event = self.db.last_event_id().await? + 1;
        self.db.add_events(session.num, part, fresh).await?;
        let last_event = self.db.last_event_id().await?;
        self.changes.push(Change {
            session: session.num,
            kind: ChangeKind::Added,
            first_event,
            last_event,
        });
        Ok(first_event)
    }
}

/// Puts events with no position at the end, and names the tool of each new result.
fn place_and_pair(
    session: &mut SessionRow,
    upload: &mut Prepared,
    known: &HashMap<i64, KnownEvent>,
) {
    let mut end = session.details.last_order.unwrap_or_default().position;
    let mut calls: HashMap<String, String> = session.details.open_calls.iter().cloned().collect();
    let open_calls = &mut session.details.open_calls;
    for NewEvent { event, key, .. } in &mut upload.events {
        event.position = event.position.or(known.get(key).map(|known| known.order.position));
        end = end.max(*event.position.get_or_insert(end));
        let Some(id) = &event.tool_call_id else { continue };
        if event.role == Role::Tool {
            event.tool_name = event.tool_name.take().or(calls.remove(id));
            open_calls.retain(|(open, _)| open != id);
        } else if let Some(tool) = &event.tool_name {
            calls.insert(id.clone(), tool.clone());
            if !known.contains_key(key) {
                open_calls.truncate(MAX_OPEN_CALLS - 1);
                open_calls.insert(0, (id.clone(), tool.clone()));
            }
        }
    }
}

/// Also returns what the events add to the session's activity, and whether they decide anything.
fn fold(
    session: &mut SessionRow,
    mut facts: Facts,
    fresh: &[&NewEvent],
) -> (Facts, Activity, bool) {
    let (decided, mut activity) = (facts.conversation.decisions.clone(), Activity::new());
    for new in fresh {
        facts.add(&new.event, session.cwd.as_deref(), &mut activity);
    }
    describe(session, &facts);
    let has_decided = facts.conversation.decisions != decided;
    (facts, activity, has_decided)
}
