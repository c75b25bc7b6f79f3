//! What a git command means to do.

use std::sync::LazyLock;

use regex::Regex;

use super::folders::{self, Folders};
use super::script::SimpleCommand;
use super::{Committing, Intent, SUBJECT_CHARS, Target};
use crate::processing::text;
use crate::work::facts::printed::is_hash;
use crate::work::observation::Files;

/// Options of `commit` and `stash` that a value follows.
const WITH_VALUE: &[&str] = &["--message", "-F", "--file", "-C", "-c", "--author", "--date"];

pub struct Git<'a> {
    /// From the subcommand on.
    pub arguments: &'a [&'a str],
    pub command: &'a SimpleCommand<'a>,
    pub is_wrapped: bool,
    pub folders: &'a Folders<'a>,
    /// Where git works.
    pub folder: Option<&'a str>,
}

impl Git<'_> {
    pub fn intents(&self) -> impl Iterator<Item = Intent> {
        let reset = reset_target(self.arguments).map(Intent::Reset);
        reset.into_iter().chain(self.moves().into_iter().flatten()).chain(self.intent())
    }

    /// What `git mv` takes away, and what it writes.
    fn moves(&self) -> Option<[Intent; 2]> {
        let ["mv", ..] = self.arguments else { return None };
        let paths = self.operands().into_iter().map(|it| self.folders.path(self.folder, &it));
        let mut sources = paths.collect::<Option<Vec<_>>>()?;
        let target = sources.pop()?;
        Some([Intent::Discard(Files::only(sources)), Intent::Write(vec![target])])
    }

    fn intent(&self) -> Option<Intent> {
        let (arguments, command) = (self.arguments, self.command);
        let has = |flag| arguments.contains(&flag);
        Some(match arguments {
            _ if has("--dry-run") || has("--help") => return None,
            ["commit", flags @ ..] => Intent::Commit(self.committing(flags)),
            ["add" | "rm" | "mv", ..] => Intent::Stage(self.files(0).unwrap_or_default()),
            ["stash", "pop" | "apply", ..] => Intent::Unstash,
            ["stash", "push", ..] => Intent::Stash(self.files(1).unwrap_or_default()),
            ["stash", "list" | "show" | "drop" | "clear" | "create", ..] => return None,
            ["stash", ..] => Intent::Stash(self.files(0).filter(|_| has("--")).unwrap_or_default()),
            ["reset", ..] if has("--hard") => Intent::Discard(Files::All),
            ["restore", ..] if !has("--staged") || has("--worktree") => {
                Intent::Discard(self.files(0)?)
            }
            ["checkout", ..] if has("--") || has(".") => Intent::Discard(self.files(0)?),
            ["checkout" | "switch", ..] => {
                let branch = new_branch(arguments).filter(|_| command.has_word(is_quiet));
                branch.map_or_else(|| Intent::Switch(self.files(0)), Intent::SwitchQuietly)
            }
            ["worktree", "add", ..] => {
                Intent::AddWorktree(self.folders.expanded(&worktree_folder(&arguments[2..])?)?)
            }
            ["status", flags @ ..] if self.operands().is_empty() && !command.is_diverted() => {
                let is_short = |flag: &&str| {
                    flag.starts_with("-s") || flag.starts_with("--s") || flag.starts_with("--p")
                };
                Intent::Status { is_short: !self.is_wrapped && flags.iter().any(is_short) }
            }
            ["push", ..] if has("--tags") && self.operands().len() < 2 => return None,
            ["branch", "-m" | "-M", _] => Intent::Rename(self.operands().pop()?),
            ["push", ..] => {
                let targets = self.operands().into_iter().skip(1);
                let name = |target: String| target.rsplit([':', '+']).next().map(str::to_owned);
                Intent::Share(
                    targets
                        .filter_map(name)
                        .filter(|it| it != "HEAD" && !it.contains('$'))
                        .collect(),
                )
            }
            ["branch", flags @ ..] if flags.iter().any(|it| deletes(it)) => {
                Intent::Share(self.operands())
            }
            ["rebase", ..] if has("--abort") => return None,
            [verb @ ("rebase" | "pull"), ..] => Intent::Rebase { is_pull: *verb == "pull" },
            ["log" | "show", ..] => Intent::Log,
            ["diff" | "fetch" | "branch" | "rev-parse" | "grep" | "blame" | "reset", ..] => {
                return None;
            }
            // As `cherry-pick` and an alias may commit.
            _ => Intent::Run(super::shown(command.text())),
        })
    }

    fn committing(&self, flags: &[&str]) -> Committing {
        let command = self.command;
        let takes_all = command.has_word(|word| word == "--all" || has_letter(word, 'a'));
        let message_start =
            command.text_from(self.arguments[0]).as_ptr().addr() - command.rest.as_ptr().addr();
        Committing {
            subject: message_subject(&command.rest[message_start..]),
            reuses: value_of(&["-C", "-c"], flags).filter(|it| is_hash(it)).map(str::to_owned),
            amends: flags.contains(&"--amend") || command.has_word(|word| word == "--amend"),
            is_heard: !self.is_wrapped && !command.has_word(is_quiet) && !command.is_diverted(),
            is_piped: command.is_piped() && !command.has_word(is_quiet),
            is_wrapped: self.is_wrapped,
            // Quotes inside a here-document make any word of it look like a path.
            files: match command.text().contains("<<") {
                _ if takes_all => Some(Files::All),
                true => None,
                false => self.files(0),
            },
        }
    }

    fn operands(&self) -> Vec<String> {
        let mut operands = Vec::new();
        let mut words = self.command.arguments_after(self.arguments[0]).into_iter();
        while let Some(word) = words.next() {
            let is_message = matches!(self.arguments[0], "commit" | "stash")
                && word.ends_with('m')
                && has_letter(&word, 'm');
            if is_message || WITH_VALUE.contains(&word.as_str()) {
                words.next();
            } else if !word.starts_with('-') {
                operands.push(word);
            }
        }
        operands
    }

    /// `None` if it names none.
    fn files(&self, skipped: usize) -> Option<Files> {
        let operands = self.operands();
        let named = operands.get(skipped..).filter(|named| !named.is_empty())?;
        let paths = named.iter().map(|path| self.folders.path(self.folder, path));
        Some(paths.collect::<Option<_>>().map_or(Files::All, Files::only))
    }
}

