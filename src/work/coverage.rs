//! Which runs of tests and linters answer for which.

use super::observation::Check;

/// Each language's programs. Any other, such as `make` or a script, may run the tests of them all.
#[rustfmt::skip]
const TOOLCHAINS: &[&[&str]] = &[
    &["cargo", "nextest"],
    &["go"],
    &["pytest", "unittest", "tox", "python", "python3", "uv", "poetry"],
    &["npm", "pnpm", "yarn", "bun", "deno", "node", "jest", "vitest", "mocha"],
    &["playwright"],
    &["rspec", "rake", "rails", "bundle"],
    &["mvn", "mvnw", "gradle", "gradlew"],
    &["phpunit"], &["ctest"], &["dotnet"], &["mix"], &["swift"], &["flutter"], &["zig"],
];
const TASK_RUNNERS: &[&str] = &["make", "just", "mise", "task", "bazel", "bash", "sh"];
/// In a command or a task's name, these pick out no tests.
#[rustfmt::skip]
const GENERAL_WORDS: &[&str] = &[
    "test", "tests", "spec", "check", "run", "exec", "discover", "all", "ci", "py", "sh", "",
];
/// Options whose value picks out no tests.
#[rustfmt::skip]
const NEUTRAL_OPTIONS: &[&str] = &[
    "-n", "-j", "-W", "--tb", "--color", "--reporter", "--features", "--profile", "--cov", "-tags",
    "-D", "-A",
];
/// Options that pick out tests, or none at all, with no value.
#[rustfmt::skip]
const NARROWING_FLAGS: &[&str] = &[
    "--lib", "--bins", "--doc", "--ignored", "--no-run", "--list", "--collect-only", "--co",
];
/// Options that pick out tests by a value, which may follow `=`.
#[rustfmt::skip]
const NARROWING_OPTIONS: &[&str] = &[
    "-run", "-k", "--test", "--tests", "--package", "--filter", "--grep", "--testNamePattern",
    "-Dtest", "--ignore", "--deselect", "--skip", "--exclude",
];

/// Whether `later` plausibly checked all that `earlier` did.
pub fn covers(later: &Check, earlier: &Check) -> bool {
    let (own, other) = (later.command(), earlier.command());
    later.is_test == earlier.is_test
        && (own == other || Selection::of(own).includes(&Selection::of(other)))
}

/// Whether it picks out no particular files or tests.
pub fn is_general(check: &Check) -> bool {
    !Selection::of(check.command()).is_narrowed
}

/// The tests that a command picks out. With no paths and no names, that is all of them.
#[derive(Default)]
struct Selection {
    toolchain: Option<usize>,
    /// A test is in any one of these.
    paths: Vec<String>,
    /// A test matches all of these. `a|b` is either.
    names: Vec<String>,
    /// By more than its task's name.
    is_narrowed: bool,
}

impl Selection {
    fn of(command: &str) -> Self {
        let words = shlex::split(command)
            .unwrap_or_else(|| command.split_whitespace().map(str::to_owned).collect());
        let (mut selection, mut words) = (Self::default(), words.iter().map(String::as_str));
        // The programs come first, then the task, and then what picks out tests.
        let (mut is_first, mut expects_task) = (true, true);
        while let Some(word) = words.next() {
            let name = word.rsplit('/').next().unwrap_or(word);
            let toolchain = TOOLCHAINS.iter().position(|programs| programs.contains(&name));
            match word.split_once('=') {
                Some((option, value)) if NARROWING_OPTIONS.contains(&option) => {
                    selection.pick(value)
                }
                Some(_) => {}
                None if NEUTRAL_OPTIONS.contains(&word) => drop(words.next()),
                None if NARROWING_FLAGS.contains(&word) => selection.pick(word),
                None if word.starts_with(|first: char| first == '-' || first.is_ascii_digit()) => {}
                None if expects_task && (toolchain.is_some() || TASK_RUNNERS.contains(&name)) => {
                    selection.toolchain = toolchain;
                }
                None if expects_task && (is_first || !is_path(word) || name.ends_with(".sh")) => {
                    let parts = name.split([':', '_', '-', '.']);
                    let parts = parts.filter(|part| !GENERAL_WORDS.contains(part));
                    selection.names.extend(parts.map(str::to_owned));
                    expects_task = matches!(word, "run" | "exec");
                }
                None => selection.pick(word),
            }
            is_first = false;
        }
        // One path that is the whole project leaves the others nothing to add.
        if selection.paths.iter().any(|path| GENERAL_WORDS.contains(&path.as_str())) {
            selection.paths.clear();
        }
        selection
    }

