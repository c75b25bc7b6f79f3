//! Finding and listing sessions.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use uuid::Uuid;

use super::semantic::Ranked;
use super::{Error, Result, Service, given, page_size, projects, providers};
use crate::agents::SUBAGENT_PREFIX;
use crate::model::{Session, Timestamp, paths};
use crate::search::RankedSession;
use crate::store::{Db, FeedPosition, SessionFilter, SessionRow};
use crate::wire::{SessionList, SessionOrder, SessionsQuery};

/// In a balanced order, a match this old counts half.
const HALF_LIFE_DAYS: f32 = 30.0;

/// Counting sessions reads them all, so counts are kept until the archive changes.
#[derive(Default)]
pub(super) struct Totals(Mutex<(FeedPosition, HashMap<String, u64>)>);

impl Totals {
    async fn count(&self, db: &mut Db, filter: &SessionFilter) -> Result<u64> {
        let (head, key) = (db.feed_head().await?, format!("{filter:?}"));
        let known = || {
            let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            if known.0 != head || known.1.len() > 256 {
                *known = (head, HashMap::new());
            }
            known
        };
        if let Some(total) = known().1.get(&key) {
            return Ok(*total);
        }
        let total = db.count_sessions(filter).await?;
        known().1.insert(key, total);
        Ok(total)
    }
}

impl Service {
    /// By id, a unique start or end of it, the agent's own id, or source path.
    pub async fn find_session(&self, name: &str) -> Result<SessionRow> {
        let mut db = self.store.read().await?;
        let name = name.trim();
        if let Ok(id) = Uuid::try_parse(name)
            && let Some(session) = db.session_with_id(id).await?
        {
            return Ok(session);
        }
        let is_id_part =
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
        let ways = [
            Some(SessionFilter { source_path: Some(name.to_owned()), ..SessionFilter::default() }),
            Some(SessionFilter { own_id: Some(name.to_owned()), ..SessionFilter::default() }),
            name.strip_prefix(SUBAGENT_PREFIX).map(|own| SessionFilter {
                own_id: Some(own.to_owned()),
                ..SessionFilter::default()
            }),
            is_id_part.then(|| SessionFilter {
                id_part: Some(name.to_lowercase()),
                ..SessionFilter::default()
            }),
        ];
        for way in ways.into_iter().flatten() {
            let mut found = db.sessions(&way, 5, 0).await?;
            if found.len() > 1 {
                let ids: Vec<_> = found.iter().map(|session| session.id.to_string()).collect();
                return Err(Error::Conflict(format!(
                    "`{name}` is ambiguous; name one of its sessions, such as {}",
                    ids.join(", ")
                )));
            }
            if let Some(session) = found.pop() {
                return Ok(session);
            }
        }
        Err(Error::NotFound(format!("Session {name} not found; `longhouse list` shows the ids")))
    }

    /// Of a log that holds several sessions, the one that has this line.
    pub(super) async fn find_session_at(
        &self,
        name: &str,
        line: Option<u32>,
    ) -> Result<SessionRow> {
        let found = self.find_session(name).await;
        let (Err(Error::Conflict(_)), Some(line)) = (&found, line) else { return found };
        let mut db = self.store.read().await?;
        let of_log =
            SessionFilter { source_path: Some(name.trim().to_owned()), ..SessionFilter::default() };
        let reached = db.lines_reached(&of_log, line).await?;
        match reached.chunk_by(|one, next| one.1 == next.1).next() {
            Some([(num, _)]) => db.session(*num).await?.map_or(found, Ok),
            _ => found,
        }
    }

