//! Which model makes the vectors, and where it runs.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};

use super::{Embeddings, endpoint};
use crate::model::paths;
use crate::processing::EmbeddingSettings;

const TIMEOUT: Duration = Duration::from_secs(120);
const FEWEST_INPUT_TOKENS: usize = 16;

pub enum EmbeddingSource {
    /// The local model, fetched into the data folder.
    Download,
    Folder(PathBuf),
    Remote(EmbeddingSettings),
}

impl Embeddings {
    /// `None` if no model is set.
    pub fn source(&self) -> anyhow::Result<Option<EmbeddingSource>> {
        let Some(model) = self.model.as_deref() else {
            ensure!(
                self.base_url.is_none(),
                "embeddings.base_url is set but embeddings.model is not; set LONGHOUSE_EMBEDDINGS_MODEL to the model's name"
            );
            return Ok(None);
        };
        ensure!(
            self.input_tokens.is_none_or(|tokens| tokens >= FEWEST_INPUT_TOKENS),
            "embeddings.input_tokens is at least {FEWEST_INPUT_TOKENS}"
        );
        if model == "local" {
            return Ok(Some(EmbeddingSource::Download));
        }
        // Some servers name their models by path.
        if self.base_url.is_none() && (paths::is_absolute(model) || model.starts_with(['~', '.'])) {
            let folder = match model.strip_prefix("~/") {
                Some(rest) => etcetera::home_dir().context("there is no home folder")?.join(rest),
                None => std::path::absolute(model)?,
            };
            return Ok(Some(EmbeddingSource::Folder(folder.components().collect())));
        }
        let (base_url, api_key) = endpoint(&self.base_url, &self.api_key);
        let settings =
            EmbeddingSettings { model: model.to_owned(), base_url, api_key, timeout: TIMEOUT };
        Ok(Some(EmbeddingSource::Remote(settings)))
    }
}
