//! The requests that could name a session whose agent gave it no title.

use serde::{Deserialize, Serialize};

use super::filler::{is_only_images, is_stock};
use super::gist::{self, Block};

const REQUEST_CHARS: usize = 200;
const TITLE_CHARS: usize = 80;
/// A prompt that begins as the last one did, and got no answer, was corrected and sent again.
const RESENT_BYTES: usize = 60;

/// The first request of each rank.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Titles {
    firsts: Vec<(Rank, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Rank {
    Images,
    Typed,
    /// It says what the work is, unlike "ship it".
    Telling,
    /// It begins with its own heading, as a plan does.
    Headed,
}

impl Titles {
    pub(super) fn add(&mut self, blocks: &[Block], follows_unanswered: bool) {
        let request = gist::of_request(blocks, REQUEST_CHARS);
        let rank = match () {
            _ if request.is_empty() => return,
            _ if gist::heading(blocks).is_some() => Rank::Headed,
            _ if is_only_images(&request) => Rank::Images,
            _ if request.contains(' ') && !is_stock(&request) => Rank::Telling,
            _ => Rank::Typed,
        };
        let start = &request[..request.floor_char_boundary(RESENT_BYTES)];
        self.firsts.pop_if(|(_, last)| {
            follows_unanswered && rank >= Rank::Telling && last.starts_with(start)
        });
        if self.firsts.last().is_none_or(|(best, _)| rank > *best) {
            self.firsts.push((rank, request));
        }
    }

    /// A commit's subject says more than a request of one word.
    pub fn best(&self, commit: Option<&str>) -> Option<String> {
        let source = match self.firsts.last() {
            Some((rank, request)) if *rank >= Rank::Telling => request,
            slight => commit.or(slight.map(|(_, request)| request.as_str()))?,
        };
        Some(gist::headline(source, TITLE_CHARS)).filter(|title| !title.is_empty())
    }
}
