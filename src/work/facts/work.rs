//! What the tools did: files edited, commits, test runs and the plan.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::shell::{self, Intent};
use super::test_runs::{TestRun, TestRuns};
use crate::model::{
    Action, BranchVisit, Commit, Event, FileEdit, PlanItem, Role, Timestamp, paths,
};
use crate::processing::text;

const MAX_OPEN_CALLS: usize = 128;
const MAX_FILES: usize = 5000;
const MAX_COMMITS: usize = 2000;
const MAX_PLAN_ITEMS: usize = 100;
const PLAN_ITEM_CHARS: usize = 200;
const STEP_ID_CHARS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub files: BTreeMap<String, FileEdits>,
    pub commits: Vec<Commit>,
    /// The branches that git said it had switched to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub switches: Vec<BranchVisit>,
    /// When the working tree was last committed, stashed or reset.
    pub settled_at: Option<Timestamp>,
    pub tests: TestRuns,
    pub plan: Vec<PlanItem>,
    /// For plans built step by step: where in `plan` the step with each id is.
    #[serde(rename = "tasks")]
    step_indexes: BTreeMap<String, usize>,
    open_calls: VecDeque<OpenCall>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileEdits {
    pub count: u64,
    pub last_at: Timestamp,
    /// No commit in this session followed the last edit.
    pub is_uncommitted: bool,
}

/// A call is only an intention until its result says that it worked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct OpenCall {
    id: Option<String>,
    edits: Vec<String>,
    commands: Vec<Intent>,
    #[serde(rename = "new_task")]
    new_step: Option<String>,
}

impl Work {
    pub fn open_items(&self) -> impl Iterator<Item = &str> {
        self.plan.iter().filter(|item| !item.done).map(|item| item.text.as_str())
    }

    pub fn has_open_work(&self) -> bool {
        self.open_items().next().is_some() || self.files.values().any(|file| file.is_uncommitted)
    }

    /// Whether there is anything here that a briefing would tell.
    pub fn has_news(&self) -> bool {
        !self.files.is_empty() || self.settled_at.is_some() || !self.tests.is_empty()
    }

    pub(super) fn add(&mut self, event: &Event, actions: &[Action], cwd: Option<&str>) {
        if event.is_call() {
            let call = self.intention(event, actions, cwd);
            // Some clients put a call and its result in one event.
            if event.tool_output_text.is_some() {
                return self.complete(call, event, actions);
            }
            if self.open_calls.len() == MAX_OPEN_CALLS {
                self.open_calls.pop_front();
            }
            self.open_calls.push_back(call);
        } else if event.role == Role::Tool {
            let id = &event.tool_call_id;
            let index = self
                .open_calls
                .iter()
                .position(|call| id.is_none() || call.id.is_none() || call.id == *id);
            let call = index.and_then(|index| self.open_calls.remove(index)).unwrap_or_default();
            let call =
                if event.effects.is_empty() { call } else { self.intention(event, actions, cwd) };
            self.complete(call, event, actions);
        } else if matches!(event.role, Role::User | Role::Assistant) {
            // With no id, a call still open when the conversation goes on would take another's result.
            self.open_calls.retain(|call| call.id.is_some());
        }
    }

    /// Takes in only what the event does to the repository's history.
    pub(super) fn add_undone(&mut self, event: &Event, actions: &[Action], cwd: Option<&str>) {
        let is_lasting =
            |action: &&Action| matches!(action, Action::Command { .. } | Action::Exited { .. });
        let tests = std::mem::take(&mut self.tests);
        self.add(event, &Vec::from_iter(actions.iter().filter(is_lasting).cloned()), cwd);
        self.tests = tests;
    }

