//! Tool output that Claude Code keeps in a file beside the log.

use std::io::Read;
use std::path::Path;

use crate::agents::tools::is_stub;
use crate::model::paths;

const MAX_SPILLED_BYTES: u64 = 32 << 20;

/// The whole of an output that the log holds only the start of. Just the file's name is taken from
/// the log, so that a log cannot point at anything outside its own session's folder.
pub fn spilled_output(log: &Path, stub: &str) -> Option<String> {
    let (_, rest) = Some(stub).filter(|stub| is_stub(stub))?.split_once("saved to: ")?;
    let name = paths::last_part(rest.lines().next()?.trim())?;
    let subagents = log.ancestors().take(4).find(|folder| folder.ends_with("subagents"));
    let session =
        subagents.and_then(Path::parent).map_or_else(|| log.with_extension(""), Path::to_owned);
    let expected = session.canonicalize().ok()?.join("tool-results").join(name);
    let file = expected.canonicalize().ok().filter(|real| *real == expected && real.is_file())?;
    let mut bytes = Vec::new();
    std::fs::File::open(file).ok()?.take(MAX_SPILLED_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
