//! What is said of each session, and what each part is worth.

use chrono::TimeDelta;

use super::layout::{Layout, Section};
use super::worth;
use crate::model::Timestamp;
use crate::present;
use crate::processing::text::clip;
use crate::work::Episode;
use crate::work::facts::gist::headline;
use crate::work::facts::{Exchange, ReplyRank};

/// Back within this time, a person remembers all but the details of the last session.
const SHORT_ABSENCE: TimeDelta = TimeDelta::hours(1);
/// Each session is worth this share of the one after it.
const FADING: f32 = 0.75;
/// How quickly exchanges lose worth, back from the last.
const EXCHANGE_FADING: f32 = 0.5;
const MAX_COMMITS: usize = 6;
const MIN_SUBSTANCE: f32 = 0.4;

pub fn offer(layout: &mut Layout, section: Section, episodes: &[&Episode], now: Timestamp) {
    let latest = episodes.iter().map(|episode| episode.ended_at).max().unwrap_or_default();
    let is_short_absence = now - latest < SHORT_ABSENCE;
    for (rank, episode) in episodes.iter().enumerate() {
        let is_latest = episode.ended_at == latest;
        let weight = if is_latest { 1.0 } else { FADING.powi(rank.max(1) as i32) };
        let (age, id) = (present::age(episode.ended_at, now), episode.session.id.short());
        let line = layout.offer(
            section,
            worth::SESSION_NAMED + weight,
            format!("- {age}, {id}: {}", clip(title(episode), 32)),
        );
        layout.reword(
            line,
            worth::SESSION_TITLED + weight,
            format!("{}: {}", byline(episode, now), title(episode)),
        );
        if is_short_absence && !is_latest {
            layout.reword(line, worth::SESSION_IN_A_LINE * weight, one_line(episode, now));
        } else {
            details(layout, line, episode, weight, now);
        }
    }
}

fn title(episode: &Episode) -> &str {
    episode.session.headline()
}

fn byline(episode: &Episode, now: Timestamp) -> String {
    let session = &episode.session;
    let branch =
        session.branch().map(|branch| format!(" on {}", clip(branch, 48))).unwrap_or_default();
    format!(
        "- {}, {}{branch}, {}",
        present::age(episode.ended_at, now),
        clip(&session.provider, 24),
        session.id.short()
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
        parts.push(clip(&last.outcome(), 200));
    }
    parts.extend(commits(episode, 2));
    let separator = if parts.is_empty() { "" } else { " — " };
    format!("{}: {}{separator}{}", byline(episode, now), title(episode), parts.join(" "))
}

/// Offers the summary, the exchanges and the commits of the session that is named on `line`.
fn details(layout: &mut Layout, line: usize, episode: &Episode, weight: f32, now: Timestamp) {
    let byline = byline(episode, now);
    if let Some(summary) = &episode.session.summary {
        for (worth, chars) in [(worth::SHORT_SUMMARY, 160), (worth::WHOLE_SUMMARY, 700)] {
            let text = format!("{byline}: {} — {}", title(episode), clip(summary, chars));
            layout.reword(line, worth * weight, text);
        }
    }
    for told in told_exchanges(episode, weight) {
        told.offer(layout, line, &byline, title(episode));
    }
    if let Some(text) = commits(episode, 2) {
        let detail = layout.offer_under(line, worth::LAST_COMMITS * weight, text);
        layout.reword(
            detail,
            worth::MORE_COMMITS * weight,
            commits(episode, MAX_COMMITS).unwrap_or_default(),
        );
    }
}

/// An exchange that is worth telling.
struct Told<'a> {
    exchange: &'a Exchange,
    worth: f32,
    /// The session's title was cut from its request.
    gives_title: bool,
    is_last: bool,
    has_reply: bool,
}

