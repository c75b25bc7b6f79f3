//! Commits uploads. On SQLite, those that wait together share one commit and so one sync to disk.

use std::sync::{Arc, OnceLock};

use tokio::sync::{mpsc, oneshot};

use super::Prepared;
use crate::archive::edit::Edit;
use crate::settings::Settings;
use crate::store::Store;
use crate::wire::{Error, Receipt, Result};

const GROUP: usize = 64;
/// Postgres ends one of two transactions that wait for each other.
const ATTEMPTS: usize = 3;

type Waiting = (Prepared, oneshot::Sender<Result<Receipt>>);

pub struct Queue {
    store: Store,
    settings: Arc<Settings>,
    writer: OnceLock<mpsc::UnboundedSender<Waiting>>,
}

impl Queue {
    pub fn new(store: Store, settings: Arc<Settings>) -> Self {
        Self { store, settings, writer: OnceLock::new() }
    }

    pub async fn store(&self, mut upload: Prepared) -> Result<Receipt> {
        if !self.store.is_sqlite() {
            return commit_alone(&self.store, &self.settings, &mut upload).await;
        }
        let writer = self.writer.get_or_init(|| {
            let (sender, receiver) = mpsc::unbounded_channel();
            tokio::spawn(write_groups(self.store.clone(), self.settings.clone(), receiver));
            sender
        });
        let (reply, receipt) = oneshot::channel();
        let _ = writer.send((upload, reply));
        receipt
            .await
            .map_err(|_| Error::Unavailable("the upload was not stored; try again".into()))?
    }
}

async fn write_groups(
    store: Store,
    settings: Arc<Settings>,
    mut receiver: mpsc::UnboundedReceiver<Waiting>,
) {
    let mut waiting = Vec::new();
    while receiver.recv_many(&mut waiting, GROUP).await > 0 {
        let (store, settings) = (store.clone(), settings.clone());
        let (mut uploads, replies): (Vec<_>, Vec<_>) = waiting.drain(..).unzip();
        // A task of its own, so that a panic costs one group and not the writer.
        let group = tokio::spawn(async move {
            if let Ok(receipts) = commit(&store, &settings, &mut uploads).await {
                return replies
                    .into_iter()
                    .zip(receipts)
                    .for_each(|(reply, receipt)| drop(reply.send(Ok(receipt))));
            }
            for (upload, reply) in uploads.iter_mut().zip(replies) {
                let _ = reply.send(commit_alone(&store, &settings, upload).await);
            }
        });
        let _ = group.await;
    }
}

async fn commit(
    store: &Store,
    settings: &Settings,
    uploads: &mut [Prepared],
) -> Result<Vec<Receipt>> {
    let mut edit = Edit::begin(store, settings).await?;
    let mut receipts = Vec::new();
    for upload in uploads {
        receipts.push(edit.ingest(upload).await?);
    }
    edit.commit().await?;
    Ok(receipts)
}

async fn commit_alone(
    store: &Store,
    settings: &Settings,
    upload: &mut Prepared,
) -> Result<Receipt> {
    let mut attempts = 0;
    loop {
        attempts += 1;
        let mut edit = Edit::begin(store, settings).await?;
        match edit.ingest(upload).await {
            Ok(receipt) => return edit.commit().await.map(|()| receipt),
            Err(Error::Unavailable(_)) if attempts < ATTEMPTS => {}
            Err(error) => return Err(error),
        }
    }
}
