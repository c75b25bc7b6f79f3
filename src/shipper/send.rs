//! Gets one upload to the archive.

use std::time::{Duration, Instant};

use super::concerns_one_log;
use crate::client::{self, Call, Client, DirectIngest};
use crate::model::{Event, Upload};
use crate::processing::redact_upload;
use crate::wire::Receipt;

const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const SMALL_BYTES: usize = 256 << 10;

pub struct Parcel {
    contents: Contents,
    pub is_session: bool,
    /// It is a small session that moves no checkpoint, so its place in the order does not matter.
    pub is_loose: bool,
    /// The session's folder and its repository's.
    pub folders: Vec<String>,
    pub damaged: u64,
}

enum Contents {
    Direct(Box<Upload>, DirectIngest),
    Encoded(Call),
}

impl Parcel {
    pub fn new(mut upload: Upload, damaged: u64, client: &Client) -> Self {
        let folders = [&upload.cwd, &upload.repo_root].into_iter().flatten().cloned().collect();
        let is_session = upload.provider_session_id.is_some();
        let is_loose = is_loose(&upload);
        let contents = match client.direct_ingest() {
            Some(ingest) => Contents::Direct(upload.into(), ingest.clone()),
            None if client.is_remote() => {
                // Secrets do not leave the machine, whatever the server would do with them.
                redact_upload(&mut upload);
                Contents::Encoded(Call::post("ingest").json(&upload).compressed())
            }
            None => Contents::Encoded(Call::post("ingest").json(&upload)),
        };
        Self { contents, is_session, is_loose, folders, damaged }
    }

    /// Waits out an outage or an overloaded server for up to `patience`.
    pub async fn deliver(self, client: &Client, patience: Duration) -> client::Result<Receipt> {
        let call = match self.contents {
            Contents::Direct(upload, ingest) => return ingest(*upload).await,
            Contents::Encoded(call) => call,
        };
        let (started, mut wait) = (Instant::now(), FIRST_WAIT);
        loop {
            let error = match client.fetch(call.clone()).await {
                Ok(receipt) => return Ok(receipt),
                Err(error) => error,
            };
            match error.patience() {
                Some(asked) if started.elapsed() < patience && !concerns_one_log(&error) => {
                    tokio::time::sleep(asked.max(wait)).await
                }
                _ => return Err(error),
            }
            wait = (wait * 2).min(LONGEST_WAIT);
        }
    }
}

fn is_loose(upload: &Upload) -> bool {
    let size = |event: &Event| {
        size_of::<Event>()
            + event.text().len()
            + event.output().len()
            + event.tool_input_json.as_ref().map_or(0, |input| input.text().len())
    };
    upload.source.is_none()
        && upload.checkpoint.as_ref().is_some_and(|at| at.is_unfinished() && at.state.is_none())
        && upload.events.iter().map(size).sum::<usize>() < SMALL_BYTES
}
