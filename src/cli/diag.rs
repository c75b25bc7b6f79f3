use std::path::PathBuf;

use serde::Serialize;

use super::Context;
use super::output::{self, bold, counted, dim, safe, table};
use crate::client::Call;
use crate::connectors::{CONNECTORS, Environment, logs_under};
use crate::install::{HookReport, inspect};
use crate::model::Status;
use crate::processing::ModelClient;
use crate::service::Mailer;

#[derive(Serialize)]
struct Diagnosis {
    version: &'static str,
    config_file: PathBuf,
    data_folder: PathBuf,
    server: Option<String>,
    agents: Vec<AgentLogs>,
    hooks: Vec<HookReport>,
    status: Option<Status>,
    problems: Vec<String>,
}

#[derive(Serialize)]
struct AgentLogs {
    agent: &'static str,
    paths: Vec<Root>,
}

#[derive(Serialize)]
struct Root {
    path: PathBuf,
    exists: bool,
    logs: u64,
}

pub async fn run(context: &Context) -> anyhow::Result<()> {
    let (settings, environment) = (&context.app.settings, Environment::current()?);
    let agents = CONNECTORS.iter().map(|connector| {
        let root = |path: PathBuf| Root {
            exists: path.exists(),
            logs: logs_under(*connector, &path).flatten().count() as u64,
            path,
        };
        AgentLogs {
            agent: connector.provider(),
            paths: connector.roots(&environment).into_iter().map(root).collect(),
        }
    });
    let mut diagnosis = Diagnosis {
        version: env!("CARGO_PKG_VERSION"),
        config_file: settings.folders.config_file.clone(),
        data_folder: settings.folders.data.clone(),
        server: None,
        agents: agents.collect(),
        hooks: inspect(&environment),
        status: None,
        problems: Vec::new(),
    };
    let asked = async {
        let client = context.app.client().await?;
        diagnosis.server = client.url().map(str::to_owned);
        diagnosis.status = Some(client.fetch(Call::get("status")).await?);
        Ok(())
    };
    let model = settings
        .llm
        .model_settings()
        .and_then(|model| model.map(ModelClient::new).transpose())
        .map(drop);
    let checks: [anyhow::Result<()>; 3] =
        [asked.await, model, Mailer::new(&settings.digest).map(drop)];
    diagnosis.problems =
        checks.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")).collect();
    diagnosis.add_findings();
    if context.json { output::print_value(&diagnosis) } else { output::print(&diagnosis.render()) }
}

impl Diagnosis {
    fn add_findings(&mut self) {
        for hooks in &self.hooks {
            self.problems
                .extend(hooks.problems.iter().map(|problem| format!("{}: {problem}", hooks.agent)));
            if hooks.found && !hooks.installed && hooks.problems.is_empty() {
                self.problems
                    .push(format!("{} is not briefed; run `longhouse install`", hooks.agent));
            }
        }
        let Some(status) = &self.status else { return };
        let has_logs = self.agents.iter().flat_map(|agent| &agent.paths).any(|root| root.logs > 0);
        self.problems.extend(
            (has_logs && status.sessions == 0)
                .then(|| "the logs have not been imported; run `longhouse index`".to_owned()),
        );
        self.problems.extend(
            status
                .index
                .progress
                .filter(|_| self.server.is_none())
                .map(|_| "the search index is missing or behind; run `longhouse index`".to_owned()),
        );
        self.problems.extend(
            status
                .failures
                .first()
                .map(|failure| format!("a {} job failed: {}", failure.kind, failure.error)),
        );
    }

    fn render(&self) -> String {
        let shown = |path: &PathBuf| safe(&path.to_string_lossy());
        let own = [
            vec![
                dim("Settings"),
                shown(&self.config_file)
                    + if self.config_file.exists() { "" } else { " (not there)" },
            ],
            vec![dim("Data"), shown(&self.data_folder)],
            vec![
                dim("Server"),
                self.server
                    .clone()
                    .unwrap_or_else(|| "none, so commands open the archive themselves".to_owned()),
            ],
        ];
        let logs = self.agents.iter().flat_map(|agent| match agent.paths.is_empty() {
            true => vec![vec![
                agent.agent.to_owned(),
                dim("-"),
                dim("no fixed place; give `longhouse index` its path"),
            ]],
            false => (agent.paths.iter())
                .map(|root| {
                    vec![
                        agent.agent.to_owned(),
                        if root.exists { counted(root.logs, "log") } else { dim("not there") },
                        shown(&root.path),
                    ]
                })
                .collect(),
        });
        let hooks = self.hooks.iter().map(|hooks| {
            let state = if hooks.installed {
                "installed".to_owned()
            } else {
                dim(if hooks.found { "not installed" } else { "agent not found" })
            };
            vec![hooks.agent.to_string(), state, shown(&hooks.settings_file)]
        });
        let problems: String =
            self.problems.iter().map(|problem| format!("- {}\n", safe(problem))).collect();
        let sections = [
            (
                format!("Longhouse {}", self.version),
                table(own.into_iter().chain(self.status.iter().flat_map(super::status::rows))),
            ),
            ("Logs".to_owned(), table(logs)),
            ("Hooks".to_owned(), table(hooks)),
            (
                "Problems".to_owned(),
                if problems.is_empty() { "None found.\n".to_owned() } else { problems },
            ),
        ];
        sections.map(|(heading, body)| format!("{}\n{body}", bold(heading))).join("\n")
    }
}
