//! What the service can do, and how it is doing.

use std::sync::PoisonError;

use super::{Result, Service};
use crate::agents::AGENTS;
use crate::model::{Timestamp, limits};
use crate::store::{ActivityFilter, JobKind, SessionFilter};
use crate::wire::{Capabilities, Health, Progress, Status};

const VERSION: &str = env!("CARGO_PKG_VERSION");

impl Service {
    pub async fn health(&self) -> Result<Health> {
        self.store.read().await?.feed_head().await?;
        let checks = [("database".to_owned(), "ok".to_owned())].into();
        Ok(Health {
            status: "healthy".into(),
            message: format!("Longhouse {VERSION} is working"),
            checks,
        })
    }

    pub async fn status(&self) -> Result<Status> {
        let (index, model_tokens_today) =
            (self.indexer.status().await?, self.model_tokens_today().await?);
        let mut db = self.store.read().await?;
        let all = SessionFilter::default();
        let counts = db.session_counts(&ActivityFilter::default()).await?;
        let settings = &self.settings;
        let kinds = [
            settings.llm.model.as_ref().map(|_| JobKind::Summary),
            settings.embeddings.model.as_ref().map(|_| JobKind::Embedding),
            Some(JobKind::Digest),
        ];
        let kinds: Vec<_> = kinds.into_iter().flatten().collect();
        Ok(Status {
            version: VERSION.into(),
            database: if self.store.is_sqlite() { "sqlite" } else { "postgres" }.into(),
            sessions: counts.iter().map(|row| row.sessions as u64).sum(),
            events: counts.iter().map(|row| row.messages as u64).sum(),
            last_activity_at: db.sessions(&all, 1, 0).await?.pop().map(|session| session.ended_at),
            index,
            import: self.import_progress(),
            model: settings.llm.model.clone(),
            embeddings_model: settings.embeddings.model.clone(),
            model_tokens_today,
            model_tokens_daily_cap: settings.llm.daily_tokens,
            jobs: db.count_jobs(&kinds, Timestamp::now()).await?,
            failures: db.job_failures(&kinds).await?,
            devices: db.devices().await?,
        })
    }

    pub fn import_progress(&self) -> Option<Progress> {
        *self.import.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_import(&self, progress: Option<Progress>) {
        *self.import.lock().unwrap_or_else(PoisonError::into_inner) = progress;
    }
}

pub fn capabilities() -> Capabilities {
    #[rustfmt::skip]
    let features = [
        "json_output", "jsonl_output", "time_filters", "field_selection", "cursor_pagination",
        "wildcard_fallback", "highlight_matches", "query_explain", "dry_run", "aggregations",
        "streaming_export", "delete", "briefing", "recall", "mcp",
    ];
    let limits = [
        ("max_limit", limits::PAGE),
        ("max_fields", limits::FIELDS),
        ("max_agg_buckets", limits::BUCKETS),
        ("max_query_bytes", limits::QUERY_BYTES),
        ("max_query_words", limits::QUERY_WORDS),
        ("max_upload_bytes", limits::UPLOAD_BYTES),
        ("max_upload_events", limits::UPLOAD_EVENTS),
    ];
    let mut connectors: Vec<_> = AGENTS.iter().map(|agent| agent.provider.to_owned()).collect();
    connectors.sort();
    Capabilities {
        version: VERSION.into(),
        api_version: 1,
        contract_version: "1".into(),
        connectors,
        features: features.map(str::to_owned).into(),
        limits: limits.map(|(name, limit)| (name.to_owned(), limit)).into(),
    }
}
