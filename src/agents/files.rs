//! Small questions about files and their names.

use std::borrow::Cow;
use std::fs::{File, Metadata};
use std::hash::{Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use crate::model::json::mend_surrogates;
use crate::model::paths;

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn file_stem(path: &Path) -> &str {
    path.file_stem().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The name of the folder `levels` above a path.
pub fn folder_name(path: &Path, levels: usize) -> &str {
    path.ancestors().nth(levels).map_or("", file_name)
}

/// Whether the path, or a folder at most `levels` above it, has this name.
pub fn is_within(path: &Path, name: &str, levels: usize) -> bool {
    (0..=levels).any(|level| folder_name(path, level) == name)
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

/// What is in a folder, by name; nothing if it cannot be read.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut children: Vec<_> = entries.map(|entry| entry.path()).collect();
    children.sort_unstable();
    children
}

/// Tells values apart from run to run. It differs between platforms, so it is not for ids.
pub fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn size_and_time_fingerprint(metadata: &Metadata) -> u64 {
    fingerprint((metadata.len(), metadata.modified().ok()))
}

/// Changes when a file does. `None` if it is missing or empty.
pub fn file_fingerprint(path: &Path) -> Option<u64> {
    let file = path.metadata().ok().filter(|file| file.is_dir() || file.len() > 0)?;
    Some(size_and_time_fingerprint(&file))
}

/// A log's bytes, unpacked if it is compressed.
pub fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    let file = File::open(path)?;
    Ok(if is_compressed(path) { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) })
}

pub fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

/// Without a byte order mark, and with whatever is not UTF-8 replaced.
pub fn read_text(path: &Path) -> io::Result<String> {
    let text = String::from_utf8(std::fs::read(path)?)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

/// The same as `String::from_utf8_lossy`, and far faster where nothing needs replacing.
pub fn lossy_text(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
}

pub fn without_padding(line: &str) -> &str {
    line.trim_matches(['\u{feff}', '\0', ' ', '\t', '\r', '\n'])
}

pub fn parse<T: DeserializeOwned>(json: &str) -> Option<T> {
    serde_json::from_str(&mend_surrogates(without_padding(json))).ok()
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    parse(&read_text(path).ok()?)
}

/// The path in a `file://` or remote workspace URL, which may be from another operating system.
pub fn path_in_url(url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok()?;
    absolute_path(&percent_decode_str(url.path()).decode_utf8_lossy())
}

/// `None` for a relative path. Editors may write a Windows path as `/c:/code`.
pub fn absolute_path(path: &str) -> Option<String> {
    let on_drive = path.strip_prefix('/').filter(|rest| paths::is_absolute(rest));
    Some(paths::normalise(on_drive.unwrap_or(path))).filter(|path| paths::is_absolute(path))
}

#[test]
fn urls_name_paths_of_any_system() {
    assert_eq!(path_in_url("file:///code/a%20b").as_deref(), Some("/code/a b"));
    assert_eq!(path_in_url("file:///c%3A/code/app").as_deref(), Some(r"C:\code\app"));
    assert_eq!(path_in_url("vscode-remote://wsl%2Bdebian/code").as_deref(), Some("/code"));
    assert_eq!(path_in_url("untitled:1"), None);
}
