//! The row that describes each session.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::sql::{Sql, json, sql};
use super::{Db, Json, Order, Place, Result};
use crate::model::{Commit, Session, Span, Summary, Timestamp, Usage};

const SELECT: &str = "SELECT sessions.*, project, is_pinned, git_repo, repo_root, device_id
    FROM sessions JOIN places ON places.id = place WHERE TRUE";

#[derive(Clone, Debug, Default, PartialEq, sqlx::FromRow)]
pub struct SessionRow {
    /// What other tables know it by; 0 until it is saved.
    pub num: i64,
    #[sqlx(try_from = "String")]
    pub id: Uuid,
    pub provider: String,
    pub own_id: Option<String>,
    pub parent_id: Option<String>,
    pub is_agent: bool,
    #[sqlx(flatten)]
    pub place: Place,
    pub cwd: Option<String>,
    pub environment: Option<String>,
    pub source_path: Option<String>,
    pub started_at: Timestamp,
    pub ended_at: Timestamp,
    pub family: Option<i64>,
    /// Goes up whenever its events change.
    pub revision: i64,
    pub message_count: i64,
    pub user_turns: i64,
    pub is_trivial: bool,
    /// It edited files, committed or ran tests.
    pub has_work: bool,
    pub is_hidden: bool,
    pub details: Json<Details>,
    pub summary_title: Option<String>,
    pub summary: Option<String>,
    pub summary_revision: Option<i64>,
    pub summary_details: Option<Json<Summary>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub git_branch: Option<String>,
    pub version: Option<String>,
    /// The name of the token that it was made under.
    pub owner: Option<String>,
    pub origin: Origin,
    pub log_started_at: Option<Timestamp>,
    /// The name that was posted for its project, before any rule.
    pub given_project: Option<String>,
    /// Who pinned its project here. A shipper's own rules may have, too.
    pub named_by: Option<Namer>,
    /// Its source is kept by line number.
    pub has_lines: bool,
    /// Every event says which line of the log it is from, whether or not the lines are kept.
    pub events_have_lines: bool,
    /// Which of its files `source_path` names.
    pub source_part: i64,
    /// No event comes after this.
    pub last_order: Option<Order>,
    /// The id and tool of each call whose result has yet to arrive.
    pub open_calls: Vec<(String, String)>,
    pub custom_title: Option<String>,
    pub agent_title: Option<String>,
    pub derived_title: Option<String>,
    pub first_prompt: Option<String>,
    pub assistant_turns: u64,
    pub assistant_texts: u64,
    pub tool_calls: u64,
    pub tokens_estimate: u64,
    pub usage: BTreeMap<String, Usage>,
    pub files_edited: Vec<String>,
    pub commits: Vec<Commit>,
    /// Up to which time the summary covers it.
    pub summarised_until: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Namer {
    Rule,
    Person,
}

/// How a session's events are identified. A later kind outranks an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    #[default]
    Content,
    Offsets,
    Keys,
}

impl SessionRow {
    pub fn title(&self) -> Option<&str> {
        let details = &*self.details;
        [&details.custom_title, &details.agent_title, &details.derived_title]
            .into_iter()
            .find_map(Option::as_deref)
    }

    /// The best title there is, a model's included.
    pub fn headline(&self) -> &str {
        let chosen = self.details.custom_title.as_deref().or(self.summary_title.as_deref());
        chosen.or(self.title()).unwrap_or("Untitled session")
    }

    /// Otherwise its events are numbered from 1, in place of lines.
    pub fn is_numbered_by_log(&self) -> bool {
        self.details.has_lines || (self.details.events_have_lines && self.source_path.is_some())
    }

    pub fn is_summary_current(&self) -> bool {
        self.summary_revision == Some(self.revision)
    }
}

