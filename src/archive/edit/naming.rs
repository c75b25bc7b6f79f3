//! Keeps the projects of stored sessions in step with the rules that name projects.

use super::Edit;
use crate::archive::Archive;
use crate::model::Upload;
use crate::store::{Namer, SessionFilter, SessionRow};
use crate::wire::Result;

/// Holds the hash of the rules that the archive was last brought in line with.
const FOLLOWED_RULES: &str = "naming_rules";

impl Archive {
    /// Moves the sessions that a rule has begun or ceased to name, whether or not their logs remain.
    pub async fn follow_naming_rules(&self) -> Result<()> {
        let (mut db, hash) = (self.store.read().await?, self.settings.naming_hash());
        if db.counter(FOLLOWED_RULES).await? == hash {
            return Ok(());
        }
        let all = db.session_times(&SessionFilter::default()).await?;
        drop(db);
        for some in all.chunks(256) {
            let mut edit = self.edit().await?;
            for session in
                edit.db.sessions_numbered(some.iter().map(|session| session.num)).await?.values()
            {
                edit.follow_rules(session).await?;
            }
            edit.commit().await?;
        }
        let mut db = self.store.write().await?;
        db.set_counter(FOLLOWED_RULES, hash).await?;
        Ok(db.commit().await?)
    }
}

impl Edit<'_> {
    async fn follow_rules(&mut self, session: &SessionRow) -> Result<()> {
        let ruled = self.as_ruled(session);
        if !ruled.project_pinned && session.details.named_by != Some(Namer::Rule) {
            return Ok(());
        }
        let is_ours = |session: &SessionRow| session.details.named_by != Some(Namer::Person);
        let Some(mut session) = self.hold(session).await?.filter(is_ours) else { return Ok(()) };
        let place = self.place_for(&ruled).await?;
        if place != session.place {
            session.details.named_by = ruled.project_pinned.then_some(Namer::Rule);
            self.move_session(&mut session, place).await?;
        }
        Ok(())
    }

    /// Where the session took place, as an upload that this archive's rules have been applied to.
    pub(in crate::archive) fn as_ruled(&self, session: &SessionRow) -> Upload {
        let mut upload = Upload {
            project: session.details.given_project.clone(),
            cwd: session.cwd.clone(),
            repo_root: session.place.repo_root.clone(),
            git_repo: session.place.git_repo.clone(),
            git_branch: session.details.git_branch.clone(),
            device_id: session.place.device_id.clone(),
            ..Upload::default()
        };
        self.settings.apply_rules(&mut upload);
        upload
    }
}
