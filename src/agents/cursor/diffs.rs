//! The diff that the editor gives as an edit's result. It may be the only record of what changed.

use serde::Deserialize;

use crate::agents::files::parse;
use crate::agents::tools::patch;
use crate::model::{FileEdit, Passage, Role};

#[derive(Deserialize)]
struct Outcome {
    diff: Diff,
}

#[derive(Deserialize)]
struct Diff {
    chunks: Vec<Chunk>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chunk {
    diff_string: String,
}

pub fn passages(role: Role, result: &str) -> Option<Vec<Passage>> {
    let Outcome { diff } = parse(Some(result).filter(|_| role == Role::Tool)?)?;
    let change = |chunk: &Chunk| {
        // A space stands between each line's sign and its text.
        let lines = chunk.diff_string.lines().map(|line| match line.split_at_checked(1) {
            Some((sign, text)) => [sign, text.strip_prefix(' ').unwrap_or(text)].concat(),
            None => line.to_owned(),
        });
        patch::hunk(Vec::from_iter(lines).iter().map(String::as_str))
    };
    let changes: Vec<_> = diff.chunks.iter().map(change).collect();
    (!changes.is_empty()).then(|| vec![Passage::Edit(FileEdit { path: None, changes })])
}
