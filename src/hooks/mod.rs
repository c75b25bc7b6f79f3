//! What runs inside an agent's hooks. Whatever goes wrong, the agent must not notice.

mod live;

pub use self::live::{briefing_for, project_at};
use crate::agents::hooks::{HookEvent, HookInput};
use crate::agents::{HookedAgent, hook_reply};
use crate::client::Client;
use crate::model::limits;
use crate::present::counted;
use crate::settings::Settings;
use crate::wire::{BriefingQuery, Occasion};

const PROMPT_TOKENS: u32 = 350;
const PROMPT_BYTES: usize = 2000;

/// What to print, if there is anything to tell.
pub async fn context(
    client: &Client,
    settings: &Settings,
    agent: Option<HookedAgent>,
    event: HookEvent,
    input: HookInput,
) -> anyhow::Result<Option<String>> {
    let source = match (event, input.source.as_deref()) {
        (HookEvent::Prompt, _) => Occasion::Prompt,
        (_, Some("resume")) => Occasion::Resume,
        (_, Some("compact")) => Occasion::Compact,
        _ => Occasion::Startup,
    };
    let is_prompt = source == Occasion::Prompt;
    let query = BriefingQuery {
        limit: Some(settings.briefing.sessions),
        max_tokens: Some(if is_prompt { PROMPT_TOKENS } else { settings.briefing.max_tokens }),
        max_bytes: Some(limits::BRIEFING_BYTES),
        query: input.prompt.filter(|_| is_prompt).map(|prompt| {
            let prompt = crate::processing::redact_secrets(&prompt);
            prompt[..prompt.floor_char_boundary(PROMPT_BYTES)].to_owned()
        }),
        similar: !is_prompt,
        session_id: input.session_id,
        source: Some(source),
        ..BriefingQuery::default()
    };
    let folder = input.cwd.map_or_else(std::env::current_dir, Ok)?;
    let briefing = briefing_for(client, settings, &folder, query).await?;
    let sessions = counted(briefing.session_count as u64, "recent session");
    let project = crate::processing::text::one_line(&briefing.project);
    let notice = format!("Longhouse: {sessions} in {project}");
    Ok(briefing
        .briefing
        .map(|text| hook_reply(agent, event, &text, (!is_prompt).then_some(&notice))))
}
