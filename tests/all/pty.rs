//! Runs a program in a pseudo-terminal, and reads its screen.

use std::io::{Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{fixture, in_repository};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

const COLUMNS: u16 = 200;
const ROWS: u16 = 50;

/// Waits until `holds` is true, and fails with the message from `failure` if it never is.
#[track_caller]
pub fn eventually(failure: impl Fn() -> String, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "{}", failure());
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// What the program has written so far.
struct Output {
    /// Keeps the screen that the bytes have drawn.
    parser: vt100::Parser,
    bytes: Vec<u8>,
}

pub struct Pty {
    master: Box<dyn MasterPty + Send>,
    writer: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    output: Arc<Mutex<Output>>,
    /// The terminal's modes, such as echo, before the program started.
    modes_before: String,
}

/// A command for a full-colour UTF-8 terminal, away from the user's own settings.
pub fn program(path: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> CommandBuilder {
    let mut command = CommandBuilder::new(path);
    command.args(args);
    command.cwd(in_repository("."));
    command.env("XDG_CONFIG_HOME", fixture("no-such-folder"));
    command.env("TERM", "xterm-256color");
    command.env("COLORTERM", "truecolor");
    command.env("LC_ALL", "C.UTF-8");
    command.env("NO_COLOR", "");
    command
}

pub fn explorer(args: &[&str]) -> CommandBuilder {
    program(env!("CARGO_BIN_EXE_cubinscope"), args)
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize {
        rows,
        cols,
        ..PtySize::default()
    }
}

fn modes(terminal: &dyn MasterPty) -> String {
    format!("{:?}", terminal.get_termios())
}

/// Feeds `output` until the program closes the terminal.
fn record(mut reader: impl Read, output: &Mutex<Output>) {
    let mut buffer = vec![0; 64 * 1024];
    while let Ok(length) = reader.read(&mut buffer) {
        if length == 0 {
            break;
        }
        let mut output = output.lock();
        output.parser.process(&buffer[..length]);
        output.bytes.extend(&buffer[..length]);
    }
}

impl Pty {
    pub fn start(command: CommandBuilder) -> Pty {
        let pair = native_pty_system().openpty(size(COLUMNS, ROWS)).unwrap();
        let modes_before = modes(pair.master.as_ref());
        let child = pair.slave.spawn_command(command).unwrap();
        let reader = pair.master.try_clone_reader().unwrap();
        let scrollback = 0;
        let output = Arc::new(Mutex::new(Output {
            parser: vt100::Parser::new(
                ROWS.try_into().unwrap(),
                COLUMNS.try_into().unwrap(),
                scrollback,
            ),
            bytes: Vec::new(),
        }));
        let for_thread = output.clone();
        std::thread::spawn(move || record(reader, &for_thread));
        Pty {
            writer: pair.master.take_writer().unwrap(),
            master: pair.master,
            child,
            output,
            modes_before,
        }
    }

    pub fn screen(&self) -> vt100::Screen {
        self.output.lock().parser.screen().clone()
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.output.lock().bytes.clone()
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn send(&mut self, keys: &str) -> &mut Pty {
        self.writer.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Pty {
        kill_process(Pid::from_raw(self.pid() as i32).unwrap(), signal).unwrap();
        self
    }

    pub fn resize(&mut self, cols: u16, rows: u16) -> &mut Pty {
        self.output
            .lock()
            .parser
            .screen_mut()
            .set_size(rows.try_into().unwrap(), cols.try_into().unwrap());
        self.master.resize(size(cols, rows)).unwrap();
        self
    }

    /// Waits until the screen holds this text.
    #[track_caller]
    pub fn shows(&mut self, wanted: &str) -> &mut Pty {
        eventually(
            || format!("no {wanted} in:\n{}", self.screen().contents()),
            || self.screen().contents().contains(wanted),
        );
        self
    }

    /// Waits until the program has ended.
    #[track_caller]
    pub fn ends(&mut self) -> ExitStatus {
        let mut status = None;
        eventually(
            || "it did not end".into(),
            || {
                status = self.child.try_wait().unwrap();
                status.is_some()
            },
        );
        status.unwrap()
    }

    /// Waits until the terminal is as it was before the program started.
    #[track_caller]
    pub fn is_restored(&mut self) -> &mut Pty {
        let is_plain = |screen: vt100::Screen| {
            !screen.alternate_screen()
                && !screen.hide_cursor()
                && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
        };
        eventually(
            || "the terminal was not restored".into(),
            || is_plain(self.screen()) && modes(self.master.as_ref()) == self.modes_before,
        );
        self
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        // It fails only where the program has ended.
        let _ = self.child.kill();
    }
}
