//! Whether each agent would run our hooks, and if not, why.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstObject;
use serde::Serialize;

use super::hooks::{self, Installed};
use super::layout::Layout;
use super::server::{self, Server};
use super::{Agent, Problem, codex, file, json};
use crate::agents::Environment;

#[derive(Clone, Debug, Serialize)]
pub struct HookReport {
    pub agent: Agent,
    /// The agent's folder exists.
    pub found: bool,
    /// The file that holds, or would hold, our hooks.
    pub settings_file: PathBuf,
    pub installed: bool,
    pub mcp_registered: bool,
    pub problems: Vec<String>,
}

pub fn inspect(environment: &Environment) -> Vec<HookReport> {
    Layout::all(environment).iter().map(report).collect()
}

fn report(layout: &Layout) -> HookReport {
    let agent = layout.agent;
    let mut reader = Reader { agent, problems: BTreeSet::new() };
    let hooks = reader.json(&layout.hooks_file, |settings| hooks::installed(agent, settings));
    let (server, obstacles) = if agent == Agent::Codex {
        reader.text(&layout.server_file, |text| {
            let config = codex::parse(text)?;
            Ok((codex::registered(&config), codex::obstacles(&config, &layout.hooks_file, &hooks)))
        })
    } else {
        (
            reader.json(&layout.server_file, server::registered),
            reader.json(&layout.switches_file, |settings| switched_off(settings, &hooks)),
        )
    };
    let server = server.filter(Server::is_ours);

    let mut problems = Vec::from_iter(reader.problems);
    problems.extend(missing_programs(&hooks, server.as_ref()));
    if !hooks.is_empty() {
        problems.extend(missing_events(agent, &hooks));
        problems.extend(obstacles);
    }
    HookReport {
        agent,
        found: layout.is_found(),
        settings_file: layout.hooks_file.clone(),
        installed: !hooks.is_empty(),
        mcp_registered: server.is_some(),
        problems,
    }
}

/// Takes a file that cannot be understood as a problem, and as holding nothing.
struct Reader {
    agent: Agent,
    problems: BTreeSet<String>,
}

impl Reader {
    fn text<T: Default>(&mut self, path: &Path, read: impl FnOnce(&str) -> anyhow::Result<T>) -> T {
        let found = file::read(path).and_then(|text| read(&file::plain(&text.unwrap_or_default())));
        found.unwrap_or_else(|error| {
            self.problems.insert(Problem::new(self.agent, path, &error).to_string());
            T::default()
        })
    }

    fn json<T: Default>(&mut self, path: &Path, read: impl FnOnce(&CstObject) -> T) -> T {
        let agent = self.agent;
        self.text(path, |text| Ok(json::edit(agent, text, |settings| Ok(read(settings)))?.outcome))
    }
}

fn missing_programs(hooks: &[Installed], server: Option<&Server>) -> Vec<String> {
    let programs = hooks.iter().map(|hook| hook.program.as_path());
    let programs: BTreeSet<_> = programs.chain(server.map(|it| Path::new(&it.command))).collect();
    (programs.into_iter())
        // A bare name is looked up on the agent's PATH, which may not be ours.
        .filter(|program| program.is_absolute() && !program.is_file())
        .map(|program| format!("{} no longer exists: run `longhouse install`", program.display()))
        .collect()
}

fn missing_events(agent: Agent, hooks: &[Installed]) -> impl Iterator<Item = String> {
    (hooks::essential_events(agent).into_iter())
        .filter(|event| !hooks.iter().any(|hook| hook.event == *event))
        .map(|event| format!("the {event} hook is missing: run `longhouse install`"))
}

fn switched_off(settings: &CstObject, hooks: &[Installed]) -> Vec<String> {
    let gemini = settings.object_value("hooksConfig");
    let enabled = gemini.as_ref().and_then(|config| json::get(config, "enabled"));
    let disabled: Vec<String> =
        gemini.and_then(|config| json::get(&config, "disabled")).unwrap_or_default();
    let switches = [
        ("disableAllHooks", json::get(settings, "disableAllHooks") == Some(true)),
        ("hooksConfig.enabled", enabled == Some(false)),
        ("hooksConfig.disabled", hooks.iter().any(|hook| disabled.contains(&hook.command))),
    ];
    (switches.into_iter())
        .filter(|(_, is_off)| *is_off)
        .map(|(switch, _)| format!("hooks are switched off by {switch} in settings.json"))
        .collect()
}
