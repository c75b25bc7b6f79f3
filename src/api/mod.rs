//! The JSON API: thin handlers over the service, and the rules that every request passes.

pub mod access;
mod briefing;
mod error;
pub mod extract;
mod ingest;
pub mod observe;
mod operations;
pub mod peer;
mod reports;
mod search;
mod sessions;

use std::sync::Arc;

use axum::Router;
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Info, OpenApi, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use self::error::status_of;
use crate::model::Problem;
use crate::service::Service;

pub type Shared = axum::extract::State<Arc<Service>>;

fn routes() -> OpenApiRouter<Arc<Service>> {
    let agents = OpenApiRouter::new()
        .merge(ingest::routes())
        .routes(routes!(briefing::briefing))
        .routes(routes!(briefing::decisions))
        .routes(routes!(briefing::forget_decision))
        .routes(routes!(briefing::heatmap))
        .routes(routes!(search::search))
        .routes(routes!(search::recall))
        .routes(routes!(search::semantic))
        .routes(routes!(sessions::list, sessions::delete_project))
        .routes(routes!(sessions::show, sessions::update, sessions::delete))
        .routes(routes!(sessions::events))
        .routes(routes!(sessions::source))
        .routes(routes!(sessions::related))
        .routes(routes!(sessions::export))
        .routes(routes!(reports::stats))
        .routes(routes!(reports::timeline))
        .routes(routes!(reports::filters))
        .routes(routes!(reports::projects))
        .routes(routes!(reports::folders))
        .routes(routes!(reports::digest, reports::send_digest))
        .routes(routes!(reports::memories))
        .routes(routes!(operations::status))
        .routes(routes!(operations::capabilities))
        .routes(routes!(operations::summaries))
        .routes(routes!(operations::retry_jobs))
        .routes(routes!(operations::update_index));
    OpenApiRouter::new()
        .nest("/api/agents", agents)
        .routes(routes!(operations::health))
        .routes(routes!(operations::live))
        .routes(routes!(operations::ready))
        .routes(routes!(operations::metrics))
        .routes(routes!(operations::openapi))
}

/// Every route, with no access rule yet.
pub fn router(service: Arc<Service>) -> Router {
    Router::from(routes()).with_state(service)
}

pub fn document() -> OpenApi {
    let mut document = routes().into_openapi();
    document.info = Info::new("Longhouse", env!("CARGO_PKG_VERSION"));
    document.security =
        Some(vec![SecurityRequirement::new("token", [""; 0]), SecurityRequirement::default()]);
    let components = document.components.get_or_insert_default();
    components.add_security_scheme(
        "token",
        SecurityScheme::Http(HttpBuilder::new().scheme(HttpAuthScheme::Bearer).build()),
    );
    components.schemas.insert("Problem".into(), <Problem as utoipa::PartialSchema>::schema());
    let problem = ResponseBuilder::new()
        .description("What is wrong and what to do")
        .content("application/json", Content::new(Some(Ref::from_schema_name("Problem"))))
        .build();
    for item in document.paths.paths.values_mut() {
        for operation in
            [&mut item.get, &mut item.post, &mut item.patch, &mut item.delete].into_iter().flatten()
        {
            operation.responses.responses.insert("default".into(), problem.clone().into());
        }
    }
    document
}
