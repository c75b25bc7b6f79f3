//! Turns one log into parcels. Every call may block.

use super::send::Parcel;
use super::{Pending, Shipper};
use crate::connectors::{Piece, Pieces};
use crate::model::{Checkpoint, Upload};

pub struct Reader {
    shipper: Shipper,
    pending: Pending,
    pieces: Option<Pieces>,
    /// A rule left something out, so the log must be read from its start if the rules change.
    has_left_out: bool,
}

impl Reader {
    pub(super) fn new(shipper: Shipper, pending: Pending) -> Self {
        Self { shipper, pending, pieces: None, has_left_out: false }
    }

    pub fn next_parcel(&mut self) -> anyhow::Result<Option<Parcel>> {
        let Pending { log, checkpoint } = &self.pending;
        let pieces = match &mut self.pieces {
            Some(pieces) => pieces,
            None => self.pieces.insert(log.connector.read(&log.path, checkpoint.state.as_deref())?),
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
                let stamp = if is_last { checkpoint.stamp } else { 0 };
                let checkpoint = Some(Checkpoint {
                    log: checkpoint.log,
                    stamp,
                    state: state.filter(|_| !self.has_left_out),
                });
                let bare = || Upload {
                    provider: log.connector.provider().to_owned(),
                    ..Upload::default()
                };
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
