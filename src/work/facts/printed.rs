//! What git printed, and what an agent says of a command.

use super::shell::SUBJECT_CHARS;
use crate::processing::text;
use crate::work::observation::Files;

/// Test runners print their verdict last.
pub const VERDICT_BYTES: usize = 1500;
/// Agents say first what became of a command.
const PREAMBLE_BYTES: usize = 300;

const ERROR_CHARS: usize = 140;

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

pub fn preamble(output: &str) -> &str {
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
        "fatal:", "error:", "Aborting commit", "hook failed", "..Failed", "- exit code: ",
        "files were modified by this hook", "script failed (code", "hook exited with code",
    ];
    has_nothing_to_commit(output) || refusals.iter().any(|refusal| output.contains(refusal))
}

fn has_nothing_to_commit(output: &str) -> bool {
    let signs = ["nothing to commit", "no changes added to commit", "nothing added to commit"];
    signs.iter().any(|sign| output.contains(sign))
}

/// The words in which one of git's hooks turned a commit down.
pub fn hook_error(output: &str) -> Option<String> {
    let has_hook =
        ["hook", "pre-commit", "commit-msg", "husky"].iter().any(|it| output.contains(it));
    error_line(output).filter(|_| has_hook && !has_nothing_to_commit(output))
}

/// The first line that speaks of a failure.
pub fn error_line(output: &str) -> Option<String> {
    let line = output.lines().find(|line| {
        let line = line.to_lowercase();
        line.contains("error") || line.contains("failed")
    });
    line.map(tidy_error)
}

pub fn tidy_error(line: &str) -> String {
    let parts: Vec<_> = line.split("...").map(|part| part.trim_matches('.')).collect();
    text::clip(&text::one_line(&parts.join(" ")), ERROR_CHARS)
}

/// What a wrapper prints in place of git's line, such as `ok abc1234`.
pub fn lone_hash(output: &str) -> Option<&str> {
    let short =
        output.lines().filter(|line| line.split_whitespace().count() <= 3 && !line.contains(':'));
    short.filter_map(|line| line.split_whitespace().next_back()).find(|word| is_hash(word))
}

/// As git counts them after a commit.
pub fn files_changed(output: &str) -> Option<usize> {
    output.lines().find_map(|line| {
        let (count, rest) = line.trim_start().split_once(" file")?;
        rest.trim_start_matches('s').starts_with(" changed").then(|| count.parse().ok())?
    })
}

/// What `git status` says, in its long form or its short.
#[derive(Default)]
pub struct Status<'a> {
    pub branch: Option<&'a str>,
    /// Of the remote branch that has the same name.
    pub ahead: Option<u32>,
    pub unchanged: Option<Files>,
}

pub fn status(output: &str, is_short: bool) -> Status<'_> {
    let (mut status, mut changed) = (Status::default(), Vec::new());
    let count = |text: &str| text.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok();
    for line in output.lines() {
        if let Some(branch) = line.strip_prefix("On branch ") {
            status.branch = Some(branch.trim());
        } else if let Some((branch, rest)) =
            line.strip_prefix("## ").and_then(|it| it.split_once("...")).filter(|_| is_short)
        {
            let (upstream, news) = rest.split_once(" [").unwrap_or((rest, ""));
            if !branch.contains(' ') && upstream.contains('/') {
                let ahead = news.strip_prefix("ahead ").map_or(Some(0), count);
                (status.branch, status.ahead) =
                    (Some(branch), ahead.filter(|_| upstream.ends_with(branch)));
            }
        } else if let Some(rest) = line.strip_prefix("Your branch is ") {
            let is_own = status.branch.is_some_and(|branch| rest.contains(&format!("/{branch}'")));
            let ahead = rest
                .strip_prefix("ahead of ")
                .map_or(Some(0), |it| count(it.split_once("' by ")?.1));
            status.ahead = ahead.filter(|_| is_own);
        } else if changed.len() <= Files::MOST {
            changed.extend(changed_path(line, is_short));
        }
    }
    let is_whole =
        changed.len() <= Files::MOST && !output.contains("truncated") && !output.contains("fatal:");
    let is_clean = output.contains("nothing to commit")
        || output.lines().any(|line| line.trim().to_lowercase().starts_with("clean"));
    let is_read = is_short || is_clean || (status.branch.is_some() && !changed.is_empty());
    status.unchanged = (is_whole && is_read).then_some(Files::AllBut(changed));
    status
}

