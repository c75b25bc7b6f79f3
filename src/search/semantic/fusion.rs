//! One ranking out of two. Scores are fused, not places, so that a clear winner on either side
//! outweighs a near tie on the other.

use std::collections::HashMap;

use super::NEIGHBOURS;
use crate::model::SessionNum;
use crate::search::keywords::RankedSession;
use crate::store::{ChunkSource, Neighbour};

/// The share of a score that comes from the side that leads.
const LEAD: f32 = 0.6;
/// No model finds related texts less alike than this.
const LEAST_SIMILARITY: f32 = 0.1;

/// An event that holds less of the query is a worse guide than the nearest in meaning.
const TELLING_CLOSENESS: f32 = 0.5;

/// Turns a keyword score and a likeness from 0 to 1 into one score from 0 to 1.
#[derive(Clone, Copy)]
pub struct Blend {
    pub best_keyword_score: f32,
    /// Some event holds the whole query, as with a name or a pasted error. Keywords then lead,
    /// since the nearest chunk to such a query is often noise.
    pub is_literal: bool,
}

impl Blend {
    pub fn of(self, keyword_score: Option<f32>, likeness: f32) -> f32 {
        let words = keyword_score.map_or(0.0, |score| share(score, self.best_keyword_score));
        let weight = if self.is_literal { LEAD } else { 1.0 - LEAD };
        weight * words + (1.0 - weight) * likeness
    }
}

fn share(score: f32, best: f32) -> f32 {
    if best > 0.0 { (score / best).max(0.0) } else { 1.0 }
}

fn related(neighbours: &[Neighbour]) -> impl Iterator<Item = &Neighbour> {
    neighbours.iter().filter(|chunk| chunk.similarity > LEAST_SIMILARITY)
}

/// Spreads similarities from 1 for the nearest to 0 for the furthest, since every model has a range
/// of its own. If nothing further was left out, the furthest may be a good match too.
fn spread<K>(mut similarities: HashMap<K, f32>, neighbours: &[Neighbour]) -> HashMap<K, f32> {
    let best = similarities.values().copied().fold(f32::MIN, f32::max);
    let floor = match neighbours.len() {
        NEIGHBOURS.. => similarities.values().copied().fold(best, f32::min),
        _ => LEAST_SIMILARITY,
    };
    similarities.values_mut().for_each(|it| *it = share(*it - floor, best - floor));
    similarities
}

/// Each event's likeness, by its nearest chunk.
pub fn event_likeness(neighbours: &[Neighbour]) -> HashMap<ChunkSource, f32> {
    let mut nearest = HashMap::new();
    for chunk in related(neighbours) {
        nearest.entry(chunk.source).or_insert(chunk.similarity);
    }
    spread(nearest, neighbours)
}

/// Best first. A session is as alike as its nearest chunk and its whole are, on average. With
/// `only_reorders`, meaning adds no session that keywords did not find.
pub fn fuse_sessions(
    keywords: Vec<RankedSession>,
    neighbours: &[Neighbour],
    wholes: &HashMap<SessionNum, f32>,
    only_reorders: bool,
) -> Vec<RankedSession> {
    let (mut similarities, mut events) = (HashMap::new(), HashMap::new());
    for chunk in related(neighbours) {
        let whole = wholes.get(&chunk.session).unwrap_or(&chunk.similarity);
        similarities.entry(chunk.session).or_insert(chunk.similarity.midpoint(*whole));
        if let Some(event) = chunk.source.event() {
            events.entry(chunk.session).or_insert(event);
        }
    }
    let mut likenesses = spread(similarities, neighbours);
    let best = keywords.first().copied().unwrap_or_default();
    let blend = Blend { best_keyword_score: best.score, is_literal: best.is_literal };
    let mut fused: Vec<RankedSession> = Vec::new();
    for found in keywords {
        let likeness = likenesses.remove(&found.session).unwrap_or_default();
        let nearest = events.get(&found.session).copied();

        let best_event =
            match only_reorders || found.is_literal || found.closeness >= TELLING_CLOSENESS {
                true => found.best_event.or(nearest),
                false => nearest.or(found.best_event),
            };
        let score = blend.of(Some(found.score), likeness);
        fused.push(RankedSession { score, best_event, ..found });
    }
    if !only_reorders {
        fused.extend(likenesses.into_iter().map(|(session, likeness)| RankedSession {
            session,
            score: blend.of(None, likeness),
            best_event: events.get(&session).copied(),
            ..RankedSession::default()
        }));
    }
    fused.sort_by(RankedSession::best_first);
    fused
}
