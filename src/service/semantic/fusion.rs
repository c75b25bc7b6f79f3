//! One ranking out of two. Scores are fused, not places, so that a clear winner on either side
//! outweighs a near tie on the other.

use std::collections::HashMap;

use super::NEIGHBOURS;
use crate::search::RankedSession;
use crate::store::Neighbour;

/// The rest of a score comes from keywords.
const MEANING_SHARE: f32 = 0.5;
/// No model finds related texts less alike than this.
const LEAST_SIMILARITY: f32 = 0.1;

/// `keywords` and `meaning` each run from 0 to 1.
pub fn blend(keywords: f32, meaning: f32) -> f32 {
    (1.0 - MEANING_SHARE) * keywords + MEANING_SHARE * meaning
}

/// A keyword score as a share of the best one.
pub fn share(score: f32, best: f32) -> f32 {
    if best > 0.0 { score / best } else { 1.0 }
}

/// Spreads similarities from 1 for the nearest to 0 for the furthest that was considered, since
/// every model has a range of its own.
pub fn rescaled(neighbours: &[Neighbour]) -> impl Iterator<Item = Neighbour> {
    let similarity = |place| neighbours.get(place).map_or(0.0, |it: &Neighbour| it.similarity);
    let (best, floor) = (similarity(0), similarity(NEIGHBOURS - 1).max(LEAST_SIMILARITY));
    neighbours
        .iter()
        .filter(|it| it.similarity > LEAST_SIMILARITY)
        .map(move |it| Neighbour { similarity: share(it.similarity - floor, best - floor), ..*it })
}

/// Best first. With `only_reorders`, meaning adds no session that keywords did not find.
pub fn fuse_sessions(
    keywords: Vec<RankedSession>,
    neighbours: &[Neighbour],
    only_reorders: bool,
) -> Vec<RankedSession> {
    // Each session's nearest chunk, and its nearest that is not the summary.
    let mut nearest: HashMap<i64, (f32, Option<i64>)> = HashMap::new();
    for neighbour in rescaled(neighbours) {
        let (_, event) = nearest.entry(neighbour.session).or_insert((neighbour.similarity, None));
        *event = event.or(Some(neighbour.event).filter(|event| *event != 0));
    }
    let best = keywords.first().map_or(0.0, |found| found.score);
    let mut fused: Vec<RankedSession> = Vec::new();
    for found in keywords {
        let (meaning, event) = nearest.remove(&found.session).unwrap_or_default();
        let words = share(found.score, best);
        // An event that holds little of the query is a worse guide than the nearest in meaning.
        let is_by_words = only_reorders || found.closeness >= meaning / 2.0;
        let best_event =
            if is_by_words { found.best_event.or(event) } else { event.or(found.best_event) };
        fused.push(RankedSession { score: blend(words, meaning), best_event, ..found });
    }
    if !only_reorders {
        fused.extend(nearest.into_iter().map(|(session, (meaning, best_event))| RankedSession {
            session,
            score: blend(0.0, meaning),
            best_event,
            closeness: 0.0,
            shared_words: 0,
        }));
    }
    fused.sort_by(RankedSession::best_first);
    fused
}
