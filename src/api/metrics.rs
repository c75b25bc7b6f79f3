//! What Prometheus is told.

use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use super::Subjects;
use crate::wire::Result;

impl Subjects {
    /// In the OpenMetrics text format.
    pub async fn metrics_text(&self) -> Result<String> {
        let (counters, status) = (&self.archive.counters, self.status().await?);
        let mut registry = Registry::with_prefix("longhouse");
        registry.register(
            "http_request_duration_seconds",
            "Time to answer a request",
            self.request_times.0.clone(),
        );
        for (name, help, counter) in [
            ("ingest_uploads", "Uploads stored", &counters.uploads),
            ("ingest_events", "Events added or replaced", &counters.events_inserted),
            (
                "ingest_events_skipped",
                "Events that were known or dropped",
                &counters.events_skipped,
            ),
            ("model_tokens", "Tokens spent on summaries", &self.jobs.model_tokens),
        ] {
            registry.register(name, help, counter.clone());
        }
        for (name, help, value) in [
            ("sessions", "Sessions in the archive", status.sessions),
            (
                "job_queue_depth",
                "Jobs that are waiting or running",
                status.jobs.waiting + status.jobs.running,
            ),
            ("jobs_failed", "Jobs that were given up on", status.jobs.failed),
            ("index_lag", "Changes that search does not show yet", status.index.changes_behind),
            (
                "model_tokens_today",
                "Tokens that all replicas have spent today",
                status.model_tokens_today,
            ),
        ] {
            let gauge = Gauge::<i64>::default();
            gauge.set(value as i64);
            registry.register(name, help, gauge);
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)
            .map_err(anyhow::Error::from)?;
        Ok(text)
    }
}
