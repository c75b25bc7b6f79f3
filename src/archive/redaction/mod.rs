//! Redacts what is already stored: when the rules have improved, or a person bans a string.

mod admission;
mod fields;
mod redactor;
mod session;
mod strays;
mod survey;

use std::sync::Arc;

pub use self::redactor::Redactor;
use self::strays::Strays;
use self::survey::Survey;
use super::{Archive, skip_if_lasting};
use crate::model::SessionNum;
use crate::settings::Settings;
use crate::store::{Db, SessionFilter, hash_of};
use crate::wire::{Error, Redacted, RedactionRequest, Result};

/// Holds a hash of what the texts outside sessions were last redacted with.
const STRAYS_REDACTED: &str = "strays_redacted";

impl Redactor {
    /// The one for all that is stored from now on.
    pub(super) async fn current(db: &mut Db, settings: &Settings) -> Result<Self> {
        Ok(Self { has_rules: settings.redaction.storage, bans: db.bans().await? })
    }

    fn hash(&self) -> i64 {
        let for_notes = Self { has_rules: true, ..self.clone() };
        let numbers = [self.redaction(), for_notes.redaction()]
            .map(|it| format!("{} {}", it.rules_version, it.bans_applied));
        hash_of(&[&numbers[0], &numbers[1]])
    }
}

impl Archive {
    pub(super) async fn redactor(&self) -> Result<Arc<Redactor>> {
        Redactor::current(&mut self.store.glance().await?, &self.settings).await.map(Arc::new)
    }

    /// Looks at every session. [`Self::scrub`] then removes the traces.
    pub async fn redact(&self, request: RedactionRequest) -> Result<Redacted> {
        let RedactionRequest { strings, dry_run } = request;
        let mut redactor = self.with_bans(&strings, dry_run).await?;
        redactor.has_rules |= strings.is_empty();
        let (redactor, mut redacted) = (Arc::new(redactor), Redacted::default());
        let sessions = self.store.read().await?.session_times(&SessionFilter::default()).await?;
        for session in sessions {
            let survey = match self.redact_session(session.num, &redactor, dry_run).await {
                Err(Error::Internal(_)) => Survey { is_partial: true, ..Survey::default() },
                other => other?,
            };
            redacted.places += survey.places;
            redacted.sessions += u64::from(survey.places > 0);
            if survey.is_partial {
                let ids = self.store.read().await?.session_ids([session.num].into()).await?;
                redacted.damaged_sessions.extend(ids);
            }
        }
        let strays = Strays::find(&mut self.store.read().await?, &redactor).await?;
        if !dry_run {
            self.save_strays(&strays, &redactor).await?;
        }
        Ok(Redacted {
            places: redacted.places + strays.places(),
            notes: strays.notes(),
            ..redacted
        })
    }

    /// Redacts only what has not been through the present rules and bans. Returns whether that
    /// changed anything.
    pub(super) async fn update_redaction(&self) -> Result<bool> {
        let (redactor, mut places) = (self.redactor().await?, 0);
        let sessions = self.store.read().await?.sessions_lacking(redactor.redaction()).await?;
        for session in sessions.into_iter().rev() {
            let result = self.redact_session(session, &redactor, false).await;
            skip_if_lasting("redact a stored session", result.map(|it| places += it.places))?;
        }
        if self.store.read().await?.counter(STRAYS_REDACTED).await? != redactor.hash() {
            let strays = Strays::find(&mut self.store.read().await?, &redactor).await?;
            self.save_strays(&strays, &redactor).await?;
            places += strays.places();
        }
        Ok(places > 0)
    }

    /// They are saved first, so that uploads keep to them and an interrupted redaction goes on.
    async fn with_bans(&self, strings: &[String], dry_run: bool) -> Result<Redactor> {
        let bans = self.admit(strings).await?;
        let mut db = if dry_run { self.store.read().await? } else { self.store.write().await? };
        let mut redactor = Redactor::current(&mut db, &self.settings).await?;
        for (string, ban) in strings.iter().zip(bans) {
            if !redactor.bans.has(string) {
                if !dry_run {
                    db.add_ban(&ban).await?;
                }
                redactor.bans.add(ban);
            }
        }
        db.commit().await?;
        Ok(redactor)
    }

    /// Most sessions need no change, so each is first read while uploads go on.
    async fn redact_session(
        &self,
        num: SessionNum,
        redactor: &Arc<Redactor>,
        dry_run: bool,
    ) -> Result<Survey> {
        let mut db = self.store.read().await?;
        let Some(seen) = db.session(num).await? else { return Ok(Survey::default()) };
        let mut survey = Survey::of(&mut db, &seen, redactor).await?;
        drop(db);
        if dry_run || (survey.places == 0 && !seen.redaction.lacks(redactor.redaction())) {
            return Ok(survey);
        }
        let mut edit = self.edit().await?;
        let Some(mut session) = edit.hold(&seen).await? else { return Ok(Survey::default()) };
        if survey.places == 0 && session == seen {
            edit.note_redacted(&mut session, redactor).await?;
        } else {
            survey = edit.redact(&mut session, redactor).await?;
        }
        edit.commit().await?;
        self.changes.announce();
        Ok(survey)
    }

    async fn save_strays(&self, strays: &Strays, redactor: &Redactor) -> Result<()> {
        let mut edit = self.edit().await?;
        edit.redact_strays(strays).await?;
        edit.db.set_counter(STRAYS_REDACTED, redactor.hash()).await?;
        edit.commit().await
    }
}
