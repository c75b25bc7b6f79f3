//! Makes messages of events on demand, so that those which cannot be kept cost nothing.

use std::borrow::Cow;
use std::ops::Range;

use super::{SessionMessage, TranscriptOptions};
use crate::model::{Event, Notice, Role};
use crate::processing::{is_tool_result, redact_json, redact_secrets, strip_briefing, strip_noise};

pub struct Source<'a> {
    events: Vec<&'a Event>,
    options: &'a TranscriptOptions,
}

impl<'a> Source<'a> {
    pub fn new(events: &'a [Event], options: &'a TranscriptOptions) -> Self {
        let is_wanted = |event: &&Event| match event.role {
            Role::System => matches!(event.notice, Some(Notice::Command | Notice::Task)),
            _ if options.include_tool_calls => true,
            _ => !is_tool_result(event) && !event.text().is_empty(),
        };
        Self { events: events.iter().filter(is_wanted).collect(), options }
    }

    pub fn indexes(&self) -> Range<usize> {
        0..self.events.len()
    }

    /// A prompt, a command or a subagent's task.
    pub fn is_request(&self, index: usize) -> bool {
        let event = self.events[index];
        matches!(event.role, Role::User | Role::System) && !is_tool_result(event)
    }

    pub fn goal(&self) -> Option<(usize, String)> {
        [Role::User, Role::System]
            .into_iter()
            .find_map(|role| self.first_said(role, self.indexes()))
    }

    pub fn outcome(&self) -> Option<(usize, String)> {
        self.first_said(Role::Assistant, self.indexes().rev())
    }

    /// `None` if cleaning leaves nothing.
    pub fn message(&self, index: usize) -> Option<SessionMessage> {
        let event = self.events[index];
        let (role, content) = if is_tool_result(event) {
            let label = if event.is_error { "Tool error" } else { "Tool output" };
            (Role::Tool, format!("{label}: {}", self.clip(&self.clean(event.output()))))
        } else {
            let parts = [Some(self.clean(event.text())), self.call(event)];
            let parts: Vec<_> = parts.into_iter().flatten().filter(|it| !it.is_empty()).collect();
            (event.role, parts.join("\n"))
        };
        (!content.trim().is_empty()).then(|| SessionMessage {
            role,
            content,
            timestamp: event.timestamp,
            tool_name: event.tool_name.clone(),
            follows_gap: false,
        })
    }

    fn first_said(
        &self,
        role: Role,
        order: impl Iterator<Item = usize>,
    ) -> Option<(usize, String)> {
        order
            .filter(|&index| self.events[index].role == role)
            .map(|index| (index, self.clean(self.events[index].text())))
            .find(|(_, text)| !text.trim().is_empty())
    }

    fn call(&self, event: &Event) -> Option<String> {
        let name = event.tool_name.as_ref().filter(|_| self.options.include_tool_calls)?;
        let input = event.tool_input_json.as_ref().map_or("", |input| input.text());
        let input = if self.options.redact_secrets { redact_json(input) } else { input.into() };
        Some(format!("Tool call: {name} {}", self.clip(&input)).trim_end().to_owned())
    }

    fn clean(&self, text: &str) -> String {
        let text = if self.options.strip_noise { strip_noise(text) } else { strip_briefing(text) };
        if self.options.redact_secrets { redact_secrets(&text).into() } else { text.into() }
    }

    fn clip<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match text.char_indices().nth(self.options.tool_output_max_chars) {
            Some((end, _)) => format!("{}…", &text[..end]).into(),
            None => text.into(),
        }
    }
}
