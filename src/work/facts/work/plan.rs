//! The agent's list of steps.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::{Action, PlanItem};
use crate::processing::text::clip;
use crate::work::observation::Moment;

const MAX_STEPS: usize = 100;
const STEP_CHARS: usize = 200;
const ID_CHARS: usize = 40;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub steps: Vec<PlanItem>,
    pub changed: Moment,
    /// For plans built step by step: where the step with each id is.
    indexes: BTreeMap<String, usize>,
}

impl Plan {
    pub fn open_steps(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter(|step| !step.done).map(|step| step.text.as_str())
    }

    pub(super) fn follow(&mut self, action: &Action, now: Moment) {
        match action {
            Action::Plan(steps) => {
                self.indexes.clear();
                self.steps = (steps.iter().take(MAX_STEPS))
                    .map(|step| PlanItem { text: clip(&step.text, STEP_CHARS), ..*step })
                    .collect();
            }
            Action::UpdateStep { id, text, done } => {
                if let Some(step) = self.indexes.get(id).and_then(|at| self.steps.get_mut(*at)) {
                    step.text = clip(text.as_ref().unwrap_or(&step.text), STEP_CHARS);
                    step.done = done.unwrap_or(step.done);
                }
            }
            _ => return,
        }
        self.changed = now;
    }

    /// The result of the call that adds it gives its id.
    pub(super) fn add_step(&mut self, text: &str, result: &[Action], now: Moment) {
        if self.steps.len() >= MAX_STEPS {
            return;
        }
        for action in result {
            if let Action::StepAdded { id } = action {
                self.indexes.insert(clip(id, ID_CHARS), self.steps.len());
            }
        }
        self.steps.push(PlanItem { text: clip(text, STEP_CHARS), done: false });
        self.changed = now;
    }
}
