//! Has the embedding model read sessions: newest first, one at a time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::{Jobs, POLL, lease, report};
use crate::model::Timestamp;
use crate::search::{EmbedError, Embedder, Search};
use crate::store::{JobKind, Lease};
use crate::wire::Result;

const KIND: JobKind = JobKind::Embedding;
/// So many failures in a row are the model's fault, not the sessions'.
const FAILURES_IN_A_ROW: usize = 3;
const PAUSE: Duration = Duration::from_secs(10);
/// How often a server gives another chance to the jobs that were given up on.
const SWEEP: Duration = Duration::from_secs(60 * 60);
/// Lets the uploads of one turn arrive together.
const BREATH: Duration = Duration::from_millis(200);

pub struct Embedding {
    jobs: Arc<Jobs>,
    search: Arc<Search>,
    embedder: Arc<Embedder>,
    /// pgvector has been set up, or found wanting.
    has_tried_index: bool,
}

impl Embedding {
    /// `None` if no model is set. Fails if its settings are wrong.
    pub fn new(jobs: Arc<Jobs>, search: Arc<Search>) -> Result<Option<Self>> {
        Ok(search.embedder()?.map(|embedder| Self {
            jobs,
            search,
            embedder,
            has_tried_index: false,
        }))
    }

    /// Embeds all that lacks vectors, unless the model keeps failing.
    pub async fn catch_up(mut self) -> Result<()> {
        self.sweep().await?;
        self.run_due(&CancellationToken::new()).await.map(drop)
    }

    pub async fn follow(mut self, stop: &CancellationToken) {
        let (jobs, mut swept_at) = (self.jobs.clone(), None::<Instant>);
        while !stop.is_cancelled() {
            let (changed, hurried) =
                (jobs.archive.changes.for_jobs.notified(), jobs.hurried.notified());
            if swept_at.is_none_or(|at| at.elapsed() >= SWEEP) {
                swept_at = Some(Instant::now());
                report("queue sessions for embedding", self.sweep().await);
                let warmed = stop.run_until_cancelled(self.search.warm_up(&self.embedder)).await;
                report("prepare the embedding model", warmed.unwrap_or(Ok(())));
            }
            let pause = self.run_due(stop).await.unwrap_or_else(|error| {
                report("embed sessions", Err(error));
                Some(PAUSE)
            });
            tokio::select! {
                () = sleep(pause.unwrap_or(POLL)) => {}
                () = changed, if pause.is_none() => sleep(BREATH).await,
                () = hurried => {}
                () = stop.cancelled() => {}
            }
        }
    }

    /// Finds what a new model, or a process with none, has left without vectors.
    async fn sweep(&mut self) -> Result<()> {
        let mut db = self.jobs.store.write().await?;
        db.schedule_unembedded(self.embedder.name(), Timestamp::now()).await?;
        db.commit().await?;
        self.try_index().await
    }

    /// Returns how long to leave the model alone, if it is failing.
    async fn run_due(&mut self, stop: &CancellationToken) -> Result<Option<Duration>> {
        let (store, mut failures) = (self.jobs.store.clone(), 0);
        while !stop.is_cancelled() {
            let due = store.read().await?.due_jobs(KIND, Timestamp::now(), false).await?;
            let Some(job) = due.first() else { break };
            let Some(lease) = lease::claim(&store, KIND, job.subject).await? else {
                // Another worker is claiming it.
                sleep(BREATH).await;
                continue;
            };
            let Some(error) = self.attempt(lease, stop).await? else {
                failures = 0;
                self.try_index().await?;
                continue;
            };
            let asked = match &error {
                EmbedError::Remote(error) => error.retry_after(),
                _ => None,
            };
            lease::fail(&store, lease, &error.to_string(), asked).await?;
            failures += 1;
            if asked.is_some() || failures == FAILURES_IN_A_ROW {
                return Ok(asked.or(Some(PAUSE)));
            }
        }
        Ok(None)
    }

    async fn attempt(&self, lease: Lease, stop: &CancellationToken) -> Result<Option<EmbedError>> {
        let (store, work) = (&self.jobs.store, self.search.embed_session(&self.embedder, lease));
        match stop.run_until_cancelled(lease::holding(store, lease, work)).await {
            Some(outcome) => Ok(outcome.err()),
            None => lease::give_back(store, lease).await.map(|()| None),
        }
    }

    /// The index is for one length of vector, which is known once there is one.
    async fn try_index(&mut self) -> Result<()> {
        if self.has_tried_index {
            return Ok(());
        }
        let store = &self.jobs.store;
        let dimensions = store.read().await?.dimensions(self.embedder.name()).await?;
        let Some(dimensions) = dimensions else { return Ok(()) };
        self.has_tried_index = true;
        if let Err(error) = store.create_vector_index(dimensions).await {
            tracing::info!(
                "vectors are searched in memory, since pgvector 0.8 is not to be had: {error}"
            );
        }
        Ok(())
    }
}
