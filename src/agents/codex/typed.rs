//! What a person typed in Codex, apart from what it was wrapped in.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::records::{Payload, text};
use crate::agents::content::inside;
use crate::agents::files::parse;
use crate::agents::slots::{answers, only_images};
use crate::agents::wrappers::user_event;
use crate::model::{Event, Notice};

/// Has room for a message's first tag.
const OPENING_BYTES: usize = 100;

/// A message in the user's name, whose text is `written`.
pub fn prompt(written: &str, message: &Payload) -> Event {
    if written.starts_with("<codex_delegation>") {
        return Event::notice(Notice::Task, inside(written, "input").unwrap_or(written));
    }
    if let Some(answer) = late_answer(written) {
        return answer;
    }
    let mut event = user_event(written);
    if event.text().trim().is_empty() {
        // Files or comments that came with no request are all that was said.
        event.content_text = Some(match images_in(message) {
            0 => written.to_owned(),
            images => only_images(images),
        });
    }
    event
}

/// To questions that the model did not wait on. It arrives as a message.
fn late_answer(written: &str) -> Option<Event> {
    #[derive(Deserialize)]
    struct Reply {
        #[serde(default)]
        question: String,
        answer: String,
    }
    let json = written.trim().strip_prefix("<send_user_message_question_reply>")?;
    let replies: Vec<Reply> = parse(json.strip_suffix("</send_user_message_question_reply>")?)?;
    answers(replies.into_iter().map(|reply| (reply.question, reply.answer)))
}

fn images_in(message: &Payload) -> usize {
    #[derive(Deserialize)]
    struct Block {
        #[serde(rename = "type")]
        kind: String,
    }
    let blocks: Vec<Block> = message.content.and_then(|it| parse(it.get())).unwrap_or_default();
    let in_content = blocks.iter().filter(|block| block.kind.ends_with("image")).count();
    in_content + message.images.len() + message.local_images.len()
}

/// The goal that a message reminds the model of. Some versions log it nowhere else.
pub fn goal_in(content: &RawValue) -> Option<String> {
    let opening = &content.get()[..content.get().floor_char_boundary(OPENING_BYTES)];
    let tags = [r#""<codex_internal_context source=\"goal\""#, r#""<goal_context>"#];
    tags.iter().find(|tag| opening.contains(**tag))?;
    let reminder = text(Some(content));
    let goal = inside(&reminder, "objective").or(inside(&reminder, "untrusted_objective"))?;
    Some(goal.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
}

/// The input of `request_user_input`.
#[derive(Deserialize)]
pub struct Questions {
    questions: Vec<Question>,
}

#[derive(Deserialize)]
struct Question {
    id: String,
    question: String,
}

#[derive(Deserialize)]
struct Answers<T> {
    answers: T,
}

impl Questions {
    /// Each question that the tool's output answers, with its answer.
    pub fn answered(&self, output: &str) -> Option<Event> {
        let given: Answers<HashMap<String, Answers<Vec<String>>>> = parse(output)?;
        let answered = self.questions.iter().filter_map(|Question { id, question }| {
            let choices = given.answers.get(id)?.answers.iter();
            let choices: Vec<_> = choices.map(|it| it.trim_start_matches("user_note: ")).collect();
            (!choices.is_empty()).then(|| format!("{question}\n{}", choices.join("\n")))
        });
        Some(Event::typed(Notice::Answer, answered.reduce(|all, next| all + "\n\n" + &next)?))
    }
}
