//! Codex's `config.toml`: its MCP servers, and which hooks the user has trusted.

use std::path::Path;

use anyhow::{Context, anyhow};
use serde_json::json;
use sha2::{Digest, Sha256};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

use super::command::Launcher;
use super::hooks::Installed;
use super::json;
use super::plan::Edited;
use super::server::{self, NAME, Registration, Server, Step};

const SERVERS: &str = "mcp_servers";

pub fn parse(text: &str) -> anyhow::Result<DocumentMut> {
    // The error's own text quotes the line, which may hold a key.
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow!("not valid TOML: {} on line {}", error.message(), before.split('\n').count())
    })
}

pub fn registered(config: &DocumentMut) -> Option<Server> {
    let entry = config.get(SERVERS)?.get(NAME)?;
    let read = || {
        let args = entry.get("args")?.as_array()?.iter().map(|it| it.as_str().map(String::from));
        let command = entry.get("command")?.as_str()?.to_owned();
        Some(Server { command, args: args.collect::<Option<_>>()? })
    };
    Some(read().unwrap_or_default())
}

pub fn reconcile_server(
    text: &str,
    launcher: Option<&Launcher>,
    log: &mut Vec<String>,
) -> anyhow::Result<Edited<Registration>> {
    let mut config = parse(text)?;
    let mut outcome = Registration::Done;
    match server::step(registered(&config), launcher, log) {
        Step::Leave(registration) => outcome = registration,
        Step::Write(server) => {
            let entry = table_at(table_at(config.as_table_mut(), SERVERS)?, NAME)?;
            *entry.entry("command").or_insert(Item::None) = value(server.command);
            *entry.entry("args").or_insert(Item::None) = value(Array::from_iter(server.args));
        }
        // A table that has no header of its own vanishes with its last member.
        Step::Remove => drop(table_at(config.as_table_mut(), SERVERS)?.remove(NAME)),
    }
    let text = config.to_string();
    Ok(Edited { is_empty: text.trim().is_empty(), text, outcome })
}

fn table_at<'a>(parent: &'a mut dyn TableLike, key: &str) -> anyhow::Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    let table = parent.get_mut(key).and_then(Item::as_table_like_mut);
    table.with_context(|| format!("\"{key}\" is not a table"))
}

/// Why Codex would not run these hooks.
pub fn obstacles(config: &DocumentMut, hooks_file: &Path, hooks: &[Installed]) -> Vec<String> {
    let is_off = |table: Option<&Item>, key: &str| {
        table.and_then(|table| table.get(key)?.as_bool()) == Some(false)
    };
    if is_off(config.get("features"), "hooks") {
        return vec!["hooks are switched off by features.hooks in config.toml".to_owned()];
    }
    let obstacle = |hook: &Installed| {
        let state = state_of(config, hooks_file, hook);
        let trusted = state.and_then(|state| state.get("trusted_hash")?.as_str());
        let fault = if is_off(state, "enabled") {
            "is switched off"
        } else if trusted != Some(&fingerprint(hook)) {
            "is not trusted yet"
        } else {
            return None;
        };
        Some(format!("the {} hook {fault}: use /hooks in Codex", hook.event))
    };
    hooks.iter().filter_map(obstacle).collect()
}

fn state_of<'a>(config: &'a DocumentMut, hooks_file: &Path, hook: &Installed) -> Option<&'a Item> {
    let states = config.get("hooks")?.get("state")?;
    let (event, (group, entry)) = (snake_case(&hook.event), hook.position);
    let under = |file: &Path| states.get(format!("{}:{event}:{group}:{entry}", file.display()));
    // Codex resolves links in `CODEX_HOME`.
    let resolved = || Some(hooks_file.parent()?.canonicalize().ok()?.join(hooks_file.file_name()?));
    under(hooks_file).or_else(|| under(&resolved()?))
}

/// What Codex records when the user trusts a hook. It is only ever compared: trust is theirs to give.
fn fingerprint(hook: &Installed) -> String {
    let mut entry = hook.entry.to_serde_value().unwrap_or_default();
    if let Some(fields) = entry.as_object_mut() {
        fields.entry("async").or_insert(false.into());
    }
    let mut identity = json!({"event_name": snake_case(&hook.event), "hooks": [entry]});
    if let Some(matcher) = hook.group.as_ref().and_then(|it| json::get::<String>(it, "matcher")) {
        identity["matcher"] = matcher.into();
    }
    identity.sort_all_objects();
    format!("sha256:{}", hex::encode(Sha256::digest(identity.to_string())))
}

fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for letter in event.chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
