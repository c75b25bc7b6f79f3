//! Finds the session that a person names.

use super::Archive;
use crate::agents::SUBAGENT_PREFIX;
use crate::model::{Session, SessionId};
use crate::store::{SessionFilter, SessionRow};
use crate::wire::{Error, Result, too_short_for_deletion};

impl Archive {
    pub async fn session(&self, name: &str) -> Result<Session> {
        let session = self.find_session(name).await?;
        let parent = match session.parent_id.filter(|_| session.is_subagent) {
            Some(id) => self.store.read().await?.session_with_id(id).await?,
            None => None,
        };
        let mut calls = parent.into_iter().flat_map(|parent| parent.details.0.subagent_calls);
        let call = calls.find(|call| Some(&call.subagent) == session.own_id.as_ref());
        let damaged = self.store.known_damage().await?.contains(&session.num);
        Ok(Session { parent_call_id: call.map(|call| call.call_id), damaged, ..session.into() })
    }

    /// By id, a unique start or end of it, the agent's own id, or source path.
    pub async fn find_session(&self, name: &str) -> Result<SessionRow> {
        let mut db = self.store.read().await?;
        let name = name.trim();
        if let Ok(id) = name.parse::<SessionId>()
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

    pub(super) async fn find_session_to_delete(&self, name: &str) -> Result<SessionRow> {
        self.find_session(name).await.map_err(|error| match error {
            Error::Conflict(_) => too_short_for_deletion(name).unwrap_or(error),
            other => other,
        })
    }

    /// Of a log that holds several sessions, the one that has this line.
    pub async fn find_session_at(&self, name: &str, line: Option<u32>) -> Result<SessionRow> {
        let found = self.find_session(name).await;
        let (Err(Error::Conflict(_)), Some(line)) = (&found, line) else { return found };
        let mut db = self.store.read().await?;
        let of_log =
            SessionFilter { source_path: Some(name.trim().to_owned()), ..SessionFilter::default() };
        let reached = db.lines_reached(&of_log, line).await?;
        match reached.chunk_by(|one, next| one.line == next.line).next() {
            Some([only]) => db.session(only.session).await?.map_or(found, Ok),
            _ => found,
        }
    }
}
