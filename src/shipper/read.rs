//! Turns one log into parcels. Every call may block.

use super::send::Parcel;
use super::{Pending, Shipper};
use crate::agents::{Piece, Pieces, READING_VERSION};
use crate::model::{Checkpoint, Upload};

/// Small sessions of one log are sent together, so that they share commits.
const PARCELS_AT_ONCE: usize = 16;

pub struct Reader {
    shipper: Shipper,
    pending: Pending,
    pieces: Option<Pieces>,
    /// A rule left something out, so the log must be read from its start if the rules change.
    has_left_out: bool,
    /// Held back until what was read before it has been handed over.
    failure: Option<anyhow::Error>,
}

impl Reader {
    pub(super) fn new(shipper: Shipper, pending: Pending) -> Self {
        Self { shipper, pending, pieces: None, has_left_out: false, failure: None }
    }

    /// All but the last may be delivered at once, and the last after them. Empty at the log's end.
    pub fn next_parcels(&mut self) -> anyhow::Result<Vec<Parcel>> {
        let mut parcels = Vec::new();
        while self.failure.is_none()
            && parcels.len() < PARCELS_AT_ONCE
            && parcels.last().is_none_or(|last: &Parcel| last.is_loose)
        {
            match self.next_parcel() {
                Ok(Some(parcel)) => parcels.push(parcel),
                Ok(None) => break,
                Err(error) => self.failure = Some(error),
            }
        }
        self.failure.take_if(|_| parcels.is_empty()).map_or(Ok(parcels), Err)
    }

    fn next_parcel(&mut self) -> anyhow::Result<Option<Parcel>> {
        let Pending { log, checkpoint } = &self.pending;
        let pieces = match &mut self.pieces {
            Some(pieces) => pieces,
            None => self
                .pieces
                .insert(log.agent.connector.read(&log.path, checkpoint.state.as_deref())?),
        };
        let mut damaged = 0;
        while let Some(Piece { upload, state, is_last, damaged: more }) =
            pieces.next().transpose()?
        {
            damaged += more;
            let was_session = upload.is_some();
            let upload = upload.and_then(|upload| self.shipper.describe(upload, log));
            self.has_left_out |= was_session && upload.is_none();
            if upload.is_some() || is_last {
                let fingerprint =
                    if is_last { checkpoint.fingerprint } else { Checkpoint::UNFINISHED };
                let checkpoint = Some(Checkpoint {
                    log: checkpoint.log,
                    fingerprint,
                    state: state.filter(|_| !self.has_left_out).map(|state| versioned(&state)),
                });
                let bare =
                    || Upload { provider: log.agent.provider.to_owned(), ..Upload::default() };
                return Ok(Some(Parcel::new(
                    Upload { checkpoint, ..upload.unwrap_or_else(bare) },
                    damaged,
                    &self.shipper.client,
                )));
            }
        }
        Ok(None)
    }
}

/// A connector's state as it is kept: in a list, after the version that can go on from it.
fn versioned(state: &str) -> String {
    format!("[{READING_VERSION},{state}]")
}

pub(super) fn resumable(kept: &str) -> Option<String> {
    let (version, state): (u32, &serde_json::value::RawValue) = serde_json::from_str(kept).ok()?;
    (version == READING_VERSION).then(|| state.get().to_owned())
}
