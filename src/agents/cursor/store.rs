//! The CLI's `store.db`: one session, as blobs named by their hashes under a root that lists them.

use std::path::Path;

use prost::Message as _;
use rusqlite::Row;
use serde::Deserialize;

use super::PROVIDER;
use super::messages::Message;
use super::questions::Questions;
use super::todos::Todos;
use crate::agents::database::{Database, bytes};
use crate::agents::documents::Draft;
use crate::agents::files::{folder_name, lossy_text, parse, read_json};
use crate::model::json::lenient;
use crate::model::{Notice, Timestamp, Upload};

pub const DATABASE: &str = "store.db";
pub const DETAILS: &str = "meta.json";
const BLOB: &str = "SELECT rowid, data FROM blobs WHERE id = ?1";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    agent_id: Option<String>,
    name: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    created_at: Option<Timestamp>,
    latest_root_blob_id: String,
    #[serde(default, deserialize_with = "lenient")]
    subagent_info: Option<Subagent>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Subagent {
    parent_agent_id: String,
}

#[derive(Default, Deserialize)]
struct Details {
    cwd: Option<String>,
    title: Option<String>,
}

#[derive(prost::Message)]
struct Root {
    #[prost(bytes = "vec", repeated, tag = "1")]
    messages: Vec<Vec<u8>>,
    /// One for each time that the conversation was summarised.
    #[prost(bytes = "vec", repeated, tag = "13")]
    summary_archives: Vec<Vec<u8>>,
}

#[derive(prost::Message)]
struct Envelope {
    #[prost(bytes = "vec", tag = "4")]
    json: Vec<u8>,
}

pub fn read(path: &Path) -> anyhow::Result<Draft> {
    let database = Database::open(path)?;
    let Some(meta) = database.text("SELECT value FROM meta WHERE key = '0'", [])? else {
        return Ok(Draft::default());
    };
    let meta = hex::decode(&meta).map_or(meta, |json| String::from_utf8_lossy(&json).into_owned());
    let Some(meta) = parse::<Meta>(&meta) else { return Ok(Draft::unreadable()) };
    let (_, root) =
        database.rows(BLOB, [&meta.latest_root_blob_id], blob)?.pop().unwrap_or_default();
    let Ok(root) = Root::decode(&root[..]) else { return Ok(Draft::unreadable()) };
    let details: Details = read_json(&path.with_file_name(DETAILS)).unwrap_or_default();
    let mut draft = Draft::new(Upload {
        cwd: details.cwd,
        title: details.title.or(meta.name).filter(|title| title != "New Agent"),
        started_at: meta.created_at,
        is_sidechain: meta.subagent_info.is_some(),
        parent_id: meta.subagent_info.map(|subagent| subagent.parent_agent_id),
        ..Upload::new(PROVIDER, meta.agent_id.as_deref().unwrap_or(folder_name(path, 1)))
    });
    let ids: Vec<String> = root.messages.iter().map(hex::encode).collect();
    let (mut todos, mut questions) = (Todos::default(), Questions::default());
    database.look_up(BLOB, &ids, blob, |index, mut blobs| {
        let (id, (row, data)) = (&ids[index], blobs.pop().unwrap_or_default());
        let json = match data.starts_with(b"{") {
            true => data,
            false => Envelope::decode(&data[..]).unwrap_or_default().json,
        };
        let Some(message) = draft.parse::<Message>(&lossy_text(&json)) else { return };
        // Identical replies share a blob, but are separate responses.
        let mut reading = message.read(&format!("{id}@{index}"), draft.session.is_sidechain);
        todos.follow(&mut reading.slots);
        draft.session.findings.subagent_calls.extend(reading.subagent_call);
        draft.session.cwd = draft.session.cwd.take().or(reading.cwd);
        // The root leaves out what was summarised, which the archive still has.
        draft.skip_to(row);
        if reading.slots.iter().flatten().any(|event| event.notice == Some(Notice::Compaction)) {
            draft.summarised_until = draft.next_position();
        }
        draft.add(id, reading.at, questions.with_answers(reading.slots));
    })?;
    // Unless the summary is found, what it replaced cannot be told from what was undone.
    draft.drops_undone = root.summary_archives.is_empty() || draft.summarised_until > 0;
    Ok(draft)
}

/// The number of its row, and its data.
fn blob(row: &Row) -> rusqlite::Result<(i64, Vec<u8>)> {
    Ok((row.get(0)?, bytes(row, 1).unwrap_or_default().to_vec()))
}
