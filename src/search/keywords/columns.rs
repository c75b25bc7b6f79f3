//! Reads the numbers that the index keeps beside each document.

use std::sync::Arc;

use tantivy::columnar::ColumnValues;
use tantivy::{DocId, SegmentReader};

use super::{Class, Result};
use crate::model::{EventId, PlaceId, SessionNum, Timestamp};

type Numbers = Arc<dyn ColumnValues<i64>>;

/// A segment's values for each document.
pub(super) struct Columns {
    session: Numbers,
    event: Numbers,
    class: Numbers,
    at: Numbers,
    place: Numbers,
}

impl Columns {
    pub fn of(segment: &SegmentReader) -> Result<Self> {
        let column =
            |name| segment.fast_fields().i64(name).map(|column| column.first_or_default_col(0));
        Ok(Self {
            session: column("session")?,
            event: column("event")?,
            class: column("class")?,
            at: column("at")?,
            place: column("place")?,
        })
    }

    pub fn session(&self, document: DocId) -> SessionNum {
        SessionNum(self.session.get_val(document))
    }

    pub fn event(&self, document: DocId) -> EventId {
        EventId(self.event.get_val(document))
    }

    pub fn at(&self, document: DocId) -> Timestamp {
        Timestamp::from_micros(self.at.get_val(document))
    }

    pub fn place(&self, document: DocId) -> PlaceId {
        PlaceId(self.place.get_val(document))
    }

    /// Of the whole segment.
    pub fn last_event(&self) -> EventId {
        EventId(self.event.max_value())
    }

    pub fn class(&self, document: DocId) -> Class {
        Class::numbered(self.class.get_val(document))
    }
}
