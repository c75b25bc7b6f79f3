//! Each record names the one before it. A rewind leaves no mark of its own: a prompt just goes on
//! from where an earlier one did. Parallel results and late hooks branch too, and undo nothing.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::records::Record;
use crate::agents::lineage::Tree;
use crate::agents::turns::Turns;
use crate::model::{Stretch, Timestamp};

#[derive(Default, Serialize, Deserialize)]
pub struct Rewinds {
    /// Each is named by the record that it goes on from.
    turns: Turns,
    /// Some record has named another. Converted logs may name none.
    is_chained: bool,
    latest_turn: Option<Opening>,
    /// The last record of a response since the latest prompt.
    last_reply: Option<String>,
    detour: Option<Detour>,
    /// Kept only once something is undone, since until then there is nothing to return to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    latest_record: Option<String>,
    /// Since the latest response, a record has gone on from another than the one before it.
    #[serde(default)]
    has_jumped: bool,
    #[serde(skip)]
    tree: Option<Tree>,
}

#[derive(Serialize, Deserialize)]
struct Opening {
    uuid: String,
    at: Option<Timestamp>,
}

/// Records that go on from where a turn did. They are a rewind's if a prompt follows them.
#[derive(Serialize, Deserialize)]
struct Detour {
    from: String,
    position: i64,
    last: String,
}

impl Rewinds {
    /// Takes in a record of the main conversation. A prompt or a command `opens_turn`.
    pub fn follow(&mut self, record: &Record, log: &Path, position: i64, opens_turn: bool) {
        let Some(uuid) = &record.uuid else { return };
        let parent = record.parent_uuid.as_deref().unwrap_or_default();
        self.is_chained |= !parent.is_empty();
        self.has_jumped |= self.latest_record.as_ref().is_some_and(|latest| latest != parent);
        if record.kind.as_deref() == Some("assistant") {
            self.has_jumped = false;
            (self.last_reply, self.detour) = (Some(uuid.clone()), None);
        } else if opens_turn {
            self.open_turn(
                Opening { uuid: uuid.clone(), at: record.timestamp },
                parent,
                log,
                position,
            );
        } else if let Some(detour) = self.detour.as_mut().filter(|detour| detour.last == parent) {
            detour.last.clone_from(uuid);
        } else if !parent.is_empty() && self.turns.is_current(parent) {
            self.detour = Some(Detour { from: parent.to_owned(), position, last: uuid.clone() });
        }
        self.latest_record = self.turns.has_undone().then(|| uuid.clone());
    }

    fn open_turn(&mut self, opening: Opening, parent: &str, log: &Path, position: i64) {
        let is_written_again = |latest: &Opening| {
            latest.uuid == opening.uuid || opening.at.is_some_and(|at| Some(at) < latest.at)
        };
        let detour = self.detour.take().filter(|detour| detour.last == parent);
        if self.is_chained && !self.latest_turn.as_ref().is_some_and(is_written_again) {
            match detour {
                _ if self.has_jumped && self.return_to(parent, log, position) => {}
                Some(detour) => self.turns.rewind_to(&detour.from, detour.position),
                None => self.turns.rewind_to(parent, position),
            }
        }
        // Editors rewind to a response, past the bookkeeping that follows it.
        if let Some(reply) = self.last_reply.take().filter(|reply| reply != parent) {
            self.turns.begin(&reply, position);
        }
        self.turns.begin(parent, position);
        if self.latest_turn.as_ref().is_none_or(|latest| opening.at >= latest.at) {
            self.latest_turn = Some(opening);
        }
    }

    /// Makes the branch of `parent` current, if it was undone. Returns whether it was.
    fn return_to(&mut self, parent: &str, log: &Path, position: i64) -> bool {
        let tree = self.tree.get_or_insert_with(|| Tree::read(log));
        let was_undone = tree.ancestors(parent).any(|at| self.turns.is_undone(at));
        if was_undone && let Some(root) = tree.ancestors(parent).last() {
            self.turns.return_to(root, tree.beside(parent, position));
        }
        was_undone
    }

    pub fn undone(&self) -> Vec<Stretch> {
        self.turns.undone()
    }
}
