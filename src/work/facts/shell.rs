//! Commits and test runs, read from shell commands and what they printed.

use std::sync::LazyLock;

use regex::Regex;

use crate::processing::text;

const SUBJECT_CHARS: usize = 200;
/// Test runners print their verdict last.
const VERDICT_BYTES: usize = 1500;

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
    Test(String),
}

pub fn intents(command: &str) -> Vec<Intent> {
    let mut found = Vec::new();
    for (rest, words) in simple_commands(command) {
        if let Some(git) = git_arguments(&words) {
            match git {
                ["commit", flags @ ..] if !flags.contains(&"--dry-run") => {
                    found.push(Intent::Commit {
                        subject: message_subject(rest),
                        amends: flags.contains(&"--amend"),
                    })
                }
                ["stash"] | ["stash", "push" | "-u", ..] | ["reset", "--hard", ..] => {
                    found.push(Intent::Discard)
                }
                ["checkout" | "restore", .., "."] if !git.contains(&"--staged") => {
                    found.push(Intent::Discard)
                }
                _ => {}
            }
        } else if is_test(&words) {
            let shown: Vec<_> = words.iter().copied().filter(|word| !word.contains('>')).collect();
            found.push(Intent::Test(text::clip(&shown.join(" "), 100)));
        }
    }
    found
}

/// The words of each simple command, with the text from its start on. Quoted text and
/// here-documents are never commands.
fn simple_commands(script: &str) -> Vec<(&str, Vec<&str>)> {
    let mut commands = Vec::new();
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
            commands.push((&script[start.min(at)..], words));
            start = at + 1;
        }
        match (letter, quote) {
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

/// The hash and subject of each `[branch abc1234] subject` line.
pub fn announced_commits(output: &str) -> impl Iterator<Item = (&str, String)> {
    output.lines().filter_map(|line| {
        let (place, subject) = line.strip_prefix('[')?.split_once("] ")?;
        let (_, hash) = place.rsplit_once(' ')?;
        is_hash(hash).then(|| (hash, text::clip(subject.trim(), SUBJECT_CHARS)))
    })
}

/// The hash on the line that `git log --oneline` printed for a commit.
pub fn logged_hash<'a>(output: &'a str, subject: &str) -> Option<&'a str> {
    let line = output.lines().find(|line| line.trim_end().ends_with(subject))?;
    line.split(' ').next().filter(|word| is_hash(word))
}

fn is_hash(word: &str) -> bool {
    (7..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A pipe or a later command can hide git's exit code.
pub fn commit_was_refused(output: &str) -> bool {
    #[rustfmt::skip]
    let refusals = [
        "nothing to commit", "no changes added to commit", "nothing added to commit", "fatal:",
        "error:", "Aborting commit", "hook failed", "Process running with session ID",
        "Command running in background",
    ];
    refusals.iter().any(|refusal| output.contains(refusal))
}

/// A pipe into `tail` hides the runner's exit code, so its own verdict is read too.
pub fn reports_failed_tests(output: &str) -> bool {
    static FAILED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?m-u)(?:^|[ =])[1-9][0-9]* (?:failed|failing)\b|^(?:--- )?FAIL(?:ED)?\b|test result: FAILED").ok()
    });
    let end = &output[output.floor_char_boundary(output.len().saturating_sub(VERDICT_BYTES))..];
    FAILED.as_ref().is_some_and(|failed| failed.is_match(end))
}

/// The tool was refused, stopped, left running or mistyped, so its result is no verdict.
pub fn did_not_finish(output: &str) -> bool {
    let start = &output[..output.floor_char_boundary(300)];
    let signs = [
        "The user doesn't want",
        "interrupted by user",
        "aborted",
        "rejected",
        "Permission to use",
        "requires approval",
        "Process running with session ID",
        "Command running in background",
        "command not found",
        "No module named pytest",
        "file or directory not found",
        "no test target named",
        "Missing script",
        "No rule to make target",
    ];
    signs.iter().any(|sign| start.contains(sign))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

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
