//! Sessions as a person thinks of them: each with its subagents and forks folded in.

use crate::model::{PlaceId, Timestamp, paths};
use crate::project;
use crate::settings::Settings;
use crate::store::{Db, SessionFilter, SessionRow};
use crate::wire::Result;
use crate::work::facts::{Exchange, Facts, ReplyRank};

/// The latest subagents that are read for their edits and commits.
const SUBAGENTS: usize = 64;

#[derive(Clone)]
pub struct Episode {
    pub session: SessionRow,
    pub facts: Facts,
    /// Of the session or of a fork of it.
    pub ended_at: Timestamp,
    /// The folders that its files are named from.
    bases: Vec<String>,
}

impl Episode {
    fn new(session: SessionRow, facts: Facts) -> Self {
        let (root, cwd) = (session.place.repo_root.as_deref(), session.cwd.as_deref());
        // A worktree's files have the same paths below it as the repository's have.
        let is_own_tree = |cwd: &&str| {
            root.is_none_or(|root| paths::below(cwd, root).is_none())
                || paths::worktree_root(cwd).is_some()
        };
        let bases = cwd.filter(is_own_tree).into_iter().chain(root).map(str::to_owned).collect();
        Self { ended_at: session.ended_at, session, facts, bases }
    }

    /// A file's path from the repository's root, or `None` for a file outside the project.
    pub fn relative<'a>(&self, file: &'a str) -> Option<&'a str> {
        if self.bases.is_empty() {
            return Some(file);
        }
        self.bases.iter().find_map(|base| paths::below(file, base))
    }

    /// The last exchange that came to something.
    pub fn outcome(&self) -> Option<&Exchange> {
        let exchanges = &self.facts.conversation.exchanges;
        let answered = |rank| {
            exchanges
                .iter()
                .rev()
                .find(move |exchange| !exchange.reply.is_empty() && exchange.reply_rank >= rank)
        };
        answered(ReplyRank::Remark).or_else(|| answered(ReplyRank::Filler))
    }

    fn absorb_work(&mut self, other: &Facts) {
        let (work, theirs) = (&mut self.facts.work, &other.work);
        for (path, edits) in &theirs.files {
            let own = work.files.entry(path.clone()).or_default();
            let count = own.count + edits.count;
            *own = if edits.last_at >= own.last_at { *edits } else { *own };
            own.count = count;
        }
        work.commits.extend(theirs.commits.iter().cloned());
        work.settled_at = work.settled_at.max(theirs.settled_at);
        work.tests.absorb(&theirs.tests);
    }

    fn absorb_fork(&mut self, fork: Episode) {
        self.absorb_work(&fork.facts);
        let mut exchanges = std::mem::take(&mut self.facts.conversation.exchanges);
        exchanges.extend(fork.facts.conversation.exchanges.iter().cloned());
        exchanges.sort_by_key(|exchange| exchange.at);
        if fork.ended_at > self.ended_at {
            self.ended_at = fork.ended_at;
            self.facts.conversation = fork.facts.conversation;
            if !fork.facts.work.plan.is_empty() {
                self.facts.work.plan = fork.facts.work.plan;
            }
        }
        self.facts.conversation.exchanges = exchanges;
    }
}

/// In the order of the sessions.
pub async fn episodes(db: &mut Db, sessions: Vec<SessionRow>) -> Result<Vec<Episode>> {
    let parents = Some(sessions.iter().map(|session| session.id).collect());
    let mut subagents = db
        .sessions(
            &SessionFilter { parents, only_subagents_with_work: true, ..SessionFilter::default() },
            SUBAGENTS.max(sessions.len()),
            0,
        )
        .await?;
    subagents.reverse();
    let nums = sessions.iter().chain(&subagents).map(|session| session.num).collect();
    // Those of an earlier version serve until they have been worked out again.
    let mut facts = db.facts::<Facts>(nums, None).await?;
    let episode = |session: SessionRow| {
        let facts = facts.remove(&session.num).unwrap_or_default();
        Episode::new(session, facts)
    };
    let mut episodes: Vec<Episode> = sessions.into_iter().map(episode).collect();
    for subagent in subagents {
        let parent = episodes.iter_mut().find(|parent| is_parent(&parent.session, &subagent));
        if let Some((parent, facts)) = parent.zip(facts.get(&subagent.num)) {
            parent.absorb_work(facts);
        }
    }
    Ok(episodes)
}

/// A project's latest work that briefings may tell of, newest first.
pub async fn recent_episodes(
    db: &mut Db,
    settings: &Settings,
    places: Vec<PlaceId>,
    count: usize,
) -> Result<Vec<Episode>> {
    let filter =
        SessionFilter { places: Some(places), without_hidden: true, ..SessionFilter::real() };
    let mut sessions = Vec::new();
    for page in 0..20 {
        let rows = db.sessions(&filter, count, page * count).await?;
        let is_last = rows.len() < count;
        sessions.extend(
            rows.into_iter().filter(|session| project::verdict(settings, session).briefing),
        );
        if is_last || sessions.len() >= count {
            break;
        }
    }
    episodes(db, sessions).await
}
fn is_parent(parent: &SessionRow, child: &SessionRow) -> bool {
    child.parent_id == Some(parent.id)
}

/// Folds each fork into its parent, if that is here too. Newest first.
pub fn fold_forks(mut episodes: Vec<Episode>) -> Vec<Episode> {
    // The latest begun first, so that a fork of a fork reaches the first session.
    episodes.sort_by_key(|episode| {
        episode.session.details.log_started_at.unwrap_or(episode.session.started_at)
    });
    let mut folded = Vec::new();
    while let Some(episode) = episodes.pop() {
        match episodes.iter_mut().find(|parent| is_parent(&parent.session, &episode.session)) {
            Some(parent) => parent.absorb_fork(episode),
            None => folded.push(episode),
        }
    }
    folded.sort_by_key(|episode| std::cmp::Reverse((episode.ended_at, episode.session.num)));
    folded
}
