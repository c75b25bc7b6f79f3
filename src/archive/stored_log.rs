//! Writes a session's stored lines to a file, for its connector to read as if it were the log.

use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::model::paths;
use crate::settings::Settings;
use crate::store::{BlockHead, Db, SessionRow};
use crate::wire::Result;

/// The file goes when this is dropped.
pub(super) struct StoredLog {
    path: PathBuf,
    _folder: TempDir,
}

impl StoredLog {
    /// The blocks are those of one file, and each goes through `alter`. `None` if any line is
    /// missing or damaged.
    pub async fn write(
        db: &mut Db,
        settings: &Settings,
        session: &SessionRow,
        blocks: &[BlockHead],
        mut alter: impl FnMut(String) -> String,
    ) -> Result<Option<Self>> {
        let folder = tempfile::tempdir_in(&settings.folders.data)?;
        let path = folder.path().join(log_name(session));
        let (mut file, mut next_line) = (std::fs::File::create(&path)?, 1);
        for head in blocks {
            let block = db.block(head).await?.filter(|it| it.is_unbroken_from(next_line));
            let Some(Ok(text)) = block.map(|block| block.text()) else { return Ok(None) };
            file.write_all(alter(text).as_bytes())?;
            next_line = head.last + 1;
        }
        Ok(Some(Self { path, _folder: folder }))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// Connectors go by a log's name, which was uploaded and so must not lead anywhere.
fn log_name(session: &SessionRow) -> String {
    let name = session.source_path.as_deref().and_then(paths::last_part).unwrap_or_default();
    let is_plain = |letter: &char| letter.is_alphanumeric() || "-_.".contains(*letter);
    let name: String = name.trim_end_matches(".zst").chars().filter(is_plain).take(120).collect();
    if name.trim_matches('.').is_empty() { "log.jsonl".into() } else { name }
}
