//! The files that have been edited most, lately.

use std::collections::{BTreeMap, BTreeSet};

use super::Gatherer;
use super::observation::Seen;
use crate::model::{SessionNum, Span};
use crate::store::{ObservationKind, SessionRow};
use crate::wire::{HotFile, Result};

/// Counted back from the project's last activity, so that a pause does not empty the map.
const HALF_LIFE_DAYS: f64 = 7.0;

#[derive(Default)]
struct Heat {
    heat: f64,
    file: HotFile,
    sessions: BTreeSet<SessionNum>,
}

/// Hottest first.
pub async fn hot_files(
    gatherer: &mut Gatherer<'_>,
    sessions: &[SessionRow],
) -> Result<Vec<HotFile>> {
    let evidence =
        gatherer.of_kinds(sessions, Span::default(), Some(&[ObservationKind::Edit])).await?;
    let latest = sessions.iter().map(|session| session.ended_at).max().unwrap_or_default();
    let mut files = BTreeMap::<&str, Heat>::new();
    for record in &evidence.records {
        let Seen::Edit(edit) = &record.seen else { continue };
        let Heat { heat, file, sessions } = files.entry(&edit.path).or_default();
        let (days, edits) = ((latest - record.at()).num_days().max(0) as f64, edit.count.max(1));
        *heat += edits as f64 * 0.5f64.powf(days / HALF_LIFE_DAYS);
        (file.edits, file.last_edited_at) = (file.edits + edits, record.at());
        sessions.insert(record.source.num);
    }
    let mut files = Vec::from_iter(files);
    files.sort_by(|(_, one), (_, other)| other.heat.total_cmp(&one.heat));
    let named = |(path, it): (&str, Heat)| HotFile {
        path: path.to_owned(),
        sessions: it.sessions.len() as u64,
        ..it.file
    };
    Ok(files.into_iter().map(named).collect())
}