fn changed_path(line: &str, is_short: bool) -> Option<String> {
    let path = match is_short {
        true => {
            // Agents trim the first line's leading space.
            let (marks, path) = line.trim_start().split_once(' ')?;
            let is_mark =
                (1..=2).contains(&marks.len()) && marks.bytes().all(|it| b"MADRCUT?".contains(&it));
            is_mark.then_some(path)?
        }
        false => line.strip_prefix('\t')?.rsplit(": ").next()?,
    };
    let path = path.rsplit(" -> ").next()?.trim().trim_matches('"').trim_start_matches("../");
    (!path.is_empty()).then(|| text::clip(path, SUBJECT_CHARS))
}

/// The branches that a push says it has updated.
pub fn pushed_branches(output: &str) -> impl Iterator<Item = &str> {
    let updates = output.lines().filter_map(|line| line.split_once(" -> "));
    let is_own = |(from, _): &(&str, &str)| !from.trim_start().starts_with('!');
    updates.filter(is_own).filter_map(|(from, to)| {
        let (from, to) = (from.split_whitespace().next_back()?, to.split_whitespace().next()?);
        (from == to || from == "HEAD").then_some(to)
    })
}

/// As git says on changing to a branch.
pub fn is_up_to_date(output: &str, branch: &str) -> bool {
    let is_said = |line: &str| {
        line.starts_with("Your branch is up to date") || line.starts_with("Your branch is behind")
    };
    output.lines().any(|line| is_said(line) && line.contains(&format!("/{branch}'")))
}

pub fn push_failed(output: &str) -> bool {
    // A pipe into `tail` may leave only git's hints.
    #[rustfmt::skip]
    const SIGNS: &[&str] = &[
        "failed to push", "fatal:", "rejected]", "and the repository exists", "Updates were rejected",
        "Note about fast-forwards",
    ];
    SIGNS.iter().any(|it| output.contains(it))
}

/// A pop that ends in conflicts has still brought the changes back.
pub fn unstash_failed(output: &str) -> bool {
    output.contains("would be overwritten by merge") || output.contains("No stash entries found")
}

/// The pull requests that commits in a log came from.
pub fn logged_pulls(output: &str) -> impl Iterator<Item = u32> {
    output.lines().take(Files::MOST).filter_map(|line| {
        let merged =
            line.split_once("Merge pull request #").and_then(|(_, it)| it.split(' ').next());
        let squashed = || line.trim_end().strip_suffix(')')?.rsplit_once("(#").map(|(_, it)| it);
        merged.or_else(squashed)?.parse().ok()
    })
}

/// As merge commits in a log name them.
pub fn merged_branches(output: &str) -> impl Iterator<Item = &str> {
    output.lines().take(Files::MOST).filter_map(|line| {
        let (_, source) = line.split_once("Merge pull request #")?.1.split_once(" from ")?;
        source.split_once('/')?.1.split_whitespace().next()
    })
}

/// Other tools push too.
pub fn speaks_of_push(output: &str) -> bool {
    ["Pushed branch ", "Pushed to ", "* [new branch]"]
        .iter()
        .any(|sign| preamble(output).contains(sign))
}

/// The person or the agent's own rules kept the command from running, or stopped it.
pub fn was_stopped(output: &str) -> bool {
    #[rustfmt::skip]
    let signs = [
        "The user doesn't want", "interrupted by user", "aborted by user", "rejected by user",
        "exec command rejected", "Permission to use", "Permission for this", "requires approval",
        "Command timed out",
    ];
    output.starts_with("aborted") || signs.iter().any(|sign| preamble(output).contains(sign))
}

pub fn reports_error(output: &str) -> bool {
    output.contains("fatal:") || output.contains("error:")
}

/// Whether git's word of a commit may be missing or unreadable, though it was printed: an agent may
/// keep no output, cut it, or wrap it.
pub fn may_hide_commit(output: &str) -> bool {
    let signs = ["truncated", "file changed", "files changed", "create mode ", "delete mode "];
    output.trim().is_empty() || signs.iter().any(|sign| output.contains(sign))
}
