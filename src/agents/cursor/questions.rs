//! The person's answers to the question tool. Its result names questions and options by their ids:
//! as JSON in the editor, and as text elsewhere.

use std::collections::HashMap;

use serde::Deserialize;

use crate::agents::slots::{Slots, answers, with_typed};
use crate::model::{Event, RawJson};

pub const EDITORS_TOOL: &str = "ask_question";
const TOOL: &str = "AskQuestion";
const OPENING: &str = "User questions responses:";
const SELECTED: &str = "Selected option(s) ";
/// Between the options and the person's own words.
const FREEFORM: &str = ", freeform: ";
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

#[derive(Deserialize)]
struct Outcome {
    answers: Vec<Answer>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Answer {
    question_id: String,
    selected_option_ids: Vec<String>,
    freeform_text: Option<String>,
}

/// What the editor shows, by question. It has the answers also if the agent did not wait for them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Form {
    status: String,
    current_selections: HashMap<String, Vec<String>>,
    freeform_texts: HashMap<String, String>,
}

pub fn answered_in_editor(
    input: &RawJson,
    result: Option<&RawJson>,
    form: Option<&RawJson>,
) -> Option<Event> {
    let Questions { questions } = input.read()?;
    let outcome = result.and_then(RawJson::read::<Outcome>).filter(|it| !it.answers.is_empty());
    let given = match outcome {
        Some(outcome) => outcome.answers,
        None => form?.read::<Form>().filter(|it| it.status == "submitted")?.answers_to(&questions),
    };
    answers(questions.iter().filter_map(|question| {
        let answer = given.iter().find(|answer| answer.question_id == question.id)?;
        let ids = answer.selected_option_ids.iter().map(String::as_str);
        let own_words = answer.freeform_text.as_deref().unwrap_or_default();
        Some((question.prompt.clone(), question.in_words(ids, own_words)))
    }))
}

impl Form {
    fn answers_to(mut self, questions: &[Question]) -> Vec<Answer> {
        let answer = |Question { id, .. }: &Question| Answer {
            question_id: id.clone(),
            selected_option_ids: self.current_selections.remove(id).unwrap_or_default(),
            freeform_text: self.freeform_texts.remove(id),
        };
        questions.iter().map(answer).collect()
    }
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
                Some(question) => (question.prompt.clone(), question.read_out(said.trim())),
                None => (id.to_owned(), said.to_owned()),
            })
        }))
    }
}

impl Question {
    fn read_out(&self, said: &str) -> String {
        let Some(selected) = said.strip_prefix(SELECTED) else { return said.to_owned() };
        let (ids, own_words) = selected.split_once(FREEFORM).unwrap_or((selected, ""));
        self.in_words(ids.split(", "), own_words)
    }

    /// Beside the person's own words, an option that was not offered only stands for them.
    fn in_words<'a>(&'a self, ids: impl Iterator<Item = &'a str>, own_words: &'a str) -> String {
        let own_words = Some(own_words.trim()).filter(|words| !words.is_empty());
        let labels = ids.filter_map(|id| {
            let label = self.options.iter().find(|it| it.id == id).map(|it| it.label.as_str());
            label.or(own_words.is_none().then_some(id))
        });
        labels.chain(own_words).collect::<Vec<_>>().join(", ")
    }
}

#[test]
fn an_answer_has_the_words_of_its_question_and_option() {
    let input =
        r#"{"questions":[{"id":"q","prompt":"Which?","options":[{"id":"a","label":"Oak"}]}]}"#;
    let output =
        format!("{OPENING}\nQuestion q: {SELECTED}a{FREEFORM}a bit\nQuestion r: {UNANSWERED}");
    let mut questions = Questions::default();
    questions.with_answers(vec![Some(Event::call(TOOL, RawJson::parse(input), None))]);
    let slots = questions.with_answers(vec![Some(Event::result(output, false, None))]);
    assert_eq!(slots.iter().flatten().last().unwrap().text(), "Which? → Oak, a bit");
}
