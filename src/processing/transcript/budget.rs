//! Chooses the messages that fit in a number of tokens.

use std::collections::BTreeMap;

use super::message::Source;
use super::{SessionMessage, render};
use crate::processing::{Encoding, Strategy, count_tokens, truncate};

/// The last messages, which are kept ahead of earlier prompts.
const ENDING_MESSAGES: usize = 3;
/// A message is dropped rather than cut shorter than this many tokens.
const SHORTEST_EXCERPT: usize = 32;
/// Generous: text beyond this many bytes for each token on offer is cut without being counted.
const BYTES_PER_TOKEN: usize = 16;
/// The speaker's name and the blank line.
const PARAGRAPH_TOKENS: usize = 4;

/// `ends` are the goal and the outcome.
pub fn select(
    source: &Source,
    ends: [Option<usize>; 2],
    header: &str,
    limit: usize,
    encoding: Encoding,
) -> Vec<SessionMessage> {
    let room = limit.saturating_sub(count_tokens(header, encoding));
    let fits = |messages: &[SessionMessage]| {
        count_tokens(&render::transcript(header, messages), encoding) <= limit
    };
    if let Some(all) = everything(source, room, encoding).filter(|all| fits(all)) {
        return all;
    }

    let mut selection = Selection::new(source, room, encoding);
    selection.take(ends.into_iter().flatten(), (room / 4).max(SHORTEST_EXCERPT.min(room / 3)));
    selection.take(source.indexes().rev().take(ENDING_MESSAGES), room / 20);
    let requests: Vec<_> = source.indexes().rev().filter(|&it| source.is_request(it)).collect();
    let share = selection.fair_share(&requests, room / 6);
    selection.take(requests.into_iter(), share);
    selection.take(source.indexes().rev(), (room / 12).max(SHORTEST_EXCERPT));

    // Paragraphs can count differently once joined.
    loop {
        let messages = selection.messages();
        if fits(&messages) || !selection.drop_least_wanted() {
            return messages;
        }
    }
}

/// All the messages, unless they turn out to be too long.
fn everything(source: &Source, room: usize, encoding: Encoding) -> Option<Vec<SessionMessage>> {
    // The last paragraph has no blank line.
    let mut left = room.saturating_add(1);
    let messages = source.indexes().filter_map(|index| source.message(index));
    messages
        .map(|message| {
            if message.content.len() / BYTES_PER_TOKEN > room {
                return None;
            }
            left = left.checked_sub(count_tokens(&render::paragraph(&message), encoding))?;
            Some(message)
        })
        .collect()
}

struct Selection<'a> {
    source: &'a Source<'a>,
    encoding: Encoding,
    left: usize,
    gap_tokens: usize,
    /// `None` for an event with nothing to say, which leaves no gap.
    taken: BTreeMap<usize, Option<SessionMessage>>,
    order_taken: Vec<usize>,
}

impl<'a> Selection<'a> {
    fn new(source: &'a Source<'a>, left: usize, encoding: Encoding) -> Self {
        let gap_tokens = count_tokens(render::GAP, encoding);
        Self { source, encoding, left, gap_tokens, taken: BTreeMap::new(), order_taken: Vec::new() }
    }

    /// Takes messages, each cut to `most` tokens, until one does not fit.
    fn take(&mut self, indexes: impl Iterator<Item = usize>, most: usize) {
        for index in indexes {
            if self.taken.contains_key(&index) {
                continue;
            }
            let Some(mut message) = self.source.message(index) else {
                self.taken.insert(index, None);
                continue;
            };
            let opens_gap = index > 0 && !self.taken.contains_key(&(index - 1));
            let closes_gap = self.taken.get(&(index + 1)).is_some_and(Option::is_some);
            let left = (self.left + self.gap_tokens * usize::from(closes_gap))
                .saturating_sub(self.gap_tokens * usize::from(opens_gap));
            let most = most.min(left.saturating_sub(PARAGRAPH_TOKENS).max(SHORTEST_EXCERPT));
            message.content = excerpt(&message.content, most, self.encoding);
            let cost = count_tokens(&render::paragraph(&message), self.encoding);
            if cost > left || message.content.is_empty() {
                return;
            }
            self.left = left - cost;
            self.taken.insert(index, Some(message));
            self.order_taken.push(index);
        }
    }

    /// The longest excerpt with which all these messages fit; short ones leave more to long ones.
    fn fair_share(&self, indexes: &[usize], most: usize) -> usize {
        let overhead = PARAGRAPH_TOKENS + self.gap_tokens;
        if indexes.len() * overhead > self.left {
            return SHORTEST_EXCERPT;
        }
        let mut lengths: Vec<usize> = (indexes.iter())
            .filter(|index| !self.taken.contains_key(index))
            .filter_map(|&index| self.source.message(index))
            .map(|message| count_tokens(&clip(&message.content, most), self.encoding).min(most))
            .collect();
        lengths.sort_unstable();
        let mut left = self.left - lengths.len() * overhead;
        for (done, &length) in lengths.iter().enumerate() {
            let share = left / (lengths.len() - done);
            if length > share {
                return share.max(SHORTEST_EXCERPT);
            }
            left -= length;
        }
        most.max(SHORTEST_EXCERPT)
    }

    fn drop_least_wanted(&mut self) -> bool {
        self.order_taken.pop().and_then(|index| self.taken.remove(&index)).is_some()
    }

    fn messages(&self) -> Vec<SessionMessage> {
        let mut messages = Vec::new();
        let (mut expected, mut follows_gap) = (0, false);
        for (&index, message) in &self.taken {
            follows_gap |= index != expected;
            expected = index + 1;
            if let Some(message) = message {
                messages.push(SessionMessage { follows_gap, ..message.clone() });
                follows_gap = false;
            }
        }
        messages
    }
}

fn excerpt(text: &str, tokens: usize, encoding: Encoding) -> String {
    const CUT: &str = " […] ";
    let text = clip(text, tokens);
    let whole = truncate(&text, tokens, Strategy::Head, encoding);
    if !whole.was_truncated || tokens < SHORTEST_EXCERPT {
        return whole.text;
    }
    // The sandwich marker is long, and its count would be wrong after `clip`.
    let kept = tokens - count_tokens(CUT, encoding);
    let head = truncate(&whole.text, kept - kept / 3, Strategy::Head, encoding).text;
    head + CUT + &truncate(&text, kept / 3, Strategy::Tail, encoding).text
}

/// Drops the middle of a text that is far longer than `tokens`.
fn clip(text: &str, tokens: usize) -> String {
    let half = tokens.saturating_mul(BYTES_PER_TOKEN / 2);
    if text.len() / 2 <= half {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(half), text.ceil_char_boundary(text.len() - half));
    format!("{} […] {}", &text[..head], &text[tail..])
}
