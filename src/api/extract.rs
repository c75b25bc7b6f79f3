//! Reads parameters and bodies, with errors that name the field or the limit.

use std::time::Duration;

use axum::body::Body;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use futures::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::error::Category;
use tokio::time::{Instant, timeout_at};

use crate::model::json::mend_surrogates;
use crate::model::limits;
use crate::service::{Error, Result};

/// Query parameters. An empty one is as good as none, and a flag may be `True`, `1` or `on`.
pub struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = parts.uri.query().unwrap_or_default();
        let mut pairs: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).collect();
        pairs.retain(|(name, value)| !value.is_empty() || matches!(&**name, "q" | "query"));
        loop {
            let query =
                url::form_urlencoded::Serializer::new(String::new()).extend_pairs(&pairs).finish();
            let reader =
                serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(query.as_bytes()));
            let error = match serde_path_to_error::deserialize(reader) {
                Ok(params) => return Ok(Self(params)),
                Err(error) => error,
            };
            let field = error.path().to_string();
            let given = pairs.iter_mut().find(|(name, _)| *name == field).map(|(_, value)| value);
            match given.map(|value| (respelt(value), value)) {
                Some((respelt, value))
                    if respelt != *value && !error.to_string().contains("digit") =>
                {
                    *value = respelt.into()
                }
                _ => return Err(Error::Invalid(format!("bad parameter: {error}"))),
            }
        }
    }
}

fn respelt(value: &str) -> String {
    match value.to_lowercase().as_str() {
        "1" | "yes" | "on" => "true".to_owned(),
        "0" | "no" | "off" => "false".to_owned(),
        lower => lower.to_owned(),
    }
}

/// A small JSON body, whatever its content type. An empty one is `{}`.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let bytes = read_body(request.into_body(), limits::BODY_BYTES, |_| Ok(())).await?;
        parse_json(if bytes.is_empty() { b"{}" } else { &bytes }).map(Self)
    }
}

/// `reserve` is asked for room for each part before it is kept.
pub async fn read_body(
    body: Body,
    limit: usize,
    mut reserve: impl FnMut(usize) -> Result<()>,
) -> Result<Vec<u8>> {
    let deadline = Instant::now() + Duration::from_secs(limits::BODY_SECONDS);
    let too_large = || {
        Error::TooLarge(format!(
            "the limit for this body is {} MiB, compressed or expanded; send it in parts",
            limit >> 20
        ))
    };
    let too_slow = |_| {
        let (pause, whole) = (limits::BODY_PAUSE_SECONDS, limits::BODY_SECONDS);
        Error::Busy(format!(
            "the body came too slowly: the limit is {pause} s for a pause and {whole} s in all"
        ))
    };
    let (mut parts, mut bytes) = (body.into_data_stream(), Vec::new());
    loop {
        let patience =
            deadline.min(Instant::now() + Duration::from_secs(limits::BODY_PAUSE_SECONDS));
        let part = match timeout_at(patience, parts.next()).await.map_err(too_slow)? {
            Some(Ok(part)) if bytes.len() + part.len() <= limit => part,
            Some(Err(error)) if !error.to_string().contains("length limit") => {
                return Err(Error::Malformed(format!(
                    "the body could not be read ({error}); check its Content-Encoding"
                )));
            }
            Some(_) => return Err(too_large()),
            None => return Ok(bytes),
        };
        reserve(part.len())?;
        bytes.extend_from_slice(&part);
    }
}

pub fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = simdutf8::basic::from_utf8(bytes)
        .map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    let text = mend_surrogates(text.trim_start_matches('\u{feff}'));
    serde_json::from_str(&text).map_err(|error| {
        // Tracking the path is slow, so it is done only to explain a failure.
        let tracked = serde_path_to_error::deserialize::<_, T>(
            &mut serde_json::Deserializer::from_str(&text),
        )
        .err();
        let field = tracked
            .map(|error| error.path().to_string())
            .filter(|path| path.len() > 1)
            .unwrap_or_else(|| "body".to_owned());
        let message: String = crate::processing::redact_secrets(&format!("{field}: {error}"))
            .chars()
            .take(400)
            .collect();
        match error.classify() {
            Category::Data => Error::Invalid(message),
            _ => Error::Malformed(format!("not valid JSON at {message}")),
        }
    })
}