fn deletes(word: &str) -> bool {
    word == "--delete" || has_letter(word, 'd') || has_letter(word, 'D')
}

fn is_quiet(word: &str) -> bool {
    word == "--quiet" || has_letter(word, 'q')
}

/// Whether a word is short options, with this one among them.
fn has_letter(word: &str, option: char) -> bool {
    let letters = word.strip_prefix('-').filter(|it| it.bytes().all(|it| it.is_ascii_alphabetic()));
    letters.is_some_and(|letters| letters.contains(option))
}

fn value_of<'a>(options: &[&str], arguments: &[&'a str]) -> Option<&'a str> {
    arguments.iter().skip_while(|word| !options.contains(word)).nth(1).copied()
}

/// The one argument that is neither an option nor a redirection.
fn sole_operand<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let arguments = arguments.iter().take_while(|word| !word.contains('>'));
    let mut operands = arguments.filter(|word| !word.starts_with('-'));
    operands.next().filter(|_| operands.next().is_none()).copied()
}

/// The branch that a command leaves checked out. The operand of `checkout` may be a file.
fn new_branch(arguments: &[&str]) -> Option<String> {
    let created = value_of(&["-b", "-B", "-c", "-C", "--create", "-qb", "-qc"], arguments);
    let is_indirect = |flag: &&str| matches!(*flag, "-d" | "--detach" | "-t" | "--track");
    let name = match arguments {
        ["switch", rest @ ..] if !rest.iter().any(is_indirect) => created.or(sole_operand(rest)),
        _ => created,
    };
    let name = name?.trim_matches(['"', '\'']);
    (!name.is_empty() && !name.contains(['$', '`', '{'])).then(|| name.to_owned())
}

/// None for a reset that only unstages files.
fn reset_target(arguments: &[&str]) -> Option<Target> {
    let arguments = arguments.strip_prefix(&["reset"]).filter(|rest| !rest.contains(&"--"))?;
    let has_mode = arguments.iter().any(|it| matches!(*it, "--soft" | "--mixed" | "--hard"));
    let target = sole_operand(arguments)?.trim_matches(['"', '\'']);
    match target.strip_prefix("HEAD") {
        Some("") => None,
        Some(steps) if steps.bytes().all(|it| it == b'^' || it == b'~') => {
            Some(Target::Back(steps.len()))
        }
        Some(steps) if steps.starts_with('~') => steps[1..].parse().ok().map(Target::Back),
        _ => match ["^", "~", "~1"].iter().find_map(|end| target.strip_suffix(end)) {
            Some(hash) if is_hash(hash) => Some(Target::Before(hash.to_owned())),
            _ => (has_mode || is_hash(target)).then(|| Target::Named(target.to_owned())),
        },
    }
}

/// The first argument that is neither an option nor a new branch's name.
fn worktree_folder(mut arguments: &[&str]) -> Option<String> {
    loop {
        arguments = match arguments {
            ["-b" | "-B", _, rest @ ..] => rest,
            [option, rest @ ..] if option.starts_with('-') => rest,
            _ => return folders::first_argument(arguments),
        };
    }
}

/// What follows `git` and its own options.
pub fn arguments<'a>(words: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let mut rest = words.get(1..)?;
    loop {
        rest = match rest {
            ["-C" | "-c", _, rest @ ..] => rest,
            [option, rest @ ..] if option.starts_with('-') => rest,
            _ => return Some(rest),
        };
    }
}

/// The first line of `-m "…"`, or of a here-document given as the message.
fn message_subject(command: &str) -> Option<String> {
    static MESSAGE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(concat!(
            r#"^[^\n;&|]*?\s(?:(?:-[a-z]*m|--message)[ =]?|-F ?- *)"#,
            r#"(?:(?:"\$\(cat )?<<[^\n]*\n\s*([^\n]+)|"((?:[^"\\\n]|\\.)+)|'([^'\n]+)|([^\s;&|]+))"#
        ))
        .ok()
    });
    let message = MESSAGE.as_ref()?.captures(command)?.iter().skip(1).flatten().next()?.as_str();
    let subject = message.replace("\\\"", "\"").replace("\\`", "`");
    let is_known = !subject.trim_start().starts_with('$') && !matches!(message, "\"\"" | "''");
    is_known.then(|| text::clip(subject.trim(), SUBJECT_CHARS))
}
