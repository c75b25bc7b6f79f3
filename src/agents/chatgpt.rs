//! ChatGPT's data export: `conversations.json` or `conversations-000.json` and so on, loose or in
//! the zip. It has no fixed place, so it is read only when the user names it.

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};

use serde::de::{self, SeqAccess};
use serde::{Deserialize, Deserializer};
use zip::ZipArchive;

use super::content::join_lines;
use super::documents::{self, Draft};
use super::files::{fingerprint, parse};
use super::slots::{Slots, reply, response};
use super::tools::input_from_text;
use super::{Agent, Connector, Environment, Head, Pieces, Tools, file_name, has_extension};
use crate::model::json::lenient;
use crate::model::{Event, RawJson, Role, Timestamp, Upload, paths};

const PROVIDER: &str = "chatgpt";

pub const AGENT: Agent = Agent {
    provider: PROVIDER,
    aliases: &[],
    name: "ChatGPT",
    connector: &ChatGpt,
    tools: Tools::COMMON,
    hooks: None,
    resume_command: None,
};

struct ChatGpt;

impl Connector for ChatGpt {
    fn roots(&self, _: &Environment) -> Vec<PathBuf> {
        Vec::new()
    }

    fn is_log(&self, path: &Path) -> bool {
        has_extension(path, "zip") || holds_conversations(file_name(path))
    }

    fn recognises(&self, path: &Path, head: &Head) -> bool {
        match has_extension(path, "zip") {
            true => path.is_file() && open_zip(path).is_ok_and(|(_, entries)| !entries.is_empty()),
            false => {
                has_extension(path, "json")
                    && ["mapping", "create_time", "author"].iter().all(|key| head.has(key))
            }
        }
    }

    fn read(&self, path: &Path, state: Option<&str>) -> anyhow::Result<Pieces> {
        // serde pushes a list's items and pieces are pulled, so a thread stands between them.
        let (sender, receiver) = sync_channel(1);
        let reader = std::thread::Builder::new();
        if has_extension(path, "zip") {
            let (mut zip, entries) = open_zip(path)?;
            reader.spawn(move || {
                for index in entries {
                    match zip.by_index(index) {
                        Ok(entry) => Conversations(&sender).send_from(entry),
                        Err(_) => drop(sender.send(None)),
                    }
                }
            })?;
        } else {
            let file = File::open(path)?;
            reader.spawn(move || Conversations(&sender).send_from(file))?;
        }
        let conversations = receiver.into_iter().map(|json: Option<RawJson>| {
            Ok((json.as_ref().map(|json| fingerprint(json.text())), json))
        });
        Ok(documents::many(state, conversations, |json| {
            Ok(json.and_then(|json| draft(parse(json.text())?)).unwrap_or_else(Draft::unreadable))
        }))
    }
}

fn holds_conversations(name: &str) -> bool {
    let shard = name.strip_prefix("conversations").and_then(|rest| rest.strip_suffix(".json"));
    shard.is_some_and(|shard| shard.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit()))
}

/// The archive, and which of its entries hold conversations.
fn open_zip(path: &Path) -> anyhow::Result<(ZipArchive<BufReader<File>>, Vec<usize>)> {
    let zip = ZipArchive::new(BufReader::new(File::open(path)?))?;
    let is_wanted = |name: &str| paths::last_part(name).is_some_and(holds_conversations);
    let entries = (0..zip.len())
        .filter(|index| matches!(zip.name_for_index(*index), Some(Ok(name)) if is_wanted(&name)))
        .collect();
    Ok((zip, entries))
}

/// Sends each conversation as it is read, and `None` where the rest cannot be.
#[derive(Clone, Copy)]
struct Conversations<'a>(&'a SyncSender<Option<RawJson>>);

