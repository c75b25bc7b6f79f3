//! The questions and answers in an `answer` event.

pub struct Answered {
    pub question: String,
    pub answer: String,
}

/// Agents mark the choice that they favour, and the mark comes back with the answer.
const MARKS: &[&str] = &["(Recommended)", "(recommended)", "(추천)", "(권장)"];

/// They stand as `"question"="answer", …`, a line each as `question → answer`, or a paragraph each
/// with the question on its first line.
pub fn answers_in(text: &str) -> Vec<Answered> {
    let pairs: Vec<_> = if text.starts_with('"') && text.contains("\"=\"") {
        text.trim_matches('"').split("\", \"").filter_map(|it| it.split_once("\"=\"")).collect()
    } else if text.lines().all(|line| line.contains(" → ")) {
        text.lines().filter_map(|line| line.rsplit_once(" → ")).collect()
    } else {
        text.split("\n\n").filter_map(|paragraph| paragraph.split_once('\n')).collect()
    };
    let answered = |(question, answer): (&str, &str)| {
        let answer = MARKS.iter().fold(answer.to_owned(), |answer, mark| answer.replace(mark, ""));
        let parts = answer.lines().map(str::trim).filter(|it| *it != "None of the above");
        Answered { question: question.to_owned(), answer: Vec::from_iter(parts).join("; ") }
    };
    pairs.into_iter().map(answered).collect()
}
