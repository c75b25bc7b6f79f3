//! Commits and test runs, read from shell commands.

use std::sync::LazyLock;

use regex::Regex;

use super::folders::{self, Folders};
use crate::processing::text;

pub const SUBJECT_CHARS: usize = 200;

/// A command worth remembering until its result arrives.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Intent {
    /// With the message's first line, if the command gives it.
    Commit {
        subject: Option<String>,
        amends: bool,
    },
    /// Puts the working tree back as it was, or aside.
    Discard,
    /// May change the branch.
    Switch,
    AddWorktree(String),
    Test(String),
}

/// An intent, and the folder in which it is carried out.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Step {
    pub intent: Intent,
    pub folder: Option<String>,
}

/// Of a script that starts in `folder`.
pub fn steps(script: &str, folder: Option<&str>) -> Vec<Step> {
    let (mut found, mut folders) = (Vec::new(), Folders::new(script, folder));
    for SimpleCommand { rest, words, depth } in simple_commands(script) {
        folders.follow(&words, depth);
        if let Some(git) = git_arguments(&words) {
            let step =
                |intent| Step { intent, folder: folders.of_git(&words[..words.len() - git.len()]) };
            found.extend(git_intent(git, rest).map(step));
        } else if is_test(&words) {
            let shown: Vec<_> = words.iter().copied().filter(|word| !word.contains('>')).collect();
            let intent = Intent::Test(text::clip(&shown.join(" "), 100));
            found.push(Step { intent, folder: folders.current() });
        }
    }
    found
}

fn git_intent(arguments: &[&str], command: &str) -> Option<Intent> {
    Some(match arguments {
        ["commit", flags @ ..] if !flags.contains(&"--dry-run") => {
            Intent::Commit { subject: message_subject(command), amends: flags.contains(&"--amend") }
        }
        ["stash"] | ["stash", "push" | "-u", ..] | ["reset", "--hard", ..] => Intent::Discard,
        ["checkout" | "restore", .., "."] if !arguments.contains(&"--staged") => Intent::Discard,
        ["checkout" | "switch", ..] if !arguments.contains(&"--") => Intent::Switch,
        ["worktree", "add", ..] => Intent::AddWorktree(worktree_folder(&arguments[2..])?),
        _ => return None,
    })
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
    words: Vec<&'a str>,
    /// How many subshells it is in.
    depth: usize,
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
            commands.push(SimpleCommand { rest: &script[start.min(at)..], words, depth });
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
    Some(text::clip(subject.trim(), SUBJECT_CHARS)).filter(|subject| !subject.starts_with('$'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn intents(command: &str) -> Vec<Intent> {
        steps(command, None).into_iter().map(|step| step.intent).collect()
    }

    fn commit(subject: &str) -> Vec<Intent> {
        vec![Intent::Commit { subject: Some(subject.to_owned()), amends: false }]
    }

    #[test]
    fn commit_subjects_are_read_from_the_command() {
        for command in [
            r#"git add -A && git commit -q -m "Fix it" -m "Body""#,
            "git -C app -c user.name=x commit -qam 'Fix it'",
            "git commit -m \"$(cat <<'EOF'\nFix it\n\nIt's \"done; pytest\nEOF\n)\" && git status",
            "git commit -F - <<EOF\nFix it\nEOF",
        ] {
            assert_eq!(intents(command), commit("Fix it"), "{command}");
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
