//! The hashes by which places that may be one project find each other. They are stored.

use unicode_normalization::UnicodeNormalization;

use crate::model::paths;
use crate::store::{Mark, Place, hash_of};

fn mark(kind: &str, text: &str) -> Mark {
    Mark(hash_of(&[kind, &String::from_iter(text.to_lowercase().nfc())]))
}

pub fn name(name: &str) -> Mark {
    mark("name", name)
}

/// A remote on disk is the folder that was cloned.
pub fn remote(remote: &str) -> Mark {
    if paths::is_absolute(remote) { folder(remote) } else { mark("remote", remote) }
}

/// On any device.
pub fn folder(folder: &str) -> Mark {
    mark("folder", folder)
}

pub fn pinned(name: &str) -> Mark {
    mark("pinned", name)
}

/// What a merge holds the place by: the surest thing that is known of it.
pub fn identity(place: &Place) -> Option<Mark> {
    match (&place.git_repo, place.tree()) {
        _ if place.is_pinned => place.name.as_deref().map(pinned),
        (Some(url), _) => Some(remote(url)),
        (None, Some(tree)) => {
            let device = place.device_id.as_deref().map(super::host).unwrap_or_default();
            Some(Mark(hash_of(&["tree", device, tree])))
        }
        (None, None) => place.name.as_deref().map(|name| mark("only name", name)),
    }
}

pub fn all(place: &Place) -> Vec<Mark> {
    let mut marks = Vec::from_iter(identity(place));
    marks.extend(super::naming::own_name(place).map(name));
    // A pinned place keeps its root, so that sessions inside it still find that.
    marks.extend(place.tree().map(folder));
    marks.extend(place.git_repo.as_deref().map(remote));
    marks.extend(place.repo_instance.as_deref().map(|instance| mark("instance", instance)));
    marks.extend(place.worktree_of.as_deref().map(folder));
    marks.extend(place.worktree_of.as_deref().and_then(paths::last_part).map(name));
    marks
}
