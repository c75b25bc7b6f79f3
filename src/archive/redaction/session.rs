//! Redacts every copy of one stored session's text.

use std::sync::Arc;

use super::Redactor;
use super::survey::Survey;
use crate::archive::edit::Edit;
use crate::store::{Change, ChangeKind, EventFilter, NewEvent, Origin, SessionRow};
use crate::wire::{Result, blocking};

impl Edit<'_> {
    /// The session is held. Its revision stays, so that no model is asked for another summary.
    pub(in crate::archive) async fn redact(
        &mut self,
        session: &mut SessionRow,
        redactor: &Arc<Redactor>,
    ) -> Result<Survey> {
        let survey = Survey::of(&mut self.db, session, redactor).await?;
        self.note_redacted(session, redactor).await?;
        if survey.places == 0 {
            return Ok(survey);
        }
        // Blocks first, since they cannot be read without their packs.
        for head in &survey.blocks {
            let Some(block) = self.db.block(head).await? else { continue };
            let mut text = block.text()?;
            redactor.json(&mut text);
            self.db.replace_block_text(head, &text).await?;
        }
        self.repack(session, &survey, redactor).await?;
        self.db.remove_packs(&survey.packs).await?;
        for mut decision in self.db.decisions_of(session.num).await? {
            if redactor.decision(&mut decision) > 0 {
                self.db.reword_decision(session, &decision).await?;
            }
        }
        let place = session.place.clone();
        redactor.session(session);
        session.details.has_older_redaction = true;
        if session.place != place {
            self.save_moved(session, &place).await?;
        }
        self.refold(session).await?;
        self.db.forget_embedding(session).await?;
        self.schedule_embedding(session).await?;
        self.reindex(session.num).await?;
        self.changes.push(Change::of(session.num, ChangeKind::Redacted));
        self.db.note_traces().await?;
        Ok(survey)
    }

    /// For a held session that has nothing more for this redactor to find.
    pub(super) async fn note_redacted(
        &mut self,
        session: &mut SessionRow,
        redactor: &Redactor,
    ) -> Result<()> {
        if session.redaction.lacks(redactor.redaction()) {
            session.redaction = session.redaction.with(redactor.redaction());
            session.details.has_older_redaction |= session.details.origin != Origin::Keys;
            self.db.save_session(session).await?;
        }
        Ok(())
    }

    /// Moves the events out of the surveyed packs. They keep their keys.
    async fn repack(
        &mut self,
        session: &SessionRow,
        survey: &Survey,
        redactor: &Arc<Redactor>,
    ) -> Result<()> {
        let mut filter = EventFilter::all_of(session.num);
        loop {
            let (mut rows, redactor) = (self.db.next_events(&mut filter).await?, redactor.clone());
            if rows.is_empty() {
                return Ok(());
            }
            rows.retain(|row| survey.packs.contains(&row.pack()));
            let (ids, events) = blocking(move || {
                let (mut ids, mut events) = (Vec::new(), Vec::new());
                for row in rows {
                    let Ok(mut event) = row.checked() else { continue };
                    redactor.event(&mut event);
                    event.position = Some(row.order.position);
                    let mut new = NewEvent::encode(event)?;
                    new.key = row.key;
                    ids.push(row.order.id);
                    events.push(new);
                }
                Ok((ids, events))
            })
            .await?;
            if !ids.is_empty() {
                self.db.replace_events(session.num, &ids, &Vec::from_iter(&events)).await?;
                self.anchor_again(session, &events).await?;
            }
        }
    }
}
