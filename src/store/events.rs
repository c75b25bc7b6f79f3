//! The events of sessions.

use std::borrow::Cow;
use std::io;

use serde::{Deserialize, Serialize};

use super::sql::{Sql, insert, row, sql};
use super::{Db, Result, compress, decompress};
use crate::model::{
    Effect, Event, Notice, RawJson, Role, StoredEvent, Timestamp, Usage, is_default,
};

/// The `kind` of events that only carry usage. Any other's is its role.
const HIDDEN: i64 = 4;
/// Shorter bodies gain too little from compression.
const COMPRESSED_FROM: usize = 256;
const SELECT: &str = "SELECT id, session, part, position, kind, at, line, is_inherited, tool_name, body FROM events WHERE TRUE";
const IN_ORDER: &str = "ORDER BY part, position, id";

/// Where an event stands in its session: file, position in it, then arrival.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    sqlx::FromRow,
)]
pub struct Order {
    pub part: i64,
    pub position: i64,
    pub id: i64,
}

/// What has no column. The names are short because every event repeats them.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Body<'a> {
    #[serde(rename = "t", skip_serializing_if = "Option::is_none")]
    text: Option<Cow<'a, str>>,
    #[serde(rename = "i", skip_serializing_if = "Option::is_none")]
    input: Option<Cow<'a, RawJson>>,
    #[serde(rename = "o", skip_serializing_if = "Option::is_none")]
    output: Option<Cow<'a, str>>,
    #[serde(rename = "c", skip_serializing_if = "Option::is_none")]
    call_id: Option<Cow<'a, str>>,
    #[serde(rename = "e", skip_serializing_if = "is_default")]
    is_error: bool,
    #[serde(rename = "f", skip_serializing_if = "<[Effect]>::is_empty")]
    effects: Cow<'a, [Effect]>,
    #[serde(rename = "n", skip_serializing_if = "Option::is_none")]
    notice: Option<Notice>,
    #[serde(rename = "r", skip_serializing_if = "Option::is_none")]
    response_id: Option<Cow<'a, str>>,
    #[serde(rename = "m", skip_serializing_if = "Option::is_none")]
    model: Option<Cow<'a, str>>,
    #[serde(rename = "u", skip_serializing_if = "Option::is_none")]
    usage: Option<[u64; 5]>,
}

/// An event that is ready to store.
pub struct NewEvent {
    pub event: Event,
    pub key: i64,
    /// Of its content alone.
    pub digest: i64,
    body: Vec<u8>,
}

impl NewEvent {
    pub fn pack(event: Event) -> io::Result<Self> {
        fn borrowed(text: &Option<String>) -> Option<Cow<'_, str>> {
            text.as_deref().map(Cow::Borrowed)
        }
        let mut json = Vec::with_capacity(event.output().len() * 9 / 8 + 256);
        let body = Body {
            text: borrowed(&event.content_text),
            input: event.tool_input_json.as_ref().map(Cow::Borrowed),
            output: borrowed(&event.tool_output_text),
            call_id: borrowed(&event.tool_call_id),
            is_error: event.is_error,
            effects: event.effects.as_slice().into(),
            notice: event.notice,
            response_id: borrowed(&event.response_id),
            model: borrowed(&event.model),
            usage: event.usage.map(|used| {
                [used.input, used.output, used.cache_read, used.cache_creation, used.reasoning]
            }),
        };
        serde_json::to_writer(&mut json, &body)?;
        let call = event.tool_name.as_deref().filter(|_| event.is_call()).unwrap_or_default();
        let seed = super::hash_of(&[event.role.as_str(), call]) as u64;
        let digest = xxhash_rust::xxh3::xxh3_64_with_seed(&json, seed) as i64;
        let body = if json.len() < COMPRESSED_FROM { json } else { compress(&json)? };
        Ok(Self { event, key: 0, digest, body })
    }

    pub fn position(&self) -> i64 {
        self.event.position.unwrap_or_default()
    }

    pub fn line(&self) -> Option<i64> {
        self.event.line_number.map(i64::from)
    }

    fn kind(&self) -> i64 {
        if self.event.is_shown() { self.event.role as i64 } else { HIDDEN }
    }
}

#[derive(sqlx::FromRow)]
pub struct KnownEvent {
    pub key: i64,
    pub digest: i64,
    pub line: Option<i64>,
    #[sqlx(flatten)]
    pub order: Order,
}

#[derive(sqlx::FromRow)]
pub struct EventRow {
    pub session: i64,
    #[sqlx(flatten)]
    pub order: Order,
    kind: i64,
    pub at: Timestamp,
    pub line: Option<i64>,
    pub is_inherited: bool,
    tool_name: Option<String>,
    body: Vec<u8>,
}

