//! Projects that may be one, though nothing proves it.

use std::collections::{BTreeMap, HashMap};

use super::naming::own_name;
use super::{Project, is_same_device};
use crate::model::{ProjectId, paths};
use crate::store::Place;
use crate::wire::{Likeness, Twin};

/// What more projects than this share, such as a name like `repo`, says nothing.
const MOST_SHARERS: usize = 16;

/// For each project, those that it may be one with.
pub fn twins(projects: &[Project]) -> HashMap<ProjectId, Vec<Twin>> {
    let mut sharers = BTreeMap::<_, Vec<_>>::new();
    for project in projects {
        for place in project.own_places() {
            for clue in clues(place) {
                sharers.entry(clue).or_default().push((project, place));
            }
        }
    }
    let mut twins = HashMap::<_, Vec<Twin>>::new();
    for ((likeness, clue), sharers) in sharers {
        if sharers.chunk_by(|one, next| one.0.id == next.0.id).count() > MOST_SHARERS {
            continue;
        }
        for (project, place) in &sharers {
            for (other, theirs) in sharers.iter().filter(|(other, _)| other.id != project.id) {
                let is_near =
                    is_same_device(place.device_id.as_deref(), theirs.device_id.as_deref());
                let is_likely = match likeness {
                    Likeness::SameFolder => is_near,
                    Likeness::SameFirstCommit | Likeness::SimilarRemote => true,
                    Likeness::SameName => !(has_remote(project) && has_remote(other)),
                    Likeness::Worktree => {
                        let is_main = |place: &Place| place.tree() == Some(&clue);
                        let lost = if is_main(place) { other } else { project };
                        is_near
                            && is_main(place) != is_main(theirs)
                            && !lost.own_places().any(Place::is_repository)
                    }
                };
                let known = twins.entry(project.id).or_default();
                if is_likely && known.iter().all(|twin| twin.name != other.name) {
                    known.push(Twin { name: other.name.clone(), likeness });
                }
            }
        }
    }
    twins
}

fn clues(place: &Place) -> Vec<(Likeness, String)> {
    let mut clues = Vec::new();
    let mut add = |likeness, clue: &str| clues.push((likeness, clue.to_owned()));
    own_name(place).inspect(|name| add(Likeness::SameName, &name.to_lowercase()));
    place.first_commit.as_ref().inspect(|commit| add(Likeness::SameFirstCommit, commit));
    if let Some(remote) = &place.git_repo {
        // Hosts have aliases, and some put a word of their own before the name over HTTP.
        let ends = remote.rsplit('/').filter(|part| !part.starts_with('_')).take(2);
        add(Likeness::SimilarRemote, &Vec::from_iter(ends).join("/"));
    }
    if let Some(tree) = place.tree() {
        add(Likeness::SameFolder, tree);
        add(Likeness::Worktree, tree);
    }
    let beside = place.folder.iter().flat_map(|folder| paths::namesakes_beside(folder));
    beside.for_each(|main| add(Likeness::Worktree, main));
    clues
}

fn has_remote(project: &Project) -> bool {
    project.own_places().any(|place| place.git_repo.is_some())
}
