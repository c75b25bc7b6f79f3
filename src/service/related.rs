//! The sessions around one: its family, and those near it in time.

use chrono::TimeDelta;

use super::{Result, Service, projects};
use crate::model::{Related, Session, Span};
use crate::store::{SessionFilter, SessionRow};

const RELATED: usize = 5;

impl Service {
    /// A session's parent, and its subagents and forks.
    pub async fn family(&self, session: &SessionRow) -> Result<(Option<Session>, Vec<Session>)> {
        let mut db = self.store.read().await?;
        let parent = match session.parent_id.as_ref().and_then(|id| id.parse().ok()) {
            Some(id) => db.session_with_id(id).await?,
            None => None,
        };
        let children = db
            .sessions(
                &SessionFilter { parents: Some(vec![session.id]), ..SessionFilter::default() },
                200,
                0,
            )
            .await?;
        Ok((parent.map(Session::from), children.into_iter().map(Session::from).collect()))
    }

    pub async fn related(&self, name: &str) -> Result<Related> {
        let session = self.find_session(name).await?;
        let (parent, children) = self.family(&session).await?;
        let mut db = self.store.read().await?;
        let places = projects::ids(&projects::places_of(&mut db, &session.place).await?);
        let day = TimeDelta::hours(12);
        let around =
            Span { since: Some(session.started_at - day), until: Some(session.ended_at + day) };
        let mut lists = Vec::new();
        for (places, active) in [(Some(places.clone()), Span::default()), (None, around)] {
            let mut times = db
                .session_times(&SessionFilter { places, active, ..SessionFilter::real() })
                .await?;
            times.sort_by_key(|(_, at)| (*at - session.ended_at).abs());
            let nearest = times
                .iter()
                .map(|(num, _)| *num)
                .filter(|num| *num != session.num)
                .take(10 * RELATED);
            let mut rows: Vec<_> = db.sessions_numbered(nearest).await?.into_values().collect();
            rows.sort_by_key(|row| (row.ended_at - session.ended_at).abs());
            lists.push(rows);
        }
        let mut list = |is_inside: bool| {
            let rows = lists
                .remove(0)
                .into_iter()
                .filter(|row| places.contains(&row.place.id()) == is_inside);
            rows.take(RELATED).map(Session::from).collect()
        };
        Ok(Related { parent, children, same_project: list(true), same_day: list(false) })
    }
}
