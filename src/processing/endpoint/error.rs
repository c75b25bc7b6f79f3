//! Why a call to a model failed.
//!
//! Servers quote keys and prompts in their errors, so a cause is always in our own words.

use std::fmt;
use std::time::Duration;

use chrono::DateTime;
use http::{HeaderMap, StatusCode};

const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(in crate::processing) enum Cause {
    #[error("the model's server could not be reached; check the base URL")]
    Unreachable,
    #[error("the connection to the model's server broke")]
    Disconnected,
    #[error("the model did not answer in time")]
    Timeout,
    #[error("the model's server refused the API key; check the `api_key` setting")]
    BadKey,
    #[error("the model's account has no quota left")]
    NoQuota,
    #[error("the model was not found; check its name and the base URL")]
    UnknownModel,
    #[error("the model's server redirected the call; set the base URL to its final address")]
    Redirect,
    #[error("the model's rate limit was reached")]
    RateLimit,
    #[error("the input is too long for the model; lower the input budget")]
    TooLong,
    #[error("the model's server refused the output token limit")]
    OutputLimit,
    #[error("the model's server reported an error")]
    Server,
    #[error("the reply is not in the form of OpenAI's API; check the base URL")]
    Malformed,
    #[error("the model's reply is empty")]
    Empty,
    #[error("the model's reply was cut off; raise the output token limit")]
    Cut,
    #[error("the model refused to write a summary")]
    Refusal,
    #[error("the model's reply is an error message, not a summary")]
    ErrorText,
    #[error("the model's reply holds no summary")]
    NoSummary,
    #[error("the model's reply does not hold one vector of the same length for each text")]
    WrongVectors,
}

#[derive(Clone, Debug)]
pub struct ModelError {
    pub(in crate::processing) cause: Cause,
    status: Option<StatusCode>,
    retry_after: Option<Duration>,
    tokens_spent: u64,
}

impl ModelError {
    /// What a reply cost although it was of no use.
    pub fn tokens_spent(&self) -> u64 {
        self.tokens_spent
    }

    /// How long the server asked us to wait, up to a day.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    pub fn is_input_too_long(&self) -> bool {
        self.cause == Cause::TooLong
    }

    /// No other session would fare better until the settings or the account change.
    pub fn affects_all_calls(&self) -> bool {
        matches!(self.cause, Cause::BadKey | Cause::NoQuota | Cause::UnknownModel | Cause::Redirect)
    }

    pub(in crate::processing) fn after_spending(self, tokens_spent: u64) -> Self {
        Self { tokens_spent, ..self }
    }

    pub(super) fn from_response(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let body = String::from_utf8_lossy(body).to_lowercase();
        Self {
            status: Some(status),
            retry_after: retry_after(headers),
            ..cause(status, &body).into()
        }
    }
}

fn cause(status: StatusCode, body: &str) -> Cause {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
    match status.as_u16() {
        300..400 => Cause::Redirect,
        401 | 403 => Cause::BadKey,
        402 => Cause::NoQuota,
        404 => Cause::UnknownModel,
        413 => Cause::TooLong,
        500.. => Cause::Server,
        _ if says(&["insufficient_quota", "insufficient balance", "credit balance"]) => {
            Cause::NoQuota
        }
        429 => Cause::RateLimit,
        _ if says(&["invalid_api_key", "api key not valid", "incorrect api key"]) => Cause::BadKey,
        _ if says(&["model_not_found", "unknown model", "invalid model"]) => Cause::UnknownModel,
        _ if says(&["context_length", "context length", "context size", "too long"]) => {
            Cause::TooLong
        }
        400 | 422 if says(&["max_tokens", "max_completion_tokens"]) => Cause::OutputLimit,
        _ if says(&["rate limit", "rate_limit"]) => Cause::RateLimit,
        _ => Cause::Server,
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(http::header::RETRY_AFTER)?.to_str().ok()?.trim();
    let wait = match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
        Err(_) => (DateTime::parse_from_rfc2822(value).ok()?.to_utc()
            - crate::model::Timestamp::now().utc())
        .to_std()
        .ok()?,
    };
    Some(wait.min(LONGEST_RETRY_AFTER))
}

impl From<Cause> for ModelError {
    fn from(cause: Cause) -> Self {
        Self { cause, status: None, retry_after: None, tokens_spent: 0 }
    }
}

impl From<reqwest::Error> for ModelError {
    fn from(error: reqwest::Error) -> Self {
        match error {
            _ if error.is_timeout() => Cause::Timeout.into(),
            _ if error.is_connect() => Cause::Unreachable.into(),
            _ => Cause::Disconnected.into(),
        }
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.status {
            Some(status) => write!(formatter, "HTTP {}: {}", status.as_u16(), self.cause),
            None => self.cause.fmt(formatter),
        }
    }
}

impl std::error::Error for ModelError {}
