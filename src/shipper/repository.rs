//! The git repository that a folder is in, read from its files so that git need not be run.

use std::fs;
use std::path::{Path, PathBuf};

use crate::model::paths;

#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    /// The main working tree.
    pub root: String,
    /// The one that the folder is in, which may be a linked worktree.
    pub working_tree: PathBuf,
    pub remote: Option<String>,
    pub branch: Option<String>,
}

impl Repository {
    /// The folder need not exist any more.
    pub fn around(folder: &Path) -> Option<Self> {
        // A home folder that is under git does not make one project of everything in it.
        let is_candidate = |tree: &&Path| {
            tree.is_absolute() && (*tree == folder || !paths::is_home(&tree.to_string_lossy()))
        };
        let working_tree =
            folder.ancestors().filter(is_candidate).find(|tree| tree.join(".git").exists())?;
        let read = |path: PathBuf| path.is_file().then(|| fs::read_to_string(path).ok()).flatten();
        let followed =
            |base: &Path, target: &str| PathBuf::from(paths::resolve(base.to_str(), target.trim()));
        let link = read(working_tree.join(".git"));
        let own = link
            .as_deref()
            .and_then(|link| link.strip_prefix("gitdir:"))
            .map_or(working_tree.join(".git"), |target| followed(working_tree, target));
        let common = read(own.join("commondir")).map(|target| followed(&own, &target));
        let is_hidden = |folder: &&Path| {
            folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'))
        };
        let root = match common.as_deref() {
            Some(common) => Some(common).filter(is_hidden).and_then(Path::parent).unwrap_or(common),
            None => working_tree,
        };
        let head = read(own.join("HEAD"));
        Some(Self {
            root: paths::normalise(root.to_string_lossy().trim_end_matches(if common.is_some() {
                ".git"
            } else {
                "/"
            })),
            working_tree: working_tree.to_owned(),
            remote: read(common.as_ref().unwrap_or(&own).join("config"))
                .as_deref()
                .and_then(remote),
            branch: head
                .and_then(|head| Some(head.trim().strip_prefix("ref: refs/heads/")?.to_owned())),
        })
    }
}

/// `origin`, else the first.
fn remote(config: &str) -> Option<String> {
    let mut section = "";
    let mut urls = Vec::new();
    for line in config.lines().map(str::trim) {
        match line.split_once('=') {
            _ if line.starts_with('[') => section = line,
            Some((key, url))
                if key.trim().eq_ignore_ascii_case("url") && section.starts_with("[remote ") =>
            {
                urls.push((section, url))
            }
            _ => {}
        }
    }
    let (_, url) =
        urls.iter().find(|(section, _)| section.contains("\"origin\"")).or(urls.first())?;
    paths::normalise_remote(url.trim().trim_matches('"'))
}
