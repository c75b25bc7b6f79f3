//! What the next session is told about the last ones.

mod layout;
mod recent;
mod similar;

use std::collections::HashSet;

use chrono::TimeDelta;

use self::layout::{Layout, Section};
use super::episodes::{Episode, fold_forks};
use super::heatmap::hot_files;
use super::unfinished::Inquiry;
use super::{Result, Service, projects};
use crate::model::{
    Briefing, BriefingQuery, LoggedDecision, Occasion, ProjectQuery, Timestamp, Zone, short_id,
};
use crate::processing::defuse;
use crate::processing::facts::gist;
use crate::store::SessionRow;

const MAX_SESSIONS: u32 = 100;
/// Read beyond those that are named, for forks, open work and the heatmap.
const EXTRA_SESSIONS: usize = 7;
const MAX_UNFINISHED: usize = 6;
const MAX_DECISIONS: usize = 5;
const HOT_FILES: usize = 6;
/// Sessions on the current branch come first, unless they are this much older than the latest.
const BRANCH_MEMORY: TimeDelta = TimeDelta::days(30);

impl Service {
    pub async fn briefing(&self, project: ProjectQuery, query: BriefingQuery) -> Result<Briefing> {
        let (now, zone) = (Timestamp::now(), self.zone(query.tz.as_deref())?);
        let limit =
            query.limit.unwrap_or(self.settings.briefing.sessions).min(MAX_SESSIONS) as usize;
        let own = match &query.session_id {
            Some(id) => self.find_session(id).await.ok(),
            None => None,
        };
        let is_own =
            |episode: &Episode| own.as_ref().is_some_and(|own| own.num == episode.session.num);
        let occasion = match query.source.unwrap_or_default() {
            Occasion::Resume | Occasion::Compact if own.is_none() => Occasion::Startup,
            occasion => occasion,
        };
        let mut db = self.store.read().await?;
        let places = projects::resolve(&mut db, &project).await?;
        let name = project
            .project
            .clone()
            .or_else(|| places.iter().find_map(|place| place.project.clone()))
            .unwrap_or_default();
        let ids = projects::ids(&places);
        let episodes = match (occasion, &own) {
            (Occasion::Prompt, _) => Vec::new(),
            (Occasion::Compact, Some(own)) => self.episodes(&mut db, vec![own.clone()]).await?,
            _ => self.recent_episodes(&mut db, ids.clone(), limit + EXTRA_SESSIONS).await?,
        };
        let (mut episodes, others): (Vec<_>, Vec<_>) = episodes.into_iter().partition(is_own);
        episodes.extend(fold_forks(others));
        episodes.sort_by_key(|episode| std::cmp::Reverse(episode.ended_at));
        let is_told = |episode: &Episode| match (occasion, &own) {
            (Occasion::Compact, _) => self.may_brief(&episode.session),
            (Occasion::Resume, Some(own)) => episode.ended_at > own.ended_at,
            _ => !is_own(episode),
        };

        let max_tokens = query.max_tokens.unwrap_or(self.settings.briefing.max_tokens) as usize;
        let mut layout = Layout::new(
            &name,
            max_tokens,
            query.max_bytes.map_or(usize::MAX, |bytes| bytes as usize),
        );
        let is_here = |episode: &Episode| {
            projects::is_same_device(
                project.device_id.as_deref(),
                episode.session.place.device_id.as_deref(),
            )
        };
        let changed: HashSet<&str> = query.changed.iter().flat_map(|files| files.lines()).collect();
        let is_wanted = |episode: &Episode| is_told(episode) && is_here(episode);
        let mut open = Inquiry {
            episodes: &episodes,
            is_wanted: &is_wanted,
            changed: query.asked_git.then_some(&changed),
            now,
        }
        .unfinished();
        open.items.truncate(MAX_UNFINISHED);
        for (rank, item) in open.items.iter().enumerate() {
            layout.offer(Section::Unfinished, 3.0 / (1.0 + rank as f32), format!("- {item}"));
        }
        let named = choose(
            episodes.iter().filter(|episode| is_told(episode)).collect(),
            query.branch.as_deref(),
            limit,
        );
        let section = match occasion {
            Occasion::Compact => Section::Own,
            Occasion::Resume => Section::Meanwhile,
            _ => Section::Recent,
        };
        recent::offer(&mut layout, section, &named, now);
        if occasion == Occasion::Startup {
            let decisions = self
                .decision_log(&mut db, Some(ids.clone()), MAX_DECISIONS, |session| {
                    self.may_brief(session)
                })
                .await?;
            for (rank, decision) in decisions.iter().enumerate() {
                layout.offer(
                    Section::Decisions,
                    1.2 / (1.0 + rank as f32),
                    decision_line(decision, zone),
                );
            }
            let files: Vec<_> = hot_files(&episodes)
                .iter()
                .take(HOT_FILES)
                .map(|file| format!("{} ({})", file.path, file.edits))
                .collect();
            if !files.is_empty() {
                layout.offer(Section::Files, 0.8, format!("- {}", files.join(", ")));
            }
        }
        drop(db);
        // Asked outright, it also points out which of the recent sessions is the similar one.
        let known: Vec<i64> = named
            .iter()
            .filter(|_| query.query.is_none())
            .map(|episode| episode.session.num)
            .chain(own.iter().map(|own| own.num))
            .collect();
        if let Some(text) = similar::sought(&query, &episodes)
            && matches!(occasion, Occasion::Startup | Occasion::Prompt)
        {
            let meaning = self.by_meaning(&query, &project, &places);
            for episode in self.similar_work(&text, ids, &known, meaning).await? {
                layout.offer(Section::Similar, 2.0, recent::one_line(&episode, now));
            }
        }
        let (briefing, tokens, session_count) = layout.finish();
        Ok(Briefing {
            project: name,
            session_count,
            briefing,
            tokens,
            unfinished: open.items.iter().map(|item| defuse(item)).collect(),
            edited: open.edited,
            uncommitted: open.uncommitted,
        })
    }

