//! Keeps memory files in a folder that may also hold the user's own.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{FOLDER, SIGNATURE, project_line};
use crate::wire::Memory;

/// Makes `folder` hold exactly these memories, of one project if that is named. Files that
/// Longhouse did not write are left alone.
pub fn write_memories(folder: &Path, memories: &[Memory], project: Option<&str>) -> io::Result<()> {
    let mut kept = HashSet::new();
    for memory in memories {
        // The paths may come from another machine.
        let is_plain = |part: &str| {
            !part.starts_with('.')
                && !part.is_empty()
                && part.chars().all(|letter| letter.is_alphanumeric() || "-+.".contains(letter))
        };
        if !memory.path.starts_with(FOLDER) || !memory.path.split('/').all(is_plain) {
            return Err(io::Error::other("the server sent an unsafe file name"));
        }
        let path: PathBuf = folder.join(&memory.path);
        if fs::read(&path).ok().is_none_or(|old| old != memory.content.as_bytes()) {
            let day = path.parent().unwrap_or(folder);
            fs::create_dir_all(day)?;
            let mut file = tempfile::NamedTempFile::new_in(day)?;
            file.write_all(memory.content.as_bytes())?;
            file.persist(&path)?;
        }
        kept.insert(path);
    }
    let heading = project.map(|project| format!("\n{}\n", project_line(project)).to_lowercase());
    let is_ours = |text: String| {
        text.contains(SIGNATURE)
            && heading.as_ref().is_none_or(|heading| text.to_lowercase().contains(heading))
    };
    for entry in
        walkdir::WalkDir::new(folder.join(FOLDER)).min_depth(2).max_depth(2).into_iter().flatten()
    {
        let path = entry.path();
        if !kept.contains(path)
            && path.extension().is_some_and(|end| end == "md")
            && fs::read_to_string(path).is_ok_and(is_ours)
        {
            fs::remove_file(path)?;
            // Fails, as it should, unless the day's folder is now empty.
            let _ = path.parent().map(fs::remove_dir);
        }
    }
    Ok(())
}
