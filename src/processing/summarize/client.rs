//! One chat call. Retries are the caller's business.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, ensure};
use async_openai::config::Config;
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use http::{HeaderMap, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use url::Url;

use super::error::{Cause, SummaryError};

const LARGEST_RESPONSE: usize = 4 << 20;
/// Local servers are given stand-ins such as `ollama` or `none`, which are ordinary words.
const SHORTEST_REAL_KEY: usize = 12;

/// Not `Debug`, since it holds the key.
#[derive(Clone)]
pub struct ModelSettings {
    pub model: String,
    /// Up to `/chat/completions`, such as `https://api.openai.com/v1`.
    pub base_url: String,
    pub api_key: Option<String>,
    /// For one whole call.
    pub timeout: Duration,
    /// Includes what a reasoning model thinks.
    pub output_tokens: u32,
}

#[derive(Clone)]
pub struct ModelClient {
    api: async_openai::Client<Endpoint>,
    model: String,
    output_tokens: u32,
    /// Whether the server takes `max_completion_tokens` rather than `max_tokens`.
    uses_new_limit_name: Arc<AtomicBool>,
}

impl ModelClient {
    pub fn new(settings: ModelSettings) -> anyhow::Result<Self> {
        ensure!(!settings.model.trim().is_empty(), "the model's name is empty");
        let base = Url::parse(&settings.base_url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .context("the model's base URL must begin with http:// or https://")?;
        let mut builder = reqwest::Client::builder()
            .timeout(settings.timeout)
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never());
        if base.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        if matches!(base.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            builder = builder.no_proxy();
        }
        let http = builder.build().context("could not set up the model's HTTP client")?;

        let is_openai = base.host_str() == Some("api.openai.com");
        let endpoint = Endpoint::new(base, settings.api_key.as_deref().unwrap_or_default().trim())?;
        let api = async_openai::Client::build(http.clone(), endpoint).with_http_service(
            tower::service_fn(move |request: HttpRequestFactory| {
                let http = http.clone();
                async move {
                    let response = send(http, request.build().await?).await;
                    response.map_err(|error| OpenAIError::Boxed(Box::new(error)))
                }
            }),
        );
        Ok(Self {
            api,
            model: settings.model,
            output_tokens: settings.output_tokens,
            uses_new_limit_name: Arc::new(is_openai.into()),
        })
    }

    pub fn model(&self) -> &str {
        &self.model
    }

    pub(super) async fn complete(
        &self,
        system: &str,
        user: &str,
    ) -> Result<Completion, SummaryError> {
        let new_name = self.uses_new_limit_name.load(Ordering::Relaxed);
        match self.call(system, user, new_name).await {
            Err(error) if error.cause == Cause::OutputLimit => {
                let second = self.call(system, user, !new_name).await;
                if !second.as_ref().is_err_and(|error| error.cause == Cause::OutputLimit) {
                    self.uses_new_limit_name.store(!new_name, Ordering::Relaxed);
                }
                second
            }
            first => first,
        }
    }

    /// Our own key need not look like any that redaction knows.
    pub(super) fn without_key(&self, text: &str) -> String {
        let key = self.api.config().key.expose_secret();
        if key.len() < SHORTEST_REAL_KEY {
            text.to_owned()
        } else {
            text.replace(key, "[REDACTED]")
        }
    }

    async fn call(
        &self,
        system: &str,
        user: &str,
        new_name: bool,
    ) -> Result<Completion, SummaryError> {
        let request = ChatRequest {
            model: &self.model,
            messages: [
                ChatMessage { role: "system", content: system },
                ChatMessage { role: "user", content: user },
            ],
            max_tokens: (!new_name).then_some(self.output_tokens),
            max_completion_tokens: new_name.then_some(self.output_tokens),
        };
        self.api.chat().create_byot(request).await.map_err(|error| match error {
            OpenAIError::Boxed(error) => {
                error.downcast().map_or(Cause::Server.into(), |ours| *ours)
            }
            OpenAIError::Reqwest(error) => error.into(),
            _ => Cause::Malformed.into(),
        })
    }
}

/// Lets only a readable completion through to async-openai, which would log any other body whole
/// and lose its status and headers.
async fn send(
    http: reqwest::Client,
    request: reqwest::Request,
) -> Result<reqwest::Response, SummaryError> {
    let mut response = http.execute(request).await?;
    let mut body = Vec::new();
    while body.len() < LARGEST_RESPONSE
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    let succeeded = response.status().is_success();
    match serde_json::from_slice::<Completion>(&body) {
        Ok(Completion { error: None, choices: Some(_), .. }) if succeeded => {
            Ok(http::Response::new(body).into())
        }
        Err(_) if succeeded => Err(Cause::Malformed.into()),
        _ => Err(SummaryError::from_response(response.status(), response.headers(), &body)),
    }
}

/// In place of async-openai's own settings, which read `OPENAI_*` variables.
#[derive(Clone)]
struct Endpoint {
    base: Url,
    key: SecretString,
    headers: HeaderMap,
}

impl Endpoint {
    fn new(base: Url, key: &str) -> anyhow::Result<Self> {
        let mut headers = HeaderMap::new();
        if !key.is_empty() {
            let mut value = HeaderValue::try_from(format!("Bearer {key}"))
                .context("the model's API key has a character that a header cannot hold")?;
            value.set_sensitive(true);
            headers.insert(http::header::AUTHORIZATION, value);
        }
        Ok(Self { base, key: key.into(), headers })
    }
}

impl Config for Endpoint {
    fn headers(&self) -> HeaderMap {
        self.headers.clone()
    }

    fn url(&self, path: &str) -> String {
        let mut url = self.base.clone();
        url.set_path(&[self.base.path().trim_end_matches('/'), path].concat());
        url.into()
    }

    fn query(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }

    fn api_base(&self) -> &str {
        self.base.as_str()
    }

    fn api_key(&self) -> &SecretString {
        &self.key
    }
}

#[derive(Serialize)]
struct ChatRequest<'a> {
    model: &'a str,
    messages: [ChatMessage<'a>; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
}

#[derive(Serialize)]
struct ChatMessage<'a> {
    role: &'a str,
    content: &'a str,
}

