//! The projects, repositories and devices that sessions belong to.

use super::sql::sql;
use super::{Db, Result, hash_of};
use crate::model::{PlaceId, Timestamp};
use crate::wire::Project;

#[derive(Clone, Debug, Default, PartialEq, sqlx::FromRow)]
pub struct Place {
    pub project: Option<String>,
    /// A person or a rule chose the project, so it outranks the repository.
    pub is_pinned: bool,
    pub git_repo: Option<String>,
    pub repo_root: Option<String>,
    pub device_id: Option<String>,
}

const SELECT: &str = "SELECT project, is_pinned, git_repo, repo_root, device_id FROM places";

impl Place {
    pub fn id(&self) -> PlaceId {
        let [project, remote, root, device] =
            [&self.project, &self.git_repo, &self.repo_root, &self.device_id]
                .map(|part| part.as_deref().unwrap_or_default());
        PlaceId(hash_of(&[
            project,
            if self.is_pinned { "pinned" } else { "" },
            remote,
            root,
            device,
        ]))
    }
}

impl Db {
    pub async fn add_place(&mut self, place: &Place) -> Result<()> {
        let Place { project, is_pinned, git_repo, repo_root, device_id } = place;
        sql!(
            "INSERT INTO places (id, project, is_pinned, git_repo, repo_root, device_id)
             VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            place.id(),
            project,
            *is_pinned,
            git_repo,
            repo_root,
            device_id
        )
        .run(self)
        .await
        .map(drop)
    }

    pub async fn places(&mut self) -> Result<Vec<Place>> {
        sql!(SELECT).all(self).await
    }

    /// Those that have this name, in any letter case, or this remote or root.
    pub async fn places_like(&mut self, like: &Place) -> Result<Vec<Place>> {
        let text =
            format!("{SELECT} WHERE lower(project) = lower(?) OR git_repo = ? OR repo_root = ?");
        sql!(text, &like.project, &like.git_repo, &like.repo_root).all(self).await
    }

    pub async fn places_rooted_at(
        &mut self,
        roots: Vec<&str>,
        device: &Option<String>,
    ) -> Result<Vec<Place>> {
        let device = device.as_deref().unwrap_or_default();
        let on_device = sql!(format!("{SELECT} WHERE COALESCE(device_id, '') = ?"), device);
        on_device.and_in("repo_root", Some(roots)).all(self).await
    }

    pub async fn last_activity_at(&mut self, place: &Place) -> Result<Option<Timestamp>> {
        let latest = sql!(
            "SELECT MAX(ended_at) FROM sessions WHERE place = ? AND is_agent = FALSE",
            place.id()
        );
        latest.value(self).await
    }

    pub async fn folders(&mut self, device: &str) -> Result<Vec<String>> {
        sql!(
            "SELECT cwd FROM sessions WHERE cwd IS NOT NULL AND place IN (SELECT id FROM places WHERE device_id = ?)
             UNION SELECT repo_root FROM places WHERE repo_root IS NOT NULL AND device_id = ?",
            device, device
        )
        .column(self)
        .await
    }

    /// By last activity.
    pub async fn projects(&mut self) -> Result<Vec<Project>> {
        let rows: Vec<(String, i64, Timestamp)> = sql!(
            "SELECT project, CAST(SUM(sessions) AS BIGINT), MAX(latest)
             FROM (SELECT place, COUNT(*) AS sessions, MAX(ended_at) AS latest
                   FROM sessions WHERE is_agent = FALSE GROUP BY place) AS counted
             JOIN places ON places.id = place
             WHERE project IS NOT NULL GROUP BY project ORDER BY 3 DESC"
        )
        .all(self)
        .await?;
        let project = |(name, sessions, last_activity_at)| Project {
            name,
            sessions: sessions as u64,
            last_activity_at,
        };
        Ok(rows.into_iter().map(project).collect())
    }
}
