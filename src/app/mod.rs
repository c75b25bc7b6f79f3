//! Wiring: builds the server, and hands each client its way to the archive.

mod listener;
mod local;
mod presence;
mod process;
mod server;
mod serverless;

use std::sync::{Arc, Once};
use std::time::Duration;

use tokio::sync::{Mutex, OnceCell};
use tokio::task::JoinSet;

use self::local::Local;
use self::presence::Presence;
pub use self::process::{init_logging, protect_files, stop_signal, tune_sqlite};
pub use self::server::serve;
use crate::api::Subjects;
use crate::client::Client;
use crate::project;
use crate::settings::Settings;
use crate::store::{OpenError, Store};

/// One process's settings and, once it needs that, its own database.
pub struct App {
    pub settings: Arc<Settings>,
    local: OnceCell<Local>,
    settings_checked: Once,
    /// Stopped before the store closes, which they would report as a failure.
    followers: Mutex<JoinSet<()>>,
}

pub enum Readiness {
    Ready(Client),
    NoArchive,
    /// An earlier version wrote the archive, and it has yet to be brought up to date.
    Outdated,
}

impl App {
    pub fn new(settings: Settings) -> Arc<Self> {
        Arc::new(Self {
            settings: Arc::new(settings),
            local: OnceCell::new(),
            settings_checked: Once::new(),
            followers: Mutex::default(),
        })
    }

    /// The `url` setting, else the server on this data folder, else the API in this process.
    pub async fn client(&self) -> anyhow::Result<Client> {
        self.settings_checked.call_once(|| self.warn_of_old_settings());
        match self.server_client()? {
            Some(client) => Ok(client),
            None => Ok(self.open(true).await?.client.clone()),
        }
    }

    /// Like [`Self::client`], but it neither creates nor migrates a database.
    pub async fn client_without_setup(&self) -> anyhow::Result<Readiness> {
        if let Some(client) = self.server_client()? {
            return Ok(Readiness::Ready(client));
        }
        match self.open(false).await {
            Ok(local) => Ok(Readiness::Ready(local.client.clone())),
            Err(error) => match error.downcast_ref() {
                Some(OpenError::NotReady) => Ok(Readiness::NoArchive),
                Some(OpenError::Outdated) => Ok(Readiness::Outdated),
                _ => Err(error),
            },
        }
    }

    fn warn_of_old_settings(&self) {
        let server = Presence::find(&self.settings).filter(|_| self.settings.url.is_none());
        if server.is_some_and(|server| server.has_old_settings(&self.settings)) {
            tracing::warn!(
                "{} has changed since the server started; restart it to apply that",
                self.settings.folders.config_file.display()
            );
        }
    }

    /// `None` if no server is named or running.
    pub fn server_client(&self) -> anyhow::Result<Option<Client>> {
        let (settings, running) = (&self.settings, Presence::find(&self.settings));
        match (running.filter(|it| it.is_named_by(settings)), &settings.url) {
            (Some(own), None) => Client::over_http(&own.url, Some(own.credential), false).map(Some),
            (Some(own), Some(url)) => {
                Client::over_http(url, settings.token.clone().or(Some(own.credential)), false)
                    .map(Some)
            }
            (None, Some(url)) => Client::over_http(url, settings.token.clone(), true).map(Some),
            (None, None) => Ok(None),
        }
    }

    /// Whether the archive is on this machine, and no server follows the agents' logs for it.
    pub fn is_left_to_hooks(&self) -> bool {
        let running = Presence::find(&self.settings).filter(|it| it.is_named_by(&self.settings));
        running.map_or(self.settings.url.is_none(), |server| !server.watches)
    }

    /// The database itself, whether or not a server is running.
    pub async fn subjects(&self) -> anyhow::Result<&Subjects> {
        Ok(&self.open(true).await?.subjects)
    }

    /// Folds SQLite's log into the database, which the next process would otherwise have to read.
    pub async fn close(&self) {
        self.followers.lock().await.shutdown().await;
        if let Some(local) = self.local.get() {
            let _ = tokio::time::timeout(Duration::from_secs(2), local.store.close()).await;
        }
    }

    async fn open(&self, may_migrate: bool) -> anyhow::Result<&Local> {
        self.local
            .get_or_try_init(|| async {
                let url = self.settings.database_url();
                let store = if may_migrate {
                    process::create_private_folder(&self.settings.folders.data)?;
                    Store::open(&url).await?
                } else {
                    Store::open_existing(&url).await?
                };
                // The step of a migration that SQL cannot do.
                if project::has_ungrouped(&mut store.read().await?).await? {
                    anyhow::ensure!(may_migrate, OpenError::Outdated);
                    let mut db = store.write().await?;
                    project::regroup(&mut db, &[]).await?;
                    db.commit().await?;
                }
                Ok(Local::new(store, self.settings.clone()))
            })
            .await
    }
}