impl From<SessionRow> for Session {
    fn from(row: SessionRow) -> Self {
        let (title, headline) = (row.title().map(str::to_owned), row.headline().to_owned());
        let details = row.details.0;
        Self {
            id: row.id,
            provider: row.provider,
            provider_session_id: row.own_id,
            parent_id: row.parent_id.and_then(|id| id.parse().ok()),
            is_agent: row.is_agent,
            project: row.place.project,
            cwd: row.cwd,
            repo_root: row.place.repo_root,
            git_repo: row.place.git_repo,
            git_branch: details.git_branch,
            version: details.version,
            device_id: row.place.device_id,
            environment: row.environment,
            source_path: row.source_path,
            started_at: row.started_at,
            ended_at: row.ended_at,
            message_count: row.message_count as u64,
            user_turns: row.user_turns as u64,
            assistant_turns: details.assistant_turns,
            tool_use_count: details.tool_calls,
            total_tokens_est: details.tokens_estimate,
            usage: details.usage,
            title,
            headline,
            files_edited: details.files_edited,
            commits: details.commits,
            summary_title: row.summary_title,
            summary: row.summary,
            hidden: row.is_hidden,
            is_sidechain: row.is_agent,
            last_activity_at: row.ended_at,
            user_messages: row.user_turns as u64,
            assistant_messages: details.assistant_texts,
            tool_calls: details.tool_calls,
            first_user_message: details.first_prompt,
            ..Self::default()
        }
    }
}

/// The default lets every session through.
#[derive(Clone, Debug, Default)]
pub struct SessionFilter {
    pub nums: Option<Vec<i64>>,
    pub places: Option<Vec<i64>>,
    pub other_places_than: Option<Vec<i64>>,
    pub parents: Option<Vec<Uuid>>,
    pub family: Option<i64>,
    pub providers: Option<Vec<String>>,
    pub own_id: Option<String>,
    pub source_path: Option<String>,

    pub device_id: Option<String>,
    pub environment: Option<String>,
    /// Its `cwd` is this folder or below it.
    pub folder: Option<String>,
    /// The last part of its `cwd`.
    pub folder_name: Option<String>,
    /// Its id begins or ends with these hexadecimal digits.
    pub id_part: Option<String>,
    /// It was under way at some time in this span.
    pub active: Span,
    /// It ended by then, or has been summarised.
    pub settled_by: Option<Timestamp>,
    pub without_agents: bool,
    pub without_promptless: bool,
    pub without_tests: bool,
    pub without_trivial: bool,
    pub without_hidden: bool,
    pub without_summarised: bool,
    /// That edited files, committed or ran tests.
    pub only_subagents_with_work: bool,
}

impl SessionFilter {
    /// Sessions that a person would count as work.
    pub fn real() -> Self {
        Self { without_agents: true, without_trivial: true, ..Self::default() }
    }

    /// Rows among which the newest `count` are. Postgres would sort all the sessions of several
    /// places, so the newest of each are read in the index's order.
    fn candidates(&self, count: usize) -> Sql<'_> {
        const MOST_PLACES: usize = 64;

