//! Which files hold each agent's hooks and MCP servers.

use std::path::PathBuf;

use super::Agent;
use crate::agents::Environment;

pub struct Layout {
    pub agent: Agent,
    pub folder: PathBuf,
    pub hooks_file: PathBuf,
    pub server_file: PathBuf,
    /// Where hooks can be switched off.
    pub switches_file: PathBuf,
}

impl Layout {
    pub fn all(environment: &Environment) -> [Self; 5] {
        Agent::ALL.map(|agent| Self::of(agent, environment))
    }

    fn of(agent: Agent, environment: &Environment) -> Self {
        const SETTINGS: &str = "settings.json";
        let (folder, hooks, server, switches) = match agent {
            Agent::Claude => (environment.claude_folder(), SETTINGS, ".claude.json", SETTINGS),
            Agent::Codex => {
                (environment.codex_folder(), "hooks.json", "config.toml", "config.toml")
            }
            Agent::Gemini => (environment.gemini_folder(), SETTINGS, SETTINGS, SETTINGS),
            Agent::Qwen => (environment.qwen_folder(), SETTINGS, SETTINGS, SETTINGS),
            Agent::Copilot => {
                (environment.copilot_folder(), "hooks/longhouse.json", "mcp-config.json", SETTINGS)
            }
        };
        let is_beside_folder =
            agent == Agent::Claude && environment.path("CLAUDE_CONFIG_DIR").is_none();
        Self {
            agent,
            hooks_file: folder.join(hooks),
            server_file: if is_beside_folder { &environment.home } else { &folder }.join(server),
            switches_file: folder.join(switches),
            folder,
        }
    }

    pub fn is_found(&self) -> bool {
        self.folder.is_dir()
    }

    pub fn is_set_up_by_default(&self) -> bool {
        matches!(self.agent, Agent::Claude | Agent::Codex) || self.is_found()
    }

    pub fn note_after_install(&self) -> Option<&'static str> {
        (self.agent == Agent::Codex).then_some(
            "Codex skips new and changed hooks until you trust them: start `codex` and accept \
             them when it asks, or use /hooks.",
        )
    }

    pub fn note_after_uninstall(&self) -> Option<&'static str> {
        (self.agent == Agent::Codex).then_some(
            "Codex trusts hooks by position: if any came after ours, trust them again with /hooks.",
        )
    }

    /// A folder that a variable names is the user's own: Codex does not start without it.
    pub fn folder_made_by_install(&self, environment: &Environment) -> Option<PathBuf> {
        let usual = Self::of(self.agent, &Environment::at(&environment.home));
        match self.agent {
            Agent::Claude | Agent::Codex if self.folder == usual.folder => Some(usual.folder),
            Agent::Copilot => self.hooks_file.parent().map(PathBuf::from),
            _ => None,
        }
    }
}
