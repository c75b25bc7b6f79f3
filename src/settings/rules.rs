//! Rules that name projects, and keep sessions out of the archive, the model or briefings.

use std::path::Path;

use anyhow::ensure;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Settings;
use crate::model::{Upload, paths};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// Sessions in this folder or below it.
    pub path: Option<String>,
    /// Sessions of this project; `*` is any.
    pub project: Option<String>,
    /// Makes them a project of this name.
    pub name: Option<String>,
    pub ingest: Option<bool>,
    pub model: Option<bool>,
    pub briefing: Option<bool>,
}

/// What the rules say of one session.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict<'a> {
    pub name: Option<&'a str>,
    pub ingest: bool,
    pub model: bool,
    pub briefing: bool,
}

/// Where a session is, as far as rules go.
#[derive(Clone, Copy, Default)]
pub struct Site<'a> {
    pub cwd: Option<&'a str>,
    pub root: Option<&'a str>,
    pub remote: Option<&'a str>,
    /// Its folder's name, or the one that it was given.
    pub name: Option<&'a str>,
    /// The name of the project that the archive has put it in.
    pub shown_as: Option<&'a str>,
}

impl Site<'_> {
    /// A name such as `acme/api` is the end of a remote or of a folder.
    fn is_called(&self, name: &str) -> bool {
        let ends_so = |path: &str| {
            let path = path.replace('\\', "/").to_lowercase();
            format!("/{path}").ends_with(&format!("/{}", name.to_lowercase()))
        };
        name == "*"
            || self.name.is_some_and(|own| own.eq_ignore_ascii_case(name))
            || (name.contains('/')
                && [self.remote, self.root.or(self.cwd)].into_iter().flatten().any(ends_so))
    }

    /// As a clone in a folder of another name may be.
    fn may_be_part_of(&self, name: &str) -> bool {
        let whole = [self.shown_as, self.remote].into_iter().flatten();
        whole
            .flat_map(|own| [own].into_iter().chain(paths::last_part(own)))
            .any(|own| own.eq_ignore_ascii_case(name))
    }
}

impl Rule {
    pub(super) fn check(&self) -> anyhow::Result<()> {
        ensure!(
            self.path.is_some() || self.project.is_some(),
            "a rule needs a `path` or a `project`"
        );
        let is_whole =
            self.folder().is_none_or(|folder| paths::is_absolute(&folder) && !folder.contains('*'));
        ensure!(is_whole, "a rule's `path` is a folder that begins with / or ~, with no wildcard");
        Ok(())
    }

    fn folder(&self) -> Option<String> {
        let path = self.path.as_deref()?;
        let folder = match path.strip_prefix('~') {
            Some(rest) => format!("{}{rest}", etcetera::home_dir().unwrap_or_default().display()),
            None => path.to_owned(),
        };
        Some(paths::normalise(folder.trim_end_matches("/**").trim_end_matches("/*")))
    }
}

impl Settings {
    /// For each question, the last rule that matches and answers it wins. A path matches the
    /// session's folder or its repository's, so that it covers worktrees kept elsewhere.
    pub fn verdict(&self, site: Site) -> Verdict<'_> {
        let Site { cwd, root, .. } = site;
        // Another memory tool's summariser logs its own runs as sessions there.
        let is_work = !cwd
            .is_some_and(|cwd| cwd.contains(".claude-mem") && cwd.contains("observer-sessions"));
        let mut verdict = Verdict { name: None, ingest: true, model: is_work, briefing: is_work };
        for rule in &self.rules {
            let holds =
                |folder: String| [cwd, root].into_iter().flatten().any(|path| is_in(path, &folder));
            if !rule.folder().is_none_or(holds) {
                continue;
            }
            let is_named = |name: &str| {
                site.is_called(name)
                    || verdict.name.is_some_and(|own| own.eq_ignore_ascii_case(name))
            };
            match rule.project.as_deref() {
                Some(name) if !is_named(name) && !site.may_be_part_of(name) => {}
                // It may be another project of that name, so nothing is allowed by this.
                Some(name) if !is_named(name) => {
                    verdict.ingest &= rule.ingest.unwrap_or(true);
                    verdict.model &= rule.model.unwrap_or(true);
                    verdict.briefing &= rule.briefing.unwrap_or(true);
                }
                _ => {
                    verdict = Verdict {
                        name: rule.name.as_deref().or(verdict.name),
                        ingest: rule.ingest.unwrap_or(verdict.ingest),
                        model: rule.model.unwrap_or(verdict.model),
                        briefing: rule.briefing.unwrap_or(verdict.briefing),
                    }
                }
            }
        }
        verdict
    }

    /// Whether a rule keeps this folder, or any inside it, from the model.
    pub fn withholds_part_of(&self, root: &str) -> bool {
        let withheld = self.rules.iter().filter(|rule| rule.model == Some(false));
        withheld.filter_map(Rule::folder).any(|folder| is_in(&folder, root))
    }

    /// Mixed into the fingerprints of logs, since a change of rules may let in what was left out.
    pub fn rules_hash(&self) -> i64 {
        // Even, so that a fingerprint stays odd and is never 0.
        hash_of(self.rules.iter()) << 1
    }

    /// Changes with the rules that name projects, and is 0 if there are none.
    pub fn naming_hash(&self) -> i64 {
        hash_of(self.rules.iter().filter(|rule| rule.name.is_some()))
    }

    /// Gives the upload the project that a rule names, and returns what else the rules say of it.
    pub fn apply_rules(&self, upload: &mut Upload) -> Verdict<'_> {
        let (cwd, name) = (upload.cwd.as_deref().map(paths::normalise), upload.project_name());
        let remote = upload.git_repo.as_deref().and_then(paths::normalise_remote);
        let verdict = self.verdict(Site {
            cwd: cwd.as_deref(),
            root: upload.repo_root.as_deref().or(cwd.as_deref().and_then(paths::worktree_root)),
            remote: remote.as_deref(),
            name: name.as_deref(),
            shown_as: None,
        });
        if let Some(name) = verdict.name {
            (upload.project, upload.project_pinned) = (Some(name.to_owned()), true);
        }
        verdict
    }
}

/// Either may be spelt through a symlink.
fn is_in(path: &str, folder: &str) -> bool {
    paths::below(path, folder).is_some() || {
        let folder = without_links(folder);
        [path, &without_links(path)].iter().any(|path| paths::below(path, &folder).is_some())
    }
}

/// As far as it exists on this machine.
fn without_links(path: &str) -> String {
    // To look at a network share would be to call the host that an upload names.
    let is_local = Path::new(path).is_absolute() && !path.starts_with(r"\\");
    let resolve = |start: &Path| {
        let rest = Path::new(path).strip_prefix(start).ok()?;
        Some(paths::normalise(start.canonicalize().ok()?.join(rest).to_str()?))
    };
    let resolved = Path::new(path).ancestors().filter(|_| is_local).find_map(resolve);
    resolved.unwrap_or_else(|| path.to_owned())
}

fn hash_of<'a>(rules: impl Iterator<Item = &'a Rule>) -> i64 {
    let mixed = |hash, rule| xxh3_64_with_seed(&serde_json::to_vec(rule).unwrap_or_default(), hash);
    rules.fold(0, mixed) as i64
}
