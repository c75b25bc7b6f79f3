//! `hook`: what agents run, within a deadline and always with success.

use std::ffi::OsStr;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Context as _;

use super::{Context, output};
use crate::agents::hooks::{HookEvent, HookInput};
use crate::agents::{HookedAgent, hook_reply, session_logs};
use crate::app::Readiness;
use crate::hooks;
use crate::shipper::{Report, Shipper};

/// Whatever it is waiting for, a hook ends by then.
const DEADLINE: Duration = Duration::from_millis(1500);
/// Leaves the briefing, and git, the rest of the time.
const UPGRADE_PATIENCE: Duration = Duration::from_millis(700);
const UPGRADE_POLL: Duration = Duration::from_millis(20);
const UPGRADING: &str =
    "Longhouse is upgrading its archive, so this session gets no briefing; the next one will.";
const MAX_INPUT_BYTES: u64 = 32 << 20;
/// An agent may write its last lines just after it has run the hook.
const AFTERTHOUGHT: Duration = Duration::from_millis(400);
const SHIPPING_PATIENCE: Duration = Duration::from_secs(10);
/// Long enough for a session's first summary to fall due, and for a quick retry.
const JOB_HORIZON: Duration = Duration::from_secs(6);

/// Printed if the hook ends with no briefing, whether it gives up, fails or runs out of time.
static EXCUSE: Mutex<Option<String>> = Mutex::new(None);

fn replace_excuse(excuse: Option<String>) -> Option<String> {
    std::mem::replace(&mut EXCUSE.lock().unwrap_or_else(PoisonError::into_inner), excuse)
}

fn print_excuse() -> anyhow::Result<()> {
    replace_excuse(None).map_or(Ok(()), |excuse| output::print(&excuse))
}

#[derive(clap::Subcommand)]
pub enum Hook {
    /// Print the briefing for the session that the JSON on stdin describes
    SessionStart(Caller),
    /// Print earlier work that is like the prompt in the JSON on stdin
    Prompt(Caller),
    /// Archive the session that the JSON on stdin describes, in the background
    Stop(Caller),
    /// What `stop` leaves running
    #[command(hide = true)]
    Archive { transcript: PathBuf },
    /// What a hook leaves running when it meets the archive of an earlier version
    #[command(hide = true)]
    Upgrade,
}

#[derive(clap::Args)]
pub struct Caller {
    /// The agent that runs the hook; default: Claude Code or Codex
    #[arg(long)]
    agent: Option<HookedAgent>,
}

impl Hook {
    /// Makes sure that the process ends soon, and with success.
    pub fn guard(&self) {
        if let Hook::Archive { .. } | Hook::Upgrade = self {
            return;
        }
        std::panic::set_hook(Box::new(|_| std::process::exit(0)));
        std::thread::spawn(|| {
            std::thread::sleep(DEADLINE);
            let _ = print_excuse();
            std::process::exit(0);
        });
    }

    pub async fn run(self, context: &Context) -> anyhow::Result<()> {
        match self {
            Hook::SessionStart(caller) => {
                let briefed = brief(context, caller, HookEvent::SessionStart).await;
                print_excuse().and(briefed)
            }
            Hook::Prompt(caller) => brief(context, caller, HookEvent::Prompt).await,
            Hook::Stop(_) => input()?.transcript_path.map_or(Ok(()), |transcript| {
                detach(context, &["archive".as_ref(), "--".as_ref(), transcript.as_ref()])
            }),
            Hook::Archive { transcript } => archive(context, transcript).await,
            Hook::Upgrade => {
                context.app.client().await?;
                context.app.update_outdated().await
            }
        }
    }
}

/// Stops at the end of the JSON, since an agent may leave stdin open.
fn input() -> anyhow::Result<HookInput> {
    let (mut stdin, mut bytes, mut part) =
        (std::io::stdin().take(MAX_INPUT_BYTES), Vec::new(), vec![0; 1 << 16]);
    loop {
        let length = stdin.read(&mut part)?;
        bytes.extend(&part[..length]);
        let input =
            bytes.trim_ascii_end().ends_with(b"}").then(|| HookInput::parse(&bytes)).flatten();
        if input.is_some() || length == 0 {
            return input.context("a hook expects the agent's JSON on stdin");
        }
    }
}

async fn brief(context: &Context, caller: Caller, event: HookEvent) -> anyhow::Result<()> {
    let (input, app) = (input()?, &context.app);
    if !app.settings.briefing.hook {
        return Ok(());
    }
    let mut readiness = app.client_without_setup().await?;
    if matches!(readiness, Readiness::Outdated) {
        if event == HookEvent::SessionStart {
            replace_excuse(Some(hook_reply(caller.agent, event, UPGRADING, Some(UPGRADING))));
        }
        readiness = upgraded(context).await?;
    }
    let Readiness::Ready(client) = readiness else { return Ok(()) };
    let reply = hooks::context(&client, &app.settings, caller.agent, event, input).await?;
    // An upgrade moves sessions between places, so a project may seem empty for a moment.
    if reply.text.is_empty() {
        return Ok(());
    }
    replace_excuse(None);
    output::print(&reply.text)?;
    Ok(hooks::mark_shown(&client, reply.shown).await?)
}

/// A migration may outlast the hook, so it is left to another process, and waited for a while.
async fn upgraded(context: &Context) -> anyhow::Result<Readiness> {
    let (started, mut readiness) = (Instant::now(), Readiness::Outdated);
    detach(context, &["upgrade".as_ref()])?;
    while matches!(readiness, Readiness::Outdated) && started.elapsed() < UPGRADE_PATIENCE {
        tokio::time::sleep(UPGRADE_POLL).await;
        readiness = context.app.client_without_setup().await?;
    }
    Ok(readiness)
}

fn detach(context: &Context, arguments: &[&OsStr]) -> anyhow::Result<()> {
    let mut child = Command::new(std::env::current_exe()?);
    child
        .arg("hook")
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    child.envs(context.app.settings.folders.home.iter().map(|home| ("LONGHOUSE_HOME", home)));
    // Agents end a hook's whole process group.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut child, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut child, 0x0000_0008 | 0x0000_0200);
    Ok(child.spawn().map(drop)?)
}

async fn archive(context: &Context, transcript: PathBuf) -> anyhow::Result<()> {
    let app = &context.app;
    let shipper = Shipper::new(app.client().await?, app.settings.clone(), SHIPPING_PATIENCE);
    shipper.ship(session_logs(&transcript), &mut Report::default()).await?;
    tokio::time::sleep(AFTERTHOUGHT).await;
    shipper.ship(session_logs(&transcript), &mut Report::default()).await?;
    app.run_due_jobs(JOB_HORIZON).await?;
    // In case an upgrade was interrupted.
    app.update_outdated().await
}
