//! Whether each agent would run our hooks, and if not, why.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstObject;
use serde::Serialize;
use serde_json::Value;

use super::hooks::{self, Installed};
use super::layout::Layout;
use super::server::{self, Server};
use super::{Problem, approval, file, json, toml};
use crate::agents::hooks::{Config, Switch};
use crate::agents::{Environment, HookedAgent};

#[derive(Clone, Debug, Serialize)]
pub struct HookReport {
    pub agent: HookedAgent,
    /// The agent's folder exists.
    pub found: bool,
    /// The file that holds, or would hold, our hooks.
    pub settings_file: PathBuf,
    pub installed: bool,
    pub mcp_registered: bool,
    pub problems: Vec<String>,
}

pub fn inspect(environment: &Environment) -> Vec<HookReport> {
    Layout::all(environment).map(|layout| report(&layout)).collect()
}

fn report(layout: &Layout) -> HookReport {
    let agent = layout.agent;
    let mut reader = Reader { agent, problems: BTreeSet::new() };
    let hooks = reader.json(&layout.files.hooks, |settings| hooks::installed(agent, settings));
    let (server, obstacles) = match agent.hooks.config {
        Config::Json { switches, .. } => (
            reader.json(&layout.files.servers, server::registered),
            reader
                .json(&layout.files.switches, |settings| switched_off(switches, settings, &hooks)),
        ),
        Config::Toml { obstacles } => (
            reader.text(&layout.files.servers, |text| Ok(toml::registered(&toml::parse(text)?))),
            reader.text(&layout.files.switches, |text| {
                let found: Vec<_> = hooks.iter().map(Installed::as_found).collect();
                Ok(obstacles(&toml::parse(text)?, &layout.files.hooks, &found))
            }),
        ),
    };
    let server = server.filter(Server::is_ours);

    let mut problems = Vec::from_iter(reader.problems);
    problems.extend(missing_programs(&hooks, server.as_ref()));
    if server.is_some() && approval::is_blanket(layout) {
        let problem = "all MCP tools are allowed unasked, so `remember` and `forget` are refused";
        problems.push(format!("{problem}: run `longhouse install`"));
    }
    if !hooks.is_empty() {
        problems.extend(missing_events(agent, &hooks));
        problems.extend(obstacles);
    }
    HookReport {
        agent,
        found: layout.is_found(),
        settings_file: layout.files.hooks.clone(),
        installed: !hooks.is_empty(),
        mcp_registered: server.is_some(),
        problems,
    }
}

/// Takes a file that cannot be understood as a problem, and as holding nothing.
struct Reader {
    agent: HookedAgent,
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

fn missing_events(agent: HookedAgent, hooks: &[Installed]) -> impl Iterator<Item = String> {
    (hooks::essential_events(agent).into_iter())
        .filter(|event| !hooks.iter().any(|hook| hook.event == *event))
        .map(|event| format!("the {event} hook is missing: run `longhouse install`"))
}

fn switched_off(switches: &[Switch], settings: &CstObject, hooks: &[Installed]) -> Vec<String> {
    let settings = settings.to_serde_value().unwrap_or_default();
    let value = |key: &str| key.split('.').fold(&settings, |value, name| &value[name]);
    let lists_ours =
        |list: &Vec<Value>| hooks.iter().any(|hook| list.iter().any(|it| *it == hook.command));
    let key_if_off = |switch: &Switch| match *switch {
        Switch::Disables(key) => (value(key).as_bool() == Some(true)).then_some(key),
        Switch::Enables(key) => (value(key).as_bool() == Some(false)).then_some(key),
        Switch::DisabledCommands(key) => {
            value(key).as_array().is_some_and(lists_ours).then_some(key)
        }
    };
    (switches.iter().filter_map(key_if_off))
        .map(|key| format!("hooks are switched off by {key} in settings.json"))
        .collect()
}