impl EventRow {
    pub fn role(&self) -> Role {
        Role::ALL.into_iter().find(|role| *role as i64 == self.kind).unwrap_or_default()
    }

    pub fn event(&self) -> Result<Event> {
        let json: Cow<[u8]> = if self.body.starts_with(b"{") {
            (&self.body).into()
        } else {
            decompress(&self.body)?.into()
        };
        let body: Body = serde_json::from_slice(&json).map_err(io::Error::from)?;
        Ok(Event {
            role: self.role(),
            timestamp: Some(self.at),
            content_text: body.text.map(Cow::into_owned),
            tool_name: self.tool_name.clone(),
            tool_input_json: body.input.map(Cow::into_owned),
            tool_output_text: body.output.map(Cow::into_owned),
            tool_call_id: body.call_id.map(Cow::into_owned),
            is_error: body.is_error,
            effects: body.effects.into_owned(),
            notice: body.notice,
            response_id: body.response_id.map(Cow::into_owned),
            model: body.model.map(Cow::into_owned),
            usage: body.usage.map(|[input, output, cache_read, cache_creation, reasoning]| Usage {
                input,
                output,
                cache_read,
                cache_creation,
                reasoning,
            }),
            line_number: self.line.and_then(|line| line.try_into().ok()),
            ..Event::default()
        })
    }

    pub fn stored(&self) -> Result<StoredEvent> {
        let event = self.event()?;
        Ok(StoredEvent {
            id: self.order.id,
            role: event.role,
            timestamp: self.at,
            content_text: event.content_text,
            tool_name: event.tool_name,
            tool_input_json: event.tool_input_json,
            tool_output_text: event.tool_output_text,
            tool_call_id: event.tool_call_id,
            line_number: event.line_number,
            is_error: event.is_error,
            inherited: self.is_inherited,
            notice: event.notice,
            model: event.model,
        })
    }
}

/// Some of one session's events.
#[derive(Clone, Debug, Default)]
pub struct EventFilter {
    pub session: i64,
    pub roles: Option<Vec<Role>>,
    pub tool_name: Option<String>,
    pub ids: Option<Vec<i64>>,
    pub after: Option<Order>,
    pub before: Option<Order>,
    pub without_inherited: bool,
    pub without_calls: bool,
    /// Also those that only carry usage.
    pub with_hidden: bool,
}

impl EventFilter {
    pub fn of(session: i64) -> Self {
        Self { session, ..Self::default() }
    }

    fn conditions(&self) -> Sql<'_> {
        let mut conditions = sql!("AND session = ?", self.session)
            .and("kind < ?", (!self.with_hidden).then_some(HIDDEN))
            .and_in("kind", self.roles.as_ref().map(|roles| roles.iter().map(|role| *role as i64)))
            .and("tool_name = ?", self.tool_name.as_ref())
            .and_in("id", self.ids.clone())
            .and("is_inherited = ?", self.without_inherited.then_some(false));
        if self.without_calls {
            conditions = conditions.then(sql!("AND tool_name IS NULL"));
        }
        for (operator, bound) in [(">", self.after), ("<", self.before)] {
            if let Some(Order { part, position, id }) = bound {
                let text = format!("AND (part, position, id) {operator} (?, ?, ?)");
                conditions = conditions.then(sql!(text, part, position, id));
            }
        }
        conditions
    }
}

impl Db {
    /// Ids only grow, so the events that a transaction adds lie between this before and after.
    pub async fn last_event_id(&mut self) -> Result<i64> {
        sql!("SELECT MAX(id) FROM events").number(self).await
    }

    pub async fn add_events(
        &mut self,
        session: i64,
        part: i64,
        events: &[&NewEvent],
    ) -> Result<()> {
        let head = "INSERT INTO events (session, part, position, key, digest, kind, at, line, is_inherited, tool_name, body)";
        let mut rows = Vec::with_capacity(events.len());
        for new in events {
            let at = new.event.timestamp.unwrap_or_default();
            rows.push(row![
                session,
                part,
                new.position(),
                new.key,
                new.digest,
                new.kind(),
                at,
                new.line(),
                false,
                &new.event.tool_name,
                &new.body
            ]);
        }
        insert(self, head, rows, "").await
    }

    pub async fn known_events(&mut self, session: i64, keys: &[i64]) -> Result<Vec<KnownEvent>> {
        let mut known = Vec::new();
        for keys in keys.chunks(512) {
            let select = sql!(
                "SELECT key, digest, line, part, position, id FROM events WHERE session = ?",
                session
            );
            known.extend(select.and_in("key", Some(keys.iter().copied())).all(self).await?);
        }
        Ok(known)
    }

