//! `edit` and `delete`: changing the archive.

use anyhow::ensure;
use clap::builder::NonEmptyStringValueParser;
use http::Method;

use super::Context;
use super::browse::{Named, details, whole_path};
use super::output::{confirm, counted, safe};
use crate::client::Call;
use crate::model::Session;
use crate::wire::{Deleted, ProjectDeletion, ReportQuery, SessionPatch, Stats};

/// Rename a session, move it to another project, or hide it from briefings
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  longhouse edit 3f2a9c41 --title \"Move the cache to Redis\"\n  longhouse edit 3f2a9c41 --hidden true"
)]
pub struct Edit {
    #[command(flatten)]
    named: Named,
    #[command(flatten)]
    patch: SessionPatch,
}

impl Edit {
    pub async fn run(self, context: &Context) -> anyhow::Result<()> {
        context
            .show(self.named.call(Method::PATCH, "").json(&self.patch), |session| {
                details(context, &session)
            })
            .await
    }
}

/// Delete a session or a project for good; its logs are not imported again
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  longhouse delete 3f2a9c41\n  longhouse delete --project scratch --yes"
)]
pub struct Delete {
    /// The session's id, a unique start or end of it, or its log's path
    #[arg(required_unless_present = "project", conflicts_with = "project", value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// Every session of this project
    #[arg(long)]
    project: Option<String>,
    /// The remote or folder of the repository, when the project's name covers several
    #[arg(long, requires = "project")]
    repository: Option<String>,
    /// Do not ask on a terminal
    #[arg(long, short)]
    yes: bool,
}

impl Delete {
    pub async fn run(self, context: &Context) -> anyhow::Result<()> {
        let (what, call) = match self.session {
            Some(session) => {
                let found: Session = context
                    .app
                    .client()
                    .await?
                    .fetch(Named { session }.call(Method::GET, ""))
                    .await?;
                (
                    format!("the session \"{}\"", found.headline),
                    Call::session(Method::DELETE, &found.id.to_string(), ""),
                )
            }
            None => {
                let request = ProjectDeletion {
                    project: self.project.unwrap_or_default(),
                    repository: self.repository.as_deref().map(whole_path),
                };
                (
                    describe(context, &request).await?,
                    Call::new(Method::DELETE, "sessions").query(&request),
                )
            }
        };
        ensure!(
            self.yes || confirm(&format!("Delete {} for good?", safe(&what))) != Some(false),
            "nothing was deleted"
        );
        context
            .show(call.patient(), |deleted: Deleted| {
                format!("Deleted {}.", counted(deleted.sessions_deleted, "session"))
            })
            .await
    }
}

async fn describe(context: &Context, request: &ProjectDeletion) -> anyhow::Result<String> {
    let project = &request.project;
    if let Some(repository) = &request.repository {
        return Ok(format!("every session of {project} in {repository}"));
    }
    let query = ReportQuery { project: Some(project.clone()), ..ReportQuery::default() };
    let stats: Stats = context.app.client().await?.fetch(Call::get("stats").query(&query)).await?;
    let count = stats.total.conversations;
    ensure!(count > 0, "project `{project}` has no sessions; `longhouse stats` lists the projects");
    Ok(format!("the {} of {project}", counted(count, "session")))
}
