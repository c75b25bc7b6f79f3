//! The files that have been edited most, lately.

use std::collections::BTreeMap;

use super::Episode;
use crate::wire::HotFile;

/// Counted back from the project's last activity, so that a pause does not empty the map.
const HALF_LIFE_DAYS: f64 = 7.0;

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
