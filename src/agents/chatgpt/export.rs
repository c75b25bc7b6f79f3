//! Finds the conversations in an export's files, and reads them one at a time.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::mpsc::SyncSender;

use serde::de::{self, SeqAccess};
use serde::{Deserialize, Deserializer};
use zip::ZipArchive;

use crate::model::{RawJson, paths};

/// The most that the zips inside a zip may expand to, counting them and their conversations. Zips
/// inside those are not opened.
const MAX_NESTED_BYTES: u64 = 8 << 30;

type Zip = ZipArchive<BufReader<File>>;

pub fn open_zip(path: &Path) -> anyhow::Result<Zip> {
    Ok(ZipArchive::new(BufReader::new(File::open(path)?))?)
}

pub fn is_export(zip: &Zip) -> bool {
    !entries(zip, |name| holds_conversations(name) || is_inner_export(name)).is_empty()
}

pub fn holds_conversations(name: &str) -> bool {
    let shard = name.strip_prefix("conversations").and_then(|rest| rest.strip_suffix(".json"));
    shard.is_some_and(|shard| shard.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit()))
}

/// The privacy portal's download holds `Conversations_<id>-chatgpt-0001.zip` beside other zips.
fn is_inner_export(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with(".zip") && (name.contains("conversations") || name.contains("chatgpt"))
}

fn entries(zip: &Zip, is_wanted: fn(&str) -> bool) -> Vec<usize> {
    let is_wanted = |path: &str| paths::last_part(path).is_some_and(is_wanted);
    (0..zip.len())
        .filter(|index| matches!(zip.name_for_index(*index), Some(Ok(path)) if is_wanted(&path)))
        .collect()
}

/// A zip cannot be read in order, so an inner one is put in a temporary file.
fn inner_zip(outer: &mut Zip, index: usize, budget: &mut u64) -> anyhow::Result<Zip> {
    let entry = outer.by_index(index)?;
    let size = entry.size();
    anyhow::ensure!(size <= *budget, "too large");
    *budget -= size;
    let mut file = tempfile::tempfile()?;
    io::copy(&mut entry.take(size), &mut file)?;
    Ok(ZipArchive::new(BufReader::new(file))?)
}

/// Sends each conversation as it is read, and `None` where the rest cannot be.
#[derive(Clone, Copy)]
pub struct Conversations<'a>(pub &'a SyncSender<Option<RawJson>>);

impl Conversations<'_> {
    pub fn send_from_zip(self, mut zip: Zip) {
        self.send_from_entries(&mut zip, u64::MAX);
        let mut budget = MAX_NESTED_BYTES;
        for index in entries(&zip, is_inner_export) {
            match inner_zip(&mut zip, index, &mut budget) {
                Ok(mut inner) => budget = self.send_from_entries(&mut inner, budget),
                Err(_) => drop(self.0.send(None)),
            }
        }
    }

    /// Reads at most `budget` bytes, and returns how many are left.
    fn send_from_entries(self, zip: &mut Zip, mut budget: u64) -> u64 {
        for index in entries(zip, holds_conversations) {
            match zip.by_index(index).map(|entry| entry.take(budget)) {
                Ok(mut entry) => {
                    self.send_from(&mut entry);
                    budget = entry.limit();
                }
                Err(_) => drop(self.0.send(None)),
            }
        }
        budget
    }

    pub fn send_from(self, source: impl Read) {
        let mut source = BufReader::new(source);
        let mark = "\u{feff}".as_bytes();
        if source.fill_buf().is_ok_and(|start| start.starts_with(mark)) {
            source.consume(mark.len());
        }
        let is_one =
            source.fill_buf().is_ok_and(|start| start.trim_ascii_start().starts_with(b"{"));
        let mut json = serde_json::Deserializer::from_reader(source);
        // Sending fails only when nobody is reading any more.
        if is_one {
            self.0.send(RawJson::deserialize(&mut json).ok()).ok();
        } else if json.deserialize_seq(self).is_err() {
            self.0.send(None).ok();
        }
    }
}

impl<'de> de::Visitor<'de> for Conversations<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of conversations")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(conversation) = list.next_element()? {
            self.0.send(Some(conversation)).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}
