//! Gemini CLI's folder, and its settings for hooks and MCP servers.

use std::path::PathBuf;

use crate::agents::Environment;
use crate::agents::hooks::{
    Approval, Config, EntryShape, EventNames, Hooks, ReplyShape, SettingsFiles, Switch, TimeUnit,
};

pub const HOOKS: Hooks = Hooks {
    events: EventNames { prompt: "BeforeAgent", turn_end: "AfterAgent", ..EventNames::COMMON },
    files,
    entry: EntryShape { timeout_unit: TimeUnit::Milliseconds, ..EntryShape::COMMON },
    reply: ReplyShape::Nested,
    is_unattended: |_, _| false,
    config: Config::Json {
        server_fields: &[],
        // A headless run hides tools that need confirming, even those that only read.
        approval: Approval::Policy {
            file: "policies/longhouse.toml",
            text: policy,
            trust_key: "trust",
        },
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

fn files(environment: &Environment) -> SettingsFiles {
    let folder = folder(environment);
    let disposable_folder = Some(folder.join("policies"));
    SettingsFiles { disposable_folder, ..SettingsFiles::all_in_one(folder) }
}

/// Its priority is low, so that the user's own rules outrank it.
fn policy(server: &str, tools: &[&str]) -> String {
    format!(
        "# `longhouse install` writes this file anew. Keep your own rules in another.\n\
         [[rule]]\n\
         mcpName = {server:?}\n\
         toolName = {tools:?}\n\
         decision = \"allow\"\n\
         priority = 10\n"
    )
}
