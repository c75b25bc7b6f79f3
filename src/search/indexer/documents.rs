//! What search is given of sessions and events.

use std::borrow::Cow;

use crate::model::{RawJson, Role, StoredEvent};
use crate::processing::strip_briefing;
use crate::search::keywords::{Class, Document, Writer};
use crate::store::SessionRow;
use crate::wire::Result;

/// All that an event says, but for our own briefing.
pub fn searchable_text(event: &StoredEvent) -> String {
    without_briefing(event.plain_text())
}

fn without_briefing(text: String) -> String {
    match strip_briefing(&text) {
        Cow::Owned(stripped) => stripped,
        Cow::Borrowed(_) => text,
    }
}

pub fn add_heading(writer: &Writer, session: &SessionRow) -> Result<()> {
    let parts = [
        &session.details.custom_title,
        &session.details.given_title,
        &session.details.agent_title,
        &session.summary_title,
        &session.summary,
    ];
    let text = parts.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join("\n");
    writer.add(Document { text: &text, ..heading(session) })?;
    Ok(())
}

fn heading(session: &SessionRow) -> Document<'_> {
    Document {
        session: session.num,
        event: None,
        class: Class::Heading,
        at: session.ended_at,
        place: session.place.id(),
        agent: &session.provider,
        workspace: session.cwd.as_deref(),
        tool: None,
        parameters: &[],
        text: "",
    }
}

pub fn add_event(writer: &Writer, session: &SessionRow, event: &StoredEvent) -> Result<()> {
    let class = match event.role {
        Role::User => Class::Prompt,
        Role::Assistant if event.content_text.is_none() => Class::Call,
        Role::Assistant => Class::Reply,
        Role::Tool => Class::Output,
        Role::System => Class::Notice,
    };
    let (parameters, input) =
        event.tool_input_json.as_ref().map(RawJson::names_and_contents).unzip();
    Ok(writer.add(Document {
        event: Some(event.id),
        class,
        at: event.timestamp,
        tool: event.tool_name.as_deref(),
        parameters: &parameters.unwrap_or_default(),
        text: &without_briefing(event.text_with(input)),
        ..heading(session)
    })?)
}
