//! Which project a session belongs to.

use super::Edit;
use crate::model::{Upload, paths};
use crate::store::{Place, SessionFilter, SessionRow};
use crate::wire::Result;

impl Edit<'_> {
    /// Where the upload does not name the repository, it is inferred from those already known.
    pub(in crate::archive) async fn place_for(&mut self, upload: &Upload) -> Result<Place> {
        let cwd = upload.cwd.as_deref();
        let mut place = Place {
            project: upload.project.clone(),
            is_pinned: upload.project_pinned && upload.project.is_some(),
            git_repo: upload.git_repo.clone(),
            repo_root: upload
                .repo_root
                .clone()
                .or(cwd.and_then(paths::worktree_root).map(str::to_owned)),
            device_id: upload.device_id.clone(),
        };
        if upload.repo_root.is_none() {
            let folders =
                cwd.into_iter().flat_map(paths::ancestors).filter(|folder| !paths::is_home(folder));
            let mut known = self.db.places_rooted_at(folders.collect(), &place.device_id).await?;
            known.retain(|known| agrees(&place, known));
            if known.is_empty() && place.git_repo.is_some() {
                known = self
                    .db
                    .places_like(&Place { git_repo: place.git_repo.clone(), ..Place::default() })
                    .await?;
                known.retain(|known| {
                    known.repo_root.is_some() && known.device_id == place.device_id
                });
            }
            if let Some(known) = known.into_iter().max_by_key(|known| {
                (known.repo_root.as_ref().map(String::len), known.git_repo.clone())
            }) {
                (place.repo_root, place.git_repo) =
                    (known.repo_root, place.git_repo.or(known.git_repo));
            }
        }
        if place.project.is_none() {
            place.project = match (&place.repo_root, cwd) {
                (Some(root), _) => paths::last_part(root).map(str::to_owned),
                (None, Some(cwd)) => self.name_for_lost_folder(cwd, &place, upload).await?,
                (None, None) => None,
            };
        }
        Ok(place)
    }

    /// With no root to go by, a repository's sessions take the name that its remote confirms, else
    /// that of the outermost folder in which one of them took place.
    async fn name_for_lost_folder(
        &mut self,
        cwd: &str,
        place: &Place,
        upload: &Upload,
    ) -> Result<Option<String>> {
        let own = paths::last_part(cwd).map(str::to_owned);
        if let Some(name) = place.git_repo.as_deref().and_then(|remote| name_in_path(remote, cwd)) {
            return Ok(Some(name.to_owned()));
        }
        if upload.git_branch.is_none() || paths::is_home(cwd) {
            return Ok(own);
        }
        let is_kin = |other: &SessionRow| {
            let is_lost = other.place.repo_root.is_none()
                && !other.place.is_pinned
                && other.details.given_project.is_none();
            is_lost
                && other.details.git_branch.is_some()
                && other.place.device_id == place.device_id
                && agrees(&other.place, place)
        };
        for folder in paths::ancestors(cwd)
            .filter(|folder| !paths::is_home(folder))
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            if let Some(outer) = self.db.sessions_in(folder).await?.into_iter().find(is_kin) {
                return Ok(outer.place.project);
            }
        }
        let inside = SessionFilter { folder: Some(cwd.to_owned()), ..SessionFilter::default() };
        for inner in self.db.sessions(&inside, usize::MAX, 0).await?.into_iter().filter(is_kin) {
            if let Some(mut inner) =
                self.hold(&inner).await?.filter(|inner| inner.place.project != own)
            {
                let renamed = Place { project: own.clone(), ..inner.place.clone() };
                self.move_session(&mut inner, renamed).await?;
            }
        }
        Ok(own)
    }

    /// Gives a repository that is new here the earlier sessions inside it, so that the order of
    /// import does not matter.
    pub(in crate::archive) async fn adopt_orphans(&mut self, place: &Place) -> Result<()> {
        let Some(root) = place.repo_root.as_deref().filter(|root| !paths::is_home(root)) else {
            return Ok(());
        };
        if !self.db.places_rooted_at(vec![root], &place.device_id).await?.is_empty() {
            return Ok(());
        }
        let is_orphan = |known: &Place| {
            known.repo_root.is_none() && known.device_id == place.device_id && agrees(known, place)
        };
        let places =
            self.db.places().await?.into_iter().filter(is_orphan).map(|known| known.id()).collect();
        let inside = SessionFilter {
            places: Some(places),
            folder: Some(root.to_owned()),
            ..SessionFilter::default()
        };
        for orphan in self.db.sessions(&inside, usize::MAX, 0).await? {
            let Some(mut orphan) = self.hold(&orphan).await? else { continue };
            let keeps_name = orphan.place.is_pinned || orphan.details.given_project.is_some();
            let new = Place {
                project: if keeps_name {
                    orphan.place.project.clone()
                } else {
                    paths::last_part(root).map(str::to_owned)
                },
                git_repo: orphan.place.git_repo.clone().or(place.git_repo.clone()),
                repo_root: Some(root.to_owned()),
                ..orphan.place.clone()
            };
            self.move_session(&mut orphan, new).await?;
        }
        Ok(())
    }

    pub(in crate::archive) async fn move_session(
        &mut self,
        session: &mut SessionRow,
        place: Place,
    ) -> Result<()> {
        session.place = place;
        self.db.add_place(&session.place).await?;
        self.db.save_session(session).await?;
        self.db.move_decisions(session).await?;
        self.reindex(session.num).await
    }
}

fn agrees(one: &Place, other: &Place) -> bool {
    one.git_repo.is_none() || other.git_repo.is_none() || one.git_repo == other.git_repo
}

/// The repository's name, if a folder of the path has it, alone or before a dash as worktrees do.
fn name_in_path<'a>(remote: &str, path: &'a str) -> Option<&'a str> {
    let name = paths::last_part(remote)?;
    path.split(['/', '\\']).find_map(|folder| {
        let (start, rest) = folder.split_at_checked(name.len())?;
        (start.eq_ignore_ascii_case(name) && (rest.is_empty() || rest.starts_with('-')))
            .then_some(start)
    })
}
