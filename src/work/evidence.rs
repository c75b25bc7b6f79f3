//! All that the state of a project's work is worked out from.

use std::sync::Arc;

use super::facts::Facts;
use super::observation::{Observation, Seen};
use super::standing::Statement;
use crate::model::{SessionId, SessionNum, Starter, Timestamp, paths};
use crate::store::SessionRow;

#[derive(Default)]
pub struct Evidence {
    /// Those that may be told of, newest first.
    pub sessions: Vec<Recent>,
    /// In order of time. Hidden sessions' are here too, since what they did is so.
    pub records: Vec<Record>,
    /// Newest first.
    pub statements: Vec<Statement<Arc<Source>>>,
    /// What a person asked never to be told again.
    pub forgotten: Vec<String>,
    /// What was seen of working trees before this time was not all read.
    pub horizon: Option<Timestamp>,
    /// The same for checks, and for branches.
    pub checks_horizon: Option<Timestamp>,
    pub branches_horizon: Option<Timestamp>,
    pub is_repository: bool,
    pub has_remote: bool,
}

impl Evidence {
    /// For one session that also has events outside a span: puts the turns that it had within the
    /// span, given their facts, in place of its summary and its last turns.
    pub fn narrow_to(&mut self, session: &SessionRow, facts: &Facts) {
        let Some(recent) = self.sessions.first_mut() else { return };
        (recent.summary, recent.commit_count) = (None, 0);
        let is_turn = |observation: &Observation| matches!(observation.seen, Seen::Turn(_));
        self.records.retain(|record| !is_turn(record));
        let turns = facts.observations(session).into_iter().filter(is_turn);
        self.records
            .extend(turns.map(|observation| Record { source: recent.source.clone(), observation }));
        self.records.sort_by_key(|record| (record.at(), !is_turn(record)));
    }
}

/// A session as a person thinks of it: with its subagents and forks.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub num: SessionNum,
    pub id: SessionId,
    pub device: Option<String>,
    pub cwd: Option<String>,
    pub ended_at: Timestamp,
    /// It is not hidden, trivial, or kept out of briefings by a rule.
    pub may_be_told: bool,
}

pub struct Record {
    pub source: Arc<Source>,
    pub observation: Observation,
}

impl std::ops::Deref for Record {
    type Target = Observation;

    fn deref(&self) -> &Observation {
        &self.observation
    }
}

impl Record {
    pub fn at(&self) -> Timestamp {
        self.moment.at
    }

    pub fn is_edit(&self) -> bool {
        matches!(self.seen, Seen::Edit(_))
    }

    pub fn is_on_topic_branch(&self) -> bool {
        self.branch.as_deref().is_some_and(|name| !paths::is_trunk(name))
    }

    /// Whether it shows that the project's files changed.
    pub fn is_change(&self) -> bool {
        match &self.seen {
            Seen::Turn(turn) => turn.has_edited(),
            seen => matches!(seen, Seen::Edit(_) | Seen::Commit { .. }),
        }
    }
}

/// What a session's own row adds to its observations.
#[derive(Clone, Debug, Default)]
pub struct Recent {
    pub source: Arc<Source>,
    pub provider: String,
    pub tree: Option<String>,
    pub branch: Option<String>,
    /// One that a person or a model gave it.
    pub title: Option<String>,
    pub agents_title: Option<String>,
    pub summary: Option<String>,
    /// Unless the summary covers all of it.
    pub summarised_until: Option<Timestamp>,
    pub commit_count: usize,
    pub is_automated: bool,
    /// Its agent ran without its interface, for a person or for another program.
    pub is_headless: bool,
}

impl Recent {
    pub fn of(row: &SessionRow, source: Arc<Source>) -> Self {
        let details = &*row.details;
        let titles = [&details.custom_title, &details.given_title, &row.summary_title];
        let is_covered = row.is_summary_current() && source.ended_at == row.ended_at;
        Self {
            provider: row.provider.clone(),
            tree: row.working_tree().map(str::to_owned),
            branch: row.branch().map(str::to_owned),
            title: titles.into_iter().find_map(Clone::clone),
            agents_title: details.agent_title.clone(),
            summary: row.summary.clone(),
            summarised_until: details.summarised_until.filter(|_| !is_covered),
            commit_count: details.commits.len(),
            is_automated: row.is_automated(),
            is_headless: details.started_by != Starter::Person,
            source,
        }
    }
}
