//! Puts each kind of finding into words.

use super::lanes;
use super::text::count;
use crate::analysis::Analysis;
use crate::analysis::flow::frames::FrameShift;
use crate::analysis::registers::spills::SpillKind;
use crate::analysis::schedule::scoreboard::waits::MissingWait;
use crate::analysis::values::lanes::{Memory, Prediction};
use crate::explain::spills::{self, Lifetime, Origin};
use crate::isa::Division;
use crate::machine::Cause;
use crate::model::{AccessKind, Hazard, InstId, Kernel, Reg, RegSet};
use crate::rules::{Clobber, Detail, Finding, Shortfall};

/// A spill's message names this many partners, and counts the rest.
const LISTED_PARTNERS: usize = 3;

/// What was found and, for a cost, what removes it. It has no full stop at its end.
pub fn message(analysis: &Analysis, finding: &Finding) -> String {
    let kernel = &analysis.kernel;
    let at = finding.at;
    let inst = &kernel.insts[at];
    match finding.detail {
        Detail::MissingWait(wait) => missing_wait(kernel, at, wait),
        Detail::ShortStall(shortfall) => short_stall(kernel, shortfall),
        Detail::BrokenCarry { reg, clobber } => broken_carry(kernel, reg, clobber),
        Detail::UnknownInstruction {
            undecoded_words: Some(words),
        } => {
            format!(
                "{} of this kernel could not be decoded",
                count(words, "word")
            )
        }
        Detail::UnknownInstruction {
            undecoded_words: None,
        } => format!(
            "this {}, or a register in it, is not understood; \
             all its operands count as read, and it ends no live range",
            inst.name()
        ),
        Detail::SerialisedMma { mmas } => format!(
            "each of the kernel's {mmas} warpgroup MMAs is waited for before the next starts, so the tensor \
             cores idle in between. `ptxas -v` gives the reason. It is mostly a lack of registers, \
             which a smaller tile or more warps removes"
        ),
        Detail::UncoalescedAccess(ref prediction) => {
            wasteful_access(analysis, prediction, Memory::Global)
        }
        Detail::SharedBankConflict(ref prediction) => {
            wasteful_access(analysis, prediction, Memory::Shared)
        }
        Detail::Spill {
            kind,
            bytes,
            is_inferred,
        } => spill(analysis, at, kind, bytes, is_inferred),
        Detail::LocalMemory { is_indexed } => local_memory(kernel, is_indexed),
        Detail::DoublePrecision {
            is_round_trip,
            pipe_cycles,
        } => doubles(kernel, is_round_trip, pipe_cycles),
        Detail::SlowDivision {
            division,
            instructions,
        } => slow_division(division, instructions),
        Detail::NarrowAccess {
            is_store,
            bytes,
            wide_bytes,
        } => format!(
            "each lane {} {wide_bytes} neighbouring bytes in {} requests, where one would do. \
             If the pointer is aligned to {wide_bytes} bytes, use a vector type of that size",
            if is_store { "stores" } else { "loads" },
            wide_bytes / bytes
        ),
        Detail::SelfCopy { ref regs } => format!("copies {} onto itself", set_of(regs)),
        Detail::RedundantCopy {
            ref regs,
            substitute,
        } => match substitute {
            None => format!("{} holds this value already", set_of(regs)),
            Some(other) => format!(
                "every reader of {} could read {other}, which holds the same value",
                set_of(regs)
            ),
        },
        Detail::DeadWrite => format!(
            "nothing reads the {} that {} writes",
            inst.defs(),
            inst.name()
        ),
        Detail::RegisterBankConflict { ref regs, bank } => format!(
            "{} are read from bank {bank} with no reuse, which can cost a cycle",
            set_of(regs)
        ),
    }
}

fn set_of(regs: &[Reg]) -> RegSet {
    regs.iter().copied().collect()
}

