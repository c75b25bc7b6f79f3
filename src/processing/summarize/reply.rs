//! Reads a summary out of whatever a model wrote.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::model::json::mend_surrogates;
use crate::model::{Decision, Summary};
use crate::processing::endpoint::Cause;
use crate::processing::{redact_secrets, strip_briefing};

const TITLE_WORDS: usize = 8;
const TITLE_CHARS: usize = 100;
const SUMMARY_CHARS: usize = 1200;
const LINE_CHARS: usize = 300;
const TAG_CHARS: usize = 40;
const LIST_ITEMS: usize = 8;
/// Each brace is tried as the start of the object, so their number is limited.
const BRACES_TRIED: usize = 64;

/// Whole messages, tied to the start of the reply: a summary may well be about errors and limits.
const ERROR_TEXT: &str = r"(?ix-u) ^ (?:
    \[? (?:api\s|http\s|server\s)? error \]? \s* (?: [:(\d] | code | $ )
  | (?:http\s)? [45]\d\d \s* (?: [:-] | too\smany | internal | bad | service | unauth | forbid | $ )
  | (?:sorry,\s)? you (?:'ve|\shave)? \s (?:hit|reached|exceeded) \s
  | (?: (?:the\s|your\s|api\s|claude\s(?:ai\s)?)? (?:rate|usage|session|weekly|\d-hour) [\s-] limit
        (?: ed | \s (?:has\sbeen\s|was\s)? (?:reached|exceeded|hit) )
      | quota\sexceeded | too\smany\srequests | internal\sserver\serror | bad\sgateway
      | service\s(?:temporarily\s)?unavailable | overloaded | unauthorized | invalid\sapi\skey
      | request\stimed\sout | prompt\sis\stoo\slong | (?:your\s)?credit\sbalance\sis\stoo\slow
      | an\serror\s(?:has\s)?occurred | something\swent\swrong
      | the\s(?:model|server|service)\sis\s(?:currently\s)?(?:overloaded|busy|unavailable)
    ) (?: \s* (?: [.,:;!|(-] | (?u:[·∙—]) | $ ) | \s for \s [!-~]+ \s in \s org | \s for \s (?:requests|model) )
  | (?u:[^.]){0,120} [.,!] \s* please \s (?:try\sagain|retry) \b
)";
const REFUSAL: &str = r"(?ix-u) ^ (?:
    i'm\ssorry | i\sam\ssorry | sorry, | i\sapologi[sz]e | as\san\sai
  | i (?: \scan't | \scannot | \swon't | (?:'m|\sam)\s(?:unable|not\sable)\sto ) \s
      (?:help|assist|comply|provide|summari|do\sthat|fulfil)
)";

/// A field that a model may have given another shape.
#[derive(Default, Deserialize)]
#[serde(untagged)]
enum Field {
    Text(String),
    List(Vec<Field>),
    Decision {
        subject: String,
        decision: String,
        #[serde(default)]
        reason: Box<Field>,
    },
    Other(IgnoredAny),
    #[default]
    Missing,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Draft {
    #[serde(alias = "Title")]
    title: Field,
    #[serde(alias = "Summary")]
    summary: Field,
    topic: Field,
    outcome: Field,
    bullets: Field,
    tags: Field,
    decisions: Field,
}

pub fn parse(reply: &str) -> Result<Summary, Cause> {
    let reply = mend_surrogates(after_thinking(reply)?.trim());
    if reply.is_empty() {
        return Err(Cause::Empty);
    }
    let draft = match find_object(&reply)? {
        Some(draft) => draft,
        None => from_prose(&reply),
    };
    let summary = draft.summary.line(SUMMARY_CHARS).ok_or(Cause::NoSummary)?;
    check_is_summary(&summary)?;
    Ok(Summary {
        title: draft.title.line(TITLE_CHARS).unwrap_or_else(|| title_of(&summary)),
        summary,
        topic: draft.topic.line(TITLE_CHARS),
        outcome: draft.outcome.line(LINE_CHARS),
        bullets: draft.bullets.list(|bullet| bullet.line(LINE_CHARS)),
        tags: draft.tags.list(|tag| tag.line(TAG_CHARS)),
        decisions: draft.decisions.list(Field::decision),
    })
}

fn after_thinking(reply: &str) -> Result<&str, Cause> {
    let mut reply = reply.trim_start();
    for name in ["think", "thinking", "reasoning"] {
        let (open, close) = (format!("<{name}>"), format!("</{name}>"));
        while reply.starts_with(&open) {
            reply = reply.split_once(&close).ok_or(Cause::Cut)?.1.trim_start();
        }
        // Some chat templates open the block themselves.
        if let Some((thought, rest)) = reply.split_once(&close)
            && !thought.contains(&open)
            && !thought.starts_with(['{', '`'])
        {
            reply = rest.trim_start();
        }
    }
    Ok(reply)
}

/// `None` if the reply makes no attempt at JSON.
fn find_object(reply: &str) -> Result<Option<Draft>, Cause> {
    // Models put real line breaks inside strings.
    let reply = reply.replace(['\n', '\r', '\t'], " ");
    let bare = reply.trim_start_matches('`').trim_start_matches("json").trim_start();
    let mut failure = (bare.starts_with(['{', '['])).then_some(Cause::NoSummary);
    for (start, _) in reply.match_indices('{').take(BRACES_TRIED) {
        let object = &reply[start..];
        let is_attempt = ["\"title\"", "\"summary\"", "\"error\""]
            .iter()
            .any(|key| object[1..].trim_start().starts_with(key));
        match Draft::deserialize(&mut serde_json::Deserializer::from_str(object)) {
            Ok(draft) if draft.summary.line(SUMMARY_CHARS).is_some() => return Ok(Some(draft)),
            Err(error) if error.is_eof() && (is_attempt || failure.is_some()) => {
                return Err(Cause::Cut);
            }
            _ if is_attempt => failure = Some(Cause::NoSummary),
            _ => {}
        }
    }
    failure.map_or(Ok(None), Err)
}

fn from_prose(reply: &str) -> Draft {
    let mut draft = Draft::default();
    let mut body = Vec::new();
    for line in reply.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with("```")) {
        let plain = line.trim_start_matches(['#', '*', ' ']);
        let labelled = |label: &str| {
            let (name, rest) = plain.split_once(':')?;
            let is_label = name.trim_end_matches('*').eq_ignore_ascii_case(label);
            is_label.then(|| rest.trim_matches(['*', ' ', '"']))
        };
        match labelled("title").or(line.starts_with("# ").then_some(plain)) {
            Some(title) if body.is_empty() => draft.title = Field::Text(title.to_owned()),
            _ => body.push(labelled("summary").unwrap_or(line)),
        }
    }
    draft.summary = Field::Text(body.join("\n"));
    draft
}

fn check_is_summary(text: &str) -> Result<(), Cause> {
    static FAILURES: LazyLock<[(Option<Regex>, Cause); 2]> = LazyLock::new(|| {
        [(ERROR_TEXT, Cause::ErrorText), (REFUSAL, Cause::Refusal)]
            .map(|(pattern, cause)| (Regex::new(pattern).ok(), cause))
    });
    let text = text.replace('’', "'");
    let failure =
        FAILURES.iter().find(|(pattern, _)| pattern.as_ref().is_some_and(|it| it.is_match(&text)));
    match failure {
        Some((_, cause)) => Err(*cause),
        None if text.starts_with("<!") || text.starts_with("<html") => Err(Cause::ErrorText),
        None => Ok(()),
    }
}

fn title_of(summary: &str) -> String {
    let sentence = summary.split(". ").next().unwrap_or(summary);
    let words: Vec<_> = sentence.split(' ').take(TITLE_WORDS).collect();
    words.join(" ").trim_end_matches(['.', ',', ':', ';']).chars().take(TITLE_CHARS).collect()
}

/// One redacted line of at most `most` characters, unless it has no word in it.
fn clean_line(text: &str, most: usize) -> Option<String> {
    let text = strip_briefing(text);
    let text = redact_secrets(&text);
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let mut line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.chars().count() > most {
        line = line.chars().take(most - 1).chain(['…']).collect();
    }
    line.contains(char::is_alphanumeric).then_some(line)
}

impl Field {
    fn line(&self, most: usize) -> Option<String> {
        match self {
            Self::Text(text) => clean_line(text, most),
            Self::List(_) => clean_line(&self.list(|item| item.line(most)).join(" "), most),
            _ => None,
        }
    }

    fn list<T>(&self, read: impl Fn(&Self) -> Option<T>) -> Vec<T> {
        let items = if let Self::List(items) = self { items } else { std::slice::from_ref(self) };
        items.iter().filter_map(read).take(LIST_ITEMS).collect()
    }

    fn decision(&self) -> Option<Decision> {
        let Self::Decision { subject, decision, reason } = self else { return None };
        Some(Decision {
            subject: clean_line(subject, TITLE_CHARS)?,
            decision: clean_line(decision, LINE_CHARS)?,
            reason: reason.line(LINE_CHARS),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrappings_are_tolerated() {
        let object = r#"{"title": "Fix retries", "summary": "Fixed them.", "tags": 7}"#;
        for reply in [
            object.to_owned(),
            format!("```json\n{object}\n```"),
            format!("Here is {{it}}: {object} Anything else?"),
            format!("<think>{{\"summary\": \"draft\"}}</think>{object}"),
            "**Title:** Fix retries\nSummary: Fixed them.".to_owned(),
        ] {
            let Summary { title, summary, .. } = parse(&reply).unwrap();
            assert_eq!([title, summary], ["Fix retries", "Fixed them."], "{reply}");
        }
        assert_eq!(parse("Fixed the retries. Tests pass.").unwrap().title, "Fixed the retries");
    }

    #[test]
    fn failures_are_not_summaries() {
        for (reply, cause) in [
            (" <think>hm</think> ", Cause::Empty),
            ("<think>hm", Cause::Cut),
            (r#"Sure: {"title": "A", "summary": "Fixed th"#, Cause::Cut),
            (r#"{"error": {"message": "busy"}}"#, Cause::NoSummary),
            ("Rate limit exceeded. Wait a minute.", Cause::ErrorText),
            ("You’ve hit your limit · resets 3pm", Cause::ErrorText),
            (r#"{"title": "Error", "summary": "API Error: 529"}"#, Cause::ErrorText),
            ("I'm sorry, but I can't help with that.", Cause::Refusal),
        ] {
            assert_eq!(parse(reply), Err(cause), "{reply}");
        }
    }

    #[test]
    fn a_summary_may_be_about_errors() {
        for reply in [
            "Rate limit exceeded errors were traced to a missing back-off.",
            "Rate limiting was added to the ingest route.",
            "Error handling now covers 429 Too Many Requests.",
            "429 responses are now retried.",
        ] {
            assert_eq!(parse(reply).unwrap().summary, reply);
        }
    }
}
