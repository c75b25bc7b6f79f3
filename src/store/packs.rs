//! The text of events, compressed in packs. Events that are compressed together take little more
//! than half the space that they take alone.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::sync::{Arc, OnceLock};

use super::compression::{compress, decompress};
use super::sql::{insert, row, sql};
use super::{Db, EventRow, NewEvent, Result, random_number};

/// For tool text and for prose. A search unpacks one for each hit, and most hits are prose.
const PACK_BYTES: [usize; 2] = [96 << 10, 24 << 10];

#[derive(Clone, Default, sqlx::FromRow)]
pub(super) struct BodyPlace {
    pub pack: i64,
    pub start: i64,
    pub size: i64,
    #[sqlx(skip)]
    fetched: Option<Arc<Pack>>,
}

/// Unpacked when it is first read, which may be on another thread than the query's.
struct Pack {
    packed: Vec<u8>,
    unpacked: OnceLock<Option<Vec<u8>>>,
}

impl BodyPlace {
    pub fn json(&self) -> io::Result<&[u8]> {
        // The event was deleted or replaced between the two queries that read it.
        let Some(pack) = &self.fetched else { return Ok(b"{}") };
        let bytes = pack.unpacked.get_or_init(|| decompress(&pack.packed).ok()).as_deref();
        let json =
            bytes.and_then(|bytes| bytes.get(self.start as usize..)?.get(..self.size as usize));
        json.ok_or_else(|| io::Error::other("an event's stored text is damaged"))
    }
}

impl Db {
    /// Prose is packed apart from tool text, since it is often read alone.
    pub(super) async fn add_bodies(
        &mut self,
        session: i64,
        events: &[&NewEvent],
    ) -> Result<Vec<BodyPlace>> {
        let is_small = events.iter().map(|new| new.body.len()).sum::<usize>() <= PACK_BYTES[1];
        let mut open = [(); 2].map(|()| (random_number(), Vec::new()));
        let (mut places, mut full_packs) = (Vec::with_capacity(events.len()), Vec::new());
        for new in events {
            let class = usize::from(!is_small && new.event.content_text.is_some());
            let (id, bytes) = &mut open[class];
            if !bytes.is_empty() && bytes.len() + new.body.len() > PACK_BYTES[class] {
                // On other threads, since uploads take turns at this point.
                let full = std::mem::take(bytes);
                let packing = tokio::task::spawn_blocking(move || compress(&full));
                full_packs.push((std::mem::replace(id, random_number()), packing));
            }
            places.push(BodyPlace {
                pack: *id,
                start: bytes.len() as i64,
                size: new.body.len() as i64,
                fetched: None,
            });
            bytes.extend_from_slice(&new.body);
        }
        let mut packs = Vec::new();
        for (id, bytes) in open.iter().filter(|(_, bytes)| !bytes.is_empty()) {
            packs.push((*id, compress(bytes)?));
        }
        for (id, packing) in full_packs {
            packs.push((id, packing.await.map_err(io::Error::other)??));
        }
        let rows = packs.iter().map(|(id, packed)| row![*id, session, packed]).collect();
        insert(self, "INSERT INTO packs (id, session, body)", rows, "").await?;
        Ok(places)
    }

    pub(super) async fn fetch_packs(&mut self, rows: &mut [EventRow]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let ids: BTreeSet<i64> = rows.iter().map(|row| row.body.pack).collect();
        let packs: Vec<(i64, Vec<u8>)> =
            sql!("SELECT id, body FROM packs WHERE TRUE").and_in("id", Some(ids)).all(self).await?;
        let packs: HashMap<_, _> = packs
            .into_iter()
            .map(|(id, packed)| (id, Arc::new(Pack { packed, unpacked: OnceLock::new() })))
            .collect();
        for row in rows {
            row.body.fetched = packs.get(&row.body.pack).cloned();
        }
        Ok(())
    }

    pub(super) async fn remove_unused_packs(&mut self, session: i64) -> Result<()> {
        let text = "DELETE FROM packs WHERE session = ? AND id NOT IN (SELECT pack FROM events WHERE session = ?)";
        sql!(text, session, session).run(self).await.map(drop)
    }
}
