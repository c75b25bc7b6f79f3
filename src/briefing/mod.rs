//! What the next session is told about the last ones.

mod layout;
mod notes;
mod recent;
mod similar;
mod worth;

use std::collections::HashSet;
use std::sync::Arc;

use chrono::TimeDelta;

use self::layout::{Fitted, Layout, Section};
pub use self::notes::Notes;
use crate::archive::Archive;
use crate::model::{PlaceId, ProjectId, SessionNum, Timestamp, Zone};
use crate::processing::{defuse, text};
use crate::project;
use crate::search::Search;
use crate::settings::Settings;
use crate::store::{Db, SessionRow, Store};
use crate::wire::{Briefing, BriefingQuery, LoggedDecision, Occasion, ProjectQuery, Result};
use crate::work::{
    Episode, Inquiry, Unfinished, decision_log, episodes, fold_forks, hot_files, recent_episodes,
};

const MAX_SESSIONS: u32 = 100;
/// Read beyond those that are named, for forks, open work and the heatmap.
const EXTRA_SESSIONS: usize = 7;
const MAX_UNFINISHED: usize = 6;
const MAX_DECISIONS: usize = 5;
const HOT_FILES: usize = 6;
/// Sessions on the current branch come first, unless they are this much older than the latest.
const BRANCH_MEMORY: TimeDelta = TimeDelta::days(30);

/// The session that is briefed.
struct Audience {
    occasion: Occasion,
    /// What the archive already has of it.
    own: Option<SessionRow>,
}

impl Audience {
    fn is(&self, episode: &Episode) -> bool {
        self.own.as_ref().is_some_and(|own| own.num == episode.session.num)
    }

    /// Where the sessions that it is told of are listed.
    fn section(&self) -> Section {
        match self.occasion {
            Occasion::Compact => Section::Own,
            Occasion::Resume => Section::Meanwhile,
            _ => Section::Recent,
        }
    }
}

pub struct Briefer {
    store: Store,
    settings: Arc<Settings>,
    archive: Arc<Archive>,
    search: Arc<Search>,
}

impl Briefer {
    pub fn new(
        store: Store,
        settings: Arc<Settings>,
        archive: Arc<Archive>,
        search: Arc<Search>,
    ) -> Self {
        Self { store, settings, archive, search }
    }

    /// Offers each section's lines to a layout, which keeps those that are worth most.
    pub async fn briefing(&self, project: ProjectQuery, query: BriefingQuery) -> Result<Briefing> {
        let (now, zone) = (Timestamp::now(), self.settings.zone_named(query.tz.as_deref())?);
        let (audience, limit) = (self.audience(&query).await, self.sessions_named(query.limit));
        let mut db = self.store.read().await?;
        let found = project::asked_about(&mut db, &self.settings, &project).await?;
        let places = found.place_ids();
        let notes = notes::notes_for(&mut db, &places).await?;
        let episodes = self.episodes_for(&mut db, &audience, &places, limit).await?;
        let is_told = |episode: &Episode| self.is_told(&audience, episode);
        let mut layout = Layout::new(
            &found.name,
            query.max_tokens.unwrap_or(self.settings.briefing.max_tokens) as usize,
            query.max_bytes.map_or(usize::MAX, |bytes| bytes as usize),
        );

        let open = unfinished_on_device(&episodes, is_told, &project, &query, now);
        for (rank, item) in open.items.iter().enumerate() {
            layout.offer(
                Section::Unfinished,
                worth::of_item(worth::UNFINISHED, rank),
                format!("- {item}"),
            );
        }
        let told = episodes.iter().filter(|episode| is_told(episode)).collect();
        let named = choose(told, query.branch.as_deref(), limit);
        recent::offer(&mut layout, audience.section(), &named, now);
        if audience.occasion == Occasion::Startup {
            self.offer_decisions(&mut db, &mut layout, &places, zone).await?;
            offer_hot_files(&mut layout, &episodes);
        }
        drop(db);
        if let Some(text) = similar::sought(&query, &episodes)
            && matches!(audience.occasion, Occasion::Startup | Occasion::Prompt)
        {
            // Asked outright, it also points out which of the recent sessions is the similar one.
            let said = named.iter().filter(|_| query.query.is_none()).map(|named| &named.session);
            let known: Vec<SessionNum> =
                said.chain(&audience.own).map(|session| session.num).collect();
            let meaning = self.by_meaning(&query, &project, &found.places);
            for episode in self.similar_work(&text, places, &known, meaning).await? {
                layout.offer(Section::Similar, worth::SIMILAR, recent::one_line(&episode, now));
            }
        }

        let Fitted { text: briefing, tokens, session_count } = layout.finish();
        Ok(Briefing {
            project: found.name,
            note: found.note,
            session_count,
            briefing,
            tokens,
            unfinished: open.items.iter().map(|item| defuse(item)).collect(),
            edited: open.edited,
            uncommitted: open.uncommitted,
            new_notes: notes.into_iter().filter(|note| note.is_new).collect(),
        })
    }

