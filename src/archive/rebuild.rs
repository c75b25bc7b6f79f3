//! Makes events again from their stored source lines.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::sync::Arc;

use super::edit::Edit;
use super::ingest::prepare;
use super::redaction::Redactor;
use super::{Archive, skip_if_lasting};
use crate::agents::{self, READING_VERSION};
use crate::model::{Findings, SessionNum, Upload, paths};
use crate::store::{SessionFilter, SessionRow};
use crate::wire::{Caller, Progress, Result, blocking};

impl Archive {
    /// Parses every session's stored source lines again.
    pub async fn parse_all_again(&self) -> Result<()> {
        let sessions = self.store.read().await?.session_times(&SessionFilter::default()).await?;
        let total = sessions.len() as u64;
        for (done, session) in (0..).zip(sessions) {
            self.note_import(Some(Progress { done, total }));
            let result = self.parse_again(session.num).await;
            self.note_import(None);
            skip_if_lasting("read a stored session again", result)?;
        }
        Ok(())
    }

    /// In one transaction. Events whose lines are no longer stored stay as they are.
    pub(super) async fn parse_again(&self, num: SessionNum) -> Result<()> {
        let mut edit = self.edit().await?;
        let Some(found) = edit.db.session(num).await? else { return Ok(()) };
        let Some(session) = edit.hold(&found).await? else { return Ok(()) };
        let keys = self.replay_source(&mut edit, &session).await?;
        let Some(mut session) = edit.db.session(num).await? else { return Ok(()) };
        if !keys.is_empty() {
            let stored = edit.db.events_on_lines(num).await?;
            let gone = stored.iter().filter(|event| !keys.contains(&event.key));
            let gone: Vec<_> = gone.map(|event| event.order.id).collect();
            if !gone.is_empty() {
                edit.reindex(num).await?;
                edit.db.remove_events(&gone).await?;
                session.revision += 1;
                edit.schedule_embedding(&session).await?;
            }
        }
        let superseded = edit.db.block_heads(num, true).await?;
        for part in BTreeSet::from_iter(superseded.iter().map(|head| head.part)) {
            // The first release left them among the events that took their place.
            if session.details.has_lines && edit.place_vanished(&mut session, part).await? {
                session.revision += 1;
            }
        }
        session.reading = READING_VERSION.into();
        edit.refold(&mut session).await?;
        edit.commit().await
    }

    /// Reads the stored lines as if they were the log, and returns the keys that they give.
    async fn replay_source(
        &self,
        edit: &mut Edit<'_>,
        session: &SessionRow,
    ) -> Result<HashSet<i64>> {
        let mut keys = HashSet::new();
        let connector = agents::find(&session.provider).map(|agent| agent.connector);
        let Some(connector) = connector.filter(|_| session.details.has_lines) else {
            return Ok(keys);
        };
        let redactor = Arc::new(Redactor::current(&mut edit.db, &self.settings).await?);
        let folder = tempfile::tempdir_in(&self.settings.folders.data)?;
        let path = folder.path().join(log_name(session));
        let heads = edit.db.block_heads(session.num, false).await?;
        for part in heads.chunk_by(|one, next| one.part == next.part) {
            let mut file = std::fs::File::create(&path)?;
            let mut next_line = 1;
            for head in part {
                let block = edit.db.block(head).await?.filter(|it| it.is_unbroken_from(next_line));
                let Some(Ok(text)) = block.map(|block| block.text()) else {
                    return Ok(HashSet::new());
                };
                file.write_all(text.as_bytes())?;
                next_line = head.last + 1;
            }
            let Ok(mut pieces) = connector.read(&path, None) else { return Ok(HashSet::new()) };
            loop {
                let piece;
                (piece, pieces) =
                    blocking(move || Ok((pieces.next().transpose()?, pieces))).await?;
                let Some(piece) = piece else { break };
                let Some(read) = piece.upload else { continue };
                let id = Some(session.id.to_string());
                // What the connector takes from the log's path is not true of this copy.
                let upload = Upload {
                    id,
                    provider: read.provider,
                    // A title from a file beside the log outranks one from its lines.
                    title: read
                        .title
                        .filter(|_| session.details.agent_title.is_none() || read.is_sidechain),
                    parent_id: read.parent_id,
                    is_sidechain: read.is_sidechain,
                    part: part[0].part,
                    findings: Findings { version: READING_VERSION, ..read.findings },
                    events: read.events,
                    ..Upload::default()
                };
                let (settings, redactor) = (self.settings.clone(), redactor.clone());
                let mut prepared =
                    blocking(move || prepare(upload, Caller::owner(), &settings, redactor)).await?;
                prepared.is_excluded = false;
                keys.extend(prepared.events.iter().map(|new| new.key));
                edit.ingest(&mut prepared).await?;
            }
        }
        Ok(keys)
    }
}

/// Connectors go by a log's name, which was uploaded and so must not lead anywhere.
fn log_name(session: &SessionRow) -> String {
    let name = session.source_path.as_deref().and_then(paths::last_part).unwrap_or_default();
    let is_plain = |letter: &char| letter.is_alphanumeric() || "-_.".contains(*letter);
    let name: String = name.trim_end_matches(".zst").chars().filter(is_plain).take(120).collect();
    if name.trim_matches('.').is_empty() { "log.jsonl".into() } else { name }
}
