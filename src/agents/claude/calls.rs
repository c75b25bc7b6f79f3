//! What results hold besides a tool's output: the person's words, and the ids of subagents.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::records::read;
use crate::agents::tools::{Tool, Tools};
use crate::model::{Action, Event, Notice, SubagentCall};

const MAX_AWAITED: usize = 32;
const REJECTIONS: &[&str] = &[
    "The user doesn't want to proceed with this tool use",
    "Permission for this tool use was denied",
];
const BEFORE_FEEDBACK: &[&str] = &["he user said:\n", "reason for the rejection:"];
const AFTER_FEEDBACK: &str = "\n\nNote: The user's next message";
/// Stands where feedback would, when the person chose to talk a question over.
const CLARIFICATION: &str = "The user wants to clarify these questions.";

#[derive(Default, Serialize, Deserialize)]
pub struct Calls {
    awaited: Vec<Awaited>,
    /// The archive keeps those of earlier uploads.
    #[serde(skip)]
    pub subagents: Vec<SubagentCall>,
}

#[derive(Serialize, Deserialize)]
struct Awaited {
    id: String,
    asks: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    agent_id: Option<String>,
    /// These two are by question.
    answers: Map<String, Value>,
    annotations: Map<String, Value>,
}

impl Calls {
    pub fn note(&mut self, call: &Event) {
        let tool = call.tool_name.as_deref().and_then(Tool::commonly_named);
        if let (Some(tool @ (Tool::Ask | Tool::Delegate)), Some(id)) = (tool, &call.tool_call_id) {
            if self.awaited.len() == MAX_AWAITED {
                self.awaited.remove(0);
            }
            self.awaited.push(Awaited { id: id.clone(), asks: tool == Tool::Ask });
        }
    }

    /// Returns what the person typed of the result.
    pub fn answer(&mut self, result: &Event, details: Option<&RawValue>) -> Option<Event> {
        let index = self.awaited.iter().position(|it| Some(&it.id) == result.tool_call_id.as_ref());
        let call = index.map(|index| self.awaited.remove(index));
        if result.is_error {
            return feedback(result.output()).map(|text| Event::typed(Notice::Feedback, text));
        }
        let (call, details) = (call?, || read::<Details>(details).unwrap_or_default());
        if call.asks {
            let answers = details().answers().or_else(|| answers_in_text(result))?;
            return Some(Event::typed(Notice::Answer, answers));
        }
        let subagent = details().agent_id.or_else(|| subagent_in_text(result.output()))?;
        self.subagents.push(SubagentCall { subagent, call_id: call.id });
        None
    }
}

impl Details {
    fn answers(&self) -> Option<String> {
        let answers = self.answers.iter().filter_map(|(question, choice)| {
            let notes = self.annotations.get(question).and_then(|it| it["notes"].as_str());
            let lines: Vec<&str> = [question, choice.as_str()?].into_iter().chain(notes).collect();
            Some(lines.join("\n"))
        });
        answers.reduce(|all, next| all + "\n\n" + &next)
    }
}

fn answers_in_text(result: &Event) -> Option<String> {
    Tools::COMMON.actions(result).into_iter().find_map(|action| match action {
        Action::Answered { answer } => Some(answer),
        _ => None,
    })
}

fn subagent_in_text(output: &str) -> Option<String> {
    let (_, rest) = output.rsplit_once("agentId: ")?;
    rest.split_whitespace().next().map(str::to_owned)
}

fn feedback(output: &str) -> Option<&str> {
    REJECTIONS.iter().find(|opening| output.starts_with(**opening))?;
    let (_, said) = BEFORE_FEEDBACK.iter().find_map(|marker| output.split_once(marker))?;
    let said = said.split_once(AFTER_FEEDBACK).map_or(said, |(said, _)| said).trim();
    Some(said).filter(|said| !said.is_empty() && !said.starts_with(CLARIFICATION))
}
