//! What is said of each session, and what each part is worth.

use chrono::TimeDelta;

use super::layout::{Layout, Section};
use crate::model::{Timestamp, short_id};
use crate::processing::facts::gist::{clip, headline};
use crate::processing::facts::similarity::Words;
use crate::processing::facts::{Exchange, ReplyRank};
use crate::service::episodes::Episode;

/// Back within this time, a person remembers all but the details of the last session.
const SHORT_ABSENCE: TimeDelta = TimeDelta::hours(1);
/// Each session is worth this share of the one after it.
const FADING: f32 = 0.75;
/// Naming a session comes before all else.
const ESSENTIAL: f32 = 100.0;
const MAX_COMMITS: usize = 6;

pub fn offer(layout: &mut Layout, section: Section, episodes: &[&Episode], now: Timestamp) {
    let latest = episodes.iter().map(|episode| episode.ended_at).max().unwrap_or_default();
    let is_short_absence = now - latest < SHORT_ABSENCE;
    for (rank, episode) in episodes.iter().enumerate() {
        let is_latest = episode.ended_at == latest;
        let weight = if is_latest { 1.0 } else { FADING.powi(rank.max(1) as i32) };
        let (age, id) = (episode.ended_at.age(now), short_id(episode.session.id));
        let line = layout.offer(
            section,
            ESSENTIAL + weight,
            format!("- {age}, {id}: {}", clip(title(episode), 32)),
        );
        layout.reword(
            line,
            ESSENTIAL / 2.0 + weight,
            format!("{}: {}", stamp(episode, now), title(episode)),
        );
        if is_short_absence && !is_latest {
            layout.reword(line, 2.5 * weight, one_line(episode, now));
        } else {
            details(layout, line, episode, weight, now);
        }
    }
}

fn title(episode: &Episode) -> &str {
    episode.session.headline()
}

fn stamp(episode: &Episode, now: Timestamp) -> String {
    let session = &episode.session;
    let branch = session
        .details
        .git_branch
        .as_deref()
        .map(|branch| format!(" on {}", clip(branch, 48)))
        .unwrap_or_default();
    format!(
        "- {}, {}{branch}, {}",
        episode.ended_at.age(now),
        clip(&session.provider, 24),
        short_id(session.id)
    )
}

/// The whole session in a line.
pub fn one_line(episode: &Episode, now: Timestamp) -> String {
    let mut parts = Vec::new();
    parts.extend(episode.session.summary.as_deref().map(|summary| clip(summary, 260)));
    if let Some(last) = episode.outcome().filter(|last| is_news(episode, last)) {
        let request = headline(&last.request, 110);
        parts.extend(
            (last.is_substantial && !says_the_same(&request, title(episode)))
                .then(|| format!("Last asked: {request}.")),
        );
        parts.push(clip(&last.reply, 160));
    }
    parts.extend(commits(episode, 2));
    let separator = if parts.is_empty() { "" } else { " — " };
    format!("{}: {}{separator}{}", stamp(episode, now), title(episode), parts.join(" "))
}

fn details(layout: &mut Layout, line: usize, episode: &Episode, weight: f32, now: Timestamp) {
    if let Some(summary) = &episode.session.summary {
        for (worth, chars) in [(5.0, 160), (2.2, 700)] {
            layout.reword(
                line,
                worth * weight,
                format!("{}: {} — {}", stamp(episode, now), title(episode), clip(summary, chars)),
            );
        }
    }
    let exchanges: Vec<&Exchange> = episode
        .facts
        .conversation
        .exchanges
        .iter()
        .filter(|exchange| is_news(episode, exchange))
        .collect();
    for (index, exchange) in exchanges.iter().enumerate() {
        // The last says how it ended, and the first why it began.
        let from_end = exchanges.len() - 1 - index;
        let place = if index == 0 { from_end.min(1) } else { from_end + usize::from(from_end > 0) };
        let worth = weight * 2.0 / (1.0 + 0.5 * place as f32);
        let mut wordings = [
            (worth, 130, 0),
            (worth * if from_end == 0 { 0.95 } else { 0.55 }, 130, 160),
            (worth * 0.3, 300, 380),
        ]
        .into_iter()
        .filter_map(|(worth, request_chars, reply_chars)| {
            Some((worth, exchange_line(episode, exchange, request_chars, reply_chars)?))
        });
        if let Some((worth, text)) = wordings.next() {
            let detail = layout.offer_under(line, worth, text);
            for (worth, text) in wordings {
                layout.reword(detail, worth, text);
            }
        }
    }
    if let Some(text) = commits(episode, 2) {
        let detail = layout.offer_under(line, 2.4 * weight, text);
        layout.reword(detail, 1.1 * weight, commits(episode, MAX_COMMITS).unwrap_or_default());
    }
}

/// No summary covers it yet.
fn is_news(episode: &Episode, exchange: &Exchange) -> bool {
    let session = &episode.session;
    let is_current = session.is_summary_current() && episode.ended_at == session.ended_at;
    let is_last = episode.facts.conversation.exchanges.last() == Some(exchange);
    !is_current && (is_last || Some(exchange.at) > session.details.summarised_until)
}

/// `None` if it would only repeat the title.
fn exchange_line(
    episode: &Episode,
    exchange: &Exchange,
    request_chars: usize,
    reply_chars: usize,
) -> Option<String> {
    let request = Some(clip(&exchange.request, request_chars))
        .filter(|request| exchange.is_substantial && !says_the_same(request, title(episode)));
    let has_reply = reply_chars > 0
        && !exchange.reply.is_empty()
        && (exchange.reply_rank > ReplyRank::Filler
            || episode.facts.conversation.exchanges.len() == 1);
    match (request, has_reply.then(|| clip(&exchange.reply, reply_chars))) {
        (Some(request), Some(reply)) => Some(format!("Asked: {request} → {reply}")),
        (Some(request), None) => Some(format!("Asked: {request}")),
        (None, reply) => reply.map(|reply| format!("Result: {reply}")),
    }
}

/// Whether `text` adds nothing to `said`.
fn says_the_same(text: &str, said: &str) -> bool {
    Words::of(text).share_in(&Words::of(said)) >= 0.85
}

/// The latest ones.
fn commits(episode: &Episode, count: usize) -> Option<String> {
    let mut all: Vec<_> = episode.facts.work.commits.iter().collect();
    all.dedup_by_key(|commit| &commit.subject);
    let (earlier, named) = all.split_at(all.len().saturating_sub(count));
    let subjects: Vec<_> = named.iter().map(|commit| clip(&commit.subject, 100)).collect();
    let more = if earlier.is_empty() {
        String::new()
    } else {
        format!(" (and {} earlier)", earlier.len())
    };
    (!named.is_empty()).then(|| format!("Committed: {}{more}", subjects.join("; ")))
}
