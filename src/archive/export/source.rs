//! A session's source lines, streamed a block at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use futures::StreamExt;
use futures::stream::{self, BoxStream};

use super::detached;
use super::vanished::{Vanished, vanished_lines};
use crate::archive::redaction::Redactor;
use crate::store::{BlockHead, Damaged, SessionRow, SourceBlock, Store};
use crate::wire::{Error, Result, blocking};

/// A line of JSON, like those around it.
pub fn in_place_of_damaged(BlockHead { first, last, .. }: &BlockHead) -> String {
    let advice = "are damaged in the archive. `longhouse verify --repair` may restore them.";
    format!("{{\"type\":\"longhouse\",\"damaged\":\"Lines {first} to {last} {advice}\"}}\n")
}

/// Only a file's first line may have a byte-order mark, and only its last no ending.
pub(super) fn push_line(text: &mut String, line: &str) {
    text.push_str(line.trim_start_matches('\u{feff}'));
    if !line.ends_with('\n') {
        text.push('\n');
    }
}

/// By file, what the session's logs have lost. Not what an agent erased in order to take it back.
pub(super) async fn lost_from(
    store: &Store,
    session: &SessionRow,
    current: &[BlockHead],
) -> Result<BTreeMap<i64, Vanished>> {
    let mut lost = BTreeMap::new();
    let superseded = store.read().await?.block_heads(session.num, true).await?;
    for file in current.chunk_by(|one, next| one.part == next.part) {
        let part = file[0].part;
        let earlier = Vec::from_iter(superseded.iter().filter(|it| it.part == part).copied());
        if session.details.has_lines
            && !earlier.is_empty()
            && !session.details.cuts.contains_key(&part)
        {
            lost.insert(part, vanished_lines(store, file, earlier).await?);
        }
    }
    Ok(lost)
}

pub(super) fn source_lines(
    store: Store,
    blocks: Vec<BlockHead>,
    mut lost: BTreeMap<i64, Vanished>,
    redactor: Option<Arc<Redactor>>,
) -> BoxStream<'static, Result<Bytes>> {
    let count = blocks.len();
    let unpack = move |(index, head): (usize, BlockHead)| {
        let of_file = lost.entry(head.part).or_default();
        let vanished: Vanished = of_file.extract_if(..=head.last, |_, _| true).collect();
        let (store, redactor) = (store.clone(), redactor.clone());
        detached(async move {
            let block = current_block(&store, &head).await?;
            let mut text = blocking(move || {
                let mut text = text_of(&block, &head, vanished);
                if let Some(redactor) = redactor {
                    redactor.json(&mut text);
                }
                Ok(text)
            })
            .await?;
            if index + 1 < count && !text.ends_with('\n') {
                text.push('\n');
            }
            Ok(text.into())
        })
    };
    stream::iter(blocks.into_iter().enumerate()).map(unpack).buffered(2).boxed()
}

async fn current_block(store: &Store, head: &BlockHead) -> Result<SourceBlock> {
    let mut db = store.read().await?;
    let mut block = db.block(head).await?;
    // A session that is still growing has its last block rewritten, with more lines.
    if block.is_none()
        && let Some(current) =
            db.blocks_near(head.session, head.part, head.first, head.first).await?.pop()
    {
        block = db.block(&current).await?;
    }
    block.ok_or_else(|| {
        Error::Unavailable("the session changed during the export; try again".into())
    })
}

fn text_of(block: &SourceBlock, head: &BlockHead, mut vanished: Vanished) -> String {
    if vanished.is_empty() {
        return block.text().unwrap_or_else(|Damaged| in_place_of_damaged(head));
    }
    let lines =
        block.lines().unwrap_or_else(|Damaged| vec![(head.first, in_place_of_damaged(head))]);
    let mut text = String::new();
    for (number, line) in lines {
        text.extend(vanished.extract_if(..number, |_, _| true).map(|(_, lines)| lines));
        push_line(&mut text, &line);
    }
    text.extend(vanished.into_values());
    text
}
