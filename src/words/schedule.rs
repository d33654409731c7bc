//! Sentences about the order of instructions: what ties two together, and what a swap would take.

use crate::analysis::schedule::swaps::pairs::{Obstacle, Pair, Swap};
use crate::analysis::schedule::swaps::window::{Dependence, Reason, Retiming};
use crate::explain::movement::{Blocker, Obstruction};
use crate::model::{Effect, Hazard, Inst, Kernel, Unit};

/// A few words for each reason: `read after write of R4`.
pub fn brief(dependence: &Dependence) -> String {
    let words = dependence.reasons.iter().map(|reason| match *reason {
        Reason::OtherBlock => "other block".into(),
        Reason::Registers {
            regs, carry: true, ..
        } => format!("carry in {regs}"),
        Reason::Registers { hazard, regs, .. } => format!("{} of {regs}", hazard.name()),
        Reason::SharedCounter(counter) => format!("shared {counter}"),
        Reason::MemoryOrder(space) => format!("{} memory order", space.name()),
        Reason::Synchronisation => "synchronisation".into(),
        Reason::ControlFlow => "control flow".into(),
        Reason::UnknownInstruction => "unknown instruction".into(),
    });
    words.collect::<Vec<String>>().join(", ")
}

/// A sentence for each reason.
pub fn reasons(kernel: &Kernel, dependence: &Dependence) -> Vec<String> {
    let reasons = dependence.reasons.iter();
    reasons
        .map(|reason| sentence(dependence, kernel, reason))
        .collect()
}

fn sentence(dependence: &Dependence, kernel: &Kernel, reason: &Reason) -> String {
    let earlier = &kernel.insts[dependence.earlier];
    let later = &kernel.insts[dependence.later];
    let first = kernel.mention(dependence.earlier);
    let second = kernel.mention(dependence.later);
    match *reason {
        Reason::OtherBlock => "They are in different blocks.".into(),
        Reason::Registers {
            hazard,
            regs,
            carry,
        } => {
            let what = if carry {
                format!("the carry in {regs}")
            } else {
                regs.to_string()
            };
            let clash = match hazard {
                Hazard::ReadAfterWrite => format!("reads {what}, which {first} writes"),
                Hazard::WriteAfterRead => format!("overwrites {what}, which {first} reads"),
                Hazard::WriteAfterWrite => format!("overwrites {what}, which {first} writes"),
            };
            format!("{second} {clash} ({}).", hazard.name())
        }
        Reason::SharedCounter(counter) => {
            let verb = |inst: &Inst| {
                if inst.scoreboard.signalled().contains(counter) {
                    "sets"
                } else {
                    "waits on"
                }
            };
            format!(
                "{first} {} {counter}, and {second} {} it.",
                verb(earlier),
                verb(later)
            )
        }
        Reason::MemoryOrder(space) => format!(
            "{first} and {second} may touch the same {} memory, so they keep their order.",
            space.name()
        ),
        Reason::Synchronisation => {
            let first_is_fence = matches!(earlier.effect, Effect::Fence | Effect::Pinned);
            let fence = if first_is_fence { first } else { second };
            format!("{fence} synchronises, and the other must stay on its side.")
        }
        Reason::ControlFlow => {
            let branch = if earlier.flow.ends_block() {
                first
            } else {
                second
            };
            format!("{branch} transfers control.")
        }
        Reason::UnknownInstruction => {
            let unknown = if earlier.unit == Unit::Unknown {
                first
            } else {
                second
            };
            format!("{unknown} is unknown, so it pairs with nothing.")
        }
    }
}

/// A clause, given what to call the two instructions.
pub fn obstacle(kernel: &Kernel, obstacle: Obstacle, first: &str, second: &str) -> String {
    match obstacle {
        Obstacle::Producer(at) => {
            format!("{second} could follow {} too soon", kernel.mention(at))
        }
        Obstacle::Consumer(at) => {
            format!("{} could follow {first} too soon", kernel.mention(at))
        }
        Obstacle::InheritedWait => format!("{second} relies on what {first} waits for"),
        Obstacle::QueueOrder => "a barrier covers both by their order".into(),
        Obstacle::ReuseFlag => "a reuse flag would miss its read".into(),
        Obstacle::DualIssue => "it would change what is dual-issued".into(),
        Obstacle::Drain => "one of them drains the pipeline".into(),
        Obstacle::OutOfView => "unseen code, or a large jump table, is too near to tell".into(),
    }
}

/// Why an instruction cannot pass another, in a few words.
pub fn blocker(kernel: &Kernel, blocker: &Blocker) -> String {
    let other = format!("the {}", kernel.insts[blocker.at].name());
    match blocker.why {
        Obstruction::Dependence(ref dependence) => brief(dependence),
        Obstruction::Retiming(Retiming {
            second,
            obstacle: it,
            ..
        }) if second == blocker.at => obstacle(kernel, it, "it", &other),
        Obstruction::Retiming(retiming) => obstacle(kernel, retiming.obstacle, &other, "it"),
    }
}

pub fn swap(kernel: &Kernel, pair: &Pair) -> String {
    match pair.swap {
        Swap::Safe => "a swap is safe as encoded".into(),
        Swap::Retime(it) => {
            let why = obstacle(kernel, it, "the first", "the second");
            format!("a swap needs retiming: {why}")
        }
        Swap::Unknown => why_unknown(kernel).into(),
    }
}

/// Why a swap in this kernel is `Swap::Unknown`.
pub fn why_unknown(kernel: &Kernel) -> &'static str {
    if kernel.target.is_amd() {
        "a swap may need other wait states, which are not checked"
    } else if kernel.target.is_listed() {
        "without control codes, a swap cannot be judged"
    } else {
        "without the latencies of this chip, a swap cannot be judged"
    }
}

/// AMD code states no stalls, so there a distance is in instructions.
pub fn distance_unit(kernel: &Kernel) -> &'static str {
    if kernel.target.is_amd() {
        "instruction"
    } else {
        "cycle"
    }
}
