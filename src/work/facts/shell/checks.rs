//! Which commands run tests, linters or a build.

use super::script::{SimpleCommand, is_redirection, name_of};
use crate::work::observation::{Check, Verdict};

/// No check that is worth running again is longer.
const LINE_BYTES: usize = 300;
#[rustfmt::skip]
const TEST_RUNNERS: &[&str] = &[
    "pytest", "jest", "vitest", "rspec", "phpunit", "tox", "ctest", "mocha", "unittest", "nextest",
];
#[rustfmt::skip]
const LINTERS: &[&str] = &[
    "mypy", "pyright", "flake8", "pylint", "eslint", "tsc", "golangci-lint", "rubocop", "shellcheck",
    "actionlint", "staticcheck", "pre-commit",
];
/// Their first operand names a task, a script or a program.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "cargo", "go", "npm", "pnpm", "yarn", "bun", "deno", "make", "just", "mise", "task", "mvn", "mvnw",
    "gradle", "gradlew", "dotnet", "mix", "swift", "rake", "rails", "bundle", "uv", "poetry", "python",
    "python3", "node", "bash", "sh", "flutter", "zig", "bazel", "playwright", "ruff", "biome", "turbo",
];
const TEST_TASKS: &[&str] = &["test", "tests"];
#[rustfmt::skip]
const OTHER_TASKS: &[&str] = &[
    "lint", "check", "typecheck", "clippy", "vet", "build", "verify", "validate", "analyze",
];

/// Its verdict is yet to come.
pub fn check(command: &SimpleCommand) -> Option<Check> {
    let words = &command.words;
    command.is_opaque().then_some(())?;
    let is_known = |word: &str| {
        [TEST_RUNNERS, LINTERS, LAUNCHERS].iter().any(|it| it.contains(&name_of(word)))
    };
    let is_wrapped = |index: usize| {
        let follows_wrapper = words[index - 1] == "--"
            || (!is_known(words[0])
                && (index == 1 || matches!(words[1], "exec" | "run" | "proxy" | "test")));
        follows_wrapper && is_known(words[index])
    };
    let mut starts = (0..words.len()).filter(|index| *index == 0 || is_wrapped(*index));
    let (index, is_test) = starts.find_map(|index| Some((index, runs_tests(&words[index..])?)))?;
    let joined = |text: &str| {
        let words = text.split_whitespace().take_while(|word| !is_redirection(word));
        let words =
            words.skip_while(|word| matches!(*word, "if" | "then" | "else" | "do" | "{" | "time"));
        words.filter(|word| *word != "\\").collect::<Vec<_>>().join(" ")
    };
    let (line, own) = (joined(command.text()), joined(command.text_from(words[index])));
    let asks_only = words.iter().any(|word| {
        matches!(
            *word,
            "--help"
                | "-h"
                | "--version"
                | "install"
                | "--collect-only"
                | "--co"
                | "--no-run"
                | "--list"
        )
    });
    (line.len() <= LINE_BYTES && !asks_only).then(|| Check {
        start: line.len().saturating_sub(own.len()),
        line,
        folder: String::new(),
        is_test,
        verdict: Verdict::Unclear,
    })
}

/// `None` for what is no check at all.
fn runs_tests(words: &[&str]) -> Option<bool> {
    let (program, arguments) = words.split_first()?;
    let name = name_of(program);
    let is_filler = |word: &&&str| {
        matches!(**word, "run" | "exec" | "python" | "node")
            || word.starts_with('-')
            || word.starts_with(|first: char| first.is_ascii_digit())
    };
    if arguments.iter().take(3).any(|word| matches!(*word, "-c" | "-e" | "-"))
        && LAUNCHERS.contains(&name)
    {
        return None;
    }
    let mut tasks = arguments.iter().filter(|word| !is_filler(word));
    match name {
        "test" => program.contains('/').then_some(true),
        "make" if arguments.first() == Some(&"check") => Some(true),
        // These run a program that is being tried out.
        "go" | "cargo" if arguments.first() == Some(&"run") => None,
        _ if LAUNCHERS.contains(&name) => match *tasks.next()? {
            "ruff" | "biome" => task_runs_tests(tasks.next()?),
            task => task_runs_tests(task),
        },
        // A script may be `run-tests.sh`, but a program called `app-test` is being tried out.
        _ if name.contains('.') || name.starts_with("run") => task_runs_tests(name),
        _ if TEST_RUNNERS.contains(&name) => Some(true),
        _ => LINTERS.contains(&name).then_some(false),
    }
}

fn task_runs_tests(task: &str) -> Option<bool> {
    let name = name_of(task);
    let has = |tasks: &[&str]| name.split(['.', ':', '_', '-']).any(|part| tasks.contains(&part));
    if TEST_RUNNERS.contains(&name) || has(TEST_TASKS) || matches!(name, "check.py" | "check.sh") {
        return Some(true);
    }
    (LINTERS.contains(&name) || (has(OTHER_TASKS) && !has(&["fix"]))).then_some(false)
}
