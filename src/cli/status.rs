//! `health`, `status`, `capabilities` and `introspect`: what the archive says of itself.

use console::style;

use super::Context;
use super::output::{self, age, counted, dim, number, safe, table};
use crate::client::Call;
use crate::model::{Capabilities, Health, Status};

pub async fn health(context: &Context, needs_server: bool) -> anyhow::Result<()> {
    anyhow::ensure!(
        !needs_server || context.app.server_client()?.is_some(),
        "no server is running; start one with `longhouse serve`"
    );
    context
        .show(Call::get("/api/health"), |health: Health| {
            format!("{}: {}", style(safe(&health.status)).green(), safe(&health.message))
        })
        .await
}

pub async fn status(context: &Context) -> anyhow::Result<()> {
    context.show(Call::get("status"), |status| table(rows(&status))).await
}

pub fn rows(status: &Status) -> Vec<Vec<String>> {
    let last = status
        .last_activity_at
        .map(|time| format!("; last active {}", age(time)))
        .unwrap_or_default();
    let model = status.model.as_ref().map(|model| {
        format!(
            "{model}; {} of {} tokens spent today",
            number(status.model_tokens_today),
            number(status.model_tokens_daily_cap)
        )
    });
    let mut rows = vec![
        (
            "Archive",
            format!(
                "{} and {} in {}{last}",
                counted(status.sessions, "session"),
                counted(status.events, "event"),
                status.database
            ),
        ),
        (
            "Search",
            status.index.progress.map_or_else(
                || "up to date".to_owned(),
                |progress| format!("behind. {}", progress.indexing()),
            ),
        ),
        (
            "Model",
            model.unwrap_or_else(|| "none, so briefings are made from facts alone".to_owned()),
        ),
        (
            "Embeddings",
            status
                .embeddings_model
                .clone()
                .unwrap_or_else(|| "none, so recall goes by keywords alone".to_owned()),
        ),
        (
            "Jobs",
            format!(
                "{} waiting, {} running, {} failed",
                status.jobs.waiting, status.jobs.running, status.jobs.failed
            ),
        ),
    ];
    rows.extend(
        status
            .import
            .map(|import| ("Import", format!("{} of {} logs read", import.done, import.total))),
    );
    rows.extend(status.failures.iter().map(|failure| {
        let session = failure
            .session_id
            .map(|id| format!(" of {}", crate::model::short_id(id)))
            .unwrap_or_default();
        let next = if failure.retry_at.is_some() { "will be tried again" } else { "given up" };
        (
            "Failure",
            format!(
                "{}{session}, {}, {next}: {}",
                failure.kind,
                counted(failure.attempts, "attempt"),
                failure.error
            ),
        )
    }));
    rows.extend(status.devices.iter().map(|device| {
        ("Device", format!("{}, last seen {}", device.device_id, age(device.last_seen_at)))
    }));
    rows.into_iter().map(|(label, value)| vec![dim(label), safe(&value)]).collect()
}

pub async fn capabilities(context: &Context) -> anyhow::Result<()> {
    let render = |known: Capabilities| {
        let rows = [
            ("version".to_owned(), format!("{} (API {})", known.version, known.api_version)),
            ("agents".to_owned(), known.connectors.join(", ")),
            ("features".to_owned(), known.features.join(", ")),
        ];
        let limits = known.limits.into_iter().map(|(name, limit)| (name, number(limit as u64)));
        table(
            rows.into_iter()
                .chain(limits)
                .map(|(label, value)| vec![dim(safe(&label)), safe(&value)]),
        )
    };
    context.show(Call::get("capabilities"), render).await
}

pub async fn introspect(context: &Context) -> anyhow::Result<()> {
    #[derive(serde::Deserialize)]
    struct Document {
        paths: std::collections::BTreeMap<String, std::collections::BTreeMap<String, Operation>>,
    }
    #[derive(serde::Deserialize)]
    struct Operation {
        summary: Option<String>,
    }
    let render = |document: Document| {
        let operations = document.paths.iter().flat_map(|(path, methods)| {
            methods.iter().map(move |(method, operation)| (path, method, operation))
        });
        let rows = operations.map(|(path, method, operation)| {
            vec![
                safe(&method.to_uppercase()),
                safe(path),
                dim(safe(operation.summary.as_deref().unwrap_or_default())),
            ]
        });
        output::fitted(&table(rows))
    };
    context.show(Call::get("/api/openapi.json"), render).await
}
