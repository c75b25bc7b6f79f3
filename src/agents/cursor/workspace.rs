//! A transcript's working folder. Its project's folder is named after it, with dashes for all but
//! letters and digits, so `/a/b-c`, `/a/b.c` and `/a/b/c` have one name. A reading of that name
//! counts only if it is the one that the tools' paths, or else the disk, bear out.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::agents::files::{absolute_path, children, file_name};
use crate::model::{Action, paths};

/// Bounds the parser's state.
const MAX_READINGS: usize = 8;

/// The folders that fit the name and that a tool has worked in.
#[derive(Default, Serialize, Deserialize)]
pub struct Readings(Vec<String>);

impl Readings {
    pub fn note(&mut self, name: &str, action: Action) {
        let (path, is_file) = match action {
            Action::Edit(edit) => (edit.path, true),
            Action::Read { path } => (Some(path), true),
            Action::Search { folder, .. } | Action::Command { folder, .. } => (folder, false),
            _ => return,
        };
        let Some(path) = path.as_deref().and_then(absolute_path) else { return };
        let folders = paths::ancestors(&path).skip(usize::from(is_file));
        let fitting: Vec<&str> = folders.filter(|folder| fits(folder, name)).collect();
        // A folder whose own name has no letter or digit reads as the one above it does. Work
        // outside it rules it out.
        let is_known =
            |known: &[String], folder: &str| known.iter().any(|it| paths::is_same(it, folder));
        if let Some(outer) = fitting.last().filter(|outer| is_known(&self.0, outer)) {
            self.0.retain(|known| {
                paths::below(known, outer).is_none() || paths::below(&path, known).is_some()
            });
        } else if self.0.len() + fitting.len() <= MAX_READINGS {
            self.0.extend(fitting.into_iter().map(str::to_owned));
        }
    }

    pub fn folder(&self, name: &str) -> Option<String> {
        match self.0.as_slice() {
            [] => only(on_disk(name))?.to_str().map(paths::normalise),
            [folder] => Some(folder.clone()),
            several => only(several.iter().filter(|folder| Path::new(folder).is_dir())).cloned(),
        }
    }
}

fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

fn words(text: &str) -> Vec<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).collect()
}

fn fits(folder: &str, name: &str) -> bool {
    let [own, named] = [folder, name].map(|text| words(text).join("-"));
    let is_windows = !folder.starts_with('/');
    !named.is_empty() && (own == named || (is_windows && own.eq_ignore_ascii_case(&named)))
}

fn on_disk(name: &str) -> Vec<PathBuf> {
    match words(name).as_slice() {
        [] => Vec::new(),
        [drive, rest @ ..] if cfg!(windows) => below(Path::new(&format!("{drive}:\\")), rest),
        all => below(Path::new("/"), all),
    }
}

/// The folders under `folder` whose paths from there spell `wanted`.
fn below(folder: &Path, wanted: &[&str]) -> Vec<PathBuf> {
    if wanted.is_empty() {
        return Vec::from_iter(folder.is_dir().then(|| folder.to_owned()));
    }
    let within = |child: &PathBuf| {
        let own = Some(words(file_name(child))).filter(|own| !own.is_empty())?;
        let (start, rest) = wanted.split_at_checked(own.len())?;
        (start == own).then(|| below(child, rest))
    };
    children(folder).iter().filter_map(within).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder(name: &str, files: &[&str]) -> Option<String> {
        let mut readings = Readings::default();
        files.iter().for_each(|path| readings.note(name, Action::Read { path: (*path).into() }));
        readings.folder(name)
    }

    #[test]
    fn the_tools_paths_say_how_the_name_reads() {
        for (name, file, expected) in [
            ("no-such-b-c", "/no/such/b-c/src/x.rs", "/no/such/b-c"),
            ("no-such-b-c", "/no/such/b/c/x.rs", "/no/such/b/c"),
            ("no-such-a-b-c-v2", "/no/such/.a_b.c v2/x.rs", "/no/such/.a_b.c v2"),
            ("no-such-a_b", "/no/such/a_b/x.rs", "/no/such/a_b"),
            ("c-Users-dev-my-app", r"C:\Users\dev\my app\x.rs", r"C:\Users\dev\my app"),
            ("c-Users-dev-app", "/c:/Users/dev/app/x.rs", r"C:\Users\dev\app"),
        ] {
            assert_eq!(folder(name, &["/etc/hosts", "x.rs", file]).as_deref(), Some(expected));
        }
    }

    #[test]
    fn a_name_that_nothing_settles_gives_no_folder() {
        assert_eq!(folder("no-such-app", &["/no/such/application/x.rs"]), None);
        assert_eq!(folder("no-such-app-rs", &["/no/such/app.rs"]), None);
        assert_eq!(
            folder("no-such-b-c", &["/no/such/b-c/x", "/no/such/b/c/x", "/no/such/b-c/y"]),
            None
        );
        assert_eq!(folder("no-such", &["/no/such/潮/x"]), None);
        assert_eq!(folder("no-such", &["/no/such/潮/x", "/no/such/y"]).unwrap(), "/no/such");
    }

    #[cfg(unix)]
    #[test]
    fn else_the_one_folder_that_exists_is_taken() {
        let root = tempfile::TempDir::new().unwrap();
        let [dotted, nested] = ["b.c", "b/c"].map(|name| root.path().join(name));
        let name = words(dotted.to_str().unwrap()).join("-");
        std::fs::create_dir_all(&dotted).unwrap();
        assert_eq!(folder(&name, &[]).as_deref(), dotted.to_str());
        std::fs::create_dir_all(nested).unwrap();
        assert_eq!(folder(&name, &[]), None);
    }
}
