//! The time and the memory of whole commands.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::median::median;
use crate::shapes;
use crate::support::{Folder, Outcome};

const PROGRAM: &str = env!("CARGO_BIN_EXE_cubinscope");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    pub time: Duration,
    /// Of the largest process.
    kibibytes: u32,
}

/// How many times one cost is another.
struct Ratio {
    time: f64,
    memory: f64,
}

impl Cost {
    /// Runs cubinscope where it can find no vendor tool.
    pub fn of_own(args: &[&str]) -> Cost {
        let command = [&["env", "-i", PROGRAM], args, &["--decoder", "built-in"]];
        Cost::of(&command.concat())
    }

    /// Runs a command under GNU time, which prints the peak memory as the last line of standard error.
    pub fn of(command: &[&str]) -> Cost {
        let mut timed = Command::new("time");
        timed.args(["-f", "%M"]).args(command).stdout(Stdio::null());
        let started = Instant::now();
        let outcome = Outcome::of(&mut timed);
        let time = started.elapsed();
        // `diff` exits with 1 where it finds a change.
        assert!(
            outcome.code <= i32::from(command.contains(&"diff")),
            "{}",
            outcome.err
        );
        let kibibytes = outcome.err.lines().last().unwrap().parse().unwrap();
        Cost { time, kibibytes }
    }

    fn divided_by(self, other: Cost) -> Ratio {
        Ratio {
            time: self.time.div_duration_f64(other.time),
            memory: f64::from(self.kibibytes) / f64::from(other.kibibytes),
        }
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "{:6} ms {:5} MiB",
            self.time.as_millis(),
            self.kibibytes / 1024
        )
    }
}

/// Compares `summary` with the life ranges of nvdisasm.
pub fn summary(cubin: &str) {
    let folder = Folder::new();
    let dump = Outcome::of(Command::new("cuobjdump").args(["-sass", cubin])).passed();
    let text = folder.write("dump", dump.out);
    let peer = median(|| Cost::of(&["nvdisasm", "-c", "-plr", "-lrm", "narrow", cubin]));
    println!("  nvdisasm -plr         {peer}");
    for (name, input) in [("its text", &*text), ("the cubin", cubin)] {
        let own = median(|| Cost::of_own(&["summary", input]));
        let Ratio { time, memory } = peer.divided_by(own);
        println!(
            "  summary of {name:<10} {own}  {time:.1} times as fast, in {:.0}% of the memory",
            100.0 / memory
        );
    }
}

/// Compares `overview`, with its estimates and prices, with the same peer, and with cuxray where that is installed.
pub fn overview(cubin: &str) {
    let own = median(|| Cost::of_own(&["overview", "--json", cubin]));
    println!("  overview --json  {own}");
    let mut peers = vec![vec!["nvdisasm", "-c", "-plr", "-lrm", "narrow", cubin]];
    if which::which("cuxray").is_ok() {
        peers.push(vec![
            "cuxray",
            "advise",
            "--threads",
            "256",
            "--no-cache",
            cubin,
        ]);
    }
    for command in peers {
        let peer = Cost::of(&command);
        let Ratio { time, .. } = peer.divided_by(own);
        println!("  {:<16} {peer}  {time:.1} times as long", command[0]);
    }
}

/// Checks all of a library's code for one chip.
pub fn check(library: &str) {
    println!(
        "  {}",
        Cost::of_own(&["check", "--arch", "sm_90a", library])
    );
}

/// Compares `find` with the listing that one would otherwise grep. Each pattern must have a match.
pub fn find(cubin: &str) {
    let peer = median(|| Cost::of(&["nvdisasm", "-c", cubin]));
    println!("  nvdisasm -c                 {peer}");
    // A rare word, a pattern with no word to look for, and one that prints everything.
    for regex in ["EXIT", r"^@!?P\d .*\bR1\d\b", "."] {
        let own = median(|| Cost::of_own(&["find", regex, cubin]));
        let Ratio { time, .. } = peer.divided_by(own);
        println!("  find {regex:<22} {own}  {time:.0} times as fast");
    }
}

/// Compares each made-up kernel with one of a tenth its size. Linear growth gives ten times the cost.
pub fn scaling() {
    let folder = Folder::new();
    for (name, size, shape) in shapes::ALL {
        let cost_at = |size| {
            let file = folder.write("kernel", shape(size));
            median(|| Cost::of_own(&["dump", "--json", &file]))
        };
        let small = cost_at(size / 10);
        let large = cost_at(size);
        let Ratio { time, memory } = large.divided_by(small);
        println!(
            "  {size:>7} {name:<26} {large}; a tenth {small}; time x{time:.1}, memory x{memory:.1}"
        );
    }
}

/// Compares a made-up kernel with an edit of it.
pub fn diff() {
    let folder = Folder::new();
    for size in [2_000, 20_000] {
        let text = shapes::many_blocks(size);
        let old = folder.write("old", text.replace("FADD R9,", "FMUL R9,"));
        let new = folder.write("new", text);
        let cost = median(|| Cost::of_own(&["diff", &old, &new]));
        println!("  {size:>7} blocks {cost}");
    }
}
