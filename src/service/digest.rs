//! A day's sessions, by project.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;

use chrono::NaiveDate;
use maud::{DOCTYPE, html};

use super::episodes::Episode;
use super::reports::NO_PROJECT;
use super::unfinished::Inquiry;
use super::{Error, Mailer, Result, Service, clean_line, projects};
use crate::model::display::counted;
use crate::model::{Digest, DigestProject, DigestQuery, DigestSession, Timestamp, Zone, short_id};
use crate::processing::facts::gist::clip;
use crate::store::{ActivityFilter, SessionFilter};

/// Read for each project, to see what has been settled since.
const LATER_SESSIONS: usize = 20;

impl Service {
    pub async fn digest(&self, query: DigestQuery) -> Result<Digest> {
        let zone = self.zone(query.tz.as_deref())?;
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
        let first_active: HashMap<i64, Timestamp> =
            db.messages(&filter).await?.into_iter().map(|row| (row.session, row.slot)).collect();
        let mut by_project: BTreeMap<String, Vec<Episode>> = BTreeMap::new();
        for nums in Vec::from_iter(first_active.keys().copied()).chunks(256) {
            let sessions = db.sessions_numbered(nums.to_vec()).await?.into_values().collect();
            for episode in self.episodes(&mut db, sessions).await? {
                let name = episode.session.place.project.as_deref().unwrap_or(NO_PROJECT);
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
            let mut places =
                projects::ids(&projects::places_of(&mut db, &episodes[0].session.place).await?);
            places.extend(
                episodes.iter().map(|episode| episode.session.place.id()).collect::<HashSet<_>>(),
            );
            let recent = self.recent_episodes(&mut db, places, LATER_SESSIONS).await?;
            let is_wanted = |episode: &Episode| first_active.contains_key(&episode.session.num);
            let open = Inquiry {
                episodes: &recent,
                is_wanted: &is_wanted,
                changed: None,
                now: Timestamp::now(),
            }
            .unfinished();
            let sessions =
                episodes.iter().map(|episode| entry(episode, start(episode), day, zone)).collect();
            digest.projects.push(DigestProject {
                name,
                sessions,
                unfinished: open.items.iter().map(|item| clean_line(item)).collect(),
            });
        }
        (digest.text, digest.html) = (text(&digest), page(&digest));
        Ok(digest)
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

fn counts(session: &DigestSession) -> String {
    format!("{}u/{}a/{}t", session.user_messages, session.assistant_messages, session.tool_calls)
}

/// The first line is the mail's subject.
fn text(digest: &Digest) -> String {
    let mut text = format!("AI Coding Digest - {}\n{}\n", digest.date, "=".repeat(40));
    for project in &digest.projects {
        let _ = write!(text, "\n## {}\n", project.name);
        for session in &project.sessions {
            let _ = writeln!(
                text,
                "\n  [{}] {} ({}) {}\n    {}",
                session.time,
                session.provider,
                counts(session),
                short_id(session.id),
                session.title
            );
            text.extend(
                (!session.summary.is_empty()).then(|| format!("    {}\n", session.summary)),
            );
            text.extend(
                session.commits.iter().map(|commit| format!("    Commit: {}\n", commit.subject)),
            );
        }
        text.push_str(if project.unfinished.is_empty() { "" } else { "\n  Still open:\n" });
        text.extend(project.unfinished.iter().map(|item| format!("    - {item}\n")));
    }

    text + &format!(
        "\n{}\nTotal: {}\n",
        "-".repeat(40),
        counted(digest.session_count as u64, "session")
    )
}

/// Styles are inline, since mail readers drop any others.
fn page(digest: &Digest) -> String {
    const DIM: &str = "color:#6b6459;font-size:13px";
    html! {
        (DOCTYPE)
        html lang="en" {
            head { meta charset="utf-8"; title { "AI Coding Digest - " (digest.date) } }
            body style="max-width:680px;margin:auto;padding:16px;font:15px/1.5 system-ui,sans-serif" {
                h1 style="font-size:22px" { "AI Coding Digest - " (digest.date) }
                @for project in &digest.projects {
                    h2 style="font-size:17px;border-bottom:1px solid #e2ddd4" { (project.name) }
                    @for session in &project.sessions {
                        p {
                            strong { (session.title) } br;
                            span style=(DIM) { (session.time) " · " (session.provider) " · " (counts(session)) " · " (short_id(session.id)) } br;
                            (session.summary)
                        }
                        @if !session.commits.is_empty() { ul { @for commit in &session.commits { li { "Commit: " (commit.subject) } } } }
                    }
                    @if !project.unfinished.is_empty() {
                        h3 style="font-size:15px" { "Still open" }
                        ul { @for item in &project.unfinished { li { (item) } } }
                    }
                }
                p style=(DIM) { "Sessions: " (digest.session_count) ". Times are in " (digest.tz) "." }
            }
        }
    }
    .0
}
