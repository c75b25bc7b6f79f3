//! The user's side of notes: whose a new one is, and showing a person those that agents saved.

use std::path::Path;

use anyhow::{Context, ensure};

use super::project_at;
use crate::client::{self, Call, Client};
use crate::model::{NoteId, Upload};
use crate::present::{counted, note_author, note_scope, safe};
use crate::processing::redact_secrets;
use crate::settings::Settings;
use crate::shipper::Repository;
use crate::wire::{NewNote, Note, ProjectQuery, ShownNotes};

/// Each is shown whole, since a trick may be at its end, and agents cut a long notice.
const SHOWN_AT_ONCE: usize = 5;

/// The project whose notes a folder gets.
pub fn project_for_notes(settings: &Settings, folder: &Path) -> anyhow::Result<ProjectQuery> {
    let project = project_at(settings, folder, Repository::around(folder).as_ref())
        .context("this folder has no project that may be briefed on")?;
    let is_archived = settings.apply_rules(&mut Upload::from(&project)).ingest;
    ensure!(is_archived, "a rule keeps this folder's project out of the archive");
    Ok(project)
}

/// Redacted here too, so that no secret leaves the machine.
pub fn saving(note: NewNote) -> Call {
    Call::post("notes").json(&NewNote { text: redact_secrets(&note.text).into_owned(), ..note })
}

/// Lines for a person about the oldest of the new notes, and which those are.
pub(super) fn announce(newest_first: &[Note]) -> (String, Vec<NoteId>) {
    let (waiting, shown) = newest_first.split_at(newest_first.len().saturating_sub(SHOWN_AT_ONCE));
    let line = |note: &Note| {
        let (scope, author, id) = (note_scope(note), note_author(note), note.id);
        let about = format!("New note for {scope}, saved by {author}");
        format!("\n{} (to remove it: longhouse forget {id}): {}", safe(&about), safe(&note.text))
    };
    let mut lines = String::from_iter(shown.iter().rev().map(line));
    if !waiting.is_empty() {
        let more = counted(waiting.len() as u64, "more new note");
        lines += &format!("\nAnd {more}: `longhouse notes` lists them all.");
    }
    (lines, shown.iter().map(|note| note.id).collect())
}

/// Asks nothing if there are none.
pub async fn mark_shown(client: &Client, ids: Vec<NoteId>) -> client::Result<()> {
    if !ids.is_empty() {
        client.bytes(Call::post("shown-notes").json(&ShownNotes { ids })).await?;
    }
    Ok(())
}
