//! Routes that save, list and forget notes.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};

use super::Shared;
use super::extract::{JsonBody, Params};
use crate::briefing::Notes;
use crate::wire::{Caller, NewNote, Note, NoteList, ProjectQuery, Result, ShownNotes};

/// Save a note for the briefings of a project, or of all
///
/// Saving the same text again gives the same note.
#[utoipa::path(post, path = "/notes", tag = "notes", request_body = NewNote, responses((status = 200, body = Note)))]
pub async fn remember(
    State(notes): Shared<Notes>,
    Extension(caller): Extension<Caller>,
    JsonBody(note): JsonBody<NewNote>,
) -> Result<Json<Note>> {
    notes.remember(note, caller).await.map(Json)
}

/// A project's notes and the global ones; with no project, all
#[utoipa::path(get, path = "/notes", tag = "notes", params(ProjectQuery), responses((status = 200, body = NoteList)))]
pub async fn notes(
    State(notes): Shared<Notes>,
    Params(project): Params<ProjectQuery>,
) -> Result<Json<NoteList>> {
    notes.list(project).await.map(Json)
}

/// Forget a note, or an instruction or decision that was found in the logs
#[utoipa::path(delete, path = "/notes/{id}", tag = "notes", params(("id" = String, Path)), responses((status = 204)))]
pub async fn forget(State(notes): Shared<Notes>, Path(id): Path<String>) -> Result<StatusCode> {
    notes.forget(&id).await.map(|()| StatusCode::NO_CONTENT)
}

/// Say that a hook has shown these new notes to a person
#[utoipa::path(post, path = "/shown-notes", tag = "ingest", request_body = ShownNotes, responses((status = 204)))]
pub async fn shown_notes(
    State(notes): Shared<Notes>,
    JsonBody(shown): JsonBody<ShownNotes>,
) -> Result<StatusCode> {
    notes.mark_shown(shown).await.map(|()| StatusCode::NO_CONTENT)
}
