//! Patches in the format of `apply_patch`.

use std::borrow::Cow;

use crate::model::{Change, FileEdit};

pub const OPENING: &str = "*** Begin Patch";
const CLOSING: &str = "*** End Patch";

enum Heading {
    Add,
    Update,
    Delete,
    MoveTo,
}

fn heading(line: &str) -> Option<(Heading, &str)> {
    let (label, path) = line.strip_prefix("*** ")?.split_once(": ")?;
    let heading = match label {
        "Add File" => Heading::Add,
        "Update File" => Heading::Update,
        "Delete File" => Heading::Delete,
        "Move to" => Heading::MoveTo,
        _ => return None,
    };
    Some((heading, path.trim()))
}

/// The patch in a command or script, decoded if it stands there as a quoted string.
pub fn within(text: &str) -> Option<Cow<'_, str>> {
    let start = text.find(OPENING)?;
    let quoted = text[..start].strip_suffix('"').and_then(|before| {
        serde_json::Deserializer::from_str(&text[before.len()..]).into_iter::<String>().next()?.ok()
    });
    Some(quoted.map_or(Cow::Borrowed(&text[start..]), Cow::Owned))
}

/// The files that a patch changes, as it names them.
pub fn files(patch: &str) -> impl Iterator<Item = FileEdit> {
    let named = |(heading, path): (_, &str)| FileEdit {
        path: Some(path.to_owned()),
        changes: Vec::from_iter(matches!(heading, Heading::Delete).then_some(Change::Delete)),
    };
    patch.lines().filter_map(heading).map(named)
}

/// The same files, each with its changes.
pub fn edits(patch: &str) -> Vec<FileEdit> {
    let lines: Vec<&str> = patch.lines().collect();
    let mut edits: Vec<FileEdit> = Vec::new();
    for section in lines.chunk_by(|_, next| heading(next).is_none()) {
        let Some((heading, path)) = section.first().and_then(|line| heading(line)) else {
            let changes = hunks(section);
            edits.extend((!changes.is_empty()).then_some(FileEdit { path: None, changes }));
            continue;
        };
        if let (Heading::MoveTo, Some(moved)) = (&heading, edits.last_mut()) {
            moved.changes.push(Change::MoveTo(path.to_owned()));
        }
        let changes = match heading {
            Heading::Delete => vec![Change::Delete],
            Heading::Add | Heading::Update | Heading::MoveTo => hunks(section),
        };
        edits.push(FileEdit { path: Some(path.to_owned()), changes });
    }
    edits
}

fn hunks(section: &[&str]) -> Vec<Change> {
    let end = section.iter().position(|line| line.starts_with(CLOSING)).unwrap_or(section.len());
    let hunks = section[..end].split(|line| line.starts_with("@@") || line.starts_with("*** "));
    hunks.filter(|lines| !lines.is_empty()).map(|lines| hunk(lines.iter().copied())).collect()
}

/// From lines that begin with `-`, `+` or a space.
pub fn hunk<'a>(lines: impl IntoIterator<Item = &'a str>) -> Change {
    let (mut old, mut new) = (String::new(), String::new());
    for line in lines {
        if let Some(removed) = line.strip_prefix('-') {
            old.extend([removed, "\n"]);
        } else if let Some(added) = line.strip_prefix('+') {
            new.extend([added, "\n"]);
        } else {
            let kept = line.strip_prefix(' ').unwrap_or(line);
            old.extend([kept, "\n"]);
            new.extend([kept, "\n"]);
        }
    }
    Change::Replace { old, new }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_changes_both_files() {
        let patch = "*** Begin Patch\n*** Update File: a.rs\n*** Move to: b.rs \n@@ fn a\n \
                     x\n-y\n+*** Add File: c.rs\n*** End Patch\nEOF";
        let edit = |path: &str, change| FileEdit { path: Some(path.into()), changes: vec![change] };
        let replace =
            Change::Replace { old: "x\ny\n".into(), new: "x\n*** Add File: c.rs\n".into() };
        let moved = edit("a.rs", Change::MoveTo("b.rs".into()));
        assert_eq!(edits(patch), [moved, edit("b.rs", replace)]);
        assert_eq!(Vec::from_iter(files(patch).filter_map(|edit| edit.path)), ["a.rs", "b.rs"]);
    }

    #[test]
    fn a_patch_in_a_script_is_unquoted() {
        let script = r#"await tools.apply_patch("*** Begin Patch\n+\"a\"");"#;
        assert_eq!(within(script).unwrap(), "*** Begin Patch\n+\"a\"");
    }
}