    fn pick(&mut self, word: &str) {
        let name = word.trim_matches(['.', '/']);
        self.is_narrowed |= name != "src" && !GENERAL_WORDS.contains(&name);
        if is_path(word) || GENERAL_WORDS.contains(&word) {
            self.paths.push(word.trim_start_matches("./").trim_matches(['.', '/']).to_owned());
        } else {
            self.names.push(word.to_owned());
        }
    }

    fn includes(&self, other: &Self) -> bool {
        let holds = |path: &String| self.paths.iter().any(|own| is_within(path, own));
        let matches = |own: &String| {
            let is_matched = |name: &str| own.split('|').any(|own| name.contains(own));
            other.names.iter().chain(&other.paths).any(|name| name.split('|').all(is_matched))
        };
        self.toolchain.zip(other.toolchain).is_none_or(|(own, other)| own == other)
            && (self.paths.is_empty() || (!other.paths.is_empty() && other.paths.iter().all(holds)))
            && self.names.iter().all(matches)
    }
}

fn is_path(word: &str) -> bool {
    word.contains(['/', '.']) && !word.contains('|')
}

/// Also as `file.py::test` is in `file.py`, and `app.tests.Case` in `app.tests`.
fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ':', '.']))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    use crate::work::observation::Verdict;

    fn run(command: &str) -> Check {
        let (line, folder) = (command.to_owned(), String::new());
        Check { line, start: 0, folder, is_test: true, verdict: Verdict::Passed }
    }

    #[test]
    fn a_run_covers_the_same_tests_and_fewer() {
        for (later, earlier) in [
            ("cargo test -q -j 2", "cargo test --workspace"),
            ("cargo nextest run", "cargo test -p store parse"),
            ("cargo test parse", "cargo test parse_dates -- --nocapture"),
            ("uv run pytest -n auto --tb short", "python3 -m pytest tests/test_a.py"),
            ("pytest tests/", "pytest -x"),
            ("pytest tests/a.py tests/b.py", "pytest tests/a.py::test_one"),
            ("go test ./...", "go test ./cli/ -run TestOne"),
            ("go test ./cli/... -run 'One|Two' -count=1", "go test ./cli/hooks -run=TestOne"),
            ("npm test", "vitest run src/a.test.ts"),
            ("mise run test:ci", "go test ./cli"),
            ("./scripts/run_tests.sh", "pytest -k dates"),
            ("pytest", "make test"),
        ] {
            assert!(covers(&run(later), &run(earlier)), "{later} after {earlier}");
        }
    }

    #[test]
    fn a_run_does_not_cover_other_tests_or_more() {
        for (later, earlier) in [
            ("npm test", "cargo test"),
            ("cargo test parse", "cargo test"),
            ("cargo test --lib", "cargo test --test api"),
            ("cargo test --no-run", "cargo test"),
            ("cargo test -p store", "cargo test -p search"),
            ("pytest tests/a.py", "pytest tests/b.py"),
            ("pytest tests/a.py", "pytest tests/a.py tests/b.py"),
            ("pytest tests/unit", "pytest tests/unit_slow"),
            ("go test ./... -run=TestOne", "go test ./..."),
            ("go test -run One", "go test -run 'One|Two'"),
            ("npm run test:unit", "npm run test:e2e"),
            ("make test-unit", "make test"),
        ] {
            assert!(!covers(&run(later), &run(earlier)), "{later} after {earlier}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn a_plain_run_covers_any_other(rest in r#"(go |test |-run|--lib|a|é|[ ./|:='"]){0,12}"#) {
            let earlier = run(&format!("go test {rest}"));
            prop_assert!(covers(&run("go test"), &earlier));
        }
    }
}
