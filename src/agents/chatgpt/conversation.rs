//! One conversation: a tree of messages, of which one branch is current.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::PROVIDER;
use super::markup::as_shown;
use crate::agents::content::join_lines;
use crate::agents::documents::Draft;
use crate::agents::slots::{Slots, or_images, reply, response};
use crate::agents::tools::input_from_text;
use crate::model::json::lenient;
use crate::model::{Event, RawJson, Role, Timestamp, Upload};

#[derive(Deserialize)]
pub struct Conversation {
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

pub fn draft(conversation: Conversation) -> Option<Draft> {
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
        branch.push((id, node.message));
    }
    let mut abandoned = Abandoned::new(nodes, &branch);
    abandoned.add_below(None, &mut draft);
    for (id, message) in branch.into_iter().rev() {
        add(&mut draft, &id, message);
        abandoned.add_below(Some(id), &mut draft);
    }
    Some(draft)
}

type Entry = (String, Option<Message>);

/// The nodes that are off the current branch, by their parent, newest first.
struct Abandoned(HashMap<Option<String>, Vec<Entry>>);

impl Abandoned {
    fn new(nodes: HashMap<String, Node>, current: &[Entry]) -> Self {
        let ids = nodes.keys().chain(current.iter().map(|(id, _)| id));
        let known: HashSet<String> = ids.cloned().collect();
        let mut children = HashMap::<_, Vec<Entry>>::new();
        for (id, Node { parent, message }) in nodes {
            children.entry(parent.filter(|id| known.contains(id))).or_default().push((id, message));
        }
        for siblings in children.values_mut() {
            siblings.sort_by_cached_key(|(id, message)| {
                Reverse((message.as_ref().and_then(|message| message.create_time), id.clone()))
            });
        }
        Self(children)
    }

    fn add_below(&mut self, parent: Option<String>, draft: &mut Draft) {
        let from = draft.next_position();
        let mut waiting = self.0.remove(&parent).unwrap_or_default();
        while let Some((id, message)) = waiting.pop() {
            add(draft, &id, message);
            waiting.extend(self.0.remove(&Some(id)).unwrap_or_default());
        }
        draft.undo_from(from);
    }
}

fn add(draft: &mut Draft, id: &str, message: Option<Message>) {
    if let Some(message) = message {
        draft.add(id, message.create_time, slots(id, message));
    }
}

fn slots(id: &str, Message { author, recipient, content, metadata, .. }: Message) -> Slots {
    let is_thinking = matches!(content.content_type.as_str(), "thoughts" | "reasoning_recap");
    if is_thinking || metadata.is_visually_hidden_from_conversation == Some(true) {
        return Vec::new();
    }
    // A part is text, an image, or what was said aloud.
    let parts = content.parts.unwrap_or_default();
    let objects = parts.iter().filter_map(RawJson::read::<Content>);
    let images = objects.filter(|part| part.content_type == "image_asset_pointer").count();
    let parts =
        parts.iter().filter_map(|part| part.read().or_else(|| part.read::<Content>()?.text));
    let text = join_lines(content.text.or(content.result).into_iter().chain(parts));
    match author.role {
        Role::Assistant => {
            let event = match recipient.filter(|recipient| recipient != "all") {
                Some(tool) => Some(Event::call(tool, input_from_text(&text), None)),
                None => reply(as_shown(&text)),
            };
            response(id, metadata.model_slug.as_deref(), None, [event])
        }
        Role::User if images > 0 => {
            vec![Some(Event::message(Role::User, or_images(&text, images)))]
        }
        _ if text.trim().is_empty() => Vec::new(),
        Role::Tool => vec![Some(Event::result(text, false, None))],
        Role::User => vec![Some(Event::message(Role::User, text))],
        Role::System => Vec::new(),
    }
}
