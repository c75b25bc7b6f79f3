//! An instant in UTC, read from any of the ways in which logs write it.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use chrono::{DateTime, NaiveDate, NaiveDateTime, SecondsFormat, TimeDelta, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use utoipa::ToSchema;

/// An instant, written as RFC 3339 in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Timestamp(i64);

/// Years 1 to 9999, which RFC 3339 can write.
const MICROS_RANGE: (i64, i64) = (-62_135_596_800_000_000, 253_402_300_799_999_999);

impl Timestamp {
    pub fn from_micros(micros: i64) -> Self {
        Self(micros.clamp(MICROS_RANGE.0, MICROS_RANGE.1))
    }

    /// Agents write seconds, milliseconds or microseconds; the size tells which.
    pub fn from_epoch(number: f64) -> Self {
        let scale = match number.abs() {
            ..1e11 => 1e6,
            ..1e14 => 1e3,
            _ => 1.0,
        };
        Self::from_micros((number * scale).round() as i64)
    }

    pub fn micros(self) -> i64 {
        self.0
    }

    /// The start of its quarter of an hour. Every time zone's days begin at one.
    pub fn quarter_hour(self) -> Self {
        Self(self.0 - self.0.rem_euclid(15 * 60 * 1_000_000))
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_micros(self.0).unwrap_or_default()
    }
}

impl<Zone: chrono::TimeZone> From<DateTime<Zone>> for Timestamp {
    fn from(time: DateTime<Zone>) -> Self {
        Self::from_micros(time.timestamp_micros())
    }
}

impl Add<TimeDelta> for Timestamp {
    type Output = Self;

    fn add(self, delta: TimeDelta) -> Self {
        Self::from_micros(self.0.saturating_add(delta.num_milliseconds().saturating_mul(1000)))
    }
}

impl Sub<TimeDelta> for Timestamp {
    type Output = Self;

    fn sub(self, delta: TimeDelta) -> Self {
        self + -delta
    }
}

impl Sub for Timestamp {
    type Output = TimeDelta;

    fn sub(self, earlier: Self) -> TimeDelta {
        TimeDelta::microseconds(self.0 - earlier.0)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected a time such as 2026-03-01T09:30:00Z")]
pub struct InvalidTime;

impl FromStr for Timestamp {
    type Err = InvalidTime;

    /// A time with no zone is UTC.
    fn from_str(text: &str) -> Result<Self, InvalidTime> {
        let text = text.trim();
        let zoned = DateTime::parse_from_rfc3339(text)
            .or_else(|_| text.parse())
            .or_else(|_| DateTime::parse_from_rfc2822(text));
        if let Ok(time) = zoned {
            return Ok(time.into());
        }
        let text = text.replacen([' ', 't'], "T", 1).replace('/', "-");
        text.parse::<NaiveDateTime>()
            .or_else(|_| NaiveDateTime::parse_from_str(&text, "%FT%R"))
            .or_else(|_| text.parse::<NaiveDate>().map(NaiveDateTime::from))
            .map(|time| time.and_utc().into())
            .map_err(|_| InvalidTime)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextOrEpoch;

        impl de::Visitor<'_> for TextOrEpoch {
            type Value = Timestamp;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a time such as 2026-03-01T09:30:00Z")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Timestamp, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Timestamp, E> {
                Ok(Timestamp::from_epoch(number))
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Timestamp, E> {
                self.visit_f64(number as f64)
            }
        }

        deserializer.deserialize_any(TextOrEpoch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_instant_agree() {
        for spelling in [
            r#""2026-03-01T09:30:00Z""#,
            r#""2026-03-01t09:30:00.000z""#,
            r#""2026-03-01T11:30:00+02:00""#,
            r#""2026-03-01 11:30:00 +0200""#,
            r#""2026-03-01 09:30:00""#,
            r#""2026/03/01 09:30""#,
            r#""Sun, 01 Mar 2026 09:30:00 GMT""#,
            "1772357400",
            "1772357400000",
        ] {
            let time: Timestamp = serde_json::from_str(spelling).unwrap();
            assert_eq!(time.to_string(), "2026-03-01T09:30:00Z", "{spelling}");
        }
    }
}
