//! Routes for the briefing, and for the decisions and the heatmap that it draws on.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;

use super::Shared;
use super::extract::Params;
use crate::wire::{Briefing, BriefingQuery, DecisionLog, Heatmap, Limit, ProjectQuery, Result};

/// What the next session in a project should know
#[utoipa::path(get, path = "/briefing", tag = "briefing", params(ProjectQuery, BriefingQuery), responses((status = 200, body = Briefing)))]
pub async fn briefing(
    State(service): Shared,
    Params(project): Params<ProjectQuery>,
    Params(query): Params<BriefingQuery>,
) -> Result<Json<Briefing>> {
    service.briefing(project, query).await.map(Json)
}

/// The decisions that still stand, in one project or in all
#[utoipa::path(get, path = "/decisions", tag = "briefing", params(ProjectQuery, Limit), responses((status = 200, body = DecisionLog)))]
pub async fn decisions(
    State(service): Shared,
    Params(project): Params<ProjectQuery>,
    Params(page): Params<Limit>,
) -> Result<Json<DecisionLog>> {
    service.decisions(project, page).await.map(Json)
}

/// Forget a decision
#[utoipa::path(delete, path = "/decisions/{id}", tag = "briefing", params(("id" = String, Path)), responses((status = 204)))]
pub async fn forget_decision(State(service): Shared, Path(id): Path<String>) -> Result<StatusCode> {
    service.forget_decision(&id).await.map(|()| StatusCode::NO_CONTENT)
}

/// The files of a project that have been edited most, lately
#[utoipa::path(get, path = "/heatmap", tag = "briefing", params(ProjectQuery, Limit), responses((status = 200, body = Heatmap)))]
pub async fn heatmap(
    State(service): Shared,
    Params(project): Params<ProjectQuery>,
    Params(page): Params<Limit>,
) -> Result<Json<Heatmap>> {
    service.heatmap(project, page).await.map(Json)
}
