//! Which project a session or a request is about, and who may see it.

mod tokens;

pub use self::tokens::{Tokens, is_same_secret, new_secret};
use crate::model::{PlaceId, paths};
use crate::settings::{Settings, Verdict};
use crate::store::{Db, Place, SessionFilter, SessionRow, Store};
use crate::wire::{Error, FolderList, ProjectList, ProjectQuery, Result, given};

/// What reports call the project of a session that has none.
pub const NO_PROJECT: &str = "Unspecified";

pub struct Projects {
    store: Store,
}

impl Projects {
    pub fn new(store: Store) -> Self {
        Self { store }
    }

    pub async fn list(&self) -> Result<ProjectList> {
        Ok(ProjectList { projects: self.store.read().await?.projects().await? })
    }

    pub async fn folders(&self, device: &str) -> Result<FolderList> {
        Ok(FolderList { folders: self.store.read().await?.folders(device).await? })
    }
}

/// The Python Longhouse's shipper puts `shipper-` before the host's name.
pub fn is_same_device(one: Option<&str>, other: Option<&str>) -> bool {
    one.zip(other).is_none_or(|(one, other)| {
        one.trim_start_matches("shipper-") == other.trim_start_matches("shipper-")
    })
}

fn is_same_name(one: &Place, other: &Place) -> bool {
    one.project
        .as_ref()
        .zip(other.project.as_ref())
        .is_some_and(|(one, other)| one.eq_ignore_ascii_case(other))
}

fn has_repository(place: &Place) -> bool {
    place.git_repo.is_some() || place.repo_root.is_some()
}

pub fn is_same_project(one: &Place, other: &Place) -> bool {
    if one.is_pinned || other.is_pinned || !has_repository(one) || !has_repository(other) {
        return is_same_name(one, other);
    }
    match (&one.git_repo, &other.git_repo) {
        (Some(one), Some(other)) => one == other,
        _ => {
            let roots = one.repo_root.as_ref().zip(other.repo_root.as_ref());
            roots.is_some_and(|(one, other)| paths::is_same(one, other))
                && is_same_device(one.device_id.as_deref(), other.device_id.as_deref())
        }
    }
}

pub async fn places_of(db: &mut Db, project: &Place) -> Result<Vec<Place>> {
    let mut places = db.places_like(project).await?;
    places.retain(|place| is_same_project(project, place));
    Ok(places)
}

pub fn ids(places: &[Place]) -> Vec<PlaceId> {
    places.iter().map(Place::id).collect()
}

/// The places with this name, in any letter case if none has it in this one.
pub async fn named(db: &mut Db, name: &str) -> Result<Vec<Place>> {
    let places =
        db.places_like(&Place { project: Some(name.to_owned()), ..Place::default() }).await?;
    let (exact, others): (Vec<_>, Vec<_>) =
        places.into_iter().partition(|place| place.project.as_deref() == Some(name));
    Ok(if exact.is_empty() { others } else { exact })
}

/// The places that reports show under this name.
pub async fn listed_as(db: &mut Db, name: &str) -> Result<Vec<Place>> {
    let mut places = named(db, name).await?;
    if name.eq_ignore_ascii_case(NO_PROJECT) {
        places.extend(db.places().await?.into_iter().filter(|place| place.project.is_none()));
    }
    Ok(places)
}

/// For a filter: no name is no condition.
pub async fn filter_named(db: &mut Db, name: Option<&str>) -> Result<Option<Vec<PlaceId>>> {
    let Some(name) = name.filter(|name| !name.is_empty()) else { return Ok(None) };
    Ok(Some(ids(&listed_as(db, name).await?)))
}

/// The project that a briefing, a decision log or a heatmap is about.
pub async fn resolve(db: &mut Db, query: &ProjectQuery) -> Result<Vec<Place>> {
    let mut asked = Place {
        project: given(&query.project).map(str::to_owned),
        is_pinned: false,
        git_repo: query.git_repo.as_deref().and_then(paths::normalise_remote),
        repo_root: given(&query.root).map(paths::normalise),
        device_id: given(&query.device_id).map(str::to_owned),
    };
    if has_repository(&asked) {
        asked.project = asked.project.or(asked
            .repo_root
            .as_deref()
            .and_then(paths::last_part)
            .map(str::to_owned));
        return places_of(db, &asked).await;
    }
    let Some(name) = &asked.project else {
        // A remote that cannot be read is like any other that no session has.
        if given(&query.git_repo).is_some() {
            return Ok(Vec::new());
        }
        return Err(Error::Invalid(
            "project: name a project, or give its `git_repo` or `root`".into(),
        ));
    };
    let mut places = named(db, name).await?;
    if places.is_empty() {
        let in_folder =
            SessionFilter { folder_name: Some(name.clone()), ..SessionFilter::default() };
        let Some(session) = db.sessions(&in_folder, 1, 0).await?.pop() else { return Ok(places) };
        return places_of(db, &session.place).await;
    }
    let mut remotes: Vec<_> =
        places.iter().filter(|place| place.git_repo.is_some() && !place.is_pinned).collect();
    if remotes.iter().any(|place| place.git_repo != remotes[0].git_repo) {
        let mut latest = (None, None);
        for place in remotes.drain(..) {
            latest = latest.max((db.last_activity_at(place).await?, place.git_repo.clone()));
        }
        let roots_of_others: Vec<_> =
            (places.iter().filter(|place| place.git_repo.is_some() && place.git_repo != latest.1))
                .filter_map(|place| place.repo_root.clone())
                .collect();
        places.retain(|place| match &place.git_repo {
            _ if place.is_pinned => true,
            Some(_) => place.git_repo == latest.1,
            None => place.repo_root.as_ref().is_none_or(|root| !roots_of_others.contains(root)),
        });
    }
    Ok(places)
}

/// What the rules say of a stored session.
pub fn verdict<'a>(settings: &'a Settings, session: &SessionRow) -> Verdict<'a> {
    let place = &session.place;
    settings.verdict(session.cwd.as_deref(), place.repo_root.as_deref(), place.project.as_deref())
}
