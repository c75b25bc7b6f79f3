//! The index on disk, which several processes may read while one writes.
//!
//! `manifest.json` names the schema version and the folder in use. A rebuild starts a new folder,
//! so that no reader sees files change under it.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};
use tantivy::directory::MmapDirectory;
use tantivy::index::{SegmentComponent, SegmentId};
use tantivy::{IndexReader, ReloadPolicy, Searcher};
use uuid::Uuid;

use super::columns::Columns;
use super::read_only::WithoutLocks;
use super::schema::{SCHEMA_VERSION, TOKENIZER, schema};
use super::tokenizer::WordTokenizer;
use super::{Result, Writer};
use crate::model::SessionNum;
use crate::settings::is_read_only;

const MANIFEST: &str = "manifest.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    schema_version: u32,
    folder: Uuid,
}

pub struct Index {
    root: PathBuf,
    opened: Mutex<Option<Opened>>,
}

struct Opened {
    folder: Uuid,
    reader: IndexReader,
    snapshot: Snapshot,
}

/// For each segment, how much prose each session has in it.
pub(super) type Lengths = Arc<Mutex<HashMap<SegmentId, Arc<HashMap<SessionNum, u32>>>>>;

/// The index as of one commit.
#[derive(Clone)]
pub struct Snapshot {
    pub(super) searcher: Searcher,
    pub(super) lengths: Lengths,
    /// The same, summed over the segments by the first ranking.
    pub(super) session_lengths: Arc<OnceLock<Result<HashMap<SessionNum, u32>>>>,
    /// Of each segment; opened by the first search.
    pub(super) columns: Arc<OnceLock<Result<Vec<Columns>>>>,
    /// What was saved with that commit.
    pub payload: Option<String>,
}

impl Snapshot {
    pub fn documents(&self) -> u64 {
        self.searcher.num_docs()
    }
}

impl Index {
    pub fn at(root: PathBuf) -> Self {
        Self { root, opened: Mutex::default() }
    }

    fn opened(&self) -> MutexGuard<'_, Option<Opened>> {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What was last read, without touching the disk.
    pub fn cached(&self) -> Option<Snapshot> {
        self.opened().as_ref().map(|opened| opened.snapshot.clone())
    }

    /// The latest commit. `None` if the index is missing, outdated or damaged.
    pub fn refresh(&self) -> Option<Snapshot> {
        let earlier = self.opened().as_ref().map(|opened| (opened.folder, opened.reader.clone()));
        let reopened = self.reopen(earlier);
        let mut opened = self.opened();
        *opened = reopened;
        opened.as_ref().map(|opened| opened.snapshot.clone())
    }

    fn reopen(&self, earlier: Option<(Uuid, IndexReader)>) -> Option<Opened> {
        let manifest: Manifest =
            serde_json::from_slice(&fs::read(self.root.join(MANIFEST)).ok()?).ok()?;
        let folder = (manifest.schema_version == SCHEMA_VERSION).then_some(manifest.folder)?;
        // The payload is read first, so the documents are never older than it says.
        if let Some((_, reader)) = earlier.filter(|(earlier, _)| *earlier == folder) {
            let payload = reader.searcher().index().load_metas().ok()?.payload;
            reader.reload().ok()?;
            let lengths = self.cached().map(|snapshot| snapshot.lengths).unwrap_or_default();
            return Some(Opened {
                folder,
                snapshot: Snapshot {
                    searcher: reader.searcher(),
                    columns: Arc::default(),
                    session_lengths: Arc::default(),
                    lengths,
                    payload,
                },
                reader,
            });
        }
        let path = self.root.join(folder.to_string());
        let directory = MmapDirectory::open(&path).ok()?;
        let index = match self.is_read_only() {
            true => tantivy::Index::open(WithoutLocks(directory)),
            false => tantivy::Index::open(directory),
        };
        let index = index.ok().filter(|index| index.schema() == schema())?;
        index.tokenizers().register(TOKENIZER, WordTokenizer::default());
        let metas = index.load_metas().ok()?;
        let parts = [
            SegmentComponent::Terms,
            SegmentComponent::Postings,
            SegmentComponent::Positions,
            SegmentComponent::FastFields,
            SegmentComponent::FieldNorms,
        ];
        let files = metas
            .segments
            .iter()
            .flat_map(|segment| parts.clone().map(|part| segment.relative_path(part)));
        if was_touched(&path, files) && !index.validate_checksum().ok()?.is_empty() {
            return None;
        }
        let reader: IndexReader =
            index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into().ok()?;
        let snapshot = Snapshot {
            searcher: reader.searcher(),
            columns: Arc::default(),
            session_lengths: Arc::default(),
            lengths: Lengths::default(),
            payload: metas.payload,
        };
        Some(Opened { folder, reader, snapshot })
    }

    /// Reads every file, through a mapping of its own so that they do not stay in memory.
    pub fn is_sound(&self) -> bool {
        let checked =
            self.reopen(None).map(|opened| opened.reader.searcher().index().validate_checksum());
        checked.is_some_and(|checked| checked.is_ok_and(|damaged| damaged.is_empty()))
    }

    pub fn is_read_only(&self) -> bool {
        self.root.ancestors().take(2).any(is_read_only)
    }

    /// The right to write, or `None` while another process has it.
    pub fn try_lock(&self) -> Result<Option<File>> {
        fs::create_dir_all(&self.root)?;
        let lock = File::create(self.root.with_extension("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(lock)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Goes on from a snapshot; without one, throws the index away and starts an empty one.
    pub fn writer(&self, lock: File, from: Option<Snapshot>) -> Result<Writer> {
        if let Some(snapshot) = from {
            return Writer::new(snapshot.searcher.index(), lock);
        }
        self.discard();
        let manifest = Manifest { schema_version: SCHEMA_VERSION, folder: Uuid::new_v4() };
        // A reader on Windows may hold old files open; the next rebuild takes those.
        let _ = fs::remove_dir_all(&self.root);
        let path = self.root.join(manifest.folder.to_string());
        fs::create_dir_all(&path)?;
        let index = tantivy::Index::create_in_dir(path, schema())?;
        index.tokenizers().register(TOKENIZER, WordTokenizer::default());
        fs::write(self.root.join(MANIFEST), serde_json::to_vec(&manifest)?)?;
        Writer::new(&index, lock)
    }

    /// Has the next writer, in any process, rebuild the index.
    pub fn discard(&self) {
        let _ = fs::remove_file(self.root.join(MANIFEST));
        *self.opened() = None;
    }
}

/// A segment is written before the commit that names it, so a later change is not ours.
fn was_touched(folder: &Path, mut files: impl Iterator<Item = PathBuf>) -> bool {
    let modified =
        |file: &Path| folder.join(file).metadata().and_then(|metadata| metadata.modified()).ok();
    let committed = modified(Path::new("meta.json"));
    files.any(|file| modified(&file) > committed)
}
