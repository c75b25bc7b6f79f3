//! The files that have been edited most, lately.

use std::collections::BTreeMap;

use super::episodes::Episode;
use super::{Result, Service, page_size, projects};
use crate::wire::{Heatmap, HotFile, Limit, ProjectQuery};

const SESSIONS: usize = 200;
/// Counted back from the project's last activity, so that a pause does not empty the map.
const HALF_LIFE_DAYS: f64 = 7.0;

impl Service {
    pub async fn heatmap(&self, project: ProjectQuery, page: Limit) -> Result<Heatmap> {
        let mut db = self.store.read().await?;
        let places = projects::ids(&projects::resolve(&mut db, &project).await?);
        let mut files = hot_files(&self.recent_episodes(&mut db, places, SESSIONS).await?);
        files.truncate(page_size(page.limit, 20));
        Ok(Heatmap { files })
    }
}

/// Hottest first.
pub fn hot_files(episodes: &[Episode]) -> Vec<HotFile> {
    let latest = episodes.iter().map(|episode| episode.ended_at).max().unwrap_or_default();
    let mut files: BTreeMap<&str, (f64, HotFile)> = BTreeMap::new();
    for episode in episodes {
        for (path, edits) in episode
            .facts
            .work
            .files
            .iter()
            .filter_map(|(path, edits)| Some((episode.relative(path)?, edits)))
        {
            let (heat, file) = files.entry(path).or_default();
            let days = (latest - edits.last_at).num_days().max(0) as f64;
            *heat += edits.count as f64 * 0.5f64.powf(days / HALF_LIFE_DAYS);
            file.edits += edits.count;
            file.sessions += 1;
            file.last_edited_at = file.last_edited_at.max(edits.last_at);
        }
    }
    let mut files: Vec<_> = files.into_iter().collect();
    files.sort_by(|(_, one), (_, other)| other.0.total_cmp(&one.0));
    files.into_iter().map(|(path, (_, file))| HotFile { path: path.to_owned(), ..file }).collect()
}
