//! Which sessions a model summarises, what it is shown, and what is kept of its answer.

use chrono::TimeDelta;

use super::edit::Edit;
use super::{Error, Result, Service, blocking, projects};
use crate::model::{Decision, Event, Notice, Role, Summary, Timestamp, paths};
use crate::processing::{
    SessionTranscript, TranscriptMetadata, TranscriptOptions, build_transcript,
};
use crate::store::{
    Change, ChangeKind, EventFilter, JobKind, Json, Lease, NewDecision, NewJob, SessionFilter,
    SessionRow,
};
use crate::wire::{Queued, SummaryRequest};

/// Unasked, a session is summarised if it was active this lately or is among its project's newest.
pub const RECENT: TimeDelta = TimeDelta::days(7);
const NEWEST: usize = 5;
/// Old sessions wait until none has arrived for this long; until then it is not known which are a
/// project's newest.
pub const IMPORT_LULL: TimeDelta = TimeDelta::seconds(2);
/// The instructions and a usual reply.
const TOKENS_PER_CALL: u64 = 700;
const KNOWN_DECISIONS: usize = 10;

impl Service {
    pub async fn request_summaries(&self, request: SummaryRequest) -> Result<Queued> {
        if self.settings.llm.model.is_none() {
            return Err(Error::Conflict(
                "no model is set up; set llm.model (LONGHOUSE_LLM_MODEL) and restart the server if one is running"
                    .into(),
            ));
        }
        let is_chosen = request.session_id.is_some() || request.project.is_some() || request.all;
        let (candidates, now) = (self.summary_candidates(&request).await?, Timestamp::now());
        let (mut jobs, mut estimated_tokens) = (Vec::new(), 0);
        for nums in candidates.chunks(512) {
            let sessions = self.store.read().await?.sessions_numbered(nums.to_vec()).await?;
            for session in sessions.into_values() {
                if self.verdict(&session).model
                    && (is_chosen || self.is_worth_summarising(&session).await?)
                {
                    estimated_tokens +=
                        session.details.tokens_estimate.min(self.settings.llm.input_tokens as u64)
                            + TOKENS_PER_CALL;
                    jobs.push(NewJob {
                        kind: JobKind::Summary,
                        subject: session.num,
                        priority: session.ended_at,
                        due_at: now,
                    });
                }
            }
        }
        if !request.dry_run {
            let mut db = self.store.write().await?;
            if request.redo {
                db.outdate_summaries(&jobs.iter().map(|job| job.subject).collect::<Vec<_>>())
                    .await?;
            }
            db.schedule_asked(&jobs).await?;
            db.commit().await?;
            self.jobs_hurried.notify_waiters();
        }
        Ok(Queued { queued: jobs.len() as u64, estimated_tokens })
    }

    async fn summary_candidates(&self, request: &SummaryRequest) -> Result<Vec<i64>> {
        let filter = match &request.session_id {
            Some(name) => {
                let nums = Some(vec![self.find_session(name).await?.num]);
                SessionFilter { nums, ..SessionFilter::default() }
            }
            None => {
                let mut db = self.store.read().await?;
                let places = projects::filter_named(&mut db, request.project.as_deref()).await?;
                SessionFilter { places, ..SessionFilter::real() }
            }
        };
        let filter = SessionFilter { without_summarised: !request.redo, ..filter };
        let times = self.store.read().await?.session_times(&filter).await?;
        Ok(times.into_iter().map(|(num, _)| num).collect())
    }

    /// Whether a summary should be made now of a session whose job is due.
    pub async fn wants_summary(&self, session: &SessionRow, is_asked: bool) -> Result<bool> {
        let is_allowed = !session.is_summary_current() && self.verdict(session).model;
        Ok(is_allowed && (is_asked || self.is_worth_summarising(session).await?))
    }