    pub async fn sessions(&self, query: SessionsQuery) -> Result<SessionList> {
        let filter = self.session_filter(&query).await?;
        let (limit, offset) = (page_size(query.limit, 20), query.offset.unwrap_or(0) as usize);
        let words = query.query.as_deref().map(super::search::parse).transpose()?;
        let Some(words) = words.filter(|words| !words.is_everything()) else {
            let mut db = self.store.read().await?;
            let sessions =
                db.sessions(&filter, limit, offset).await?.into_iter().map(Session::from).collect();
            let total = self.totals.count(&mut db, &filter).await?;
            return Ok(SessionList { sessions, total, has_real_sessions: true, note: None });
        };
        let text = query.query.as_deref().unwrap_or_default();
        let Ranked { ranking, note, .. } =
            self.rank(text, words, &filter, query.mode.unwrap_or_default(), false).await?;
        let mut ranked = self.admitted(ranking.sessions, &filter).await?;
        let now = Timestamp::now();
        let faded = |(found, at): &(RankedSession, Timestamp)| {
            found.score / (1.0 + (now - *at).num_days().max(0) as f32 / HALF_LIFE_DAYS)
        };
        match query.sort.unwrap_or(SessionOrder::Relevance) {
            SessionOrder::Relevance => {}
            SessionOrder::Recency => ranked.sort_by_key(|(_, at)| std::cmp::Reverse(*at)),
            SessionOrder::Balanced => {
                ranked.sort_by(|one, other| faded(other).total_cmp(&faded(one)))
            }
        }
        let page: Vec<RankedSession> =
            ranked.iter().skip(offset).take(limit).map(|(found, _)| *found).collect();
        let mut db = self.store.read().await?;
        let mut rows = db.sessions_numbered(page.iter().map(|found| found.session)).await?;
        let events = db.events_with_ids(page.iter().filter_map(|found| found.best_event)).await?;
        let mut sessions = Vec::new();
        for (found, row) in
            page.iter().filter_map(|found| Some((found, rows.remove(&found.session)?)))
        {
            let event = events
                .iter()
                .find(|event| Some(event.order.id) == found.best_event)
                .map(|event| event.stored())
                .transpose()?;
            let text = event.as_ref().map_or_else(
                || row.summary.as_deref().unwrap_or(row.headline()).to_owned(),
                super::indexer::searchable_text,
            );
            sessions.push(Session {
                match_event_id: event.as_ref().map(|event| event.id),
                match_role: event.map(|event| event.role.to_string()),
                match_snippet: Some(ranking.highlighter.excerpt(&text).plain),
                match_score: Some(found.score),
                ..row.into()
            });
        }
        Ok(SessionList { sessions, total: ranked.len() as u64, has_real_sessions: true, note })
    }

    /// Those that pass the filter, in the same order, each with its last activity.
    pub(super) async fn admitted(
        &self,
        ranked: Vec<RankedSession>,
        filter: &SessionFilter,
    ) -> Result<Vec<(RankedSession, Timestamp)>> {
        let nums =
            (ranked.len() <= 4096).then(|| ranked.iter().map(|found| found.session).collect());
        let times = self
            .store
            .read()
            .await?
            .session_times(&SessionFilter { nums, ..filter.clone() })
            .await?;
        let times: HashMap<i64, Timestamp> = times.into_iter().collect();
        Ok(ranked
            .into_iter()
            .filter_map(|found| Some((found, *times.get(&found.session)?)))
            .collect())
    }

    async fn session_filter(&self, query: &SessionsQuery) -> Result<SessionFilter> {
        let mut places = None;
        if let Some(name) = given(&query.project) {
            let mut db = self.store.read().await?;
            let mut found = projects::listed_as(&mut db, name).await?;
            if found.is_empty() {
                found = db.places().await?;
                found.retain(|place| {
                    place
                        .project
                        .as_ref()
                        .is_some_and(|own| own.to_lowercase().contains(&name.to_lowercase()))
                });
            }
            places = Some(projects::ids(&found));
        }
        let span =
            self.zone(query.tz.as_deref())?.span(given(&query.since), given(&query.until))?;
        Ok(SessionFilter {
            places,
            providers: providers(given(&query.provider)),
            device_id: query.device_id.clone(),
            environment: query.environment.clone(),
            folder: given(&query.workspace).map(paths::normalise),
            active: span.within_days(query.days_back),
            without_agents: !query.include_agents && query.hide_autonomous != Some(false),
            without_promptless: query.hide_autonomous == Some(true),
            without_tests: !query.include_test && query.environment.is_none(),
            ..SessionFilter::default()
        })
    }
}