    /// The unfinished work of a project's briefing, without the cost of laying one out.
    pub async fn open_work(&self, project: &str) -> Result<Vec<String>> {
        let mut db = self.store.read().await?;
        let query = ProjectQuery { project: Some(project.to_owned()), ..ProjectQuery::default() };
        let places = projects::ids(&projects::resolve(&mut db, &query).await?);
        let count = self.settings.briefing.sessions.min(MAX_SESSIONS) as usize + EXTRA_SESSIONS;
        let episodes = &fold_forks(self.recent_episodes(&mut db, places, count).await?);

        let open = Inquiry { episodes, is_wanted: &|_| true, changed: None, now: Timestamp::now() }
            .unfinished();
        Ok(open.items.iter().take(MAX_UNFINISHED).map(|item| defuse(item)).collect())
    }

    fn may_brief(&self, session: &SessionRow) -> bool {
        !session.is_hidden && self.verdict(session).briefing
    }
}

/// The newest, but those on the current branch first.
fn choose<'a>(
    mut episodes: Vec<&'a Episode>,
    branch: Option<&str>,
    limit: usize,
) -> Vec<&'a Episode> {
    let Some(latest) = episodes.first().copied() else { return episodes };
    let is_on_branch = |episode: &Episode| {
        branch.is_some()
            && episode.session.details.git_branch.as_deref() == branch
            && episode.ended_at > latest.ended_at - BRANCH_MEMORY
    };
    episodes.sort_by_key(|episode| !is_on_branch(episode));
    episodes.truncate(limit);
    // The latest session is news on any branch.
    if limit > 1 && !episodes.iter().any(|episode| episode.session.num == latest.session.num) {
        episodes[limit - 1] = latest;
    }
    episodes
}

fn decision_line(logged: &LoggedDecision, zone: Zone) -> String {
    let subject = if logged.subject.is_empty() {
        String::new()
    } else {
        format!("{}: ", gist::clip(&logged.subject, 60))
    };
    let reason = logged
        .reason
        .as_ref()
        .map(|reason| format!(" Reason: {}", gist::clip(reason, 140)))
        .unwrap_or_default();
    let (date, decision) = (zone.day_of(logged.decided_at), gist::clip(&logged.decision, 180));
    format!(
        "- {date} {subject}{}.{reason} ({})",
        decision.trim_end_matches('.'),
        short_id(logged.session_id)
    )
}
