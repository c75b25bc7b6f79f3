//! Copies the whole archive elsewhere.

use std::path::Path;

use super::Archive;
use crate::store::Store;

impl Archive {
    pub async fn back_up(&self, target: &Path) -> anyhow::Result<()> {
        self.store.back_up(target).await
    }

    /// Into an empty Postgres database.
    pub async fn copy_to(&self, url: &str) -> anyhow::Result<()> {
        self.store.copy_to(&Store::open(url).await?).await
    }
}
