//! The log of decisions across sessions, in which a reversed one is replaced.

use std::sync::Arc;

use crate::model::PlaceId;
use crate::project::{self, Found};
use crate::settings::Settings;
use crate::store::{Db, DecisionRow, SessionRow, Store};
use crate::wire::{DecisionLog, Error, Limit, LoggedDecision, ProjectQuery, Result, page_size};
use crate::work::facts::similarity::Words;

const MAX_READ: usize = 1000;
/// How much of what a decision rejects an earlier choice must hold to be the one that is meant.
const REJECTING_SHARE: f32 = 0.75;

pub struct Decisions {
    store: Store,
    settings: Arc<Settings>,
}

impl Decisions {
    pub fn new(store: Store, settings: Arc<Settings>) -> Self {
        Self { store, settings }
    }

    /// With no project named, those of all projects.
    pub async fn list(&self, project: ProjectQuery, page: Limit) -> Result<DecisionLog> {
        let mut db = self.store.read().await?;
        let is_named =
            project.project.is_some() || project.git_repo.is_some() || project.root.is_some();
        let found = match is_named {
            true => Some(project::asked_about(&mut db, &self.settings, &project).await?),
            false => None,
        };
        let (places, limit) = (found.as_ref().map(Found::place_ids), page_size(page.limit, 20));
        let decisions = decision_log(&mut db, places, limit, |_| true).await?;
        Ok(DecisionLog { decisions, note: found.and_then(|found| found.note) })
    }

    pub async fn forget(&self, id: &str) -> Result<()> {
        let mut db = self.store.write().await?;
        match i64::from_str_radix(id, 16) {
            Ok(number) if db.forget_decision(number).await? => Ok(db.commit().await?),
            _ => Err(Error::NotFound(format!(
                "there is no decision {id}; `longhouse decisions` shows the ids"
            ))),
        }
    }
}

/// Newest first, from the sessions that `admits` lets in.
pub async fn decision_log(
    db: &mut Db,
    places: Option<Vec<PlaceId>>,
    limit: usize,
    admits: impl Fn(&SessionRow) -> bool,
) -> Result<Vec<LoggedDecision>> {
    let rows = db.decisions(places, (limit * 4).min(MAX_READ)).await?;
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let sessions =
        db.sessions_numbered(rows.iter().map(|row| row.session).collect::<Vec<_>>()).await?;
    let (mut log, mut later) = (Vec::new(), Vec::<(&SessionRow, Gist)>::new());
    for (row, session) in
        rows.into_iter().filter_map(|row| sessions.get(&row.session).map(|session| (row, session)))
    {
        let gist = Gist::of(&row);
        // One that was forgotten or hidden must not bring back what it reversed.
        let is_replaced = later
            .iter()
            .any(|(other, newer)| other.project_id == session.project_id && newer.replaces(&gist));
        later.push((session, gist));
        if !is_replaced && !row.is_forgotten && admits(session) && log.len() < limit {
            log.push(LoggedDecision {
                id: format!("{:012x}", row.id),
                subject: row.subject,
                decision: row.decision,
                reason: row.reason,
                decided_at: row.at,
                session_id: session.id,
                project: session.project_name.clone(),
                git_branch: session.branch().map(str::to_owned),
            });
        }
    }
    Ok(log)
}

/// A decision of the form "use CHOICE instead of REJECTED for PURPOSE".
struct Gist {
    subject: Words,
    choice: Words,
    rejected: Words,
    purpose: Words,
}

impl Gist {
    fn of(row: &DecisionRow) -> Self {
        #[rustfmt::skip]
        const FILLERS: &[&str] = &[
            "decision", "decided", "chose", "agreed", "settled", "go", "going", "use", "using",
            "switch", "switching", "now", "forward",
        ];
        let lower = row.decision.to_lowercase();
        let text = lower
            .split(' ')
            .filter(|word| !FILLERS.contains(&word.trim_matches([',', ':'])))
            .collect::<Vec<_>>()
            .join(" ");
        let split = |text: &str, marks: &[&str]| {
            let parts = marks.iter().find_map(|mark| text.split_once(mark)).unwrap_or((text, ""));
            (parts.0.to_owned(), parts.1.to_owned())
        };
        let (chosen, rejected) = split(&text, &[" instead of ", " rather than ", ", not "]);
        let ((choice, purpose), (rejected, late_purpose)) =
            (split(&chosen, &[" for ", " as "]), split(&rejected, &[" for ", " as "]));
        let [subject, choice, rejected, purpose] =
            [&row.subject, &choice, &rejected, &format!("{purpose} {late_purpose}")]
                .map(|text| Words::of(text));
        Self { subject, choice, rejected, purpose }
    }

    fn replaces(&self, older: &Gist) -> bool {
        if !self.subject.is_empty() && !older.subject.is_empty() {
            return self.subject.resembles(&older.subject)
                || (self.choice.resembles(&older.choice) && self.purpose == older.purpose);
        }
        if !self.purpose.is_empty() && !older.purpose.is_empty() {
            return self.purpose.resembles(&older.purpose);
        }
        self.rejected.share_in(&older.choice) >= REJECTING_SHARE
            || self.choice.resembles(&older.choice)
    }
}

#[test]
fn only_a_decision_on_the_same_question_replaces_another() {
    let gist = |decision: &str| {
        let (at, subject) = (Default::default(), String::new());
        Gist::of(&DecisionRow {
            id: 0,
            session: Default::default(),
            at,
            is_forgotten: false,
            subject,
            decision: decision.into(),
            reason: None,
        })
    };
    let older = gist("We decided to use Redis for the cache");
    assert!(gist("We decided to use SQLite for caching").replaces(&older));
    assert!(gist("Let's use SQLite instead of Redis").replaces(&older));
    assert!(!gist("We decided to use Redis for the queue").replaces(&older));
    assert!(!gist("We decided to use tabs").replaces(&gist("We decided to use Postgres")));
}
