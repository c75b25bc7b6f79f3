//! Routes that say how the server is doing, or set it to work.

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::ToSchema;

use super::Shared;
use super::extract::{JsonBody, Params};
use crate::service;
use crate::wire::{
    Capabilities, Error, Health, IndexQuery, IndexStatus, Queued, Result, Status, SummaryRequest,
};

#[derive(Serialize, ToSchema)]
pub struct Probe {
    status: &'static str,
}

/// Whether the database answers
#[utoipa::path(get, path = "/api/health", tag = "operations", security(()), responses((status = 200, body = Health)))]
pub async fn health(State(service): Shared) -> Result<Json<Health>> {
    service.health().await.map(Json)
}

/// Whether the process answers
#[utoipa::path(get, path = "/api/livez", tag = "operations", security(()), responses((status = 200, body = Probe)))]
pub async fn live() -> Json<Probe> {
    Json(Probe { status: "ok" })
}

/// Whether the database answers and the search index has been built
#[utoipa::path(get, path = "/api/readyz", tag = "operations", security(()), responses((status = 200, body = Probe)))]
pub async fn ready(State(service): Shared) -> Result<Json<Probe>> {
    match service.indexer.is_ready().await? {
        true => Ok(Json(Probe { status: "ok" })),
        false => Err(Error::Unavailable("the search index is being built; try again".into())),
    }
}

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "operations", responses((status = 200, content(("application/openmetrics-text")))))]
pub async fn metrics(State(service): Shared) -> Result<impl IntoResponse> {
    Ok((
        [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        service.metrics_text().await?,
    ))
}

/// This document
#[utoipa::path(get, path = "/api/openapi.json", tag = "operations", responses((status = 200, content(("application/json")))))]
pub async fn openapi() -> impl IntoResponse {
    Json(super::document())
}

/// The archive, the index, the jobs and the devices
#[utoipa::path(get, path = "/status", tag = "operations", responses((status = 200, body = Status)))]
pub async fn status(State(service): Shared) -> Result<Json<Status>> {
    service.status().await.map(Json)
}

/// Versions, features and limits
#[utoipa::path(get, path = "/capabilities", tag = "operations", responses((status = 200, body = Capabilities)))]
pub async fn capabilities() -> Json<Capabilities> {
    Json(service::capabilities())
}

/// Have sessions summarised now
#[utoipa::path(post, path = "/summaries", tag = "operations", request_body(content = Option<SummaryRequest>), responses((status = 200, body = Queued)))]
pub async fn summaries(
    State(service): Shared,
    Params(named): Params<SummaryRequest>,
    JsonBody(request): JsonBody<SummaryRequest>,
) -> Result<Json<Queued>> {
    service
        .request_summaries(if request == SummaryRequest::default() { named } else { request })
        .await
        .map(Json)
}

/// Run now every job that is waiting or has failed
#[utoipa::path(post, path = "/jobs/retry", tag = "operations", responses((status = 200, body = Queued)))]
pub async fn retry_jobs(State(service): Shared) -> Result<Json<Queued>> {
    service.retry_jobs().await.map(Json)
}

/// Wait until all that is stored is searchable
#[utoipa::path(post, path = "/index", tag = "operations", params(IndexQuery), responses((status = 200, body = IndexStatus)))]
pub async fn update_index(
    State(service): Shared,
    Params(query): Params<IndexQuery>,
) -> Result<Json<IndexStatus>> {
    service.update_index(query.rebuild).await.map(Json)
}
