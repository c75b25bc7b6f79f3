//! What git and test runners printed.

use std::sync::LazyLock;

use regex::Regex;

use super::shell::SUBJECT_CHARS;
use crate::processing::text;

/// Test runners print their verdict last.
const VERDICT_BYTES: usize = 1500;
/// Agents say first what became of a command.
const PREAMBLE_BYTES: usize = 300;

/// A line such as `[main abc1234] Add a`.
pub struct Announcement<'a> {
    pub branch: Option<&'a str>,
    pub hash: &'a str,
    pub subject: String,
}

pub fn announced_commits(output: &str) -> impl Iterator<Item = Announcement<'_>> {
    output.lines().filter_map(|line| {
        let (place, subject) = line.strip_prefix('[')?.split_once("] ")?;
        let (branch, hash) = place.rsplit_once(' ').filter(|(_, hash)| is_hash(hash))?;
        // What is left with a space in it is "detached HEAD", in some language.
        let branch = branch.split_once(" (").map_or(branch, |(name, _)| name);
        let branch = Some(branch).filter(|name| !name.contains(' '));
        Some(Announcement { branch, hash, subject: text::clip(subject.trim(), SUBJECT_CHARS) })
    })
}

/// The branches that git says it has switched to.
pub fn switches(output: &str) -> impl Iterator<Item = &str> {
    output.lines().filter_map(|line| {
        let rest = line.strip_prefix("Switched to ").or(line.strip_prefix("Already on "))?;
        rest.split_once('\'')?.1.trim_end().strip_suffix('\'')
    })
}

/// The command goes on, and more results may follow.
pub fn is_running(output: &str) -> bool {
    let signs = [
        "Process running with session ID",
        "Script running with cell ID",
        "Command running in background",
    ];
    signs.iter().any(|sign| preamble(output).contains(sign))
}

fn preamble(output: &str) -> &str {
    &output[..output.floor_char_boundary(PREAMBLE_BYTES)]
}

/// Only the parts of a long output that are read here.
pub fn ends(output: &str) -> String {
    let start = output.floor_char_boundary(PREAMBLE_BYTES);
    let end = output.floor_char_boundary(output.len().saturating_sub(VERDICT_BYTES));
    if start < end { [&output[..start], &output[end..]].join("\n") } else { output.to_owned() }
}

/// The hash on the line that `git log --oneline` printed for a commit.
pub fn logged_hash<'a>(output: &'a str, subject: &str) -> Option<&'a str> {
    let line = output.lines().find(|line| line.trim_end().ends_with(subject))?;
    line.split(' ').next().filter(|word| is_hash(word))
}

pub fn is_hash(word: &str) -> bool {
    (7..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A pipe or a later command can hide git's exit code.
pub fn commit_was_refused(output: &str) -> bool {
    #[rustfmt::skip]
    let refusals = [
        "nothing to commit", "no changes added to commit", "nothing added to commit", "fatal:",
        "error:", "Aborting commit", "hook failed", "..Failed", "- exit code: ",
        "files were modified by this hook", "script failed (code", "hook exited with code",
    ];
    refusals.iter().any(|refusal| output.contains(refusal))
}

pub fn reports_error(output: &str) -> bool {
    output.contains("fatal:") || output.contains("error:")
}

/// Whether git's word of a commit may be missing or unreadable, though it was printed: an agent may
/// keep no output, cut it, or wrap it.
pub fn may_hide_commit(output: &str) -> bool {
    let signs = ["truncated", "file changed", "files changed"];
    output.trim().is_empty() || signs.iter().any(|sign| output.contains(sign))
}

/// A pipe into `tail` hides the runner's exit code, so its own verdict is read too.
pub fn reports_failed_tests(output: &str) -> bool {
    static FAILED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?m-u)(?:^|[ =])[1-9][0-9]* (?:failed|failing)\b|^(?:--- )?FAIL(?:ED)?\b|test result: FAILED").ok()
    });
    let end = &output[output.floor_char_boundary(output.len().saturating_sub(VERDICT_BYTES))..];
    FAILED.as_ref().is_some_and(|failed| failed.is_match(end))
}

/// The tool was refused, stopped or mistyped, so its result is no verdict.
pub fn did_not_finish(output: &str) -> bool {
    let signs = [
        "The user doesn't want",
        "interrupted by user",
        "aborted",
        "rejected",
        "Permission to use",
        "requires approval",
        "command not found",
        "No module named pytest",
        "file or directory not found",
        "no test target named",
        "Missing script",
        "No rule to make target",
    ];
    signs.iter().any(|sign| preamble(output).contains(sign))
}