fn missing_wait(kernel: &Kernel, at: InstId, wait: MissingWait) -> String {
    let inst = &kernel.insts[at];
    let name = inst.name();
    match wait {
        MissingWait::Operand {
            hazard,
            op,
            access,
            counter,
        } => {
            let in_flight: RegSet = access.regs().collect();
            let read = in_flight & inst.uses();
            let written = in_flight & inst.defs();
            let op = kernel.mention(op);
            let race = match hazard {
                Hazard::ReadAfterWrite => {
                    format!("reads {read}, which {op} may not have written yet")
                }
                Hazard::WriteAfterWrite => {
                    format!("writes {written}, which {op} may still overwrite")
                }
                Hazard::WriteAfterRead => {
                    format!("overwrites {written}, which {op} may not have read yet")
                }
            };
            match counter {
                Some(counter) => format!("{name} {race}; no wait on {counter} covers it"),
                None => format!(
                    "{name} {race}; it sets no barrier, and no wait for a later operation covers it"
                ),
            }
        }
        MissingWait::SharedRead { copy } => {
            let counters = kernel.insts[copy].scoreboard.signalled();
            let names: Vec<String> = counters.iter().map(|it| it.to_string()).collect();
            format!(
                "{name} reads LDS, which {} may not have written yet; no wait on {} covers it",
                kernel.mention(copy),
                names.join(" or ")
            )
        }
    }
}

/// `FMUL reads R7 only 1 cycle after FADD at 0030 writes it; the hardware needs 4`
fn short_stall(kernel: &Kernel, shortfall: Shortfall) -> String {
    let (later_does, earlier_does) = match shortfall.cause {
        Cause::Register(Hazard::ReadAfterWrite, reg) => (format!("reads {reg}"), "writes"),
        Cause::Register(Hazard::WriteAfterWrite, reg) => (format!("overwrites {reg}"), "writes"),
        Cause::Register(Hazard::WriteAfterRead, reg) => (format!("overwrites {reg}"), "reads"),
        Cause::Barrier(counter) => (format!("waits on {counter}"), "sets"),
    };
    format!(
        "{} {later_does} only {} after {} {earlier_does} it; the hardware needs {}",
        kernel.insts[shortfall.later].name(),
        count(shortfall.cycles, "cycle"),
        kernel.mention(shortfall.earlier),
        shortfall.minimum
    )
}

fn broken_carry(kernel: &Kernel, reg: Reg, clobber: Option<Clobber>) -> String {
    match clobber {
        Some(Clobber { by, carry_writer }) => format!(
            "{} overwrites the carry that {} leaves in {reg}",
            kernel.mention(by),
            kernel.mention(carry_writer)
        ),
        None => format!("takes a carry from {reg}, which nothing has written"),
    }
}

fn wasteful_access(analysis: &Analysis, prediction: &Prediction, memory: Memory) -> String {
    let mut message = lanes::cost(prediction, memory);
    let block = analysis.lanes.block;
    let assumed = block.map_or(Vec::new(), |block| {
        lanes::samples_in(prediction.pattern, block)
    });
    if !assumed.is_empty() {
        message += &format!(", assuming that {}", assumed.join(" and "));
    }
    let remedy = match (memory, prediction.example.kind) {
        (Memory::Global, _) => {
            "Give neighbouring lanes neighbouring elements, or go through shared memory"
        }
        (Memory::Shared, _) if prediction.example.extra_source_lines() > 0 => {
            "Let neighbouring lanes copy whole lines of 128 bytes, to different banks"
        }
        (Memory::Shared, AccessKind::Matrices(_)) => {
            "Pad each row by 16 bytes, or swizzle the 16-byte chunks by the row"
        }
        (Memory::Shared, _) => {
            "Pad each row by one access's width, or swizzle the index by the row"
        }
    };
    format!("{message}. {remedy}")
}

