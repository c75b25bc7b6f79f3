//! Paths from logs. They may come from another operating system, so they are text, not `Path`s.

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

fn is_windows(path: &str) -> bool {
    has_drive(path) || path.starts_with("\\\\")
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || is_windows(path)
}

/// One spelling for each place: no `.`, `..` or trailing separator, and on Windows backslashes and
/// a capital drive letter.
pub fn normalise(path: &str) -> String {
    let path = path.strip_prefix(r"\\?\").filter(|rest| has_drive(rest)).unwrap_or(path);
    let windows = is_windows(path);
    let (mut normal, rest) = match path {
        _ if has_drive(path) => (path[..2].to_ascii_uppercase() + "\\", &path[3..]),
        _ if windows => (r"\\".to_owned(), &path[2..]),
        _ if path.starts_with('/') => ("/".to_owned(), &path[1..]),
        _ => (String::new(), path),
    };
    let mut parts = Vec::new();
    for part in rest.split(|letter| letter == '/' || (windows && letter == '\\')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    normal.push_str(&parts.join(if windows { "\\" } else { "/" }));
    normal
}

/// `path` as seen from the folder `base`.
pub fn resolve(base: Option<&str>, path: &str) -> String {
    match base {
        Some(base) if !is_absolute(path) => normalise(&format!("{base}/{path}")),
        _ => normalise(path),
    }
}

pub fn last_part(path: &str) -> Option<&str> {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty())
}

pub fn parent(path: &str) -> Option<&str> {
    ancestors(path).nth(1)
}

/// The folders beside this one that have the start of its name, as `app` is beside `app-fix`.
/// The longest name comes first.
pub fn namesakes_beside(folder: &str) -> impl Iterator<Item = &str> {
    let start = folder.len() - last_part(folder).unwrap_or_default().len();
    let ends = folder.rmatch_indices(['-', '_', '.']).take_while(move |(end, _)| *end > start);
    ends.map(|(end, _)| &folder[..end])
}

/// What `HEAD` names in a repository that keeps its references in a reftable.
pub const UNREADABLE_BRANCH: &str = ".invalid";

/// A linked worktree is hardly ever on such a branch, since the main one has it.
pub fn is_trunk(branch: &str) -> bool {
    matches!(branch, "main" | "master" | "trunk" | "develop" | "dev" | "HEAD")
}

/// The path and each folder above it, innermost first.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| path.rfind(['/', '\\']).map(|end| &path[..end]))
        .filter(|path| !path.is_empty())
}

/// What follows `folder` in `path`: empty for the folder itself, `None` for a path outside it.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let folder = folder.trim_end_matches(['/', '\\']);
    let (start, rest) = path.split_at_checked(folder.len())?;
    let ignores_case = is_windows(path) || path.starts_with("/mnt/");
    let same = start == folder || (ignores_case && start.eq_ignore_ascii_case(folder));
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(['/', '\\']) }.filter(|_| same)
}

/// On Windows and its drives under WSL, letter case makes no difference.
pub fn is_same(one: &str, other: &str) -> bool {
    below(one, other) == Some("")
}

/// The usual places for worktrees.
const WORKTREE_FOLDERS: [&str; 5] =
    ["/.claude/worktrees/", "/.worktrees/", "/.conductor/", "/.trees/", ".worktrees/"];

/// The top of the worktree that a path is in, if that is in one of the usual places.
pub fn worktree_top(path: &str) -> Option<&str> {
    let forward = path.replace('\\', "/");
    let start = WORKTREE_FOLDERS.iter().find_map(|it| Some(forward.find(it)? + it.len()))?;
    Some(&path[..forward[start..].find('/').map_or(path.len(), |end| start + end)])
}

/// The top of the working tree that `cwd` is in, given the repository's main one.
pub fn working_tree<'a>(cwd: Option<&'a str>, root: Option<&'a str>) -> Option<&'a str> {
    let main = root.filter(|root| cwd.is_none_or(|cwd| below(cwd, root).is_some()));
    cwd.and_then(worktree_top).or(main).or(cwd)
}

/// A folder that is not known may be any.
pub fn may_share_tree(one: Option<&str>, other: Option<&str>) -> bool {
    one.zip(other).is_none_or(|(one, other)| {
        // As in `.worktrees/fix`.
        one == other
            || below(one, other)
                .or(below(other, one))
                .is_some_and(|between| !between.contains("trees"))
    })
}

