//! Joins an upload's lines to those that its session has, so that each is kept once.

use std::collections::BTreeMap;

use super::Prepared;
use crate::archive::edit::Edit;
use crate::model::{Listing, SessionNum};
use crate::store::{Origin, SourceBlock};
use crate::wire::Result;

/// A live session arrives a line at a time, and such blocks would hardly compress.
const SMALL_BLOCK: i64 = 128 << 10;

type Lines = BTreeMap<i64, String>;

impl Edit<'_> {
    pub(super) async fn add_source(
        &mut self,
        session: SessionNum,
        upload: &Prepared,
    ) -> Result<()> {
        let part = upload.header.part;
        // Lines past the end of a rewound log would bring its turns back when they are read again.
        let ends_rewound_log = (upload.header.findings.listing.as_ref())
            .is_some_and(|it| it.has_shrunk && it.stretch.until == Listing::LOG_END);
        for block in &upload.blocks {
            let mut near = self.db.blocks_near(session, part, block.first, block.last).await?;
            near.retain(|head| head.last >= block.first || head.size.max(block.size) < SMALL_BLOCK);
            if near.is_empty() {
                self.db.add_block(session, part, block, false).await?;
                continue;
            }
            let (mut lines, new) = (Lines::new(), block.lines()?);
            for head in &near {
                lines.extend(
                    self.db
                        .block(head)
                        .await?
                        .map(|block| block.lines())
                        .transpose()?
                        .into_iter()
                        .flatten(),
                );
            }
            if !ends_rewound_log && new.iter().all(|(number, line)| lines.get(number) == Some(line))
            {
                continue;
            }
            for head in &near {
                self.db.remove_block(head).await?;
            }
            let differs = |(number, line): &&(i64, String)| {
                lines.get(number).is_some_and(|kept| bare(kept) != bare(line))
            };
            let first_stale = new.iter().find(differs).map(|(number, _)| *number);
            if let Some(from) = first_stale.or(ends_rewound_log.then_some(block.last + 1)) {
                let superseded = match upload.origin {
                    Origin::Keys => {
                        self.db.supersede_blocks(session, part, from).await?;
                        self.db.forget_lines(session, part, from).await?;
                        lines.split_off(&from)
                    }
                    // Such clients send ranges in any order, so only the lines named are stale.
                    _ => new
                        .iter()
                        .filter(differs)
                        .filter_map(|(number, _)| Some((*number, lines.get(number)?.clone())))
                        .collect(),
                };
                self.add_lines(session, part, &superseded, true).await?;
            }
            lines.extend(new);
            self.add_lines(session, part, &lines, false).await?;
        }
        Ok(())
    }

    async fn add_lines(
        &mut self,
        session: SessionNum,
        part: i64,
        lines: &Lines,
        is_superseded: bool,
    ) -> Result<()> {
        for block in
            SourceBlock::of_lines(lines.iter().map(|(number, line)| (*number, line.as_str())))?
        {
            self.db.add_block(session, part, &block, is_superseded).await?;
        }
        Ok(())
    }
}

/// The same line may be saved with another ending, or a byte-order mark.
fn bare(line: &str) -> &str {
    line.trim_matches(['\u{feff}', '\r', '\n'])
}
