//! The texts in a session's row, and in its place.

use super::Redactor;
use crate::model::Upload;
use crate::store::{DecisionRow, Place, SessionRow};

impl Redactor {
    /// Returns how many changed, as do those below. What its facts give it follows its events.
    pub(super) fn session(&self, session: &mut SessionRow) -> u64 {
        let details = &mut *session.details;
        let fields = [
            &mut session.cwd,
            &mut session.environment,
            &mut session.source_path,
            &mut session.summary_title,
            &mut session.summary,
            &mut details.git_branch,
            &mut details.version,
            &mut details.given_project,
            &mut details.custom_title,
            &mut details.given_title,
            &mut details.agent_title,
        ];
        let branches = details.branches.iter_mut().map(|visit| &mut visit.name);
        let calls = details.open_calls.iter_mut().flat_map(|call| [&mut call.id, &mut call.tool]);
        self.texts(fields.into_iter().flatten().chain(branches).chain(calls))
            + session.summary_details.as_deref_mut().map_or(0, |summary| self.summary(summary))
            + self.place(&mut session.place)
            + self.own_id(session)
    }

    /// Also what follows from its events, for a row that is shown before those are redacted.
    pub(in crate::archive) fn heading(&self, session: &mut SessionRow) {
        self.session(session);
        let details = &mut *session.details;
        let derived =
            [&mut details.derived_title, &mut details.first_prompt, &mut session.project_name];
        self.texts(derived.into_iter().flatten().chain(&mut details.files_edited));
    }

    /// As a later upload will have it, which then still finds the session.
    fn own_id(&self, session: &mut SessionRow) -> u64 {
        let mut upload =
            Upload { provider_session_id: session.own_id.clone(), ..Upload::default() };
        self.upload(&mut upload);
        u64::from(
            std::mem::replace(&mut session.own_id, upload.provider_session_id) != session.own_id,
        )
    }

    pub(super) fn place(&self, place: &mut Place) -> u64 {
        let Place { name, git_repo, repo_root, device_id, folder, worktree_of, .. } = place;
        self.texts(
            [name, git_repo, repo_root, device_id, folder, worktree_of].into_iter().flatten(),
        )
    }

    pub(super) fn decision(&self, row: &mut DecisionRow) -> u64 {
        self.texts([&mut row.subject, &mut row.decision].into_iter().chain(&mut row.reason))
    }
}
