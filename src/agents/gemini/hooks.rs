//! Gemini CLI's folder, and its settings for hooks and MCP servers.

use std::path::PathBuf;

use crate::agents::Environment;
use crate::agents::hooks::{
    Config, EntryShape, EventNames, Hooks, ReplyShape, Setting, SettingsFiles, Switch, TimeUnit,
};

pub const HOOKS: Hooks = Hooks {
    events: EventNames { prompt: "BeforeAgent", turn_end: "AfterAgent", ..EventNames::COMMON },
    files: |environment| SettingsFiles::all_in_one(folder(environment)),
    entry: EntryShape { timeout_unit: TimeUnit::Milliseconds, ..EntryShape::COMMON },
    reply: ReplyShape::Nested,
    config: Config::Json {
        // A headless run hides tools that need confirming, and ours only read.
        server_fields: &[("trust", Setting::Flag(true))],
        permission_prefix: None,
        switches: &[
            Switch::Enables("hooksConfig.enabled"),
            Switch::DisabledCommands("hooksConfig.disabled"),
        ],
    },
    allows_comments: true,
    is_default: false,
    note_after_install: None,
    note_after_uninstall: None,
};

pub fn folder(environment: &Environment) -> PathBuf {
    environment.path("GEMINI_CLI_HOME").as_ref().unwrap_or(&environment.home).join(".gemini")
}