/// Every field is optional, because servers differ in what they leave out.
#[derive(Deserialize)]
pub(super) struct Completion {
    pub choices: Option<Vec<Choice>>,
    pub usage: Option<ReportedUsage>,
    error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
pub(super) struct ReportedUsage {
    pub prompt_tokens: Option<u64>,
    pub completion_tokens: Option<u64>,
    pub total_tokens: Option<u64>,
}

#[derive(Default, Deserialize)]
pub(super) struct Choice {
    message: Option<ReplyMessage>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct ReplyMessage {
    content: Option<Content>,
    refusal: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
}

impl Choice {
    pub fn text(&self) -> String {
        match self.message.as_ref().and_then(|message| message.content.as_ref()) {
            Some(Content::Text(text)) => text.clone(),
            Some(Content::Parts(parts)) => {
                parts.iter().filter_map(|it| it.text.as_deref()).collect()
            }
            None => String::new(),
        }
    }

    /// Whether the model finished of its own accord.
    pub fn check(&self) -> Result<(), Cause> {
        let refusal = self.message.as_ref().and_then(|message| message.refusal.as_deref());
        match self.finish_reason.as_deref() {
            Some("length" | "max_tokens") => Err(Cause::Cut),
            Some("content_filter" | "sensitive") => Err(Cause::Refusal),
            Some("error" | "network_error") => Err(Cause::Server),
            _ if refusal.is_some_and(|refusal| !refusal.is_empty()) => Err(Cause::Refusal),
            _ => Ok(()),
        }
    }
}
