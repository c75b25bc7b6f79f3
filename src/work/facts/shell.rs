//! Commits and test runs, read from shell commands.

use std::sync::LazyLock;

use regex::Regex;

use super::folders::{self, Folders};
use super::printed::is_hash;
use crate::processing::text;

pub const SUBJECT_CHARS: usize = 200;

/// A command worth remembering until its result arrives.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Intent {
    Commit(Committing),
    /// Moves the branch to another commit.
    Reset(Target),
    /// Puts the working tree back as it was, or aside.
    Discard,
    /// May change the branch.
    Switch,
    /// Changes to this branch, and does not say so.
    SwitchQuietly(String),
    AddWorktree(String),
    Test(String),
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Committing {
    /// The message's first line, if the command gives it.
    pub subject: Option<String>,
    /// The commit whose message is used again.
    pub reuses: Option<String>,
    pub amends: bool,
    /// What git prints goes whole into the result.
    pub is_heard: bool,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Target {
    /// So many commits before `HEAD`.
    Back(usize),
    Named(String),
}

/// An intent, and the folder in which it is carried out, if that can be worked out.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Step {
    pub intent: Intent,
    pub folder: Option<String>,
}

/// Of a script that starts in `folder`.
pub fn steps(script: &str, folder: Option<&str>) -> Vec<Step> {
    // The top of a repository is as good as any other folder in it.
    let script = &script.replace("$(git rev-parse --show-toplevel)", ".");
    let (mut found, mut folders) = (Vec::new(), Folders::new(script, folder));
    for command in simple_commands(script) {
        let words = &command.words;
        folders.follow(words, command.depth);
        if let Some(git) = git_arguments(words) {
            let step =
                |intent| Step { intent, folder: folders.of_git(&words[..words.len() - git.len()]) };
            found.extend(reset_target(git).map(Intent::Reset).map(step));
            found.extend(git_intent(git, &command, &folders).map(step));
        } else if is_test(words) {
            let shown: Vec<_> = words.iter().copied().filter(|word| !word.contains('>')).collect();
            let intent = Intent::Test(text::clip(&shown.join(" "), 100));
            found.push(Step { intent, folder: folders.current() });
        }
    }
    found
}

fn git_intent(arguments: &[&str], command: &SimpleCommand, folders: &Folders) -> Option<Intent> {
    Some(match arguments {
        ["commit", flags @ ..] if !flags.contains(&"--dry-run") => Intent::Commit(Committing {
            subject: message_subject(command.rest),
            reuses: value_of(&["-C", "-c"], flags).filter(|it| is_hash(it)).map(str::to_owned),
            amends: flags.contains(&"--amend") || command.has_word(|word| word == "--amend"),
            is_heard: !command.has_word(is_quiet) && !command.is_diverted(),
        }),
        ["stash"] | ["stash", "push" | "-u", ..] | ["reset", "--hard", ..] => Intent::Discard,
        ["checkout" | "restore", .., "."] if !arguments.contains(&"--staged") => Intent::Discard,
        ["checkout" | "switch", ..] if !arguments.contains(&"--") => {
            let branch = new_branch(arguments).filter(|_| command.has_word(is_quiet));
            branch.map_or(Intent::Switch, Intent::SwitchQuietly)
        }
        ["worktree", "add", ..] => {
            Intent::AddWorktree(folders.expanded(&worktree_folder(&arguments[2..])?)?)
        }
        _ => return None,
    })
}

fn is_quiet(word: &str) -> bool {
    let letters = word.strip_prefix('-').filter(|it| it.bytes().all(|it| it.is_ascii_alphabetic()));
    word == "--quiet" || letters.is_some_and(|letters| letters.contains('q'))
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
        _ => (has_mode || is_hash(target)).then(|| Target::Named(target.to_owned())),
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

struct SimpleCommand<'a> {
    /// The text from its start on.
    rest: &'a str,
    /// How much of `rest` is its own.
    length: usize,
    /// Only the first few.
    words: Vec<&'a str>,
    /// How many subshells it is in.
    depth: usize,
}

impl SimpleCommand<'_> {
    /// Looks only outside quotes, where a message cannot pass for an option.
    fn has_word(&self, fits: impl Fn(&str) -> bool) -> bool {
        let text = &self.rest[..self.length];
        let before = text.split(['"', '\'']).next().unwrap_or_default();
        let after = text.rsplit(['"', '\'']).next().unwrap_or_default();
        before.split_whitespace().chain(after.split_whitespace()).any(fits)
    }

    /// Its output may go into a pipe or a file.
    fn is_diverted(&self) -> bool {
        let after = self.rest[self.length..].trim_start_matches("&1").trim_start_matches(' ');
        let is_piped = after.starts_with('|') && !after.starts_with("||");
        let is_redirection = |word: &str| word.starts_with('>') || word.starts_with("1>");
        is_piped || after.starts_with("&>") || self.depth > 0 || self.has_word(is_redirection)
    }
}

