//! Older sessions that dealt with something like the work at hand. Silence is better than noise.

use crate::model::BriefingQuery;
use crate::search::{Filter, Query, RankedSession};
use crate::service::episodes::Episode;
use crate::service::{Result, Service, blocking};

const SHOWN: usize = 2;
const SOUGHT_BYTES: usize = 2000;
/// One message must hold this share of the query's weight, in at least so many words.
const CLOSENESS: f32 = 0.7;
const SHARED_WORDS: u32 = 3;

/// The query; else, if asked for, the branch's name and the latest open work.
pub fn sought(query: &BriefingQuery, episodes: &[Episode]) -> Option<String> {
    let text = query.query.clone().or_else(|| {
        let branch = query
            .branch
            .as_deref()
            .and_then(|branch| branch.rsplit('/').next())
            .filter(|name| name.contains(['-', '_']));
        let facts = episodes.first().map(|episode| &episode.facts);
        let open = facts
            .and_then(|facts| facts.conversation.open_request().or(facts.work.open_items().next()));
        branch.or(open).filter(|_| query.similar).map(str::to_owned)
    })?;
    Some(text[..text.floor_char_boundary(SOUGHT_BYTES)].to_owned())
        .filter(|text| !text.trim().is_empty())
}

impl Service {
    pub(super) async fn similar_work(
        &self,
        text: &str,
        places: Vec<i64>,
        known: &[i64],
    ) -> Result<Vec<Episode>> {
        let Some(index) = self.indexer.quick_view().await? else { return Ok(Vec::new()) };
        let filter = Filter {
            places: (!self.settings.briefing.similar_across_projects).then_some(places),
            ..Filter::default()
        };
        let query = Query::plain(text);
        let ranking = blocking(move || Ok(index.rank_sessions(&query, &filter, false)?))
            .await
            .unwrap_or_default();
        let is_strong = |found: &&RankedSession| {
            found.closeness >= CLOSENESS
                && found.shared_words >= SHARED_WORDS
                && !known.contains(&found.session)
        };
        let strong: Vec<i64> =
            ranking.sessions.iter().filter(is_strong).take(10).map(|found| found.session).collect();
        let mut db = self.store.read().await?;
        let mut rows = db.sessions_numbered(strong.clone()).await?;
        let sessions = strong
            .iter()
            .filter_map(|num| rows.remove(num))
            .filter(|session| !session.is_agent && !session.is_trivial && self.may_brief(session));
        let sessions = sessions.take(SHOWN).collect();
        self.episodes(&mut db, sessions).await
    }
}
