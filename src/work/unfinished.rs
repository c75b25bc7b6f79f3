//! What earlier sessions left open. A false "unfinished" is worse than none, so whatever a later
//! session may have settled is left out.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashSet;

use chrono::TimeDelta;

use super::episodes::Episode;
use crate::model::Timestamp;
use crate::present;
use crate::processing::text;
use crate::work::facts::similarity::Words;
use crate::work::facts::{Ending, ReplyRank, TestRun};

/// An item ages out this long before the project's last activity, or longer before now.
const AGE_BEHIND_WORK: TimeDelta = TimeDelta::days(14);
const AGE: TimeDelta = TimeDelta::days(30);
/// What a session only meant to do is dropped once this many others have followed it.
const SESSIONS_OF_INTENT: usize = 5;
/// How much of an item's wording later work must share to have settled it.
const SETTLING_SHARE: f32 = 0.6;
/// Or how much of the later work's wording the item must hold.
const COVERED_SHARE: f32 = 0.75;
const NAMED: usize = 5;
const ITEM_CHARS: usize = 140;
/// The latest are checked against git; any beyond these are not mentioned.
const CHECKED_FILES: usize = 100;

#[derive(Default)]
pub struct Unfinished {
    /// Most pressing first.
    pub items: Vec<String>,
    pub edited: Vec<String>,
    pub uncommitted: Vec<String>,
}

pub struct Inquiry<'a> {
    /// Newest first. Any of them may settle an item.
    pub episodes: &'a [Episode],
    /// Whose items are wanted.
    pub is_wanted: &'a (dyn Fn(&Episode) -> bool + Sync),
    /// The files that git shows as changed. Without its word, any later commit settles an edit.
    pub changed: Option<&'a HashSet<&'a str>>,
    pub now: Timestamp,
}

impl Inquiry<'_> {
    pub fn unfinished(&self) -> Unfinished {
        let Some(latest) = self.episodes.first() else { return Unfinished::default() };
        let oldest = (latest.ended_at - AGE_BEHIND_WORK).max(self.now - AGE);
        let is_told = |(_, episode): &(usize, &Episode)| {
            episode.ended_at >= oldest && (self.is_wanted)(episode)
        };
        let told: Vec<_> = self.episodes.iter().enumerate().filter(is_told).collect();
        let work = || self.episodes.iter().map(|episode| &episode.facts.work);
        let settled_at = work().filter_map(|work| work.settled_at).max();
        let is_repeated = |run: &TestRun| {
            let mut runs = work().flat_map(|work| work.tests.iter());
            runs.any(|later| later.at > run.at && later.covers(run))
        };
        let mut open = self.uncommitted(told.iter().map(|(_, episode)| *episode), settled_at);
        // Worked out once for each session, and only if an earlier one left something open.
        let done: Vec<_> = self
            .episodes
            .iter()
            .map(|episode| {
                LazyCell::new(|| achievements(episode).map(Words::of).collect::<Vec<_>>())
            })
            .collect();
        for (index, episode) in told {
            let failed = (episode.facts.work.tests.iter().rev())
                .filter(|run| run.failed && Some(run.at) >= settled_at && !is_repeated(run));
            let commands = failed.map(|run| run.command.as_str()).collect();
            let mut items = Vec::from_iter(listed("Tests failed", commands, "; "));
            if index < SESSIONS_OF_INTENT {
                items.extend(intentions(
                    episode,
                    done[..index].iter().flat_map(|words| words.iter()),
                ));
            }
            open.items.extend(items.iter().map(|item| self.cited(item, episode)));
        }
        open
    }

    /// One item for all the sessions, since they share a working tree.
    fn uncommitted<'a>(
        &self,
        episodes: impl Iterator<Item = &'a Episode>,
        settled_at: Option<Timestamp>,
    ) -> Unfinished {
        let mut files = Vec::new();
        for episode in episodes {
            for (path, edits) in &episode.facts.work.files {
                let is_open = edits.is_uncommitted && Some(edits.last_at) >= settled_at;
                let is_open =
                    self.changed.map_or(is_open, |changed| changed.contains(path.as_str()));
                files.extend(
                    episode
                        .relative(path)
                        .map(|name| ((edits.last_at, is_open), path, name, episode)),
                );
            }
        }
        files.sort_by_key(|(edit, ..)| std::cmp::Reverse(*edit));
        let mut seen = HashSet::new();
        files.retain(|(_, path, ..)| seen.len() < CHECKED_FILES && seen.insert(*path));
        let edited = files.iter().map(|(_, path, ..)| (*path).clone()).collect();
        files.retain(|((_, is_open), ..)| *is_open);
        let item =
            listed("Uncommitted edits", files.iter().map(|(_, _, name, _)| *name).collect(), ", ");
        Unfinished {
            items: item
                .zip(files.first())
                .map(|(item, (.., episode))| self.cited(&item, episode))
                .into_iter()
                .collect(),
            edited,
            uncommitted: files.iter().map(|(_, path, ..)| (*path).clone()).collect(),
        }
    }

    fn cited(&self, item: &str, episode: &Episode) -> String {
        format!(
            "{item} ({}, {})",
            present::age(episode.ended_at, self.now),
            episode.session.id.short()
        )
    }
}

