//! A day's sessions, by project.

mod mail;
mod render;

use std::collections::{BTreeMap, HashMap};

use chrono::NaiveDate;

pub use self::mail::Mailer;
use super::{Reports, clean_line};
use crate::model::{SessionNum, Timestamp, Zone};
use crate::processing::text::clip;
use crate::project::{self, NO_PROJECT};
use crate::store::{ActivityFilter, Db, SessionFilter};
use crate::wire::{Digest, DigestProject, DigestQuery, DigestSession, Error, Result};
use crate::work::{Episode, Inquiry, episodes, recent_episodes};

/// Read for each project, to see what has been settled since.
const LATER_SESSIONS: usize = 20;

impl Reports {
    pub async fn digest(&self, query: DigestQuery) -> Result<Digest> {
        let zone = self.settings.zone_named(query.tz.as_deref())?;
        self.digest_of(zone.day(query.date.as_deref().unwrap_or("today"), Timestamp::now())?, zone)
            .await
    }

    /// An empty day sends nothing.
    pub async fn send_digest(&self, query: DigestQuery) -> Result<Digest> {
        let advice = "no mail server is set up; set digest.smtp_url, digest.from and digest.to, and restart the server if one is running";
        let mailer =
            Mailer::new(&self.settings.digest)?.ok_or_else(|| Error::Conflict(advice.into()))?;
        let digest = self.digest(query).await?;
        let sent =
            mailer.send(&digest).await.map_err(|error| Error::Unavailable(format!("{error:#}")))?;
        Ok(Digest { sent, ..digest })
    }

    pub async fn digest_of(&self, day: NaiveDate, zone: Zone) -> Result<Digest> {
        let span = zone.span_of(day);
        let mut db = self.store.read().await?;
        let filter = ActivityFilter {
            sessions: SessionFilter { active: span, without_tests: true, ..SessionFilter::real() },
            span,
        };
        // Newest first, so each session is left with its first slot.
        let first_active: HashMap<SessionNum, Timestamp> =
            db.messages(&filter).await?.into_iter().map(|row| (row.session, row.slot)).collect();
        let mut by_project: BTreeMap<String, Vec<Episode>> = BTreeMap::new();
        for nums in Vec::from_iter(first_active.keys().copied()).chunks(256) {
            let sessions = db.sessions_numbered(nums.to_vec()).await?.into_values().collect();
            for episode in episodes(&mut db, sessions).await? {
                let name = episode.session.project_name.as_deref().unwrap_or(NO_PROJECT);
                by_project.entry(clean_line(name)).or_default().push(episode);
            }
        }
        let mut digest = Digest {
            date: day.to_string(),
            tz: zone.name().to_owned(),
            session_count: first_active.len(),
            ..Digest::default()
        };
        for (name, mut episodes) in by_project {
            let start = |episode: &Episode| {
                first_active
                    .get(&episode.session.num)
                    .copied()
                    .max(Some(episode.session.started_at))
                    .unwrap_or_default()
            };
            episodes.sort_by_key(start);
            let unfinished = self.still_open(&mut db, &episodes, &first_active).await?;
            let sessions =
                episodes.iter().map(|episode| entry(episode, start(episode), day, zone)).collect();
            digest.projects.push(DigestProject { name, sessions, unfinished });
        }
        (digest.text, digest.html) = (render::text(&digest), render::page(&digest));
        Ok(digest)
    }

    /// What the day's sessions left open in the project of `episodes`, and none has settled since.
    async fn still_open(
        &self,
        db: &mut Db,
        episodes: &[Episode],
        of_the_day: &HashMap<SessionNum, Timestamp>,
    ) -> Result<Vec<String>> {
        let Some(first) = episodes.first() else { return Ok(Vec::new()) };
        let places = project::places_beside(db, &first.session).await?;
        let episodes = &recent_episodes(db, &self.settings, places, LATER_SESSIONS).await?;
        let is_wanted = &|episode: &Episode| of_the_day.contains_key(&episode.session.num);
        let inquiry = Inquiry { episodes, is_wanted, changed: None, now: Timestamp::now() };
        Ok(inquiry.unfinished().items.iter().map(|item| clean_line(item)).collect())
    }
}

fn entry(episode: &Episode, start: Timestamp, day: NaiveDate, zone: Zone) -> DigestSession {
    let session = &episode.session;
    let summary =
        session.summary.clone().or(episode.outcome().map(|last| clip(&last.outcome(), 300)));
    let commits = episode.facts.work.commits.iter().filter(|commit| zone.day_of(commit.at) == day);
    DigestSession {
        id: session.id,
        provider: clean_line(&session.provider),
        time: zone.clock(start).format("%H:%M").to_string(),
        title: clean_line(session.headline()),
        summary: clean_line(summary.as_deref().unwrap_or_default()),
        user_messages: session.user_turns as u64,
        assistant_messages: session.details.assistant_texts,
        tool_calls: session.details.tool_calls,
        commits: commits
            .map(|commit| crate::model::Commit {
                subject: clean_line(&commit.subject),
                ..commit.clone()
            })
            .collect(),
    }
}
