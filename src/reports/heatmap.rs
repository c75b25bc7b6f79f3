//! A project's most edited files.

use super::Reports;
use crate::project;
use crate::wire::{Heatmap, Limit, ProjectQuery, Result, page_size};
use crate::work::{hot_files, recent_episodes};

const SESSIONS: usize = 200;

impl Reports {
    pub async fn heatmap(&self, project: ProjectQuery, page: Limit) -> Result<Heatmap> {
        let mut db = self.store.read().await?;
        let found = project::asked_about(&mut db, &self.settings, &project).await?;
        let places = found.place_ids();
        let mut files =
            hot_files(&recent_episodes(&mut db, &self.settings, places, SESSIONS).await?);
        files.truncate(page_size(page.limit, 20));
        Ok(Heatmap { files, note: found.note })
    }
}
