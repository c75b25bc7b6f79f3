//! Each exchange, a request and the answers to it, is cut on its own, so that a session which
//! grows keeps the chunks that it had.

use crate::model::Role;
use crate::processing::{Encoding, Strategy, Turn, count_tokens, truncate};

const ENCODING: Encoding = Encoding::Cl100kBase;
/// Bounds the text that is tokenised for one chunk, so that a long turn takes linear time.
const WINDOW_BYTES_PER_TOKEN: usize = 8;
const BREAKS: [&str; 5] = ["\n\n", "\n", ". ", "。", " "];
const PARAGRAPH: &str = "\n\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChunkKind {
    /// A prompt, a command or a subagent's task.
    User,
    Assistant,
    /// The start of a request with the end of its answer.
    Combined,
    Summary,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EmbeddingChunk {
    pub kind: ChunkKind,
    /// A `turn_index`.
    pub first_turn: usize,
    /// Inclusive.
    pub last_turn: usize,
    pub text: String,
    /// In `cl100k_base`.
    pub token_count: usize,
}

/// Chunks by exchange, and the summary's last. Tool turns are left out, and long turns are split.
/// A chunk exceeds `token_limit` only where one character does.
pub fn build_embedding_chunks(
    turns: &[Turn],
    summary: Option<&str>,
    token_limit: usize,
) -> Vec<EmbeddingChunk> {
    let spoken: Vec<&Turn> = (turns.iter())
        .filter(|turn| turn.role != Role::Tool && !turn.combined_text.trim().is_empty())
        .collect();
    let is_answer = |turn: &Turn| turn.role == Role::Assistant;
    let mut chunks = Vec::new();
    let mut add = |kind, first_turn, last_turn, text: &str| {
        chunks.extend(split(text, token_limit).map(|text| EmbeddingChunk {
            kind,
            first_turn,
            last_turn,
            text: text.to_owned(),
            token_count: count_tokens(text, ENCODING),
        }));
    };
    for exchange in spoken.chunk_by(|_, next| is_answer(next)) {
        for turn in exchange {
            let kind = if is_answer(turn) { ChunkKind::Assistant } else { ChunkKind::User };
            add(kind, turn.turn_index, turn.turn_index, &turn.combined_text);
        }
        if let [request, .., answer] = exchange
            && !is_answer(request)
        {
            let text = combine(&request.combined_text, &answer.combined_text, token_limit);
            add(ChunkKind::Combined, request.turn_index, answer.turn_index, &text);
        }
    }
    if let Some(summary) = summary {
        let [first, last] =
            [turns.first(), turns.last()].map(|it| it.map_or(0, |it| it.turn_index));
        add(ChunkKind::Summary, first, last, summary);
    }
    chunks
}

/// Each side gets half, and what the other does not need. An answer ends with its outcome.
fn combine(request: &str, answer: &str, token_limit: usize) -> String {
    // The break is one token, and the text on either side of it may split differently.
    let room = token_limit.saturating_sub(3);
    let ending = |tokens: usize| {
        let answer = answer.trim();
        let start = answer.len().saturating_sub(tokens.saturating_mul(WINDOW_BYTES_PER_TOKEN));
        truncate(&answer[answer.ceil_char_boundary(start)..], tokens, Strategy::Tail, ENCODING)
    };
    let request = beginning(request.trim(), room - ending(room / 2).tokens);
    let answer = ending(room.saturating_sub(count_tokens(request, ENCODING))).text;
    [request, answer.trim_start()].join(PARAGRAPH)
}

fn split(mut text: &str, token_limit: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim();
        let first = text.chars().next()?;
        let piece;
        (piece, text) = text.split_at(beginning(text, token_limit).len().max(first.len_utf8()));
        Some(piece)
    })
}

/// As much as fits, ending at the best break in its second half.
fn beginning(text: &str, tokens: usize) -> &str {
    let fitting = |text: &str| truncate(text, tokens, Strategy::Head, ENCODING).text.len();
    let window = text.floor_char_boundary(tokens.saturating_mul(WINDOW_BYTES_PER_TOKEN));
    let end = fitting(&text[..window]);
    if end == text.len() {
        return text;
    }
    let at_break = BREAKS.iter().find_map(|mark| {
        text[..end].rfind(mark).filter(|&at| at >= end / 2).map(|at| at + mark.len())
    });
    let piece = text[..at_break.unwrap_or(end)].trim_end();
    &piece[..fitting(piece)]
}