    async fn is_worth_summarising(&self, session: &SessionRow) -> Result<bool> {
        if session.is_agent || session.is_trivial {
            return Ok(false);
        }
        if session.ended_at >= Timestamp::now() - RECENT {
            return Ok(true);
        }
        let mut db = self.store.read().await?;
        let mut places = projects::ids(&projects::places_of(&mut db, &session.place).await?);
        places.push(session.place.id());
        let newest = db
            .sessions(&SessionFilter { places: Some(places), ..SessionFilter::real() }, NEWEST, 0)
            .await?;
        Ok(newest.iter().any(|other| other.num == session.num))
    }

    pub async fn transcript(
        &self,
        session: &SessionRow,
        tokens: usize,
    ) -> Result<SessionTranscript> {
        let events = self.conversation(session).await?;
        let mut db = self.store.read().await?;
        let places = projects::ids(&projects::places_of(&mut db, &session.place).await?);
        let is_shared = |other: &SessionRow| other.num != session.num && self.verdict(other).model;
        let earlier = self.decision_log(&mut db, Some(places), KNOWN_DECISIONS, is_shared).await?;
        drop(db);
        let base =
            session.place.repo_root.as_deref().or(session.cwd.as_deref()).unwrap_or_default();
        let metadata = TranscriptMetadata {
            project: session.place.project.clone(),
            provider: Some(session.provider.clone()),
            git_branch: session.details.git_branch.clone(),
            files_edited: session
                .details
                .files_edited
                .iter()
                .map(|file| paths::below(file, base).unwrap_or(file).to_owned())
                .collect(),
            commits: session.details.commits.iter().map(|commit| commit.subject.clone()).collect(),
            known_decisions: (earlier.into_iter().filter(|known| !known.subject.is_empty()))
                .map(|known| Decision {
                    subject: known.subject,
                    decision: known.decision,
                    reason: None,
                })
                .collect(),
        };
        let options =
            TranscriptOptions { token_budget: Some(tokens), ..TranscriptOptions::default() };
        let id = session.id.to_string();
        blocking(move || Ok(build_transcript(&id, &events, metadata, &options))).await
    }

    /// The session's own requests and replies.
    async fn conversation(&self, session: &SessionRow) -> Result<Vec<Event>> {
        let roles = Some(vec![Role::User, Role::Assistant, Role::System]);
        let mut filter =
            EventFilter { roles, without_inherited: true, ..EventFilter::of(session.num) };
        let mut events = Vec::new();
        loop {
            let rows = self.store.read().await?.next_events(&mut filter).await?;
            if rows.is_empty() {
                return Ok(events);
            }
            for row in rows {
                let event = Event { tool_input_json: None, ..row.event()? };
                events.extend(
                    (!event.text().is_empty() && event.notice != Some(Notice::Context))
                        .then_some(event),
                );
            }
        }
    }

    /// Saves a summary of the session as it was, and ends its job unless the session has grown.
    pub async fn save_summary(
        &self,
        summarised: &SessionRow,
        summary: Summary,
        lease: Lease,
    ) -> Result<()> {
        let mut edit = Edit::begin(&self.store, &self.settings).await?;
        let Some(mut session) = edit.hold(summarised).await? else { return Ok(()) };
        if session.summary_revision <= Some(summarised.revision) {
            let decisions: Vec<_> = summary
                .decisions
                .iter()
                .map(|decision| NewDecision { decision, at: summarised.ended_at })
                .collect();
            edit.db.save_decisions(&session, true, &decisions).await?;
            session.summary_title = Some(summary.title.clone());
            session.summary = Some(summary.summary.clone());
            session.summary_revision = Some(summarised.revision);
            session.summary_details = Some(Json(summary));
            session.details.summarised_until = Some(summarised.ended_at);
            edit.save(&mut session).await?;
            edit.schedule_embedding(&session).await?;
            edit.changes.push(Change::of(session.num, ChangeKind::Heading));
        }
        if session.is_summary_current() {
            edit.db.finish(lease).await?;
        } else {
            edit.db.repeat(lease, Timestamp::now() + self.settings.llm.quiet()).await?;
        }
        edit.commit().await?;
        self.indexer.nudge();
        Ok(())
    }
}