/// The session's unanswered request, open plan items and next steps.
fn intentions<'a>(episode: &Episode, done_since: impl Iterator<Item = &'a Words>) -> Vec<String> {
    let conversation = &episode.facts.conversation;
    let candidates = conversation.open_request().is_some()
        || episode.facts.work.open_items().next().is_some()
        || !conversation.next_steps.is_empty();
    if !candidates {
        return Vec::new();
    }
    let mut settled: Vec<Cow<Words>> = done_since.map(Cow::Borrowed).collect();
    let mut is_open = |text: &&str| {
        let words = Words::of(text);
        let is_open = !settled.iter().any(|done| {
            words.share_in(done) >= SETTLING_SHARE
                || (done.len() > 2 && done.share_in(&words) >= COVERED_SHARE)
        });
        settled.extend(is_open.then_some(Cow::Owned(words)));
        is_open
    };
    let label = match conversation.ending {
        Ending::Interrupted => "Interrupted request",
        Ending::Failed => "Unanswered request (the model failed)",
        _ => "Unanswered request",
    };
    [
        listed(label, conversation.open_request().into_iter().filter(&mut is_open).collect(), "; "),
        listed(
            "Open plan items",
            episode.facts.work.open_items().filter(&mut is_open).collect(),
            "; ",
        ),
        listed(
            "Next steps",
            conversation.next_steps.iter().map(String::as_str).filter(&mut is_open).collect(),
            "; ",
        ),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// What a later session did, or took over as its own open work.
fn achievements(episode: &Episode) -> impl Iterator<Item = &str> {
    let (conversation, work) = (&episode.facts.conversation, &episode.facts.work);
    let answered = conversation.exchanges.iter().filter(|exchange| !exchange.reply.is_empty());
    let requests = answered
        .clone()
        .map(|exchange| exchange.request.as_str())
        .chain(conversation.open_request());
    let outcomes = answered
        .filter(|exchange| exchange.reply_rank == ReplyRank::Outcome)
        .flat_map(|exchange| text::sentences(&exchange.reply));
    let plan = work.plan.iter().map(|item| item.text.as_str());
    requests
        .chain(outcomes)
        .chain(plan)
        .chain(work.commits.iter().map(|commit| commit.subject.as_str()))
}

fn listed(label: &str, items: Vec<&str>, separator: &str) -> Option<String> {
    let named: Vec<_> = items
        .iter()
        .take(NAMED)
        .map(|item| text::clip(without_full_stop(item), ITEM_CHARS))
        .collect();
    let more = if items.len() > NAMED {
        format!(" and {} more", items.len() - NAMED)
    } else {
        String::new()
    };
    (!named.is_empty()).then(|| format!("{label}: {}{more}", named.join(separator)))
}

/// The dots of `go test ./...` and `pytest .` stay.
fn without_full_stop(item: &str) -> &str {
    item.strip_suffix('.').filter(|rest| !rest.ends_with(['.', ' '])).unwrap_or(item)
}
