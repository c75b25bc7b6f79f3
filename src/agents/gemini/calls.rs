//! A tool call, which is logged with its result.

use std::collections::HashMap;

use serde::Deserialize;

use super::TOOLS;
use super::parts::{Outcome, Parts};
use crate::agents::files::parse;
use crate::agents::slots::{answers, feedback};
use crate::agents::tools::output_text;
use crate::model::json::lenient;
use crate::model::{Event, RawJson, SubagentCall, Timestamp};

const PLAN_REJECTED: &str = "Plan rejected.";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Call {
    id: Option<String>,
    name: String,
    args: Option<RawJson>,
    status: String,
    result: Parts,
    #[serde(rename = "agentId")]
    subagent_id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    timestamp: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Answered {
    /// By the number of the question.
    answers: HashMap<usize, String>,
}

impl Call {
    pub fn subagent_call(&self) -> Option<SubagentCall> {
        Some(SubagentCall { subagent: self.subagent_id.clone()?, call_id: self.id.clone()? })
    }

    /// The call, and its result if it has ended.
    pub fn into_events(self) -> (Event, Option<Event>) {
        let has_ended = matches!(self.status.as_str(), "success" | "error" | "cancelled");
        let responses = self.result.0.into_iter().filter_map(|part| part.function_response);
        let own = responses.min_by_key(|response| response.id != self.id);
        let result = (has_ended || own.is_some()).then(|| {
            let Outcome { output, error } = own.unwrap_or_default().response;
            let failed = error.is_some() || matches!(self.status.as_str(), "error" | "cancelled");
            let output = output_text(error.or(output));
            let failed = failed
                || match self.name.as_str() {
                    "run_shell_command" => exit_status(&output).is_some_and(|status| status != 0),
                    "exit_plan_mode" => output.starts_with(PLAN_REJECTED),
                    _ => false,
                };
            let output = (output.strip_prefix("<untrusted_context>\n"))
                .and_then(|rest| rest.strip_suffix("\n</untrusted_context>"))
                .unwrap_or(&output);
            Event {
                timestamp: self.timestamp,
                ..Event::result(on_its_own_lines(output), failed, self.id.clone())
            }
        });
        (TOOLS.call(self.name, self.args, self.id), result)
    }
}

/// What the person said to a question or a plan.
pub fn typed(call: &Event, result: &Event) -> Option<Event> {
    let said = match call.tool_name.as_deref()? {
        "ask_user" => {
            let Answered { answers: mut given } = parse(result.output())?;
            let questions = TOOLS.questions_in(call.tool_input_json.as_ref());
            let answered = |(number, question)| Some((question, given.remove(&number)?));
            answers(questions.into_iter().enumerate().filter_map(answered))
        }
        "exit_plan_mode" => {
            let said =
                result.output().strip_prefix(PLAN_REJECTED)?.strip_prefix(" User feedback:")?;
            feedback(said.rsplit_once("\n\nThe plan is stored at:").map_or(said, |(said, _)| said))
        }
        _ => None,
    };
    Some(Event { timestamp: result.timestamp, ..said? })
}

/// A command that failed still has the status `success`.
pub fn exit_status(output: &str) -> Option<i64> {
    /// The most lines that follow a command's own output.
    const TRAILER_LINES: usize = 6;
    let mut trailer = output.lines().rev().take(TRAILER_LINES);
    trailer.find_map(|line| line.strip_prefix("Exit Code: "))?.trim().parse().ok()
}

/// Moves a command's first line of output off its label, so that a commit announced there is seen.
pub fn on_its_own_lines(output: &str) -> String {
    match output.starts_with("Output: ") || output.starts_with("Command: ") {
        true => output.replacen("Output: ", "Output:\n", 1),
        false => output.to_owned(),
    }
}
