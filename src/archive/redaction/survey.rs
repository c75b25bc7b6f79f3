//! Finds what redaction would change in one stored session, and changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Redactor;
use crate::store::{BlockHead, Damaged, Db, EventFilter, EventRow, PackId, SessionRow};
use crate::wire::{Result, blocking};

#[derive(Default)]
pub struct Survey {
    /// Events, lines and fields.
    pub places: u64,
    /// To be written anew, with all that they hold.
    pub packs: BTreeSet<PackId>,
    pub blocks: Vec<BlockHead>,
    /// Some of it could not be read.
    pub is_partial: bool,
}

/// What was found in some events.
#[derive(Default)]
struct Events {
    changed: u64,
    packs: BTreeSet<PackId>,
    /// How much of each pack they take.
    bytes: BTreeMap<PackId, usize>,
    has_damaged: bool,
}

impl Events {
    fn add(&mut self, row: &EventRow, redactor: &Redactor) {
        let Ok(mut event) = row.checked() else { return self.has_damaged = true };
        *self.bytes.entry(row.pack()).or_default() += row.size();
        if redactor.event(&mut event) {
            self.changed += 1;
            self.packs.insert(row.pack());
        }
    }
}

impl Survey {
    pub async fn of(db: &mut Db, session: &SessionRow, redactor: &Arc<Redactor>) -> Result<Self> {
        let Events { changed, packs, bytes, has_damaged } = events(db, session, redactor).await?;
        let is_partial = has_damaged || session.details.is_salvaged;
        let mut survey = Self { places: changed, packs, blocks: Vec::new(), is_partial };
        survey.places += redactor.session(&mut session.clone());
        for mut decision in db.decisions_of(session.num).await? {
            survey.places += redactor.decision(&mut decision);
        }
        let mut dependents = BTreeSet::new();
        for pack in db.pack_heads(session.num).await? {
            // An event that was replaced leaves its text in its pack.
            let in_use = bytes.get(&pack.id).copied().unwrap_or(0);
            if !survey.packs.contains(&pack.id)
                && let Some(mut text) = db.pack_larger_than(pack.id, in_use).await?
                && redactor.json(&mut text)
            {
                survey.places += 1;
                survey.packs.insert(pack.id);
            }
            dependents.extend(pack.block.filter(|_| survey.packs.contains(&pack.id)));
        }
        for head in db.all_block_heads(session.num).await? {
            match changed_lines(db, &head, redactor).await? {
                Ok(0) if !dependents.contains(&head.id) => {}
                Ok(lines) => {
                    survey.places += lines;
                    survey.blocks.push(head);
                }
                Err(Damaged) => survey.is_partial = true,
            }
        }
        Ok(survey)
    }
}

async fn events(db: &mut Db, session: &SessionRow, redactor: &Arc<Redactor>) -> Result<Events> {
    let (mut found, mut filter) = (Events::default(), EventFilter::all_of(session.num));
    loop {
        let (rows, redactor) = (db.next_events(&mut filter).await?, redactor.clone());
        if rows.is_empty() {
            return Ok(found);
        }
        found = blocking(move || {
            rows.iter().for_each(|row| found.add(row, &redactor));
            Ok(found)
        })
        .await?;
    }
}

async fn changed_lines(
    db: &mut Db,
    head: &BlockHead,
    redactor: &Arc<Redactor>,
) -> Result<std::result::Result<u64, Damaged>> {
    let (Some(block), redactor) = (db.block(head).await?, redactor.clone()) else {
        return Ok(Ok(0));
    };
    let count = move |text: String| {
        let mut redacted = text.clone();
        redactor.json(&mut redacted);
        text.lines().zip(redacted.lines()).filter(|(before, after)| before != after).count() as u64
    };
    blocking(move || Ok(block.text().map(count))).await
}
