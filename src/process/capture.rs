//! Collects what a program prints, within a bound on memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::ioctl_fionread;

const CHUNK_BYTES: usize = 64 * 1024;
/// Of a long log, this much is kept from the start, and as much from the end.
const LOG_END_BYTES: usize = 256 * 1024;
/// Twice the listing of the largest kernel that can be read.
const MAX_RESULT_BYTES: usize = 2 << 30;

/// What a program's output is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Printed {
    /// A disassembly or the like, of which every byte counts.
    Result,
    /// Messages for the user. The middle of a long log is dropped.
    Log,
}

/// One of a child's pipes, and what has come through it.
pub struct Capture {
    /// `None` once it has been closed.
    pipe: Option<File>,
    kind: Printed,
    head: Vec<u8>,
    /// The latest bytes of a log whose head is full.
    tail: VecDeque<u8>,
    has_gap: bool,
    pub bytes_read: usize,
}

impl Capture {
    pub fn new(pipe: Option<impl Into<OwnedFd>>, kind: Printed) -> Capture {
        Capture {
            pipe: pipe.map(|pipe| File::from(pipe.into())),
            kind,
            head: Vec::new(),
            tail: VecDeque::new(),
            has_gap: false,
            bytes_read: 0,
        }
    }

    pub fn is_open(&self) -> bool {
        self.pipe.is_some()
    }

    pub fn is_too_long(&self) -> bool {
        self.head.len() > MAX_RESULT_BYTES
    }

    /// Waits for any of the pipes, for `timeout` at most, and reads those that are ready.
    pub fn read_ready(captures: [&mut Capture; 2], timeout: Duration) {
        let pipes = captures.iter().filter_map(|capture| capture.pipe.as_ref());
        let mut polled: Vec<PollFd> = pipes.map(|it| PollFd::new(it, PollFlags::IN)).collect();
        // After an interruption by a signal, no pipe is ready.
        let _ = poll(&mut polled, Timespec::try_from(timeout).ok().as_ref());
        let are_ready: Vec<bool> = polled.iter().map(|it| !it.revents().is_empty()).collect();
        let open = captures.into_iter().filter(|capture| capture.is_open());
        for (capture, is_ready) in open.zip(are_ready) {
            if is_ready {
                capture.read(CHUNK_BYTES);
            }
        }
    }

    /// Takes what a program that has ended left in the pipe, and waits for nothing more. A daemon that
    /// has left the process group, such as a compiler cache, can keep the pipe open for ever.
    pub fn finish(mut self) -> Vec<u8> {
        if let Some(pipe) = &self.pipe
            && let Ok(waiting @ 1..) = ioctl_fionread(pipe)
        {
            self.read(waiting as usize);
        }
        if self.tail.is_empty() {
            self.head
        } else {
            self.so_far()
        }
    }

    pub fn so_far(&self) -> Vec<u8> {
        let gap: &[u8] = if self.has_gap { b"\n[...]\n" } else { b"" };
        self.head
            .iter()
            .chain(gap)
            .chain(&self.tail)
            .copied()
            .collect()
    }

    fn read(&mut self, most_bytes: usize) {
        let Some(pipe) = &mut self.pipe else {
            return;
        };
        let mut chunk = vec![0; most_bytes];
        match pipe.read(&mut chunk) {
            Ok(length @ 1..) => self.keep(&chunk[..length]),
            Ok(0) | Err(_) => self.pipe = None,
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        self.bytes_read += bytes.len();
        if self.kind == Printed::Result || self.head.len() < LOG_END_BYTES {
            self.head.extend(bytes);
            return;
        }
        self.tail.extend(bytes);
        if self.tail.len() > LOG_END_BYTES {
            self.tail.drain(..self.tail.len() - LOG_END_BYTES);
            self.has_gap = true;
        }
    }
}