impl Conversations<'_> {
    fn send_from(self, source: impl Read) {
        let mut source = BufReader::new(source);
        let mark = "\u{feff}".as_bytes();
        if source.fill_buf().is_ok_and(|start| start.starts_with(mark)) {
            source.consume(mark.len());
        }
        let is_one =
            source.fill_buf().is_ok_and(|start| start.trim_ascii_start().starts_with(b"{"));
        let mut json = serde_json::Deserializer::from_reader(source);
        // Sending fails only when nobody is reading any more.
        if is_one {
            self.0.send(RawJson::deserialize(&mut json).ok()).ok();
        } else if json.deserialize_seq(self).is_err() {
            self.0.send(None).ok();
        }
    }
}

impl<'de> de::Visitor<'de> for Conversations<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of conversations")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(conversation) = list.next_element()? {
            self.0.send(Some(conversation)).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct Conversation {
    conversation_id: Option<String>,
    id: Option<String>,
    title: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    create_time: Option<Timestamp>,
    current_node: Option<String>,
    mapping: HashMap<String, Node>,
}

#[derive(Deserialize)]
struct Node {
    parent: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    message: Option<Message>,
}

#[derive(Deserialize)]
struct Message {
    author: Author,
    #[serde(default, deserialize_with = "lenient")]
    create_time: Option<Timestamp>,
    recipient: Option<String>,
    content: Content,
    #[serde(default, deserialize_with = "lenient")]
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Author {
    role: Role,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Content {
    content_type: String,
    text: Option<String>,
    result: Option<String>,
    parts: Option<Vec<RawJson>>,
}

#[derive(Default, Deserialize)]
struct Metadata {
    model_slug: Option<String>,
    is_visually_hidden_from_conversation: Option<bool>,
}

fn draft(conversation: Conversation) -> Option<Draft> {
    let mut nodes = conversation.mapping;
    let mut draft = Draft::new(Upload {
        title: conversation.title,
        started_at: conversation.create_time,
        ..Upload::new(PROVIDER, conversation.conversation_id.or(conversation.id)?)
    });
    let mut next = conversation.current_node.filter(|id| nodes.contains_key(id)).or_else(|| {
        let times =
            nodes.iter().filter_map(|(id, node)| Some((node.message.as_ref()?.create_time, id)));
        times.max().map(|(_, id)| id.clone())
    });
    // Nodes are taken out as they are passed, so a loop of parents ends.
    let mut branch = Vec::new();
    while let Some((id, node)) = next.and_then(|id| nodes.remove_entry(&id)) {
        next = node.parent;
        branch.extend(node.message.map(|message| (id, message)));
    }
    for (id, message) in branch.into_iter().rev() {
        draft.add(&id, message.create_time, slots(&id, message));
    }
    Some(draft)
}

fn slots(id: &str, Message { author, recipient, content, metadata, .. }: Message) -> Slots {
    let is_thinking = matches!(content.content_type.as_str(), "thoughts" | "reasoning_recap");
    if is_thinking || metadata.is_visually_hidden_from_conversation == Some(true) {
        return Vec::new();
    }
    // A part is text, an image, or what was said aloud.
    let parts = (content.parts.into_iter().flatten())
        .filter_map(|part| part.read().or_else(|| part.read::<Content>()?.text));
    let text = join_lines(content.text.or(content.result).into_iter().chain(parts));
    match author.role {
        Role::Assistant => {
            let event = match recipient.filter(|recipient| recipient != "all") {
                Some(tool) => Some(Event::call(tool, input_from_text(&text), None)),
                None => reply(without_citations(&text)),
            };
            response(id, metadata.model_slug.as_deref(), None, [event])
        }
        _ if text.trim().is_empty() => Vec::new(),
        Role::Tool => vec![Some(Event::result(text, false, None))],
        Role::User => vec![Some(Event::message(Role::User, text))],
        Role::System => Vec::new(),
    }
}

/// U+E200 and U+E201 enclose a reference; the others only mark the text that it supports.
fn without_citations(text: &str) -> String {
    let outside = |stretch| str::split_once(stretch, '\u{e201}').map_or(stretch, |(_, rest)| rest);
    let letters = text.split('\u{e200}').map(outside).flat_map(str::chars);
    letters.filter(|letter| !('\u{e200}'..='\u{e204}').contains(letter)).collect()
}
