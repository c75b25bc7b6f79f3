//! What the tools did: files edited, commits, test runs and the plan.

mod commands;
mod commits;

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use self::commands::Report;
use self::commits::Tip;
use super::printed;
use super::shell::{self, Step};
use super::test_runs::TestRuns;
use crate::model::{
    Action, BranchVisit, Commit, Event, FileEdit, PlanItem, Role, Timestamp, paths,
};
use crate::processing::text;

const MAX_OPEN_CALLS: usize = 128;
const MAX_ANSWERED_CALLS: usize = 16;
const MAX_EARLY_RESULTS: usize = 4;
const MAX_FILES: usize = 5000;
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
    /// Those of which a later result may say more.
    #[serde(default, skip_serializing_if = "VecDeque::is_empty")]
    answered_calls: VecDeque<OpenCall>,
    /// Those whose call may yet follow.
    #[serde(default, skip_serializing_if = "VecDeque::is_empty")]
    early_results: VecDeque<Event>,
    /// The call that made the last of `commits`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    committing_call: Option<String>,
    #[serde(default)]
    tip: Tip,
    /// How many of `commits` a reset may have taken back.
    #[serde(default)]
    commits_before_reset: usize,
    /// The latest commits that no longer stand, whose messages may be used again.
    #[serde(default, skip_serializing_if = "VecDeque::is_empty")]
    replaced_commits: VecDeque<Commit>,
    /// Folders besides the session's own that are known to hold its repository.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    checkouts: Vec<String>,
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
    #[serde(default)]
    steps: Vec<Step>,
    /// It runs other commands besides those of `steps`, which may be what failed.
    #[serde(default)]
    has_bystanders: bool,
    #[serde(rename = "new_task")]
    new_step: Option<String>,
}

impl Work {
    pub(super) fn in_repository(root: Option<&str>) -> Self {
        Self { checkouts: Vec::from_iter(root.map(str::to_owned)), ..Self::default() }
    }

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
            self.add_call(event, actions, cwd);
        } else if event.role == Role::Tool {
            self.add_result(event, actions, cwd);
        } else if matches!(event.role, Role::User | Role::Assistant) {
            // With no id, a call still open when the conversation goes on would take another's result.
            self.open_calls.retain(|call| call.id.is_some());
            self.early_results.clear();
        }
    }

    fn add_call(&mut self, event: &Event, actions: &[Action], cwd: Option<&str>) {
        let call = self.intention(event, actions, cwd);
        self.answered_calls.retain(|earlier| earlier.id != call.id);
        let early = self.early_results.iter().position(|result| result.tool_call_id == call.id);
        // Some clients put a call and its result in one event.
        if event.tool_output_text.is_some() {
            self.complete(call, event, actions, cwd);
        } else if let Some(result) = early.and_then(|index| self.early_results.remove(index)) {
            self.complete(call, &result, &[], cwd);
        } else {
            push_within(MAX_OPEN_CALLS, &mut self.open_calls, call);
        }
    }

    fn add_result(&mut self, result: &Event, actions: &[Action], cwd: Option<&str>) {
        let id = &result.tool_call_id;
        let open = |call: &OpenCall| id.is_none() || call.id.is_none() || call.id == *id;
        let call = take(&mut self.open_calls, open)
            .or_else(|| take(&mut self.answered_calls, |call| call.id == *id));
        if result.effects.is_empty() {
            return match call {
                Some(call) => self.complete(call, result, actions, cwd),
                None => self.keep_early(result, actions),
            };
        }
        let done = self.intention(result, actions, cwd);
        let ran_commands = actions.iter().any(|action| matches!(action, Action::Command { .. }));
        self.complete(done, result, actions, cwd);
        // A script's commands are answered apart from its edits.
        if let Some(call) = call.filter(|_| !ran_commands) {
            self.await_more(call);
        }
    }

    fn keep_early(&mut self, result: &Event, actions: &[Action]) {
        if result.tool_call_id.is_some() {
            let failed = was_refused(result, actions) || exited_badly(actions);
            let id = result.tool_call_id.clone();
            let kept = Event::result(printed::ends(result.output()), failed, id);
            let kept = Event { timestamp: result.timestamp, ..kept };
            push_within(MAX_EARLY_RESULTS, &mut self.early_results, kept);
        }
    }

    fn await_more(&mut self, call: OpenCall) {
        if call.id.is_some() && !call.steps.is_empty() {
            let call = OpenCall { edits: Vec::new(), new_step: None, ..call };
            push_within(MAX_ANSWERED_CALLS, &mut self.answered_calls, call);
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
                Action::Command { line, folder } => {
                    let folder = folder.as_deref().map(|folder| paths::resolve(cwd, folder));
                    let steps = shell::steps(line, folder.as_deref().or(cwd));
                    call.has_bystanders |= steps.is_empty();
                    call.steps.extend(steps);
                }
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

    fn complete(
        &mut self,
        mut call: OpenCall,
        result: &Event,
        actions: &[Action],
        cwd: Option<&str>,
    ) {
        let (failed, at) = (was_refused(result, actions), result.timestamp.unwrap_or_default());
        for path in call.edits.drain(..).filter(|_| !failed) {
            if self.files.len() < MAX_FILES || self.files.contains_key(&path) {
                let file = self.files.entry(path).or_default();
                *file = FileEdits { count: file.count + 1, last_at: at, is_uncommitted: true };
            }
        }
        if let Some(text) =
            call.new_step.take().filter(|_| !failed && self.plan.len() < MAX_PLAN_ITEMS)
        {
            for action in actions {
                if let Action::StepAdded { id } = action {
                    self.step_indexes.insert(text::clip(id, STEP_ID_CHARS), self.plan.len());
                }
            }
            self.plan.push(PlanItem { text, done: false });
        }
        if !call.steps.is_empty() {
            let (output, failed) = (result.output(), failed || exited_badly(actions));
            let is_running = !failed && printed::is_running(output);
            let report = Report { output, failed, is_running, at, cwd };
            let has_committed = self.follow_git(&mut call, &report);
            self.follow_tests(&mut call, &Report { failed: failed && !has_committed, ..report });
            self.await_more(call);
        }
    }
}

fn was_refused(result: &Event, actions: &[Action]) -> bool {
    result.is_error || actions.contains(&Action::Refused)
}

fn exited_badly(actions: &[Action]) -> bool {
    actions.iter().any(|action| matches!(action, Action::Exited { status } if *status != 0))
}

fn take(calls: &mut VecDeque<OpenCall>, is_wanted: impl Fn(&OpenCall) -> bool) -> Option<OpenCall> {
    calls.remove(calls.iter().position(is_wanted)?)
}

fn push_within<T>(most: usize, list: &mut VecDeque<T>, item: T) {
    if list.len() >= most {
        list.pop_front();
    }
    list.push_back(item);
}
