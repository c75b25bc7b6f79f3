//! Cursor's list of things to do. A call that merges holds only the items that changed, and of
//! those only the fields that did.

use serde::{Deserialize, Serialize};

use super::TOOLS;
use crate::agents::slots::Slots;
use crate::agents::tools::{Tool, is_finished};
use crate::model::{Effect, Event, PlanItem, RawJson};

/// Bounds a parser's state.
const MAX_ITEMS: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct Todos(Vec<Todo>);

#[derive(Serialize, Deserialize)]
struct Todo {
    id: Option<RawJson>,
    content: Option<String>,
    status: Option<String>,
}

#[derive(Deserialize)]
struct Update {
    #[serde(default)]
    merge: bool,
    todos: Vec<Todo>,
}

impl Todos {
    /// Has each call that merges state the whole plan.
    pub fn follow(&mut self, slots: &mut Slots) {
        let writes_list = |event: &&mut Event| {
            event.tool_name.as_deref().and_then(|name| TOOLS.tool(name)) == Some(Tool::Plan)
        };
        for call in slots.iter_mut().flatten().filter(writes_list) {
            let update = call.tool_input_json.as_ref().and_then(RawJson::read);
            let Some(Update { merge, todos }) = update else { continue };
            if !merge {
                self.0.clear();
            }
            todos.into_iter().for_each(|todo| self.merge(todo));
            if merge {
                call.effects = vec![Effect::Plan(self.0.iter().filter_map(Todo::step).collect())];
            }
        }
    }

    fn merge(&mut self, change: Todo) {
        let has_room = self.0.len() < MAX_ITEMS;
        match self.0.iter_mut().find(|known| known.id.is_some() && known.id == change.id) {
            Some(known) => {
                known.content = change.content.filter(|it| !it.is_empty()).or(known.content.take());
                known.status = change.status.or(known.status.take());
            }
            None if has_room => self.0.push(change),
            None => {}
        }
    }
}

impl Todo {
    fn step(&self) -> Option<PlanItem> {
        let done = self.status.as_deref().is_some_and(is_finished);
        Some(PlanItem { text: self.content.clone()?, done })
    }
}
