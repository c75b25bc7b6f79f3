//! Which session an upload belongs to.

use super::Prepared;
use crate::agents::SUBAGENT_PREFIX;
use crate::model::{Timestamp, session_id};
use crate::service::edit::{Edit, lock_of};
use crate::store::{Details, Json, SessionFilter, SessionRow, hash_of};
use crate::wire::{Error, Result, Scope};

/// Every name under which a later upload of this session could come.
pub fn tombstones(session: &SessionRow) -> Vec<i64> {
    let own = session.own_id.as_deref();
    // A subagent's own id is not unique, so it turns away only that subagent's subagents.
    let by_itself = own.filter(|_| !session.is_agent || session.parent_id.is_none());
    let names = [
        by_itself.map(|own| own_name(&session.provider, own)),
        own.map(|own| parent_name(&session.provider, own)),
    ];
    names.into_iter().flatten().chain([lock_of(session.id)]).collect()
}

fn parent_name(provider: &str, own_id: &str) -> i64 {
    !own_name(provider, own_id)
}

fn own_name(provider: &str, own_id: &str) -> i64 {
    hash_of(&[provider, own_id.trim_start_matches(SUBAGENT_PREFIX)])
}

impl Edit<'_> {
    /// The session, locked; a new one has no number yet. `None` if the upload is to be dropped.
    pub(super) async fn session_for(&mut self, upload: &Prepared) -> Result<Option<SessionRow>> {
        if upload.is_bare || upload.is_excluded {
            return Ok(None);
        }
        let header = &upload.header;
        let own = header.provider_session_id.as_deref().map(|own| own_name(&header.provider, own));
        let mut names: Vec<i64> = [Some(lock_of(upload.id)), own].into_iter().flatten().collect();
        // A fork and its parent must see each other's records, so they go one at a time.
        let kin = header.log_started_at.map(|_| {
            hash_of(&["kin", &header.provider, header.cwd.as_deref().unwrap_or_default()])
        });
        self.db.lock(names.iter().copied().chain(kin).collect()).await?;

        let mut known = self.db.session_with_id(upload.id).await?;
        if known.is_none()
            && let Some(twin) = self.twin(upload).await?
        {
            known = self.hold(&twin).await?;
        }
        if let Some(session) = known {
            if session.details.owner != upload.caller.name && !upload.caller.may(Scope::Admin) {
                let advice = "was made under another token name; use a token of that name";
                return Err(Error::Forbidden(format!("session {} {advice}", upload.id)));
            }
            return Ok(Some(session));
        }
        let parent = header.parent_id.as_deref().filter(|_| header.is_sidechain);
        names.extend(parent.into_iter().flat_map(|parent| {
            [
                lock_of(session_id(&header.provider, None, parent)),
                parent_name(&header.provider, parent),
            ]
        }));
        if self.db.has_tombstone(names).await? {
            return Ok(None);
        }
        let started_at = header
            .started_at
            .or(header.log_started_at)
            .or(header.ended_at)
            .unwrap_or_else(Timestamp::now);
        Ok(Some(SessionRow {
            id: upload.id,
            provider: header.provider.clone(),
            started_at,
            ended_at: header.ended_at.unwrap_or(started_at).max(started_at),
            is_trivial: true,
            details: Json(Details {
                owner: upload.caller.name.clone(),
                source_part: header.part,
                ..Details::default()
            }),
            ..SessionRow::default()
        }))
    }

    /// The session that the agent knows by the same id. A subagent's is unique only in its parent.
    async fn twin(&mut self, upload: &Prepared) -> Result<Option<SessionRow>> {
        let header = &upload.header;
        let Some(own) = header.provider_session_id.as_deref() else { return Ok(None) };
        let parent = self.parent_of(upload).await?;
        let other = match own.strip_prefix(SUBAGENT_PREFIX) {
            Some(bare) => Some(bare.to_owned()),
            None => header.is_sidechain.then(|| format!("{SUBAGENT_PREFIX}{own}")),
        };
        for own in [own.to_owned()].into_iter().chain(other) {
            let is_same = |known: &SessionRow| {
                !header.is_sidechain
                    || parent.is_none()
                    || known.parent_id.is_none()
                    || known.parent_id == parent
            };
            if let Some(twin) =
                self.known_as(&header.provider, own).await?.into_iter().find(is_same)
            {
                return Ok(Some(twin));
            }
        }
        Ok(None)
    }

    pub(super) async fn parent_of(&mut self, upload: &Prepared) -> Result<Option<String>> {
        let (provider, Some(parent)) = (&upload.header.provider, &upload.header.parent_id) else {
            return Ok(None);
        };
        let known = self.known_as(provider, parent.clone()).await?.pop().map(|known| known.id);
        let id = known.unwrap_or_else(|| session_id(provider, None, parent));
        Ok((id != upload.id).then(|| id.to_string()))
    }

    async fn known_as(&mut self, provider: &str, own_id: String) -> Result<Vec<SessionRow>> {
        let filter = SessionFilter {
            providers: Some(vec![provider.to_owned()]),
            own_id: Some(own_id),
            ..SessionFilter::default()
        };
        Ok(self.db.sessions(&filter, 1000, 0).await?)
    }
}