    /// Changes to the plan take effect at once. The rest waits for the result.
    fn intention(&mut self, event: &Event, actions: &[Action], cwd: Option<&str>) -> OpenCall {
        let mut call = OpenCall { id: event.tool_call_id.clone(), ..OpenCall::default() };
        let clipped = |text: &str| text::clip(text, PLAN_ITEM_CHARS);
        for action in actions {
            match action {
                Action::Edit(FileEdit { path: Some(path), .. }) if path.len() <= MAX_PATH_BYTES => {
                    call.edits.push(paths::resolve(cwd, path))
                }
                Action::Command { line, .. } => call.commands.extend(shell::intents(line)),
                Action::Plan(items) => {
                    self.step_indexes.clear();
                    self.plan = (items.iter().take(MAX_PLAN_ITEMS))
                        .map(|item| PlanItem { text: clipped(&item.text), ..*item })
                        .collect();
                }
                Action::AddStep { text } => call.new_step = Some(clipped(text)),
                Action::UpdateStep { id, text, done } => {
                    let index = self.step_indexes.get(id);
                    if let Some(step) = index.and_then(|index| self.plan.get_mut(*index)) {
                        step.text = clipped(text.as_ref().unwrap_or(&step.text));
                        step.done = done.unwrap_or(step.done);
                    }
                }
                _ => {}
            }
        }
        call
    }

    fn complete(&mut self, call: OpenCall, result: &Event, actions: &[Action]) {
        let (output, at) = (result.output(), result.timestamp.unwrap_or_default());
        let failed = result.is_error || actions.contains(&Action::Refused);
        for path in call.edits.into_iter().filter(|_| !failed) {
            if self.files.len() < MAX_FILES || self.files.contains_key(&path) {
                let file = self.files.entry(path).or_default();
                *file = FileEdits { count: file.count + 1, last_at: at, is_uncommitted: true };
            }
        }
        if let Some(text) = call.new_step.filter(|_| !failed && self.plan.len() < MAX_PLAN_ITEMS) {
            for action in actions {
                if let Action::StepAdded { id } = action {
                    self.step_indexes.insert(text::clip(id, STEP_ID_CHARS), self.plan.len());
                }
            }
            self.plan.push(PlanItem { text, done: false });
        }
        let exited_badly =
            |action: &Action| matches!(action, Action::Exited { status } if *status != 0);
        let failed = failed || actions.iter().any(exited_badly);
        let mut announced = shell::announced_commits(output);
        let mut has_committed = false;
        let mut tests = Vec::new();
        for intent in call.commands {
            match intent {
                Intent::Commit { subject, amends } => {
                    let (hash, subject) = match announced.next() {
                        Some((hash, subject)) => (Some(hash), Some(subject)),
                        None if failed => continue,
                        None => {
                            let hash = subject
                                .as_ref()
                                .and_then(|subject| shell::logged_hash(output, subject));
                            if hash.is_none() && shell::commit_was_refused(output) {
                                continue;
                            }
                            (hash, subject)
                        }
                    };
                    self.commit(hash, subject, amends, at);
                    self.settle(at);
                    has_committed = true;
                }
                Intent::Discard if !failed => self.settle(at),
                Intent::Discard => {}
                Intent::Test(command) => tests.push(command),
            }
        }
        if tests.is_empty() || shell::did_not_finish(output) {
            return;
        }
        let failed = (failed && !has_committed) || shell::reports_failed_tests(output);
        // Which of several failed is not known. The last is named, and nothing said of the rest.
        let unknown = if failed { tests.len() - 1 } else { 0 };
        for command in tests.into_iter().skip(unknown) {
            self.tests.record(TestRun { command, failed, at });
        }
    }

    fn commit(&mut self, hash: Option<&str>, subject: Option<String>, amends: bool, at: Timestamp) {
        let amended = amends.then(|| self.commits.pop()).flatten();
        if let Some(subject) = subject.or(amended.map(|commit| commit.subject)) {
            if self.commits.len() == MAX_COMMITS {
                self.commits.remove(0);
            }
            self.commits.push(Commit { hash: hash.map(str::to_owned), subject, at, branch: None });
        }
    }

    fn settle(&mut self, at: Timestamp) {
        self.settled_at = Some(at);
        self.files.values_mut().for_each(|file| file.is_uncommitted = false);
    }
}
