//! The person's answers to `AskQuestion`. Its result names questions and options by their ids.

use serde::Deserialize;

use crate::agents::slots::{Slots, answers, with_typed};
use crate::model::{Event, RawJson};

const TOOL: &str = "AskQuestion";
const OPENING: &str = "User questions responses:";
const SELECTED: &str = "Selected option(s) ";
const UNANSWERED: &str = "No answer provided";

/// The input of the latest call.
#[derive(Default, Deserialize)]
pub struct Questions {
    questions: Vec<Question>,
}

#[derive(Deserialize)]
struct Question {
    id: String,
    prompt: String,
    #[serde(default)]
    options: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    id: String,
    label: String,
}

impl Questions {
    pub fn with_answers(&mut self, slots: Slots) -> Slots {
        let mut typed = Vec::new();
        for event in slots.iter().flatten() {
            if event.tool_name.as_deref() == Some(TOOL) {
                *self = event.tool_input_json.as_ref().and_then(RawJson::read).unwrap_or_default();
            } else if let Some(said) = event.tool_output_text.as_deref() {
                typed.push(self.answers_in(said));
            }
        }
        with_typed(slots, typed)
    }

    fn answers_in(&self, output: &str) -> Option<Event> {
        answers(output.strip_prefix(OPENING)?.split("\nQuestion ").filter_map(|entry| {
            let (id, said) =
                entry.split_once(": ").filter(|(_, said)| said.trim() != UNANSWERED)?;
            Some(match self.questions.iter().find(|question| question.id == id) {
                Some(question) => (question.prompt.clone(), question.in_words(said.trim())),
                None => (id.to_owned(), said.to_owned()),
            })
        }))
    }
}

impl Question {
    fn in_words(&self, said: &str) -> String {
        let Some(ids) = said.strip_prefix(SELECTED) else { return said.to_owned() };
        let labels = ids.split(", ").map(|id| {
            self.options.iter().find(|it| it.id == id).map_or(id, |it| it.label.as_str())
        });
        labels.collect::<Vec<_>>().join(", ")
    }
}

#[test]
fn an_answer_has_the_words_of_its_question_and_option() {
    let input =
        r#"{"questions":[{"id":"q","prompt":"Which?","options":[{"id":"a","label":"Oak"}]}]}"#;
    let output = format!("{OPENING}\nQuestion q: {SELECTED}a\nQuestion r: {UNANSWERED}");
    let mut questions = Questions::default();
    questions.with_answers(vec![Some(Event::call(TOOL, RawJson::parse(input), None))]);
    let slots = questions.with_answers(vec![Some(Event::result(output, false, None))]);
    assert_eq!(slots.iter().flatten().last().unwrap().text(), "Which? → Oak");
}