    /// The unfinished work of a project's briefing, without the cost of laying one out.
    pub async fn open_work(&self, project: ProjectId) -> Result<Vec<String>> {
        let mut db = self.store.read().await?;
        let places = project::named(&mut db, &String::from(project)).await?.place_ids();
        let count = self.sessions_named(None) + EXTRA_SESSIONS;
        let episodes = &fold_forks(recent_episodes(&mut db, &self.settings, places, count).await?);

        let open = Inquiry { episodes, is_wanted: &|_| true, changed: None, now: Timestamp::now() }
            .unfinished();
        Ok(open.items.iter().take(MAX_UNFINISHED).map(|item| defuse(item)).collect())
    }

    fn sessions_named(&self, asked: Option<u32>) -> usize {
        asked.unwrap_or(self.settings.briefing.sessions).min(MAX_SESSIONS) as usize
    }

    /// A session that the archive does not know is briefed as one that starts.
    async fn audience(&self, query: &BriefingQuery) -> Audience {
        let own = match &query.session_id {
            Some(id) => self.archive.find_session(id).await.ok(),
            None => None,
        };
        let occasion = match query.source.unwrap_or_default() {
            Occasion::Resume | Occasion::Compact if own.is_none() => Occasion::Startup,
            occasion => occasion,
        };
        Audience { occasion, own }
    }

    /// All that the briefing draws on, newest first. Forks are folded, but for the audience itself.
    async fn episodes_for(
        &self,
        db: &mut Db,
        audience: &Audience,
        places: &[PlaceId],
        limit: usize,
    ) -> Result<Vec<Episode>> {
        let episodes = match (audience.occasion, &audience.own) {
            (Occasion::Prompt, _) => Vec::new(),
            (Occasion::Compact, Some(own)) => episodes(db, vec![own.clone()]).await?,
            _ => {
                recent_episodes(db, &self.settings, places.to_vec(), limit + EXTRA_SESSIONS).await?
            }
        };
        let (mut episodes, others): (Vec<_>, Vec<_>) =
            episodes.into_iter().partition(|episode| audience.is(episode));
        episodes.extend(fold_forks(others));
        episodes.sort_by_key(|episode| std::cmp::Reverse(episode.ended_at));
        Ok(episodes)
    }

    fn is_told(&self, audience: &Audience, episode: &Episode) -> bool {
        match (audience.occasion, &audience.own) {
            (Occasion::Compact, _) => self.may_brief(&episode.session),
            (Occasion::Resume, Some(own)) => episode.ended_at > own.ended_at,
            _ => !audience.is(episode),
        }
    }

    async fn offer_decisions(
        &self,
        db: &mut Db,
        layout: &mut Layout,
        places: &[PlaceId],
        zone: Zone,
    ) -> Result<()> {
        let admits = |session: &SessionRow| self.may_brief(session);
        let log = decision_log(db, Some(places.to_vec()), MAX_DECISIONS, admits).await?;
        for (rank, logged) in log.iter().enumerate() {
            layout.offer(
                Section::Decisions,
                worth::of_item(worth::DECISION, rank),
                decision_line(logged, zone),
            );
        }
        Ok(())
    }

    fn may_brief(&self, session: &SessionRow) -> bool {
        !session.is_hidden && project::verdict(&self.settings, session).briefing
    }
}

/// What is open on another device cannot be finished on the one that asks.
fn unfinished_on_device(
    episodes: &[Episode],
    is_told: impl Fn(&Episode) -> bool + Sync,
    project: &ProjectQuery,
    query: &BriefingQuery,
    now: Timestamp,
) -> Unfinished {
    let is_wanted = &|episode: &Episode| {
        let device = episode.session.place.device_id.as_deref();
        is_told(episode) && project::is_same_device(project.device_id.as_deref(), device)
    };
    let changed: HashSet<&str> = query.changed.iter().flat_map(|files| files.lines()).collect();
    let changed = query.asked_git.then_some(&changed);
    let mut open = Inquiry { episodes, is_wanted, changed, now }.unfinished();
    open.items.truncate(MAX_UNFINISHED);
    open
}

fn offer_hot_files(layout: &mut Layout, episodes: &[Episode]) {
    let hottest = hot_files(episodes).into_iter().take(HOT_FILES);
    let files: Vec<_> = hottest.map(|file| format!("{} ({})", file.path, file.edits)).collect();
    if !files.is_empty() {
        layout.offer(Section::Files, worth::HOT_FILES, format!("- {}", files.join(", ")));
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
        branch.is_some_and(|branch| episode.session.branches().contains(&branch))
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
        format!("{}: ", text::clip(&logged.subject, 60))
    };
    let reason = logged
        .reason
        .as_ref()
        .map(|reason| format!(" Reason: {}", text::clip(reason, 140)))
        .unwrap_or_default();
    let (date, decision) = (zone.day_of(logged.decided_at), text::clip(&logged.decision, 180));
    format!(
        "- {date} {subject}{}.{reason} ({})",
        decision.trim_end_matches('.'),
        logged.session_id.short()
    )
}
