//! Which files hold each agent's hooks and MCP servers on this machine.

use crate::agents::hooks::SettingsFiles;
use crate::agents::{Environment, HookedAgent};

pub struct Layout {
    pub agent: HookedAgent,
    pub files: SettingsFiles,
}

impl Layout {
    pub fn all(environment: &Environment) -> impl Iterator<Item = Self> {
        let of = |&agent: &HookedAgent| Self { agent, files: (agent.hooks.files)(environment) };
        HookedAgent::all().iter().map(of)
    }

    pub fn is_found(&self) -> bool {
        self.files.folder.is_dir()
    }

    pub fn is_set_up_by_default(&self) -> bool {
        self.agent.hooks.is_default || self.is_found()
    }
}
