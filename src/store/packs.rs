//! The text of events, compressed in packs. Events that are compressed together take little more
//! than half the space that they take alone. Each is checked against its digest when it is read.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::sync::Arc;

use super::body_place::{BodyPlace, Pack};
use super::compression::{Checksum, compress, decompress, unpacked_size};
use super::sql::{insert, row, sql};
use super::{Db, EventRow, NewEvent, Result, random_number};
use crate::model::SessionNum;

const TOOL_PACK_BYTES: usize = 96 << 10;
/// A search unpacks a pack for each hit, and most hits are prose.
const PROSE_PACK_BYTES: usize = 24 << 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PackId(pub(super) i64);

#[derive(sqlx::FromRow)]
pub struct PackHead {
    #[sqlx(try_from = "i64")]
    pub id: PackId,
    /// The source block that was compressed against it.
    pub block: Option<i64>,
}

impl From<i64> for PackId {
    fn from(id: i64) -> Self {
        Self(id)
    }
}

/// Packs by id.
pub(super) type Packs = BTreeMap<i64, Vec<u8>>;

/// Shares events out among packs that are yet to be compressed. Prose is packed apart from tool
/// text, since it is often read alone.
pub(super) fn lay_out(events: &[&NewEvent]) -> (Vec<BodyPlace>, Packs) {
    let is_small = events.iter().map(|new| new.body.len()).sum::<usize>() <= PROSE_PACK_BYTES;
    let (mut for_tools, mut for_prose, mut packs) =
        (random_number(), random_number(), Packs::new());
    let place = |new: &&NewEvent| {
        let (open, room) = match !is_small && new.event.content_text.is_some() {
            true => (&mut for_prose, PROSE_PACK_BYTES),
            false => (&mut for_tools, TOOL_PACK_BYTES),
        };
        if packs.get(open).is_some_and(|it| it.len() + new.body.len() > room) {
            *open = random_number();
        }
        let bytes = packs.entry(*open).or_default();
        let (start, size) = (bytes.len() as i64, new.body.len() as i64);
        bytes.extend_from_slice(&new.body);
        BodyPlace { pack: *open, start, size, fetched: None }
    };
    (events.iter().map(place).collect(), packs)
}

pub(super) fn compress_each(packs: Packs) -> io::Result<Packs> {
    packs.into_iter().map(|(id, bytes)| Ok((id, compress(&bytes, Checksum::None)?))).collect()
}

impl Db {
    /// Packs the events, unless their packs were stored with their source lines.
    pub(super) async fn add_bodies(
        &mut self,
        session: SessionNum,
        events: &[&NewEvent],
    ) -> Result<Vec<BodyPlace>> {
        if let Some(places) = events.iter().map(|new| new.place.clone()).collect::<Option<Vec<_>>>()
        {
            let ids: BTreeSet<i64> = places.iter().map(|place| place.pack).collect();
            let stored =
                sql!("SELECT COUNT(*) FROM packs WHERE TRUE").and_in("id", Some(ids.clone()));
            if stored.number(self).await? == ids.len() as i64 {
                return Ok(places);
            }
        }
        let (places, packs) = lay_out(events);
        let packs = match packs.len() {
            1 => compress_each(packs)?,
            _ => tokio::task::spawn_blocking(|| compress_each(packs))
                .await
                .map_err(io::Error::other)??,
        };
        self.add_packs(session, None, &packs).await?;
        Ok(places)
    }

    pub(super) async fn add_packs(
        &mut self,
        session: SessionNum,
        block: Option<i64>,
        packs: &Packs,
    ) -> Result<()> {
        let rows = packs.iter().map(|(id, packed)| row![*id, session, block, packed]).collect();
        insert(self, "INSERT INTO packs (id, session, block, body)", rows, "").await
    }

    pub(super) async fn packs_of_block(
        &mut self,
        session: SessionNum,
        block: i64,
    ) -> Result<Packs> {
        let packs =
            sql!("SELECT id, body FROM packs WHERE session = ? AND block = ?", session, block);
        Ok(packs.all::<(i64, Vec<u8>)>(self).await?.into_iter().collect())
    }

    /// Returns whether all were there. A missing one reads as damaged.
    pub(super) async fn fetch_packs(&mut self, rows: &mut [EventRow]) -> Result<bool> {
        if rows.is_empty() {
            return Ok(true);
        }
        let ids: BTreeSet<i64> = rows.iter().map(|row| row.body.pack).collect();
        let wanted = ids.len();
        let packs: Vec<(i64, Vec<u8>)> =
            sql!("SELECT id, body FROM packs WHERE TRUE").and_in("id", Some(ids)).all(self).await?;
        let pack = |packed| Arc::new(Pack::new(packed, self.noticed.clone()));
        let packs: HashMap<_, _> = packs.into_iter().map(|(id, it)| (id, pack(it))).collect();
        for row in rows {
            let found = packs.get(&row.body.pack).cloned();
            row.body.fetched = Some(found.unwrap_or_else(|| pack(Vec::new())));
        }
        Ok(packs.len() == wanted)
    }

    pub async fn pack_heads(&mut self, session: SessionNum) -> Result<Vec<PackHead>> {
        sql!("SELECT id, block FROM packs WHERE session = ?", session).all(self).await
    }

    /// All of it, unchecked, if it holds more than this many bytes: what events have left behind.
    pub async fn pack_larger_than(&mut self, id: PackId, bytes: usize) -> Result<Option<String>> {
        let packed =
            sql!("SELECT body FROM packs WHERE id = ?", id.0).value::<Vec<u8>>(self).await?;
        let packed = packed.filter(|packed| unpacked_size(packed) > Some(bytes));
        let unpacked = packed.and_then(|packed| decompress(&packed).ok());
        Ok(unpacked.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Any event or block that still needs them then reads as damaged.
    pub async fn remove_packs(&mut self, ids: &BTreeSet<PackId>) -> Result<()> {
        for ids in Vec::from_iter(ids.iter().map(|id| id.0)).chunks(512) {
            sql!("DELETE FROM packs WHERE TRUE").and_in("id", Some(ids.to_vec())).run(self).await?;
        }
        Ok(())
    }

    pub(super) async fn remove_unused_packs(&mut self, session: SessionNum) -> Result<()> {
        let text = "DELETE FROM packs WHERE session = ? AND block IS NULL
            AND id NOT IN (SELECT pack FROM events WHERE session = ?)";
        sql!(text, session, session).run(self).await.map(drop)
    }
}
