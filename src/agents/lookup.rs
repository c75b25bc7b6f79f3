//! What is known of an agent, by the provider that a session names. That may be any name at all.

use std::path::PathBuf;

use anyhow::Context;

use super::agent::Agent;
use super::restore::Archived;
use super::tools::Tools;
use super::{AGENTS, Environment};
use crate::model::{Action, Event, RawJson, Timestamp};

pub fn find(provider: &str) -> Option<&'static Agent> {
    let is_named = |agent: &&Agent| agent.provider == provider || agent.aliases.contains(&provider);
    AGENTS.iter().copied().find(is_named)
}

/// The agent in whose shell this process runs.
pub fn running(environment: &Environment) -> Option<&'static Agent> {
    let is_set = |variable: &&str| environment.value(variable).is_some();
    AGENTS.iter().copied().find(|agent| agent.shell_variables.iter().any(is_set))
}

/// The agent that gives an MCP server this name, such as `gemini-cli-mcp-client`.
pub fn of_mcp_client(name: &str) -> Option<&'static Agent> {
    name.to_lowercase().split(|letter: char| !letter.is_alphanumeric()).find_map(find)
}

/// The name that a provider is stored under.
pub fn canonical_provider(name: &str) -> String {
    let name = name.trim().to_lowercase();
    find(&name).map_or(name, |agent| agent.provider.to_owned())
}

/// An unknown provider has the common vocabulary.
pub fn tools_of(provider: &str) -> &'static Tools {
    find(provider).map_or(&Tools::COMMON, |agent| &agent.tools)
}

/// Where an agent on this machine looks for a session's log: always inside that agent's folder.
pub fn restore_path(
    provider: &str,
    environment: &Environment,
    source_path: Option<&str>,
    cwd: Option<&str>,
    own_id: &str,
    parent_own_id: Option<&str>,
    started_at: Timestamp,
) -> anyhow::Result<PathBuf> {
    let session = Archived { source_path, cwd, own_id, parent_own_id, started_at };
    find(provider)
        .and_then(|agent| agent.connector.restore_path(environment, &session))
        .with_context(|| {
            format!("{provider} sessions cannot be restored; export this one instead")
        })?
}

#[test]
fn every_name_leads_to_its_own_agent() {
    for agent in AGENTS {
        for name in agent.aliases.iter().chain([&agent.provider]) {
            assert_eq!(canonical_provider(&format!(" {}", name.to_uppercase())), agent.provider);
        }
    }
    assert_eq!(canonical_provider("Other"), "other");
}

/// The agents that a call's commands run without their interface.
pub fn launched_by(call: &Event, provider: &str) -> Vec<&'static Agent> {
    let ways = |agent: &Agent| agent.headless_commands.iter().filter_map(|it| it.split_once(' '));
    let runs = |agent, line: &str| ways(agent).any(|(program, word)| has_call(line, program, word));
    // Hardly any input is worth decoding.
    let input = call.tool_input_json.as_ref().map(RawJson::text).unwrap_or_default();
    let is_named = |(program, word): (&str, &str)| input.contains(program) && input.contains(word);
    let mut agents = Vec::from_iter(AGENTS.iter().copied().filter(|it| ways(it).any(is_named)));
    if !agents.is_empty() {
        let actions = tools_of(provider).actions(call);
        agents.retain(|agent| {
            actions
                .iter()
                .any(|action| matches!(action, Action::Command { line, .. } if runs(agent, line)))
        });
    }
    agents
}

/// Whether one of a line's commands gives the program this word, with any options between them.
fn has_call(line: &str, program: &str, word: &str) -> bool {
    line.replace("\\\n", " ").split([';', '|', '&', '\n']).any(|command| {
        let words = command.split(|it: char| it.is_whitespace() || "\"'`()=".contains(it));
        let is_program = |word: &str| word.rsplit('/').next() == Some(program);
        words.skip_while(|it| !is_program(it)).any(|it| it == word)
    })
}
