//! Vectors from any server that speaks OpenAI's embeddings API.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::processing::endpoint::{self, Api, Cause, ModelError, Reply};
use crate::processing::{Encoding, Strategy, redact_secrets, token_ceiling, truncate};

/// OpenAI takes 2,048, but other servers far fewer, and a local one must answer in time.
pub(super) const MOST_INPUTS: usize = 64;
pub(super) const MOST_INPUT_TOKENS: usize = 8191;
/// OpenAI's limit is 300,000, by a rougher count than ours.
pub(super) const MOST_REQUEST_TOKENS: usize = 200_000;

/// Not `Debug`, since it holds the key.
#[derive(Clone)]
pub struct EmbeddingSettings {
    pub model: String,
    /// Up to `/embeddings`, such as `https://api.openai.com/v1`.
    pub base_url: String,
    pub api_key: Option<String>,
    /// For each request.
    pub timeout: Duration,
}

#[derive(Clone)]
pub struct EmbeddingClient {
    api: Api,
    model: String,
}

impl EmbeddingClient {
    /// The chunk size for a model that does not name its own.
    pub const TOKEN_LIMIT: usize = 7500;

    pub fn new(settings: EmbeddingSettings) -> anyhow::Result<Self> {
        let EmbeddingSettings { model, base_url, api_key, timeout } = settings;
        let api = endpoint::connect::<Response>(&model, &base_url, api_key.as_deref(), timeout)?;
        Ok(Self { api, model })
    }

    pub fn model(&self) -> &str {
        &self.model
    }

    /// One vector for each text, in order and as the server gave it. Texts are redacted, and cut
    /// to the service's limit.
    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, ModelError> {
        let mut vectors = Vec::with_capacity(texts.len());
        let (mut batch, mut batch_tokens) = (Vec::new(), 0);
        for text in texts {
            let (input, tokens) = input_of(text);
            if batch.len() == MOST_INPUTS || batch_tokens + tokens > MOST_REQUEST_TOKENS {
                vectors.extend(self.call(&batch).await?);
                (batch, batch_tokens) = (Vec::new(), 0);
            }
            batch.push(input);
            batch_tokens += tokens;
        }
        if !batch.is_empty() {
            vectors.extend(self.call(&batch).await?);
        }
        let is_sound = |vector: &Vec<f32>| {
            !vector.is_empty()
                && vector.len() == vectors[0].len()
                && vector.iter().all(|value| value.is_finite())
        };
        if vectors.iter().all(is_sound) { Ok(vectors) } else { Err(Cause::WrongVectors.into()) }
    }

    async fn call(&self, input: &[String]) -> Result<Vec<Vec<f32>>, ModelError> {
        let request = Request { model: &self.model, input };
        let response: Response =
            self.api.embeddings().create_byot(request).await.map_err(endpoint::failure)?;
        let mut items = response.data.unwrap_or_default();
        items.sort_by_key(|item| item.index);
        // Some servers give no index, or leave out the one that is zero.
        let is_in_place = |(place, item): (usize, &Item)| item.index.is_none_or(|it| it == place);
        if items.len() != input.len() || !items.iter().enumerate().all(is_in_place) {
            return Err(Cause::WrongVectors.into());
        }
        Ok(items.into_iter().map(|item| item.embedding).collect())
    }
}

/// The text as it is sent, and at least its number of tokens.
fn input_of(text: &str) -> (String, usize) {
    // One empty input would fail the whole request.
    let text = redact_secrets(if text.is_empty() { " " } else { text });
    match token_ceiling(&text) {
        tokens @ ..=MOST_INPUT_TOKENS => (text.into_owned(), tokens),
        _ => {
            let cut = truncate(&text, MOST_INPUT_TOKENS, Strategy::Head, Encoding::Cl100kBase);
            (cut.text, cut.tokens)
        }
    }
}

#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    input: &'a [String],
}

#[derive(Deserialize)]
struct Response {
    data: Option<Vec<Item>>,
}

#[derive(Deserialize)]
struct Item {
    index: Option<usize>,
    embedding: Vec<f32>,
}

impl Reply for Response {
    const MOST_BYTES: usize = 32 << 20;

    fn is_answer(&self) -> bool {
        self.data.is_some()
    }
}
