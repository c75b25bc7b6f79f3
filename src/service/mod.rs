//! What Longhouse does, one use to a file. HTTP, MCP, the pages and the commands all come here.

mod access;
mod briefing;
mod browse;
mod decisions;
mod delete;
mod digest;
mod edit;
mod episodes;
mod export;
mod heatmap;
mod indexer;
mod ingest;
mod jobs;
mod memory;
mod metrics;
mod projects;
mod rebuild;
mod recall;
mod related;
mod reports;
mod search;
mod semantic;
mod sessions;
mod spending;
mod status;
mod summaries;
mod unfinished;
mod update;

use std::sync::{Arc, Mutex, OnceLock};

use tokio::sync::Notify;

pub use self::access::{is_same_secret, new_secret};
pub use self::digest::Mailer;
pub use self::export::Export;
use self::indexer::Indexer;
pub use self::memory::write_memories;
pub use self::metrics::Metrics;
pub use self::search::{CURSOR_PATTERN, FACETS};
pub use self::semantic::{EmbedError, Embedder};
pub use self::status::capabilities;
pub use self::summaries::{IMPORT_LULL, RECENT};
use crate::agents::canonical_provider;
use crate::model::Zone;
use crate::processing::redact_secrets;
use crate::processing::text::one_line;
use crate::settings::Settings;
use crate::store::Store;
use crate::wire::{Error, Progress, Result, comma_list, given, page_size};

pub struct Service {
    pub settings: Arc<Settings>,
    pub store: Store,
    pub metrics: Metrics,
    pub indexer: Arc<Indexer>,
    /// Woken whenever there may be a new job.
    pub jobs_changed: Notify,
    /// Woken when somebody asks for jobs to run now.
    pub jobs_hurried: Notify,
    /// How far this process has got with importing its machine's logs.
    pub import: Mutex<Option<Progress>>,
    uploads: ingest::Queue,
    semantic: semantic::Semantic,
    totals: sessions::Totals,
    zone: OnceLock<Zone>,
}

impl Service {
    pub fn new(settings: Arc<Settings>, store: Store) -> Arc<Self> {
        Arc::new(Self {
            indexer: Indexer::new(store.clone(), settings.folders.data.join("index")),
            uploads: ingest::Queue::new(store.clone(), settings.clone()),
            metrics: Metrics::new(),
            jobs_changed: Notify::new(),
            jobs_hurried: Notify::new(),
            import: Mutex::default(),
            semantic: Default::default(),
            totals: Default::default(),
            zone: OnceLock::new(),
            settings,
            store,
        })
    }

    /// The zone that a request names, else the server's.
    pub fn zone(&self, name: Option<&str>) -> Result<Zone> {
        Ok(name
            .map(str::parse)
            .transpose()?
            .unwrap_or_else(|| *self.zone.get_or_init(|| self.settings.zone())))
    }
}

/// The agents of a comma-separated list, if it names any.
fn providers(list: Option<&str>) -> Option<Vec<String>> {
    Some(Vec::from_iter(comma_list(list).map(canonical_provider))).filter(|names| !names.is_empty())
}

/// Stored text on one line and without secrets, for what is sent or written out of the archive.
fn clean_line(text: &str) -> String {
    one_line(&redact_secrets(text))
}

/// Runs work that would hold up other requests.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(anyhow::Error::from)?
}