/// The repository that a path belongs to, if it is in one of the usual places for worktrees.
pub fn worktree_root(path: &str) -> Option<&str> {
    let forward = path.replace('\\', "/");
    let end = WORKTREE_FOLDERS.iter().find_map(|folder| forward.find(folder))?;
    Some(&path[..end]).filter(|root| !is_home(root))
}

/// Whether `other`, which has `branch` checked out, is by its path a part or a worktree of the
/// repository that `own` is in.
pub fn may_share_repository(own: &str, other: &str, branch: Option<&str>) -> bool {
    let (own, other) = (worktree_root(own).unwrap_or(own), worktree_root(other).unwrap_or(other));
    if below(other, own).is_some() || (below(own, other).is_some() && !is_home(other)) {
        return true;
    }
    let name = |folder| last_part(folder).unwrap_or_default();
    let is_kept_as_worktree = |folder, main| {
        let mut names =
            std::iter::once(folder).chain(namesakes_beside(folder)).chain(parent(folder));
        ancestors(folder).any(|it| name(it).contains("worktree"))
            && names.any(|it| name(it) == name(main))
    };
    let is_beside_for = |branch| {
        let mut folders =
            ancestors(other).flat_map(|it| namesakes_beside(it).map(move |main| (it, main)));
        folders.any(|(it, main)| is_same(main, own) && is_named_after(&it[main.len()..], branch))
    };
    let is_worktree = is_kept_as_worktree(other, own) || branch.is_some_and(is_beside_for);
    is_kept_as_worktree(own, other) || (is_worktree && !branch.is_some_and(is_trunk))
}

/// Whether a part of a folder's name has only words of the branch's.
pub fn is_named_after(name: &str, branch: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
    }
    let is_in_branch = |word: &str| words(branch).any(|own| own.eq_ignore_ascii_case(word));
    words(name).next().is_some() && words(name).all(is_in_branch)
}

/// A home folder, or one above it. These hold many projects, even if they are repositories.
pub fn is_home(path: &str) -> bool {
    let parts: Vec<_> =
        path.split(['/', '\\']).filter(|part| !part.is_empty() && !part.ends_with(':')).collect();
    matches!(parts[..], [] | ["root"] | ["home" | "Users"] | ["home" | "Users", _])
}

pub fn home_of(path: &str) -> Option<&str> {
    ancestors(path).find(|folder| is_home(folder))
}

/// A git remote as `host/owner/name`, whichever protocol it was written with, and without
/// credentials.
pub fn normalise_remote(remote: &str) -> Option<String> {
    let remote = remote.trim().trim_end_matches('/');
    let remote = remote.strip_suffix(".git").unwrap_or(remote);
    let (has_scheme, rest) = match remote.split_once("://") {
        Some((_, rest)) => (true, rest),
        None => (false, remote),
    };
    if is_absolute(rest) || rest.starts_with('.') {
        return Some(normalise(rest));
    }
    let rest = rest.rsplit_once('@').map_or(rest, |(_, rest)| rest);
    let rest = rest.split(['?', '#']).next()?;
    let (host, path) = if has_scheme { rest.split_once('/') } else { rest.split_once([':', '/']) }
        .unwrap_or((rest, ""));
    let host = host.split(':').next()?;
    let normal = format!("{host}/{}", path.trim_start_matches('/')).to_lowercase();
    Some(normal.trim_end_matches('/').to_owned()).filter(|normal| !normal.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_keep_their_own_style() {
        assert_eq!(normalise("/a//b/./c/../d/"), "/a/b/d");
        assert_eq!(normalise(r"c:/Code\app\"), r"C:\Code\app");
        assert_eq!(resolve(Some(r"C:\Code"), "src/a.rs"), r"C:\Code\src\a.rs");
        assert_eq!(below("/a/b/c", "/a/b"), Some("c"));
        assert_eq!(below("/a/bc", "/a/b"), None);
    }

    #[test]
    fn remotes_agree_across_protocols() {
        for remote in [
            "git@Example.com:dev/app.git",
            "https://dev:pa/ss@example.com/dev/app/",
            "ssh://git@example.com:2222/dev/app.git",
            "example.com/dev/app",
        ] {
            assert_eq!(normalise_remote(remote).as_deref(), Some("example.com/dev/app"));
        }
    }
}
