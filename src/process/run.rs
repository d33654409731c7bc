//! Runs a program and collects its output, unless it hangs or is cancelled.

use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::capture::{Capture, Printed};
use super::groups;
use crate::interrupt;

/// How often to look whether a running program has been cancelled or is overdue.
const POLL: Duration = Duration::from_millis(10);

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("cannot run {tool}: {source}")]
    Start { tool: String, source: io::Error },
    #[error("{tool} gave no result in {seconds} s, and was stopped")]
    Hung { tool: String, seconds: u64 },
    #[error("{tool} printed more than 2 GiB, and was stopped")]
    Endless { tool: String },
    #[error("cancelled")]
    Cancelled,
}

/// Tells running work that nobody wants its result any more. Its clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Runs an analysis or a diff, which stops soon after it is cancelled.
    pub fn interrupting<T>(&self, work: impl FnOnce() -> T) -> Result<T, ToolError> {
        interrupt::unless_cancelled(&self.0, work).ok_or(ToolError::Cancelled)
    }
}

/// Runs a command to its end, or until `limit` has passed. All that it starts ends with it.
/// `stdout` says what its standard output is for. Its standard error is a log.
pub fn run(
    command: &mut Command,
    stdout: Printed,
    limit: Option<Duration>,
    cancel: &Cancel,
) -> Result<Output, ToolError> {
    let tool = Path::new(command.get_program()).display().to_string();
    let mut child = start(
        command.stdout(Stdio::piped()).stderr(Stdio::piped()),
        &tool,
        cancel,
    )?;
    let group = Pid::from_child(&child);
    let mut stdout = Capture::new(child.stdout.take(), stdout);
    let mut stderr = Capture::new(child.stderr.take(), Printed::Log);
    let status = wait(
        child,
        tool,
        &mut stdout,
        &mut stderr,
        limit,
        cancel,
        &mut |_| {},
    );
    // This also ends what the command left running.
    groups::end(group);
    Ok(Output {
        status: status?,
        stdout: stdout.finish(),
        stderr: stderr.finish(),
    })
}

/// Runs a command to its end. `show` gets its output and its errors so far, as they are interleaved, a few times a second.
pub fn run_showing(
    mut command: Command,
    cancel: &Cancel,
    show: &mut dyn FnMut(&[u8]),
) -> Result<ExitStatus, ToolError> {
    const PAUSE: Duration = Duration::from_millis(100);
    let tool = Path::new(command.get_program()).display().to_string();
    let pipe = io::pipe().and_then(|(reader, writer)| Ok((reader, writer.try_clone()?, writer)));
    let (reader, for_output, for_errors) = pipe.map_err(|source| ToolError::Start {
        tool: tool.clone(),
        source,
    })?;
    let child = start(command.stdout(for_output).stderr(for_errors), &tool, cancel)?;
    // It holds the pipe open.
    drop(command);
    let group = Pid::from_child(&child);
    let mut log = Capture::new(Some(reader), Printed::Log);
    let mut unused = Capture::new(None::<io::PipeReader>, Printed::Log);
    let (mut shown_at, mut shown_bytes) = (Instant::now(), 0);
    let mut look = |log: &Capture| {
        if log.bytes_read > shown_bytes && shown_at.elapsed() > PAUSE {
            show(&log.so_far());
            (shown_at, shown_bytes) = (Instant::now(), log.bytes_read);
        }
    };
    let status = wait(child, tool, &mut log, &mut unused, None, cancel, &mut look);
    groups::end(group);
    show(&log.finish());
    status
}

fn start(command: &mut Command, tool: &str, cancel: &Cancel) -> Result<Child, ToolError> {
    if cancel.is_cancelled() {
        return Err(ToolError::Cancelled);
    }
    let child = groups::spawn(command.stdin(Stdio::null()));
    child
        .map_err(|source| ToolError::Start {
            tool: tool.into(),
            source,
        })?
        .ok_or(ToolError::Cancelled)
}

/// Reads what the child prints until it ends, is cancelled or is overdue.
fn wait(
    mut child: Child,
    tool: String,
    stdout: &mut Capture,
    stderr: &mut Capture,
    limit: Option<Duration>,
    cancel: &Cancel,
    look_at_stdout: &mut dyn FnMut(&Capture),
) -> Result<ExitStatus, ToolError> {
    let started = Instant::now();
    let (sender, exited) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()));
    loop {
        let status = if stdout.is_open() || stderr.is_open() {
            Capture::read_ready([stdout, stderr], POLL);
            exited.try_recv().ok()
        } else {
            exited.recv_timeout(POLL).ok()
        };
        if let Some(status) = status {
            return status.map_err(|source| ToolError::Start { tool, source });
        }
        look_at_stdout(stdout);
        if stdout.is_too_long() {
            return Err(ToolError::Endless { tool });
        }
        if cancel.is_cancelled() {
            return Err(ToolError::Cancelled);
        }
        if let Some(limit) = limit
            && started.elapsed() > limit
        {
            let seconds = limit.as_secs();
            return Err(ToolError::Hung { tool, seconds });
        }
    }
}

/// Why a tool failed: the last line of its standard error, or else how it ended.
pub fn complaint(output: &Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let last_line = stderr.lines().map(str::trim).rfind(|line| !line.is_empty());
    let was_killed = output.status.code().is_none();
    match last_line {
        Some(line) if !was_killed => line.to_string(),
        _ => output.status.to_string(),
    }
}
