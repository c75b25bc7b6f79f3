//! The command lines that agents run, and how ours are told from anyone else's.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::Setup;
use crate::agents::HookedAgent;

pub const SESSION_START: &str = "session-start";
pub const STOP: &str = "stop";
pub const PROMPT: &str = "prompt";

/// A shell comment that identifies our hooks when the program has been given another name.
const SIGNATURE: &str = " # longhouse";

/// How to start Longhouse from any working folder.
pub struct Launcher {
    pub program: String,
    home_arguments: Vec<String>,
}

impl Launcher {
    pub fn new(setup: &Setup) -> anyhow::Result<Self> {
        let home_arguments = match &setup.home {
            Some(home) => vec!["--home".to_owned(), absolute_text(home)?],
            None => Vec::new(),
        };
        Ok(Self { program: absolute_text(&setup.program)?, home_arguments })
    }

    pub fn hook_command(&self, agent: HookedAgent, action: &str) -> anyhow::Result<String> {
        let mut words = vec![self.program.as_str(), "hook", action];
        if !agent.hooks.is_default {
            words.extend(["--agent", agent.short_name()]);
        }
        words.extend(self.home_arguments.iter().map(String::as_str));
        let command = shlex::try_join(words).context("cannot quote the hook's command")?;
        Ok(if has_our_name(&self.program) { command } else { command + SIGNATURE })
    }

    pub fn server_arguments(&self) -> Vec<String> {
        [&["mcp".to_owned()], self.home_arguments.as_slice()].concat()
    }
}

fn absolute_text(path: &Path) -> anyhow::Result<String> {
    let absolute = std::path::absolute(path).with_context(|| format!("cannot locate {path:?}"))?;
    let text = absolute.to_str().with_context(|| {
        format!("{path:?} is not valid UTF-8, so an agent's settings cannot name it")
    })?;
    Ok(text.to_owned())
}

fn has_our_name(program: &str) -> bool {
    matches!(program.rsplit(['/', '\\']).next(), Some("longhouse" | "longhouse.exe"))
}

/// The program of a hook command, if the command is one that we write. One that the user has
/// wrapped in more shell is theirs.
pub fn our_hook_program(command: &str) -> Option<PathBuf> {
    let words = shlex::split(command)?;
    let [program, hook, action, options @ ..] = words.as_slice() else { return None };
    let is_ours = (has_our_name(program) || command.ends_with(SIGNATURE))
        && hook == "hook"
        && [SESSION_START, STOP, PROMPT].contains(&action.as_str())
        && are_our_options(options);
    is_ours.then(|| program.into())
}

pub fn are_our_server_arguments(arguments: &[String]) -> bool {
    matches!(arguments, [mcp, options @ ..] if mcp == "mcp" && are_our_options(options))
}

fn are_our_options(options: &[String]) -> bool {
    options.chunks(2).all(|pair| matches!(pair, [name, _] if name == "--agent" || name == "--home"))
}