    pub async fn replace_event(&mut self, id: i64, new: &NewEvent) -> Result<()> {
        sql!(
            "UPDATE events SET digest = ?, kind = ?, tool_name = ?, body = ? WHERE id = ?",
            new.digest,
            new.kind(),
            &new.event.tool_name,
            &new.body,
            id
        )
        .run(self)
        .await
        .map(drop)
    }

    pub async fn move_event(&mut self, id: i64, new: &NewEvent) -> Result<()> {
        let update = sql!(
            "UPDATE events SET position = ?, line = ? WHERE id = ?",
            new.position(),
            new.line(),
            id
        );
        update.run(self).await.map(drop)
    }

    /// For a log that was rewritten from this line on.
    pub async fn forget_lines(&mut self, session: i64, part: i64, from: i64) -> Result<()> {
        let update = sql!(
            "UPDATE events SET line = NULL WHERE session = ? AND part = ? AND line >= ?",
            session,
            part,
            from
        );
        update.run(self).await.map(drop)
    }

    /// The id and key of each event that stands on a stored line.
    pub async fn events_on_lines(&mut self, session: i64) -> Result<Vec<(i64, i64)>> {
        sql!("SELECT id, key FROM events WHERE session = ? AND line IS NOT NULL", session)
            .all(self)
            .await
    }

    pub async fn remove_events(&mut self, ids: &[i64]) -> Result<()> {
        for ids in ids.chunks(512) {
            sql!("DELETE FROM events WHERE TRUE")
                .and_in("id", Some(ids.iter().copied()))
                .run(self)
                .await?;
        }
        Ok(())
    }

    /// In order.
    pub async fn events(
        &mut self,
        filter: &EventFilter,
        limit: usize,
        offset: u64,
    ) -> Result<Vec<EventRow>> {
        let page = sql!(format!("{SELECT} AND id IN (SELECT id FROM events WHERE TRUE"))
            .then(filter.conditions());
        let mut rows: Vec<EventRow> = page
            .then(sql!(format!("{IN_ORDER} LIMIT ? OFFSET ?)"), limit, offset))
            .all(self)
            .await?;
        rows.sort_by_key(|row| row.order);
        Ok(rows)
    }

    /// The next events in order; moves the filter past them.
    pub async fn next_events(&mut self, filter: &mut EventFilter) -> Result<Vec<EventRow>> {
        let page =
            sql!(SELECT).then(filter.conditions()).then(sql!(format!("{IN_ORDER} LIMIT 256")));
        let rows: Vec<EventRow> = page.all(self).await?;
        filter.after = rows.last().map(|row| row.order).or(filter.after);
        Ok(rows)
    }

    /// Last first.
    pub async fn last_events(
        &mut self,
        filter: &EventFilter,
        limit: usize,
    ) -> Result<Vec<EventRow>> {
        let order = sql!("ORDER BY part DESC, position DESC, id DESC LIMIT ?", limit);
        sql!(SELECT).then(filter.conditions()).then(order).all(self).await
    }

    pub async fn count_events(&mut self, filter: &EventFilter) -> Result<u64> {
        Ok(sql!("SELECT COUNT(*) FROM events WHERE TRUE")
            .then(filter.conditions())
            .number(self)
            .await? as u64)
    }

    pub async fn events_with_ids(
        &mut self,
        ids: impl IntoIterator<Item = i64>,
    ) -> Result<Vec<EventRow>> {
        sql!(SELECT).and_in("id", Some(ids)).all(self).await
    }

    /// The first event at or after a line.
    pub async fn event_at_line(&mut self, session: i64, line: u32) -> Result<Option<EventRow>> {
        let filter = EventFilter::of(session);
        let from_line =
            sql!(SELECT).then(filter.conditions()).and("line >= ?", Some(i64::from(line)));
        from_line.then(sql!(format!("{IN_ORDER} LIMIT 1"))).first(self).await
    }

    /// What search should hold of a range of ids, by id.
    pub async fn searchable_events(
        &mut self,
        session: i64,
        first: i64,
        last: i64,
        limit: usize,
    ) -> Result<Vec<EventRow>> {
        let text = format!(
            "{SELECT} AND session = ? AND id BETWEEN ? AND ? AND kind + 0 < ? AND NOT is_inherited ORDER BY id LIMIT ?"
        );
        sql!(text, session, first, last, HIDDEN, limit).all(self).await
    }
}
