//! Rules that name projects, and keep sessions out of the archive, the model or briefings.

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
    pub fn verdict(
        &self,
        cwd: Option<&str>,
        root: Option<&str>,
        project: Option<&str>,
    ) -> Verdict<'_> {
        // Another memory tool's summariser logs its own runs as sessions there.
        let is_work = !cwd
            .is_some_and(|cwd| cwd.contains(".claude-mem") && cwd.contains("observer-sessions"));
        let mut verdict = Verdict { name: None, ingest: true, model: is_work, briefing: is_work };
        for rule in &self.rules {
            let holds = |folder: String| {
                [cwd, root].into_iter().flatten().any(|path| paths::below(path, &folder).is_some())
            };
            let names = |name: &str| {
                name == "*"
                    || [verdict.name, project]
                        .into_iter()
                        .flatten()
                        .any(|own| own.eq_ignore_ascii_case(name))
            };
            if rule.folder().is_none_or(holds) && rule.project.as_deref().is_none_or(names) {
                verdict = Verdict {
                    name: rule.name.as_deref().or(verdict.name),
                    ingest: rule.ingest.unwrap_or(verdict.ingest),
                    model: rule.model.unwrap_or(verdict.model),
                    briefing: rule.briefing.unwrap_or(verdict.briefing),
                };
            }
        }
        verdict
    }

    /// Whether a rule keeps this folder, or any inside it, from the model.
    pub fn withholds_part_of(&self, root: &str) -> bool {
        let withheld = self.rules.iter().filter(|rule| rule.model == Some(false));
        withheld.filter_map(Rule::folder).any(|folder| paths::below(&folder, root).is_some())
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

    /// Gives the upload the project that a rule names. Returns whether it may be archived.
    pub fn apply_rules(&self, upload: &mut Upload) -> bool {
        let (cwd, root) =
            (upload.cwd.as_deref().map(paths::normalise), upload.repo_root.as_deref());
        let root = root.or(cwd.as_deref().and_then(paths::worktree_root));
        let verdict = self.verdict(cwd.as_deref(), root, upload.project_name().as_deref());
        if let Some(name) = verdict.name {
            (upload.project, upload.project_pinned) = (Some(name.to_owned()), true);
        }
        verdict.ingest
    }
}

fn hash_of<'a>(rules: impl Iterator<Item = &'a Rule>) -> i64 {
    let mixed = |hash, rule| xxh3_64_with_seed(&serde_json::to_vec(rule).unwrap_or_default(), hash);
    rules.fold(0, mixed) as i64
}
