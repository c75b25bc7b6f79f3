//! Reading and replacing a settings file that belongs to another program.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

const BOM: &str = "\u{feff}";
const MOST_LINKS: usize = 40;

/// `None` if there is no such file.
pub fn read(path: &Path) -> anyhow::Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).context("cannot be read"),
    }
}

/// The text to parse and edit: no BOM, and plain line feeds if the file is CRLF throughout.
pub fn plain(saved: &str) -> String {
    let text = saved.trim_start_matches(BOM);
    if is_crlf(text) { text.replace("\r\n", "\n") } else { text.to_owned() }
}

/// Gives edited text the line endings of the file that it came from. A BOM is not put back, because
/// Codex ignores a hooks file that has one.
pub fn styled_like(saved: &str, edited: String) -> String {
    if is_crlf(saved) { edited.replace('\n', "\r\n") } else { edited }
}

fn is_crlf(text: &str) -> bool {
    text.contains('\n') && text.matches('\n').count() == text.matches("\r\n").count()
}

/// Replaces the file in one step, keeping its permissions and any link to it. A new file is
/// owner-only.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    let target = link_target(path);
    let folder = target.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(existing) = fs::metadata(&target) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    Ok(())
}

/// Unlike `fs::canonicalize`, follows a link to a file that does not exist yet.
fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}
