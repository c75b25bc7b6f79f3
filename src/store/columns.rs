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

/// A text column in which damage may have left bytes that are not UTF-8.
pub(super) struct Lossy(pub String);

/// A JSON column whose damage must cost only its own row. The error is its text.
#[derive(Clone)]
pub(super) struct Parsed<T>(pub Result<T, String>);

impl<D: Database> Type<D> for Lossy
where
    String: Type<D>,
{
    fn type_info() -> D::TypeInfo {
        String::type_info()
    }
}

impl<'r, D: Database> Decode<'r, D> for Lossy
where
    &'r [u8]: Decode<'r, D>,
{
    fn decode(value: D::ValueRef<'r>) -> Result<Self, BoxDynError> {
        let bytes = <&[u8]>::decode(value)?;
        let text = str::from_utf8(bytes).map(str::to_owned);
        Ok(Self(text.unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned())))
    }
}

impl<D: Database, T> Type<D> for Parsed<T>
where
    String: Type<D>,
{
    fn type_info() -> D::TypeInfo {
        String::type_info()
    }
}

impl<'r, D: Database, T: DeserializeOwned> Decode<'r, D> for Parsed<T>
where
    &'r [u8]: Decode<'r, D>,
{
    fn decode(value: D::ValueRef<'r>) -> Result<Self, BoxDynError> {
        let bytes = <&[u8]>::decode(value)?;
        let parsed = str::from_utf8(bytes).ok().and_then(|text| serde_json::from_str(text).ok());
        Ok(Self(parsed.ok_or_else(|| String::from_utf8_lossy(bytes).into_owned())))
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
