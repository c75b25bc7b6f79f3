//! Has the model summarise sessions: newest first, a few at a time, within the day's tokens.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use chrono::TimeDelta;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::{POLL, Until, lease, report};
use crate::model::Timestamp;
use crate::processing::{ModelClient, structured_summary, token_ceiling};
use crate::service::{IMPORT_LULL, RECENT, Service};
use crate::store::{Job, JobKind, Lease};
use crate::wire::Result;

const KIND: JobKind = JobKind::Summary;
const CALLS_AT_ONCE: usize = 3;
/// After a refused key or an empty account, every call would fail.
const PAUSE: TimeDelta = TimeDelta::minutes(2);
/// A transcript that is too long for the model is halved, but not to less than this.
const FEWEST_TOKENS: usize = 1000;
/// An import wakes the worker with every upload.
const BREATH: Duration = Duration::from_millis(50);

pub struct Summariser {
    service: Arc<Service>,
    model: ModelClient,
    paused_until: Mutex<Timestamp>,
}

impl Summariser {
    pub fn new(service: Arc<Service>, model: ModelClient) -> Arc<Self> {
        Arc::new(Self { service, model, paused_until: Mutex::default() })
    }

    pub async fn run(self: Arc<Self>, until: &Until) {
        let stop =
            if let Until::Stopped(stop) = until { stop.clone() } else { CancellationToken::new() };
        let mut running = JoinSet::new();
        while !stop.is_cancelled() {
            let (changed, hurried) =
                (self.service.jobs_changed.notified(), self.service.jobs_hurried.notified());
            let wait = self.start_due(&mut running, &stop).await.unwrap_or_else(|error| {
                report("start a summary", Err(error));
                None
            });
            if matches!(until, Until::Idle(horizon) if running.is_empty() && wait.is_none_or(|wait| wait > *horizon))
            {
                return;
            }
            tokio::select! {
                () = sleep(wait.unwrap_or(POLL).min(POLL)) => {}
                () = changed => sleep(BREATH).await,
                () = hurried => self.pause_until(Timestamp::default()),
                Some(_) = running.join_next() => {}
                () = stop.cancelled() => {}
            }
        }
        running.join_all().await;
    }

    fn pause_until(&self, time: Timestamp) {
        *self.paused_until.lock().unwrap_or_else(PoisonError::into_inner) = time;
    }

    /// Returns how long it is until there is more to start.
    async fn start_due(
        self: &Arc<Self>,
        running: &mut JoinSet<()>,
        stop: &CancellationToken,
    ) -> Result<Option<Duration>> {
        let (service, now) = (&self.service, Timestamp::now());
        let paused_until = *self.paused_until.lock().unwrap_or_else(PoisonError::into_inner);
        if paused_until > now || running.len() >= CALLS_AT_ONCE {
            return Ok((paused_until - now).to_std().ok());
        }
        let is_capped = service.model_tokens_today().await? >= service.settings.llm.daily_tokens;
        let mut db = service.store.read().await?;
        let jobs = db.due_jobs(KIND, now, is_capped).await?;
        let sessions =
            db.sessions_numbered(jobs.iter().map(|job| job.subject).collect::<Vec<_>>()).await?;
        let is_old = |job: &Job| !job.is_asked && job.priority < now - RECENT;
        let is_importing = jobs.iter().any(is_old)
            && db.has_jobs_arriving(KIND, now - RECENT, [now, now + IMPORT_LULL]).await?;
        let next = db.next_job_at(KIND, now).await?;
        drop(db);
        let mut unwanted = Vec::new();
        for job in jobs.iter().filter(|job| !(is_importing && is_old(job))) {
            match sessions.get(&job.subject) {
                _ if running.len() >= CALLS_AT_ONCE => break,
                Some(session) if service.wants_summary(session, job.is_asked).await? => {
                    if let Some(lease) = lease::claim(&service.store, KIND, job.subject).await? {
                        running.spawn(self.clone().attempt(lease, stop.clone()));
                    }
                }
                _ => unwanted.push(job.subject),
            }
        }
        if unwanted.is_empty() {
            return Ok(next.map(|next| (next - now).to_std().unwrap_or_default()));
        }
        let mut db = service.store.write().await?;
        db.drop_jobs(KIND, unwanted, now).await?;
        db.commit().await?;
        Ok(Some(Duration::ZERO))
    }

    async fn attempt(self: Arc<Self>, lease: Lease, stop: CancellationToken) {
        let store = &self.service.store;
        let result = match stop
            .run_until_cancelled(lease::holding(store, lease, self.summarise(lease)))
            .await
        {
            Some(Err(error)) => lease::fail(store, lease, &error.to_string(), None).await,
            Some(Ok(())) => Ok(()),
            None => lease::give_back(store, lease).await,
        };
        report("record how a summary went", result);
    }

    async fn summarise(&self, lease: Lease) -> Result<()> {
        let service = &self.service;
        // Read before the events, so that whatever arrives from here on counts as not covered.
        let session = service.store.read().await?.session(lease.subject).await?;
        let Some(session) = session.filter(|session| !session.is_summary_current()) else {
            return lease::finish(&service.store, lease).await;
        };
        let mut tokens = service.settings.llm.input_tokens;
        let result = loop {
            let transcript = service.transcript(&session, tokens).await?;
            tokens = tokens.min(token_ceiling(&transcript.render())) / 2;
            match structured_summary(&transcript, &self.model).await {
                Err(error) if error.is_input_too_long() && tokens >= FEWEST_TOKENS => {}
                result => break result,
            }
        };
        match result {
            Ok(made) => {
                service.count_model_tokens(made.tokens).await?;
                service.save_summary(&session, made.summary, lease).await
            }
            Err(error) => {
                let pause = if error.affects_all_calls() {
                    PAUSE.to_std().ok()
                } else {
                    error.retry_after()
                };
                if let Some(pause) = pause.and_then(|pause| TimeDelta::from_std(pause).ok()) {
                    self.pause_until(Timestamp::now() + pause);
                }
                service.count_model_tokens(error.tokens_spent()).await?;
                lease::fail(&service.store, lease, &error.to_string(), pause).await
            }
        }
    }
}