        let places = self
            .places
            .as_ref()
            .map(BTreeSet::from_iter)
            .filter(|places| (2..=MOST_PLACES).contains(&places.len()));
        let newest = places.into_iter().flatten().map(|place| {
            sql!("SELECT * FROM (SELECT num, ended_at, id FROM sessions WHERE TRUE")
                .then(self.other_conditions())
                .then(sql!(
                    "AND place = ? ORDER BY ended_at DESC, id LIMIT ?) AS newest",
                    *place,
                    count
                ))
        });
        match newest.reduce(|union, next| union.then(sql!("UNION ALL")).then(next)) {
            Some(union) => sql!("(").then(union).then(sql!(") AS candidates")),
            None => sql!("sessions WHERE TRUE").then(self.conditions()),
        }
    }

    pub(super) fn conditions(&self) -> Sql<'_> {
        self.other_conditions().and_in("place", self.places.clone())
    }

    /// All but that on places.
    fn other_conditions(&self) -> Sql<'_> {
        let mut conditions = sql!("")
            .and_in("num", self.nums.clone())
            .and_in("parent_id", self.parents.clone())
            .and("family = ?", self.family)
            .and_in("provider", self.providers.as_ref())
            .and("own_id = ?", self.own_id.as_ref())
            .and("source_path = ?", self.source_path.as_ref())
            .and("place IN (SELECT id FROM places WHERE device_id = ?)", self.device_id.as_ref())
            .and("environment = ?", self.environment.as_ref())
            .and("(ended_at <= ? OR summary_revision IS NOT NULL)", self.settled_by)
            .and("ended_at >= ?", self.active.since)
            .and("started_at <= ?", self.active.until);
        if let Some(places) = &self.other_places_than {
            let inside = sql!("AND NOT (TRUE").and_in("place", Some(places.iter().copied()));
            conditions = conditions.then(inside).then(sql!(")"));
        }
        if let Some(folder) = &self.folder {
            let inside = folder.trim_end_matches(['/', '\\']);
            conditions = conditions.then(sql!(
                "AND (cwd = ? OR substr(cwd, 1, length(?) + 1) IN (?, ?))",
                folder,
                inside,
                format!("{inside}/"),
                format!("{inside}\\")
            ));
        }
        if let Some(name) = &self.folder_name {
            let text = "AND substr(cwd, length(cwd) - length(?)) IN (?, ?)";
            conditions = conditions.then(sql!(text, name, format!("/{name}"), format!("\\{name}")));
        }
        if let Some(part) = &self.id_part {
            let text = "AND sessions.id IN (SELECT id FROM sessions WHERE id LIKE ? OR id LIKE ?)";
            conditions = conditions.then(sql!(text, format!("{part}%"), format!("%{part}")));
        }
        let switches = [
            (self.without_agents, "AND is_agent = FALSE"),
            (self.without_promptless, "AND user_turns > 0"),
            (self.without_tests, "AND COALESCE(environment, '') NOT IN ('test', 'e2e')"),
            (self.without_trivial, "AND NOT is_trivial"),
            (self.only_subagents_with_work, "AND is_agent AND has_work"),
            (self.without_hidden, "AND NOT is_hidden"),
            (self.without_summarised, "AND COALESCE(summary_revision, -1) <> revision"),
        ];
        switches
            .into_iter()
            .filter(|(is_on, _)| *is_on)
            .fold(conditions, |all, (_, text)| all.then(sql!(text)))
    }
}

impl Db {
    pub async fn session(&mut self, num: i64) -> Result<Option<SessionRow>> {
        sql!(SELECT).and("num = ?", Some(num)).first(self).await
    }

    pub async fn session_with_id(&mut self, id: Uuid) -> Result<Option<SessionRow>> {
        sql!(SELECT).and("sessions.id = ?", Some(id)).first(self).await
    }

    pub async fn sessions_numbered(
        &mut self,
        nums: impl IntoIterator<Item = i64>,
    ) -> Result<BTreeMap<i64, SessionRow>> {
        let nums: BTreeSet<i64> = nums.into_iter().collect();
        let rows: Vec<SessionRow> = sql!(SELECT).and_in("num", Some(nums)).all(self).await?;
        Ok(rows.into_iter().map(|row| (row.num, row)).collect())
    }

    /// Newest first.
    pub async fn sessions(
        &mut self,
        filter: &SessionFilter,
        limit: usize,
        offset: usize,
    ) -> Result<Vec<SessionRow>> {
        let page = sql!(format!("{SELECT} AND num IN (SELECT num FROM"))
            .then(filter.candidates(limit.saturating_add(offset)))
            .then(sql!("ORDER BY ended_at DESC, id LIMIT ? OFFSET ?)", limit, offset));
        page.then(sql!("ORDER BY ended_at DESC, sessions.id")).all(self).await
    }

