//! The editor's databases: one for all its sessions, and one for each workspace, which says which
//! sessions are that workspace's and holds the oldest chats.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::PROVIDER;
use super::branches::Branches;
use super::bubbles::Bubbles;
use super::folders::{Folders, Workspace};
use crate::agents::Pieces;
use crate::agents::database::{Database, bytes, text};
use crate::agents::documents::{self, Draft};
use crate::agents::files::{fingerprint, parse};
use crate::model::json::lenient;
use crate::model::{RawJson, Timestamp, Upload};

pub const DATABASE: &str = "state.vscdb";
pub const GLOBAL: &str = "globalStorage";
pub const WORKSPACES: &str = "workspaceStorage";
const COMPOSER_PREFIX: &str = "composerData:";
const VALUE: &str = "SELECT value FROM cursorDiskKV WHERE key = ?1";
/// Key ranges use the index, and `;` is the character after `:`.
const COMPOSERS: &str = "
    SELECT substr(key, 14), value, (
        SELECT printf('%d %d %d', count(*), max(rowid), total(octet_length(value))) FROM cursorDiskKV
        WHERE key > 'bubbleId:' || substr(composer.key, 14) || ':'
          AND key < 'bubbleId:' || substr(composer.key, 14) || ';')
    FROM cursorDiskKV AS composer
    WHERE key > 'composerData:' AND key < 'composerData;' AND value IS NOT NULL ORDER BY rowid";

/// A session, or one of the oldest chats.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Composer {
    tab_id: String,
    #[serde(alias = "chatTitle")]
    name: Option<String>,
    #[serde(deserialize_with = "lenient")]
    created_at: Option<Timestamp>,
    #[serde(alias = "lastSendTime", deserialize_with = "lenient")]
    last_updated_at: Option<Timestamp>,
    #[serde(deserialize_with = "lenient")]
    model_config: Model,
    #[serde(deserialize_with = "lenient")]
    workspace_identifier: Option<Workspace>,
    #[serde(deserialize_with = "lenient")]
    subagent_info: Option<Subagent>,
    #[serde(deserialize_with = "lenient")]
    full_conversation_headers_only: Vec<Header>,
    #[serde(alias = "bubbles", deserialize_with = "lenient")]
    conversation: Vec<RawJson>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Model {
    model_name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Subagent {
    parent_composer_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    bubble_id: String,
}

#[derive(Deserialize)]
struct Chats {
    tabs: Vec<RawJson>,
}

enum Entry {
    Composer { id: String },
    Chat(RawJson),
}

/// Whether the editor whose `User` folder this is has the session's messages.
pub fn has_session(user: &Path, id: &str) -> bool {
    let composer = || {
        let database = Database::open(&user.join(GLOBAL).join(DATABASE)).ok()?;
        parse::<Composer>(&database.text(VALUE, [format!("{COMPOSER_PREFIX}{id}")]).ok()??)
    };
    composer().is_some_and(|composer| !composer.is_empty())
}

pub fn read(path: &Path, state: Option<&str>) -> anyhow::Result<Pieces> {
    let database = Database::open(path)?;
    let mut entries = Vec::new();
    if database.has_table("cursorDiskKV")? {
        entries = database.rows(COMPOSERS, [], |row| {
            let version = fingerprint([0, 1, 2].map(|column| bytes(row, column)));
            Ok((Some(version), Entry::Composer { id: text(row, 0).unwrap_or_default() }))
        })?;
    }
    let chats = item::<Chats>(&database, "workbench.panel.aichat.view.aichat.chatdata");
    let chats = chats.into_iter().flat_map(|chats| chats.tabs);
    entries.extend(chats.map(|chat| (Some(fingerprint(chat.text())), Entry::Chat(chat))));

    let mut folders = Folders::beside(path);
    Ok(documents::many(state, entries.into_iter().map(Ok), move |entry| {
        let (id, json) = match entry {
            Entry::Composer { id } => {
                let json = database.text(VALUE, [format!("{COMPOSER_PREFIX}{id}")])?;
                (Some(id), json.unwrap_or_default())
            }
            Entry::Chat(json) => (None, json.text().to_owned()),
        };
        let Some(composer) = parse::<Composer>(&json) else { return Ok(Draft::unreadable()) };
        if composer.is_empty() {
            return Ok(Draft::default());
        }
        let id = id.unwrap_or_else(|| composer.tab_id.clone());
        let cwd = folders.of_session(&database, &id, composer.workspace_identifier.as_ref());
        let mut draft = composer.into_draft(&database, &id, cwd)?;
        parse::<Branches>(&json).unwrap_or_default().add_to(&mut draft.session);
        Ok(draft)
    }))
}

impl Composer {
    fn is_empty(&self) -> bool {
        self.full_conversation_headers_only.is_empty() && self.conversation.is_empty()
    }

    fn into_draft(
        self,
        database: &Database,
        id: &str,
        cwd: Option<String>,
    ) -> anyhow::Result<Draft> {
        let session = Upload {
            cwd,
            title: self.name.filter(|name| !name.is_empty()),
            started_at: self.created_at.or(self.last_updated_at),
            ended_at: self.last_updated_at,
            is_sidechain: self.subagent_info.is_some(),
            parent_id: self.subagent_info.map(|subagent| subagent.parent_composer_id),
            ..Upload::new(PROVIDER, id)
        };
        let mut bubbles = Bubbles::new(session, self.model_config.model_name);
        if self.full_conversation_headers_only.is_empty() {
            self.conversation.iter().for_each(|json| bubbles.add(json.text()));
        }
        // Bubbles that are not listed were edited away.
        let keys: Vec<_> = (self.full_conversation_headers_only.iter())
            .map(|Header { bubble_id }| format!("bubbleId:{id}:{bubble_id}"))
            .collect();
        let mut found = 0;
        let add = |_, rows: Vec<Option<String>>| {
            for json in rows.iter().flatten() {
                bubbles.add(json);
                found += 1;
            }
        };
        database.look_up(VALUE, &keys, |row| Ok(text(row, 0)), add)?;
        // A bubble that is listed but lost was not undone.
        bubbles.draft.drops_undone &= found >= keys.len();
        Ok(bubbles.draft)
    }
}

pub fn item<T: DeserializeOwned>(database: &Database, key: &str) -> Option<T> {
    parse(&database.text("SELECT value FROM ItemTable WHERE key = ?1", [key]).ok()??)
}
