//! What projects are called. Those that share a name are told apart by their remotes or folders.

use std::collections::HashMap;

use super::{host, marks};
use crate::model::{PlaceId, Timestamp, paths};
use crate::store::{Merge, Place, PlaceRow};

pub fn own_name(place: &Place) -> Option<&str> {
    place.name.as_deref().or_else(|| paths::last_part(place.git_repo.as_deref()?))
}

/// Why a place's name should be its project's. Earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    is_kept_by_merge: bool,
    is_main_folder: bool,
    is_remotes_name: bool,
    is_roots_name: bool,
    last_active: Option<Timestamp>,
    id: PlaceId,
}

/// The place that gives a project its name.
pub fn namer<'a>(
    places: impl IntoIterator<Item = &'a PlaceRow>,
    merges: &[Merge],
) -> Option<&'a Place> {
    let places = Vec::from_iter(places);
    let identities = Vec::from_iter(places.iter().filter_map(|row| marks::identity(&row.place)));
    let kept =
        merges.iter().filter(|merge| identities.contains(&merge.mark)).find_map(|merge| merge.name);
    let standing = |row: &&PlaceRow| {
        let (place, name) = (&row.place, own_name(&row.place).map(marks::name));
        let ends_so = |path: Option<&str>| path.and_then(paths::last_part).map(marks::name) == name;
        Standing {
            is_kept_by_merge: kept.is_some() && name == kept,
            is_main_folder: !place.is_pinned && place.worktree_of.is_none(),
            is_remotes_name: ends_so(place.git_repo.as_deref()),
            is_roots_name: ends_so(place.repo_root.as_deref()),
            last_active: row.last_active,
            id: row.id,
        }
    };
    places.into_iter().max_by_key(standing).map(|row| &row.place)
}

/// A name for each group, no two alike.
pub fn names(groups: &[Vec<&PlaceRow>], merges: &[Merge]) -> Vec<String> {
    let claims = Vec::from_iter(groups.iter().map(|group| Claim::of(group, merges)));
    let mut uses = HashMap::<String, usize>::new();
    for name in claims.iter().flat_map(Claim::choices) {
        *uses.entry(name.to_lowercase()).or_default() += 1;
    }
    let mut taken = HashMap::<String, usize>::new();
    let name = |claim: &Claim| {
        let is_free = |name: &String| uses[&name.to_lowercase()] == 1;
        // Two that had one folder in turn are told apart by a number.
        let fallback = || claim.choices().nth(1).unwrap_or_else(|| claim.name.to_owned());
        let name = claim.choices().find(is_free).unwrap_or_else(fallback);
        match taken.entry(name.to_lowercase()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            count => format!("{name} ({count})"),
        }
    };
    claims.iter().map(name).collect()
}

struct Claim<'a> {
    name: &'a str,
    /// The parts of its remote, else its device and the parts of its folder.
    address: Vec<&'a str>,
    /// A person or a rule chose the name.
    is_chosen: bool,
}

impl<'a> Claim<'a> {
    fn of(group: &[&'a PlaceRow], merges: &[Merge]) -> Self {
        let namer = namer(group.iter().copied(), merges);
        let others = group.iter().rev().map(|row| &row.place);
        let mut places = namer.into_iter().chain(others).filter(|place| !place.is_pinned);
        let parts = |path: &'a str| path.split(['/', '\\']).filter(|part| !part.is_empty());
        let remote = places.clone().find_map(|place| place.git_repo.as_deref());
        let address = remote.map(|remote| parts(remote).collect()).or_else(|| {
            places.find_map(|place| {
                let device = place.device_id.as_deref().map(host);
                Some(device.into_iter().chain(parts(place.tree()?)).collect())
            })
        });
        Self {
            name: namer.and_then(own_name).unwrap_or_default(),
            is_chosen: address.is_none() && group.iter().any(|row| row.place.is_pinned),
            address: address.unwrap_or_default(),
        }
    }

    /// Shortest first: `api`, `acme/api`, `example.com/acme/api`.
    fn choices(&self) -> impl Iterator<Item = String> {
        let starts = (0..self.address.len().saturating_sub(1)).rev();
        let longer = starts.map(|start| self.address[start..].join("/"));
        let unplaced = (self.address.len() < 2 && !self.is_chosen)
            .then(|| format!("{} (unplaced)", self.name));
        [self.name.to_owned()].into_iter().chain(longer).chain(unplaced)
    }
}