    /// Up to `count` on each side of a time, in no order.
    pub async fn sessions_ending_near(
        &mut self,
        filter: &SessionFilter,
        time: Timestamp,
        count: usize,
    ) -> Result<Vec<SessionRow>> {
        let mut nums = Vec::new();
        for side in ["<= ? ORDER BY ended_at DESC", "> ? ORDER BY ended_at"] {
            let nearest = sql!("SELECT num FROM sessions WHERE TRUE")
                .then(filter.conditions())
                .then(sql!(format!("AND ended_at {side} LIMIT ?"), time, count));
            nums.extend(nearest.column::<i64>(self).await?);
        }
        Ok(self.sessions_numbered(nums).await?.into_values().collect())
    }

    /// A few of the sessions whose `cwd` is exactly this folder.
    pub async fn sessions_in(&mut self, folder: &str) -> Result<Vec<SessionRow>> {
        sql!(format!("{SELECT} AND cwd = ? LIMIT 8"), folder).all(self).await
    }

    /// Each session's number and last activity, newest first.
    pub async fn session_times(&mut self, filter: &SessionFilter) -> Result<Vec<(i64, Timestamp)>> {
        let all = sql!("SELECT num, ended_at FROM sessions WHERE TRUE").then(filter.conditions());
        all.then(sql!("ORDER BY ended_at DESC")).all(self).await
    }

    pub async fn count_sessions(&mut self, filter: &SessionFilter) -> Result<u64> {
        Ok(sql!("SELECT COUNT(*) FROM sessions WHERE TRUE")
            .then(filter.conditions())
            .number(self)
            .await? as u64)
    }

    /// Keeps their summaries until new ones replace them.
    pub async fn outdate_summaries(&mut self, nums: &[i64]) -> Result<()> {
        for nums in nums.chunks(512) {
            let update = sql!(
                "UPDATE sessions SET summary_revision = -1 WHERE summary_revision IS NOT NULL"
            );
            update.and_in("num", Some(nums.iter().copied())).run(self).await?;
        }
        Ok(())
    }

    /// Inserts a row whose `num` is 0, else updates it. The caller holds the session's lock.
    pub async fn save_session(
        &mut self,
        row: &mut SessionRow,
        earlier_place: Option<i64>,
    ) -> Result<()> {
        let place = row.place.id();
        if earlier_place != Some(place) {
            self.add_place(&row.place).await?;
        }
        let columns = "(id, provider, own_id, parent_id, is_agent, place, cwd, environment, source_path,
            started_at, ended_at, family, revision, message_count, user_turns, is_trivial, has_work, is_hidden,
            details, summary_title, summary, summary_revision, summary_details)";
        let values = sql!(
            "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            row.id,
            &row.provider,
            &row.own_id,
            &row.parent_id,
            row.is_agent,
            place,
            &row.cwd,
            &row.environment,
            &row.source_path,
            row.started_at,
            row.ended_at,
            row.family,
            row.revision,
            row.message_count,
            row.user_turns,
            row.is_trivial,
            row.has_work,
            row.is_hidden,
            json(&*row.details)?,
            &row.summary_title,
            &row.summary,
            row.summary_revision,
            row.summary_details.as_deref().map(json).transpose()?,
        );
        if row.num == 0 {
            let insert = sql!(format!("INSERT INTO sessions {columns} VALUES")).then(values);
            row.num = insert.then(sql!("RETURNING num")).number(self).await?;
            return Ok(());
        }
        let update = sql!(format!("UPDATE sessions SET {columns} =")).then(values);
        update.then(sql!("WHERE num = ?", row.num)).run(self).await?;
        if earlier_place != Some(place) {
            sql!("UPDATE decisions SET place = ? WHERE session = ?", place, row.num)
                .run(self)
                .await?;
        }
        Ok(())
    }
}