/// `spills 4 bytes: loop-invariant, computed at k.cu:22; reloaded at 0130 0250`
fn spill(
    analysis: &Analysis,
    at: InstId,
    kind: SpillKind,
    bytes: u32,
    is_inferred: bool,
) -> String {
    let (verb, partners_verb) = match kind {
        SpillKind::Store => ("spills", "reloaded"),
        SpillKind::Reload => ("reloads", "stored"),
    };
    let basis = if is_inferred { " (inferred)" } else { "" };
    let mut message = format!("{verb} {bytes} bytes{basis}");
    let Some(spill) = analysis.spills.at(at) else {
        return message;
    };
    if let Some(value) = spills::value(analysis, spill) {
        let lifetime = match value.lifetime {
            Lifetime::Temporary => "",
            Lifetime::LoopInvariant => "loop-invariant, ",
            Lifetime::LoopCarried => "loop-carried, ",
        };
        message += &format!(": {lifetime}{}", origin(analysis, value.origin));
    }
    let partners = spills::partners(analysis, spill);
    if !partners.is_empty() {
        message += &format!("; {partners_verb} at");
        for &at in partners.iter().take(LISTED_PARTNERS) {
            message += &format!(" {}", analysis.kernel.addr_text(at));
        }
    }
    if partners.len() > LISTED_PARTNERS {
        message += &format!(" and {} more", partners.len() - LISTED_PARTNERS);
    }
    message
}

/// `computed at k.cu:22`, `loaded by LDG at 00e0`
fn origin(analysis: &Analysis, origin: Origin) -> String {
    let writer = match origin {
        Origin::Zero => return "zero".into(),
        Origin::Caller => return "a caller's register".into(),
        Origin::TooFar => return "a value from far above".into(),
        Origin::Writer(writer) => writer,
    };
    let verb = match analysis.kernel.insts[writer].effect.reads() {
        Some(_) => "loaded",
        None => "computed",
    };
    match analysis
        .frames()
        .line_of(analysis, writer, FrameShift::NONE)
    {
        Some(line) => format!("{verb} at {line}"),
        None => format!("{verb} by {}", analysis.kernel.mention(writer)),
    }
}

fn local_memory(kernel: &Kernel, is_indexed: bool) -> String {
    let what = if is_indexed {
        "an array is indexed by a variable, so it lives"
    } else {
        "an array or a struct lives"
    };
    let frame = match kernel.resources.stack_bytes {
        Some(bytes) if bytes > 0 => format!(", in a frame of {bytes} bytes"),
        _ => String::new(),
    };
    format!(
        "{what} in local memory{frame}, and each access costs as much as a global one. \
         Unroll until every index is a constant, or move it to shared memory"
    )
}

fn doubles(kernel: &Kernel, is_round_trip: bool, pipe_cycles: Option<u64>) -> String {
    let held = match pipe_cycles {
        Some(cycles) => format!(", which holds a pipe for {cycles} cycles here"),
        None => String::new(),
    };
    if is_round_trip {
        format!(
            "a float is widened to a double and narrowed again{held}. \
             Write constants as 0.5f, and call the float forms of functions"
        )
    } else {
        let chip = kernel.running_chip();
        format!("doubles are slow on {chip}{held}. Use floats where they are exact enough")
    }
}

fn slow_division(division: Division, instructions: u32) -> String {
    let (what, remedy) = match division {
        Division::Integer => (
            "an integer division or remainder by a variable takes up to",
            "Make the divisor a constant, or work out a multiplier and a shift once",
        ),
        Division::LongInteger => (
            "a 64-bit division or remainder by a variable takes up to",
            "Use 32-bit integers, or make the divisor a constant",
        ),
        Division::Float => (
            "an exact division of floats takes about",
            "Multiply by a reciprocal that is worked out once, or allow a fast, less exact division",
        ),
        Division::Double => (
            "a division of doubles takes about",
            "Multiply by a reciprocal that is worked out once",
        ),
    };
    format!("{what} {instructions} instructions. {remedy}")
}
