//! How our own types are read from columns, in either database.

use std::ops::{Deref, DerefMut};

use serde::de::DeserializeOwned;
use sqlx::error::BoxDynError;
use sqlx::{Database, Decode, Type};

use super::Mark;
use crate::model::{
    EventId, NoteId, PlaceId, ProjectId, SessionId, SessionNum, StatementKind, Timestamp,
};

/// A value kept as JSON in a text column. sqlx's own type needs `JSONB` on Postgres, which refuses NUL.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Json<T>(pub T);

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Json<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<D: Database, T> Type<D> for Json<T>
where
    String: Type<D>,
{
    fn type_info() -> D::TypeInfo {
        String::type_info()
    }
}

impl<'r, D: Database, T: DeserializeOwned> Decode<'r, D> for Json<T>
where
    &'r str: Decode<'r, D>,
{
    fn decode(value: D::ValueRef<'r>) -> Result<Self, BoxDynError> {
        Ok(Self(serde_json::from_str(<&str>::decode(value)?)?))
    }
}

impl<D: Database> Type<D> for SessionId
where
    String: Type<D>,
{
    fn type_info() -> D::TypeInfo {
        String::type_info()
    }
}

impl<'r, D: Database> Decode<'r, D> for SessionId
where
    &'r str: Decode<'r, D>,
{
    fn decode(value: D::ValueRef<'r>) -> Result<Self, BoxDynError> {
        Ok(<&str>::decode(value)?.parse()?)
    }
}

macro_rules! integers {
    ($($type:ty => $from:expr;)*) => {$(
        impl<D: Database> Type<D> for $type
        where
            i64: Type<D>,
        {
            fn type_info() -> D::TypeInfo {
                i64::type_info()
            }

            fn compatible(other: &D::TypeInfo) -> bool {
                i64::compatible(other)
            }
        }

        impl<'r, D: Database> Decode<'r, D> for $type
        where
            i64: Decode<'r, D>,
        {
            fn decode(value: D::ValueRef<'r>) -> Result<Self, BoxDynError> {
                i64::decode(value).map($from)
            }
        }
    )*};
}

integers! {
    Timestamp => Timestamp::from_micros;
    StatementKind => StatementKind::numbered;
    SessionNum => SessionNum;
    EventId => EventId;
    NoteId => NoteId;
    PlaceId => PlaceId;
    ProjectId => ProjectId;
    Mark => Mark;
}
