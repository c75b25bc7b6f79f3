//! Runs the durable jobs. Any number of processes may do so on one database.

mod digest;
mod embedding;
mod lease;
mod memory;
mod summary;

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

pub use self::embedding::Embedding;
use self::summary::Summariser;
use crate::processing::ModelClient;
use crate::service::{Mailer, Service};

/// How soon a job that another process queued is noticed.
const POLL: Duration = Duration::from_secs(2);

pub struct Worker {
    service: Arc<Service>,
    summariser: Option<Arc<Summariser>>,
    embedding: Option<Embedding>,
    mailer: Option<Mailer>,
}

/// When a worker stops.
#[derive(Clone)]
pub enum Until {
    Stopped(CancellationToken),
    /// No job is running, and none falls due within this time.
    Idle(Duration),
}

impl Worker {
    /// Fails if the settings for a model or for mail are wrong.
    pub fn new(service: Arc<Service>) -> anyhow::Result<Self> {
        let model = service.settings.llm.model_settings()?.map(ModelClient::new).transpose()?;
        let summariser = model.map(|model| Summariser::new(service.clone(), model));
        let embedding = Embedding::new(service.clone())?;
        Ok(Self { mailer: Mailer::new(&service.settings.digest)?, summariser, embedding, service })
    }

    /// Until it is idle, it leaves embedding to [`Embedding::catch_up`], which may take long.
    pub async fn run(self, until: Until) {
        let summaries = async {
            if let Some(summariser) = self.summariser {
                summariser.run(&until).await;
            }
        };
        let Until::Stopped(stop) = &until else {
            summaries.await;
            return report("write the memory files", self.service.sync_memory_folder().await);
        };
        let others = async {
            tokio::join!(
                digest::send_daily(&self.service, self.mailer),
                memory::keep_folder(&self.service)
            );
        };
        let vectors = async {
            if let Some(embedding) = self.embedding {
                embedding.follow(stop).await;
            }
        };
        tokio::join!(summaries, vectors, stop.run_until_cancelled(others));
    }
}

fn report(task: &str, result: crate::wire::Result<()>) {
    if let Err(error) = result {
        tracing::warn!("could not {task}: {error}");
    }
}
