//! What a session's records say, with no model: counters, requests and outcomes, files, commits and
//! open work. Facts are folded one event at a time, so an upload costs only what it adds.

mod conversation;
mod decisions;
mod filler;
mod folders;
pub mod gist;
mod next_steps;
mod printed;
mod shell;
pub mod similarity;
mod tally;
mod test_runs;
mod work;

use serde::{Deserialize, Serialize};

pub use self::conversation::{Conversation, Ending, Exchange, ReplyRank};
pub use self::tally::{Activity, Tally};
pub use self::test_runs::TestRun;
pub use self::work::Work;
use crate::agents::Tools;
use crate::model::Event;

/// Raised whenever the same events would give other facts. Stored facts are then worked out again.
pub const FACTS_VERSION: i64 = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub tally: Tally,
    pub conversation: Conversation,
    pub work: Work,
}

impl Facts {
    /// Of a session that has no events yet, in the repository whose main working tree is `root`.
    pub fn in_repository(root: Option<&str>) -> Self {
        Self { work: Work::in_repository(root), ..Self::default() }
    }

    /// Takes in the session's next event, and adds what it counts for to `activity`.
    pub fn add(
        &mut self,
        event: &Event,
        tools: &Tools,
        cwd: Option<&str>,
        activity: &mut Activity,
    ) {
        let actions = tools.actions(event);
        self.tally.add(event, activity);
        self.conversation.add(event, &actions);
        self.work.add(event, &actions, cwd);
    }

    /// The same for an event whose turn was taken back. It was paid for, and a commit stays made.
    pub fn add_undone(
        &mut self,
        event: &Event,
        tools: &Tools,
        cwd: Option<&str>,
        activity: &mut Activity,
    ) {
        self.tally.add(event, activity);
        self.work.add_undone(event, &tools.actions(event), cwd);
    }

    /// Nothing was asked or nothing was done, and nothing was left open.
    pub fn is_trivial(&self) -> bool {
        let was_asked = self.conversation.was_asked();
        let was_answered = self.tally.assistant_turns > 0;
        let is_open = self.conversation.open_request().is_some() || self.work.has_open_work();
        !(is_open || (was_asked && was_answered))
    }

    /// A title for a session that its agent gave none.
    pub fn title(&self) -> Option<String> {
        const TITLE_CHARS: usize = 80;
        let exchanges = &self.conversation.exchanges;
        let request = |fits: &dyn Fn(&Exchange) -> bool| {
            exchanges.iter().find(|exchange| fits(exchange)).map(|exchange| &exchange.request)
        };
        let is_typed = |exchange: &Exchange| !filler::is_only_images(&exchange.request);
        let source = request(&|exchange| exchange.is_headed)
            .or(request(&|it| it.is_substantial && it.request.contains(' ') && is_typed(it)))
            .or(self.work.commits.first().map(|commit| &commit.subject))
            .or(request(&is_typed))
            .or(request(&|_| true))?;
        Some(gist::headline(source, TITLE_CHARS)).filter(|title| !title.is_empty())
    }
}

#[cfg(test)]
mod tests;
