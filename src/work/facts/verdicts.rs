//! What test runners and linters printed.

use std::sync::LazyLock;

use regex::Regex;

use super::printed::{VERDICT_BYTES, tidy_error};
use crate::processing::text;

const NAME_CHARS: usize = 120;

fn ending(output: &str) -> &str {
    &output[output.floor_char_boundary(output.len().saturating_sub(VERDICT_BYTES))..]
}

/// A pipe into `tail` hides the runner's exit code, so its own verdict is read too.
pub fn says_failed(output: &str) -> bool {
    static FAILED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?m-u)(?:^|[ =])[1-9][0-9]* (?:failed|failing)\b|^(?:--- )?FAIL(?:ED)?\b|test result: FAILED|^error: could not compile|[1-9][0-9]* errors? (?:during collection|in [0-9])").ok()
    });
    FAILED.as_ref().is_some_and(|failed| failed.is_match(ending(output)))
}

pub fn says_passed(output: &str, is_test: bool) -> bool {
    static PASSED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?m-u)(?:^|[ =])[1-9][0-9]* (?:passed|passing)\b|^(?:ok[ \t]|PASS$|OK$)|test result: ok").ok()
    });
    let clean =
        ["\n0 issues", "All checks passed", "no issues found", "Found 0 warnings and 0 errors"];
    let end = ending(output);
    let has_errors =
        ["ERROR", "error:", " error in ", " errors in ", "panic"].iter().any(|it| end.contains(it));
    !has_errors
        && match is_test {
            true => PASSED.as_ref().is_some_and(|passed| passed.is_match(end)),
            false => end.starts_with("0 issues") || clean.iter().any(|sign| end.contains(sign)),
        }
}

pub fn says_error(output: &str) -> bool {
    let signs = [
        "ERR_",
        "ELIFECYCLE",
        "npm error",
        "ERROR task failed",
        "make: ***",
        "\nerror:",
        "\nError:",
    ];
    signs.iter().any(|sign| ending(output).contains(sign)) && !says_passed(output, true)
}

/// By a sandbox or the network, so that a failure says nothing of the code.
pub fn was_hindered(output: &str) -> bool {
    let signs = [
        "EPERM",
        "peration not permitted",
        "ENOTFOUND",
        "Could not resolve host",
        "NO_TTY",
        "Read-only file system",
    ];
    signs.iter().any(|sign| output.contains(sign)) && failed_test(output).is_none()
}

pub fn ran_no_tests(output: &str) -> bool {
    let signs = ["no tests ran", " 0 passed; 0 failed", "no tests to run", "No tests found"];
    let passes = output.matches(" passed").count() - output.matches(" 0 passed").count();
    passes == 0 && signs.iter().any(|sign| output.contains(sign))
}

/// The first that is named.
pub fn failed_test(output: &str) -> Option<String> {
    let name = output.lines().find_map(|line| {
        let line = line.trim_start();
        let in_rust = || line.strip_prefix("test ")?.strip_suffix(" ... FAILED");
        let marked = line.strip_prefix("--- FAIL: ").or(line.strip_prefix("FAILED "));
        marked
            .and_then(|rest| rest.split(' ').next())
            .filter(|it| !it.starts_with('('))
            .or_else(in_rust)
    })?;
    Some(text::clip(name, NAME_CHARS))
}

/// The line that says that this command, its task or one of its options does not exist.
pub fn missing(output: &str, command: &str) -> Option<String> {
    /// Such a failure prints little else.
    const MOST_BYTES: usize = 1000;
    const MOST_LINES: usize = 20;
    #[rustfmt::skip]
    const SIGNS: &[&str] = &[
        "command not found", ": not found", "No module named", "no test target named", "Missing script",
        "No rule to make target", "no such command", "no task ", "file or directory not found",
        "does not contain recipe", "is not recognized as",
    ];
    /// A long text on usage may follow one of these.
    #[rustfmt::skip]
    const BAD_OPTION: &[&str] = &[
        "unknown flag: -", "nknown option", "unrecognized arguments: -", "unexpected argument '-",
        "flag provided but not defined: -",
    ];
    let is_sign = |line: &str| {
        (output.len() <= MOST_BYTES && SIGNS.iter().any(|it| line.contains(it)))
            || (line.contains('-') && BAD_OPTION.iter().any(|it| line.contains(it)))
    };
    let is_part = |letter: char| letter.is_alphanumeric() || "-_./".contains(letter);
    let names_it = |line: &str| {
        let mut words = line.split(|letter| !is_part(letter)).filter(|word| word.len() > 1);
        words.any(|word| command.split([' ', ':']).any(|own| own == word))
    };
    let line = output.lines().take(MOST_LINES).find(|line| is_sign(line) && names_it(line))?;
    // A shell puts its own name and a line number first, which differ from one time to the next.
    let is_place = |part: &&str| {
        part.contains('/')
            || ["sh", "zsh", "bash", "(eval)", "line ", "make"]
                .iter()
                .any(|it| part.starts_with(it))
            || part.parse::<u32>().is_ok()
    };
    let parts: Vec<_> = line.split(": ").skip_while(is_place).collect();
    Some(tidy_error(
        if parts.is_empty() { line } else { &line[line.len() - parts.join(": ").len()..] }
            .trim_end_matches("  Stop."),
    ))
}
