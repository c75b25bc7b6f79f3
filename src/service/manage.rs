//! Changing and deleting sessions.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::edit::{Edit, lock_of};
use super::ingest::tombstones;
use super::{Error, Result, Service, projects};
use crate::model::{Deleted, ProjectDeletion, Session, SessionPatch, limits, paths};
use crate::processing::facts::gist;
use crate::processing::redact_secrets;
use crate::store::{Change, ChangeKind, Namer, Place, SessionFilter, SessionRow};

impl Service {
    pub async fn update_session(&self, name: &str, patch: SessionPatch) -> Result<Session> {
        let (title, project) = (tidy("title", patch.title)?, tidy("project", patch.project)?);
        if project.as_deref() == Some("") {
            return Err(Error::Invalid(
                "project: give the name of the project to move it to".into(),
            ));
        }
        let found = self.find_session(name).await?;
        let mut edit = Edit::begin(&self.store, &self.settings).await?;
        let mut session = edit
            .hold(&found)
            .await?
            .ok_or_else(|| Error::NotFound(format!("Session {name} not found")))?;
        session.is_hidden = patch.hidden.unwrap_or(session.is_hidden);
        if let Some(title) = title {
            session.details.custom_title = Some(title).filter(|title| !title.is_empty());
        }
        edit.save(&mut session).await?;
        edit.changes.push(Change::of(session.num, ChangeKind::Heading));
        if project.is_some() {
            for subagent in subagents(&mut edit, std::slice::from_ref(&session)).await? {
                if let Some(mut subagent) = edit.hold(&subagent).await? {
                    pin(&mut edit, &mut subagent, project.clone()).await?;
                }
            }
            pin(&mut edit, &mut session, project).await?;
        }
        edit.commit().await?;
        self.indexer.nudge();
        Ok(session.into())
    }

    pub async fn delete_session(self: &Arc<Self>, name: &str) -> Result<Deleted> {
        self.delete(vec![self.find_session(name).await?]).await
    }

    pub async fn delete_project(self: &Arc<Self>, request: ProjectDeletion) -> Result<Deleted> {
        let name = &request.project;
        let mut db = self.store.read().await?;
        let places = Some(projects::ids(&projects::named(&mut db, name).await?));
        let mut sessions = db
            .sessions(&SessionFilter { places, ..SessionFilter::default() }, usize::MAX, 0)
            .await?;
        drop(db);
        let mut places: Vec<Place> = sessions.iter().map(|session| session.place.clone()).collect();
        places.sort_by_key(Place::id);
        places.dedup();
        // A root stands for its remote where that is known.
        let repository = |place: &Place| {
            let twin = places.iter().find(|other| {
                other.git_repo.is_some()
                    && other.repo_root.is_some()
                    && projects::is_same_project(place, other)
            });
            let own = place
                .git_repo
                .clone()
                .or(place.repo_root.as_ref().and(twin.and_then(|twin| twin.git_repo.clone())));
            own.or(place.repo_root.clone()).filter(|_| !place.is_pinned)
        };
        let repositories: BTreeSet<String> = places.iter().filter_map(repository).collect();
        if let Some(chosen) = &request.repository {
            let spellings = [Some(paths::normalise(chosen)), paths::normalise_remote(chosen)];
            sessions.retain(|session| {
                repository(&session.place).is_some_and(|own| spellings.contains(&Some(own)))
            });
        } else if repositories.len() > 1 {
            let list = Vec::from_iter(repositories).join(", ");
            return Err(Error::Conflict(format!(
                "project `{name}` is ambiguous: it covers {list}; give one of them as the repository"
            )));
        }
        if sessions.is_empty() {
            return Err(Error::NotFound(format!(
                "project `{name}` has no such sessions; `longhouse stats` lists the projects"
            )));
        }
        self.delete(sessions).await
    }

    /// Goes on to its end even if the caller stops waiting, since a second request would find
    /// nothing to delete.
    async fn delete(self: &Arc<Self>, sessions: Vec<SessionRow>) -> Result<Deleted> {
        let this = self.clone();
        let deleting = tokio::spawn(async move {
            let removed = this.remove(&sessions).await;
            let scrubbed = this.store.scrub().await.map_err(Error::from);
            let cleaned =
                scrubbed.and(this.indexer.catch_up().await).and(this.sync_memory_folder().await);
            let sessions_deleted = removed?;
            cleaned.map_err(|error| {
                anyhow::anyhow!("it is deleted, but traces may stay until the next delete: {error}")
            })?;
            Ok(Deleted { sessions_deleted })
        });
        deleting.await.map_err(anyhow::Error::from)?
    }

    /// A few at a time, because Postgres has room for only so many locks.
    async fn remove(&self, sessions: &[SessionRow]) -> Result<u64> {
        let mut removed = BTreeSet::new();
        for some in sessions.chunks(256) {
            let mut edit = Edit::begin(&self.store, &self.settings).await?;
            let locks = |sessions: &[SessionRow]| {
                sessions.iter().map(|session| lock_of(session.id)).collect()
            };
            edit.db.lock(locks(some)).await?;
            let all = [some, &subagents(&mut edit, some).await?].concat();
            edit.db.lock(locks(&all[some.len()..])).await?;
            let nums: Vec<i64> = all.iter().map(|session| session.num).collect();
            edit.db
                .remove_sessions(&nums, &all.iter().flat_map(tombstones).collect::<Vec<_>>())
                .await?;
            edit.changes.extend(nums.iter().map(|num| Change::of(*num, ChangeKind::Deleted)));
            for family in all.iter().filter_map(|session| session.family).collect::<BTreeSet<_>>() {
                edit.share_out(family, None).await?;
            }
            edit.commit().await?;
            self.forget_vectors(&nums);
            removed.extend(nums);
        }
        Ok(removed.len() as u64)
    }
}

/// Those of these sessions, at any depth, that are not among them.
async fn subagents(edit: &mut Edit<'_>, sessions: &[SessionRow]) -> Result<Vec<SessionRow>> {
    let mut seen: BTreeSet<i64> = sessions.iter().map(|session| session.num).collect();
    let mut parents: Vec<_> = sessions.iter().map(|session| session.id).collect();
    let mut found = Vec::new();
    while !parents.is_empty() {
        let some = parents.split_off(parents.len().saturating_sub(512));
        for child in edit
            .db
            .sessions(
                &SessionFilter { parents: Some(some), ..SessionFilter::default() },
                usize::MAX,
                0,
            )
            .await?
        {
            if child.is_agent && seen.insert(child.num) {
                parents.push(child.id);
                found.push(child);
            }
        }
    }
    Ok(found)
}

fn tidy(field: &str, text: Option<String>) -> Result<Option<String>> {
    if text.as_ref().is_some_and(|text| text.len() > limits::NAME_BYTES) {
        return Err(Error::Invalid(format!("{field}: the limit is {} bytes", limits::NAME_BYTES)));
    }
    Ok(text.map(|text| gist::one_line(&redact_secrets(&text))))
}

async fn pin(edit: &mut Edit<'_>, session: &mut SessionRow, project: Option<String>) -> Result<()> {
    let place = Place { project, is_pinned: true, ..session.place.clone() };
    session.details.named_by = Some(Namer::Person);
    edit.move_session(session, place).await
}
