//! Has the model summarise sessions: newest first, a few at a time, within the day's tokens.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use chrono::TimeDelta;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::{Jobs, POLL, Until, lease, report};
use crate::archive::{IMPORT_LULL, RECENT};
use crate::model::{SessionNum, Summary, Timestamp};
use crate::processing::{ModelClient, structured_summary, token_ceiling};
use crate::store::{Job, JobKind, Lease, SessionRow};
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
    jobs: Arc<Jobs>,
    model: ModelClient,
    paused_until: Mutex<Timestamp>,
}

impl Summariser {
    pub fn new(jobs: Arc<Jobs>, model: ModelClient) -> Arc<Self> {
        Arc::new(Self { jobs, model, paused_until: Mutex::default() })
    }

    pub async fn run(self: Arc<Self>, until: &Until) {
        let stop =
            if let Until::Stopped(stop) = until { stop.clone() } else { CancellationToken::new() };
        let mut running = JoinSet::new();
        while !stop.is_cancelled() {
            let (changed, hurried) =
                (self.jobs.archive.changes.for_jobs.notified(), self.jobs.hurried.notified());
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
        let (jobs, now) = (&self.jobs, Timestamp::now());
        let paused_until = *self.paused_until.lock().unwrap_or_else(PoisonError::into_inner);
        if paused_until > now || running.len() >= CALLS_AT_ONCE {
            return Ok((paused_until - now).to_std().ok());
        }
        let is_capped = jobs.model_tokens_today().await? >= jobs.settings.llm.daily_tokens;
        let mut db = jobs.store.read().await?;
        let due = db.due_jobs(KIND, now, is_capped).await?;
        let sessions = db
            .sessions_numbered(due.iter().map(|job| SessionNum(job.subject)).collect::<Vec<_>>())
            .await?;
        let is_old = |job: &Job| !job.is_asked && job.priority < now - RECENT;
        let is_importing = due.iter().any(is_old)
            && db.has_jobs_arriving(KIND, now - RECENT, now, now + IMPORT_LULL).await?;
        let next = db.next_job_at(KIND, now).await?;
        drop(db);
        let mut unwanted = Vec::new();
        for job in due.iter().filter(|job| !(is_importing && is_old(job))) {
            match sessions.get(&SessionNum(job.subject)) {
                _ if running.len() >= CALLS_AT_ONCE => break,
                Some(session) if jobs.wants_summary(session, job.is_asked).await? => {
                    if let Some(lease) = lease::claim(&jobs.store, KIND, job.subject).await? {
                        running.spawn(self.clone().attempt(lease, stop.clone()));
                    }
                }
                _ => unwanted.push(job.subject),
            }
        }
        if unwanted.is_empty() {
            return Ok(next.map(|next| (next - now).to_std().unwrap_or_default()));
        }
        let mut db = jobs.store.write().await?;
        db.drop_jobs(KIND, unwanted, now).await?;
        db.commit().await?;
        Ok(Some(Duration::ZERO))
    }

    async fn attempt(self: Arc<Self>, lease: Lease, stop: CancellationToken) {
        let store = &self.jobs.store;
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
        let jobs = &self.jobs;
        // Read before the events, so that whatever arrives from here on counts as not covered.
        let session = jobs.store.read().await?.session(SessionNum(lease.subject)).await?;
        let Some(session) = session.filter(|session| !session.is_summary_current()) else {
            return lease::finish(&jobs.store, lease).await;
        };
        let mut tokens = jobs.settings.llm.input_tokens;
        let result = loop {
            let transcript = jobs.transcript(&session, tokens).await?;
            tokens = tokens.min(token_ceiling(&transcript.render())) / 2;
            match structured_summary(&transcript, &self.model).await {
                Err(error) if error.is_input_too_long() && tokens >= FEWEST_TOKENS => {}
                result => break result,
            }
        };
        match result {
            Ok(made) => {
                jobs.count_model_tokens(made.tokens).await?;
                self.save(&session, made.summary, lease).await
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
                jobs.count_model_tokens(error.tokens_spent()).await?;
                lease::fail(&jobs.store, lease, &error.to_string(), pause).await
            }
        }
    }

    /// Saves a summary of the session as it was, and ends its job unless the session has grown.
    async fn save(&self, summarised: &SessionRow, summary: Summary, lease: Lease) -> Result<()> {
        let Jobs { archive, settings, .. } = &*self.jobs;
        let mut edit = archive.edit().await?;
        let Some(mut session) = edit.hold(summarised).await? else { return Ok(()) };
        edit.set_summary(&mut session, summarised, summary).await?;
        let has_grown = !session.is_summary_current();
        edit.end_job(lease, has_grown.then(|| Timestamp::now() + settings.llm.quiet())).await?;
        edit.commit().await?;
        archive.changes.for_index.notify_one();
        Ok(())
    }
}