/// In order, but the one that gives the title first.
fn told_exchanges(episode: &Episode, weight: f32) -> Vec<Told<'_>> {
    let exchanges: Vec<&Exchange> = episode
        .facts
        .conversation
        .exchanges
        .iter()
        .filter(|exchange| is_news(episode, exchange))
        .collect();
    let mut told = Vec::new();
    for (index, exchange) in exchanges.iter().enumerate() {
        let is_repeated = |later: &&Exchange| {
            says_the_same(&clip(&exchange.request, 130), &clip(&later.request, 130))
        };
        let gives_title = episode.session.summary.is_none()
            && exchange.request.starts_with(title(episode).trim_end_matches('…'));
        if !gives_title && exchanges[index + 1..].iter().take(2).any(is_repeated) {
            continue;
        }
        let from_end = exchanges.len() - 1 - index;
        // The last says how it ended, and the first, or the one with the title, why it began.
        let place = if index == 0 || gives_title {
            from_end.min(1)
        } else {
            from_end + usize::from(from_end > 0)
        };
        let substance = substance(exchange);
        if substance < MIN_SUBSTANCE && exchanges.len() > 2 {
            continue;
        }
        told.push(Told {
            exchange,
            worth: weight * substance * worth::EXCHANGE / (1.0 + EXCHANGE_FADING * place as f32),
            gives_title,
            is_last: from_end == 0,
            has_reply: !exchange.reply.is_empty()
                && (exchange.reply_rank > ReplyRank::Filler || exchanges.len() == 1),
        });
    }
    told.sort_by_key(|told| !told.gives_title);
    told
}

struct Length {
    /// Of the exchange's worth.
    share: f32,
    request_chars: usize,
    reply_chars: Option<usize>,
}

impl Told<'_> {
    /// In three lengths: the request alone, with its result, and with more of both.
    fn offer(self, layout: &mut Layout, line: usize, byline: &str, title: &str) {
        let Self { exchange, worth, gives_title, is_last, has_reply } = self;
        let mut detail = None;
        let with_result =
            if is_last { worth::SHARE_WITH_LAST_RESULT } else { worth::SHARE_WITH_RESULT };
        let lengths = [
            Length { share: 1.0, request_chars: 130, reply_chars: None },
            Length { share: with_result, request_chars: 130, reply_chars: Some(170) },
            Length { share: worth::SHARE_AT_LENGTH, request_chars: 300, reply_chars: Some(380) },
        ];
        for Length { share, request_chars, reply_chars } in lengths {
            let request = Some(clip(&exchange.request, request_chars))
                .filter(|request| exchange.is_substantial && !says_the_same(request, title));
            let reply =
                reply_chars.filter(|_| has_reply).map(|chars| clip(&exchange.outcome(), chars));
            // A title that was cut from the request grows into it, and is not said twice.
            if let Some(request) =
                request.as_ref().filter(|request| gives_title && request.len() > title.len())
            {
                layout.reword(line, worth * share, format!("{byline}: {request}"));
            }
            let text = match (request.filter(|_| !gives_title), reply) {
                (Some(request), Some(reply)) => format!("Asked: {request} → {reply}"),
                (Some(request), None) => format!("Asked: {request}"),
                (None, Some(reply)) => format!("Result: {reply}"),
                (None, None) => continue,
            };
            detail = Some(match detail {
                Some(detail) => layout.reword(detail, worth * share, text),
                None => layout.offer_under(line, worth * share, text),
            });
        }
    }
}

/// From 0 to 1: "run the tests → All pass." tells the next session little.
fn substance(exchange: &Exchange) -> f32 {
    const ENOUGH_WORDS: f32 = 6.0;
    let words = |text: &str| {
        text.split(' ')
            .filter(|word| word.len() > 3)
            .map(|word| word.len().div_ceil(12))
            .sum::<usize>() as f32
    };
    ((words(&exchange.request) + words(&exchange.reply).min(9.0) / 3.0) / ENOUGH_WORDS).min(1.0)
}

/// No summary covers it yet.
fn is_news(episode: &Episode, exchange: &Exchange) -> bool {
    let session = &episode.session;
    let is_current = session.is_summary_current() && episode.ended_at == session.ended_at;
    let is_last = episode.facts.conversation.exchanges.last() == Some(exchange);
    !is_current && (is_last || Some(exchange.at) > session.details.summarised_until)
}

/// Whether `text` adds nothing to `said`.
fn says_the_same(text: &str, said: &str) -> bool {
    let (text, said) = (text.to_lowercase(), said.to_lowercase());
    let words =
        || text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words().filter(|word| !said.contains(word)).count() * 7 <= words().count()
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