/// Quoted text and here-documents are never commands.
fn simple_commands(script: &str) -> Vec<SimpleCommand<'_>> {
    let (mut commands, mut depth) = (Vec::new(), 0usize);
    let (mut start, mut quote, mut is_escaped, mut skip_to) = (0, None, false, 0);
    let mut document_end: Option<&str> = None;
    for (at, letter) in script.char_indices().chain([(script.len(), '\n')]) {
        if at < skip_to || std::mem::take(&mut is_escaped) {
            continue;
        }
        if letter == '<' && quote != Some('\'') && script[at..].starts_with("<<") {
            let name = script[at + 2..].trim_start_matches(['-', ' ', '\'', '"']);
            let end = name.find(|letter: char| !letter.is_ascii_uppercase() && letter != '_');
            document_end = Some(&name[..end.unwrap_or(name.len())]).filter(|name| !name.is_empty());
        }
        let is_end = at == script.len();
        let splits = quote.is_none() && matches!(letter, '\n' | ';' | '|' | '&' | '(' | ')');
        if splits || is_end {
            let words = script[start.min(at)..at].split_whitespace();
            let words: Vec<_> = words.skip_while(|word| is_prefix(word)).take(24).collect();
            let (rest, length) = (&script[start.min(at)..], at.saturating_sub(start));
            commands.push(SimpleCommand { rest, length, words, depth });
            start = at + 1;
        }
        match (letter, quote) {
            ('(', None) => depth += 1,
            (')', None) => depth = depth.saturating_sub(1),
            ('\\', None | Some('"')) => is_escaped = true,
            ('\'' | '"', None) => quote = Some(letter),
            (_, Some(open)) if open == letter => quote = None,
            ('\n', _) if !is_end => {
                if let Some(name) = document_end.take() {
                    let closing = script[at..].find(&format!("\n{name}"));
                    skip_to = closing.map_or(script.len(), |end| at + end + 1 + name.len());
                    start = if splits { skip_to } else { start };
                }
            }
            _ => {}
        }
    }
    commands
}

/// Variables and wrappers that come before the real program.
fn is_prefix(word: &str) -> bool {
    let wrappers = ["env", "time", "timeout", "nice", "sudo", "npx", "bunx", "then", "do", "{"];
    word.contains('=')
        || wrappers.contains(&word)
        || word.starts_with(|first: char| first.is_ascii_digit())
}

/// What follows `git` and its own options.
fn git_arguments<'a>(words: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let mut rest = words.strip_prefix(&["git"])?;
    loop {
        rest = match rest {
            ["-C" | "-c", _, rest @ ..] => rest,
            [option, rest @ ..] if option.starts_with('-') => rest,
            _ => return Some(rest),
        };
    }
}

fn is_test(words: &[&str]) -> bool {
    let runners = [
        "pytest", "jest", "vitest", "rspec", "phpunit", "tox", "ctest", "mocha", "unittest",
        "nextest",
    ];
    #[rustfmt::skip]
    let launchers = [
        "cargo", "go", "npm", "pnpm", "yarn", "bun", "deno", "make", "just", "mise", "task", "mvn",
        "mvnw", "gradle", "gradlew", "dotnet", "mix", "swift", "rake", "rails", "bundle", "uv",
        "poetry", "python", "python3", "node", "bash", "sh", "flutter", "zig", "bazel",
        "playwright",
    ];
    let names_tests = |word: &str| {
        let name = word.rsplit('/').next().unwrap_or(word);
        runners.contains(&name)
            || name.split(['.', ':', '_', '-']).any(|part| matches!(part, "test" | "tests"))
            || matches!(name, "check.py" | "check.sh")
    };
    let Some((program, arguments)) = words.split_first() else { return false };
    let name = program.rsplit('/').next().unwrap_or(program);
    let mut task =
        arguments.iter().filter(|word| !matches!(**word, "run" | "exec" | "-m" | "python"));
    match name {
        "test" => program.contains('/'),
        "make" if arguments.first() == Some(&"check") => true,
        _ if launchers.contains(&name) => task.next().is_some_and(|word| names_tests(word)),
        // A script may be `run-tests.sh`, but a program called `app-test` is being tried out.
        _ if name.contains('.') || name.starts_with("run") => names_tests(program),
        _ => runners.contains(&name),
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn intents(command: &str) -> Vec<Intent> {
        steps(command, None).into_iter().map(|step| step.intent).collect()
    }

    #[test]
    fn commit_subjects_are_read_from_the_command() {
        for command in [
            r#"git add -A && git commit -q -m "Fix it" -m "Body""#,
            "git -C app -c user.name=x commit -qam 'Fix it'",
            "git commit -m \"$(cat <<'EOF'\nFix it\n\nIt's \"done; pytest\nEOF\n)\" && git status",
            "git commit -F - <<EOF\nFix it\nEOF",
        ] {
            let [Intent::Commit(commit)] = &intents(command)[..] else { panic!("{command}") };
            assert_eq!((commit.subject.as_deref(), commit.amends), (Some("Fix it"), false));
        }
    }

    #[test]
    fn mentions_are_not_commands() {
        for command in [
            r#"echo "git commit -m x; pytest""#,
            "cat > notes.md <<EOF\ngit commit -m x\npytest\nEOF",
            "grep -rn pytest tests/",
            "test -f Cargo.toml",
            "git log --grep commit",
            "npm install jest",
        ] {
            assert_eq!(intents(command), [], "{command}");
        }
    }

    #[test]
    fn test_runs_are_recognised() {
        for test in ["cargo test -q", "python3 -m pytest", "npm run test:unit", "./run_tests.sh"] {
            let command = format!("cd app && CI=1 {test} 2>&1 | tail -5");
            assert_eq!(intents(&command), [Intent::Test(test.to_owned())]);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn no_command_panics(command in r#"(git commit |-m |<<|EOF|é|[\n;&"'\\ ]){0,14}"#) {
            prop_assert!(intents(&command).len() <= command.matches("git").count());
        }
    }
}
