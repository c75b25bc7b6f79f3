//! What the output that the model saw says of a command or a script.

use serde::{Deserialize, Serialize};

use crate::agents::files::parse;

/// The most lines that Codex puts before a command's own output.
const PREAMBLE_LINES: usize = 5;
const PROCESS_RUNNING: &str = "Process running with session ID ";
const CELL_RUNNING: &str = "Script running with cell ID ";

/// What a later call names to hear more of something that is still running.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Handle {
    Process(String),
    Cell(String),
}

#[derive(Default)]
pub struct Outcome {
    pub output: String,
    pub failed: bool,
    pub has_exited: bool,
    pub running: Vec<Handle>,
}

/// An output that Codex or a script wrapped in JSON.
#[derive(Deserialize)]
struct Wrapped {
    output: String,
    chunk_id: Option<String>,
    session_id: Option<u64>,
    exit_code: Option<i64>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    exit_code: i64,
}

fn wrapped(output: &str) -> Option<Wrapped> {
    output.starts_with('{').then(|| parse(output)).flatten()
}

fn in_preamble<'a>(output: &'a str, openings: &[&str]) -> Option<&'a str> {
    let mut preamble = output.lines().take(PREAMBLE_LINES).take_while(|line| *line != "Output:");
    preamble.find_map(|line| openings.iter().find_map(|opening| line.strip_prefix(opening)))
}

pub fn exit_status(output: &str) -> Option<i64> {
    in_preamble(output, &["Exit code: ", "Process exited with code "])?.parse().ok()
}

pub fn of_call(output: String) -> Outcome {
    if let Some(Wrapped { output, metadata: Some(metadata), .. }) = wrapped(&output) {
        let failed = metadata.exit_code != 0;
        return Outcome { output, failed, has_exited: true, running: Vec::new() };
    }
    let refusals = [
        "apply_patch verification failed",
        "failed to parse",
        "aborted",
        "exec command rejected",
        "patch rejected",
        "unsupported call",
    ];
    let status = exit_status(&output);
    let failed = status.map_or_else(
        || refusals.iter().any(|refusal| output.starts_with(refusal)),
        |status| status != 0,
    );
    let running = in_preamble(&output, &[PROCESS_RUNNING]).map(|id| Handle::Process(id.to_owned()));
    Outcome { failed, has_exited: status.is_some(), running: Vec::from_iter(running), output }
}

/// With `has_items`, what they have said already is left out.
pub fn of_script(blocks: Vec<String>, has_items: bool) -> Outcome {
    let (mut outcome, mut news) = (Outcome::default(), Vec::new());
    let heading = blocks.first().map_or("", String::as_str);
    outcome.failed = heading.starts_with("Script failed");
    let cell = in_preamble(heading, &[CELL_RUNNING]).map(|id| Handle::Cell(id.to_owned()));
    outcome.running.extend(cell);
    for block in blocks {
        match wrapped(&block) {
            Some(Wrapped { exit_code: Some(_), .. }) if has_items => {}
            Some(Wrapped { exit_code: Some(status), output, .. }) => {
                outcome.failed |= status != 0;
                outcome.has_exited = true;
                news.push(output);
            }
            Some(Wrapped { session_id: Some(id), output, .. }) => {
                news.insert(0, format!("{PROCESS_RUNNING}{id}"));
                outcome.running.push(Handle::Process(id.to_string()));
                news.push(output);
            }
            Some(Wrapped { chunk_id: Some(_), output, .. }) => news.push(output),
            _ if block.starts_with(CELL_RUNNING) => news.push(block),
            _ if block == "{}"
                || (block.starts_with("Script ") && block.ends_with("Output:\n")) => {}
            _ => {
                outcome.failed |= !has_items && printed_status(&block).is_some_and(|it| it != 0);
                news.push(block);
            }
        }
    }
    Outcome { output: news.join("\n"), ..outcome }
}

/// Of a block that is only something like `exit=1`.
fn printed_status(block: &str) -> Option<i64> {
    let rest = block.strip_prefix("exit")?.trim_start_matches("_code");
    rest.strip_prefix(['=', ':'])?.trim().parse().ok()
}
