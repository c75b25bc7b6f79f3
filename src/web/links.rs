//! The pages' addresses.

use chrono::NaiveDate;
use serde::Serialize;

use crate::model::{EventId, SessionId};

pub fn with_query(path: &str, query: impl Serialize) -> String {
    format!("{path}?{}", serde_urlencoded::to_string(query).unwrap_or_default())
}

/// The name is a parameter, because a browser would resolve one such as `..` in a path.
pub fn project(name: &str) -> String {
    with_query("/project", [("name", name)])
}

pub fn session(id: SessionId) -> String {
    format!("/sessions/{id}")
}

pub fn event(session: SessionId, event: EventId) -> String {
    format!("/sessions/{session}?event={event}#e{event}")
}

pub fn session_api(id: SessionId) -> String {
    format!("/api/agents/sessions/{id}")
}

pub fn digest(day: NaiveDate) -> String {
    with_query("/digest", [("date", day.to_string())])
}
