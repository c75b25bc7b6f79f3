//! Messages as the CLI's store and the transcripts hold them.

use chrono::{NaiveDateTime, TimeDelta};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::TOOLS;
use crate::agents::content::{Content, inside};
use crate::agents::slots::{Slots, notice, or_images, prompt, response};
use crate::agents::tools::output_text;
use crate::model::json::lenient;
use crate::model::{Event, Notice, RawJson, SubagentCall, Timestamp};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    pub role: String,
    pub content: Content<Option<RawJson>>,
    #[serde(deserialize_with = "lenient")]
    pub provider_options: Options,
}

#[derive(Default, Deserialize)]
pub struct Options {
    cursor: Details,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    model_name: Option<String>,
    #[serde(deserialize_with = "lenient")]
    is_summary: bool,
    #[serde(rename = "highLevelToolCallResult", deserialize_with = "lenient")]
    report: Report,
}

/// How a call went. A command that exits with an error has a `failure`, and is no error.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Report {
    is_error: bool,
    #[serde(deserialize_with = "lenient")]
    output: Outcome,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Outcome {
    failure: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
    #[serde(deserialize_with = "lenient")]
    success: Option<Delegated>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delegated {
    pub agent_id: String,
}

/// What a message tells of its session.
#[derive(Default)]
pub struct Reading {
    pub slots: Slots,
    pub at: Option<Timestamp>,
    pub cwd: Option<String>,
    pub subagent_call: Option<SubagentCall>,
}

impl Message {
    pub fn read(mut self, id: &str, is_subagent: bool) -> Reading {
        if self.role == "assistant" {
            // Thinking that Cursor withholds leaves this mark.
            for text in self.content.0.iter_mut().filter_map(|block| block.text.as_mut()) {
                text.truncate(text.trim_end().trim_end_matches("[REDACTED]").trim_end().len());
            }
            let replies = self.content.into_replies(|name, input, id| TOOLS.call(name, input, id));
            let slots =
                response(id, self.provider_options.cursor.model_name.as_deref(), None, replies);
            return Reading { slots, ..Reading::default() };
        }
        let Details { is_summary, report: Report { is_error, output }, .. } =
            self.provider_options.cursor;
        let has_failed = is_error || output.failure.is_some() || output.error.is_some();
        let images = self.content.image_count();
        let (text, results) = self.content.into_text_and_results();
        let call_id = results.first().and_then(|block| block.id.clone());
        let subagent_call = (output.success.zip(call_id))
            .map(|(Delegated { agent_id }, call_id)| SubagentCall { subagent: agent_id, call_id });
        let results = results.into_iter().map(|block| {
            let output = output_text(block.content);
            let failed = has_failed
                || block.is_error
                || output.starts_with("Error")
                || TOOLS.reports_bad_exit(&output);
            Some(Event::result(output, failed, block.id.or(block.tool_use_id)))
        });
        let context = text.split("<user_query>").next().unwrap_or_default();
        // A transcript has a mark in each image's place.
        let images = images.max(context.lines().filter(|line| *line == "[Image]").count());
        let said = match inside(&text, "user_query") {
            _ if self.role != "user" => None,
            _ if is_summary || text.starts_with("[Previous conversation summary]") => {
                notice(Notice::Compaction, &text)
            }
            Some(query) => prompt(&or_images(query, images), is_subagent),
            None if text.trim_start().starts_with('<') => None,
            None => prompt(&or_images(&text, images), is_subagent),
        };
        let workspace = inside(context, "user_info")
            .and_then(|info| info.lines().find_map(|line| line.strip_prefix("Workspace Path: ")));
        Reading {
            slots: results.chain([said]).collect(),
            at: inside(context, "timestamp").and_then(spelled_out_time),
            subagent_call,
            cwd: workspace.map(|path| path.trim().to_owned()),
        }
    }
}

/// `Tuesday, Jul 21, 2026, 1:11 PM (UTC+5:30)`
fn spelled_out_time(text: &str) -> Option<Timestamp> {
    let Some((local, zone)) = text.split_once(" (UTC") else { return text.parse().ok() };
    let (_, local) = local.split_once(", ")?;
    let local = NaiveDateTime::parse_from_str(local, "%B %d, %Y, %I:%M %p").ok()?;
    let zone = zone.trim_end_matches(')');
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "0"));
    let [hours, minutes] =
        [hours, minutes].map(|digits| i64::from(digits.parse::<i8>().unwrap_or(0)).abs());
    let offset =
        TimeDelta::minutes((hours * 60 + minutes) * if zone.starts_with('-') { -1 } else { 1 });
    Some(Timestamp::from(local.and_utc()) - offset)
}

#[test]
fn spelled_out_times_keep_their_zone() {
    for (zone, utc) in [("+5:30", "07:41"), ("-3", "16:11"), ("", "13:11")] {
        let time = spelled_out_time(&format!("Tuesday, Jul 21, 2026, 1:11 PM (UTC{zone})"));
        assert_eq!(time.unwrap().to_string(), format!("2026-07-21T{utc}:00Z"));
    }
}
