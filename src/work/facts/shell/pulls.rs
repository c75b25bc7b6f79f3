//! What a `gh pr` command means to do.

use serde::{Deserialize, Serialize};

use super::SUBJECT_CHARS;
use super::script::SimpleCommand;
use crate::processing::text;
use crate::work::observation::{Pull, PullState};

/// Unless `gh pr list` is told otherwise.
const LISTED: usize = 30;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pulling {
    pub verb: Verb,
    /// What the command makes of it if it works. The number is 0 if the command gives none.
    pub pull: Pull,
    /// The last part of the repository's name, if the command gives it.
    pub repository: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verb {
    Create,
    Change,
    Look,
    /// Lists those that are open, up to so many.
    ListOpen(usize),
}

/// `words` begin with `gh`.
pub fn pulling(words: &[&str], command: &SimpleCommand) -> Option<Pulling> {
    let [_, "pr", verb, ..] = words else { return None };
    let arguments = command.arguments_after(verb);
    let has = |flag: &str| command.has_word(|word| word == flag);
    let value = |names: [&str; 2]| {
        let joined = arguments.iter().find_map(|it| it.strip_prefix(names[0])?.strip_prefix('='));
        let apart = arguments.iter().skip_while(|word| !names.contains(&word.as_str())).nth(1);
        joined.or(apart.map(String::as_str)).filter(|value| !value.contains(['$', '`']))
    };
    let is_plain = |word: &str| {
        ["--limit", "-L", "--state", "open"].contains(&word) || word.parse::<usize>().is_ok()
    };
    let (verb, state) = match *verb {
        "create" if has("--draft") || has("-d") => (Verb::Create, Some(PullState::Draft)),
        "create" => (Verb::Create, Some(PullState::Open)),
        "merge" if has("--disable-auto") => (Verb::Change, Some(PullState::Open)),
        "merge" if has("--auto") => (Verb::Change, Some(PullState::Queued)),
        "merge" => (Verb::Change, Some(PullState::Merged)),
        "close" => (Verb::Change, Some(PullState::Closed)),
        "ready" if has("--undo") => (Verb::Change, Some(PullState::Draft)),
        "ready" | "reopen" => (Verb::Change, Some(PullState::Open)),
        "edit" => (Verb::Change, None),
        "list" if arguments.iter().all(|it| is_plain(it)) && !command.is_diverted() => (
            Verb::ListOpen(
                value(["--limit", "-L"]).and_then(|it| it.parse().ok()).unwrap_or(LISTED),
            ),
            None,
        ),
        "view" | "list" => (Verb::Look, None),
        _ => return None,
    };
    let operand =
        arguments.iter().find(|word| !word.starts_with('-')).filter(|_| verb != Verb::Create);
    let number_in = |word: &String| word.rsplit(['/', '#']).next()?.parse().ok();
    let is_named = |word: &&String| arguments.first() == Some(word);
    // A variable or a branch's name may stand for any of them.
    if verb == Verb::Change && operand.filter(is_named).is_some_and(|it| number_in(it).is_none()) {
        return None;
    }
    let number = match verb {
        Verb::Change => arguments.iter().filter(|it| !it.contains(' ')).find_map(number_in),
        _ => operand.filter(is_named).and_then(number_in),
    };
    let in_address = operand.and_then(|it| it.split_once("/pull/")).map(|(start, _)| start);
    let pull = Pull {
        number: number.unwrap_or_default(),
        state,
        title: value(["--title", "-t"])
            .filter(|_| verb == Verb::Create || state.is_none())
            .map(|it| text::clip(it, SUBJECT_CHARS)),
        head: value(["--head", "-H"])
            .filter(|_| verb == Verb::Create)
            .and_then(|it| it.rsplit(':').next())
            .map(str::to_owned),
        is_own: matches!(verb, Verb::Create | Verb::Change),
    };
    let repository = value(["--repo", "-R"]).or(in_address).and_then(|it| it.rsplit('/').next());
    Some(Pulling { verb, pull, repository: repository.map(str::to_owned) })
}
