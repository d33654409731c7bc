//! Puts each kind of finding into words.

use super::costs;
use super::text::{capitalised, count};
use crate::analysis::Analysis;
use crate::analysis::flow::frames::FrameShift;
use crate::analysis::registers::spills::SpillKind;
use crate::analysis::schedule::scoreboard::waits::MissingWait;
use crate::analysis::schedule::wait_states::MissingStates;
use crate::estimate::Scenario;
use crate::explain::spills::{self, Lifetime, Origin};
use crate::isa;
use crate::machine::Cause;
use crate::model::{Hazard, InstId, Kernel, Reg, RegSet, WARP_LANES, short_name};
use crate::rules::{Clobber, Detail, Finding, FindingKind, Shortfall, TooClose};

/// A spill's message names this many partners, and counts the rest.
const LISTED_PARTNERS: usize = 3;

/// What was found and, for a cost, what removes it. It has no full stop at its end.
pub fn message(analysis: &Analysis, finding: &Finding) -> String {
    let kernel = &analysis.kernel;
    let at = finding.at;
    let inst = &kernel.insts[at];
    match finding.detail {
        Detail::MissingWait(wait) => missing_wait(kernel, at, wait),
        Detail::ShortStall(TooClose::InWaitStates(missing)) => missing_states(kernel, missing),
        Detail::ShortStall(TooClose::InCycles(shortfall)) => short_stall(kernel, shortfall),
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
        Detail::UncoalescedAccess(ref prediction, remedy) => {
            costs::uncoalesced(analysis, prediction, remedy)
        }
        Detail::SharedBankConflict(ref prediction) => {
            costs::bank_conflict(analysis, at, prediction)
        }
        Detail::Spill {
            kind,
            bytes,
            is_inferred,
        } => spill(analysis, at, kind, bytes, is_inferred),
        Detail::LocalMemory(what) => costs::local_memory(kernel, what),
        Detail::DoublePrecision {
            is_round_trip,
            pipe_cycles,
        } => costs::doubles(kernel, is_round_trip, pipe_cycles),
        Detail::SlowDivision {
            division,
            instructions,
        } => costs::slow_division(division, instructions),
        Detail::NarrowAccess {
            is_store,
            is_shared,
            bytes,
            wide_bytes,
        } => costs::narrow(analysis, at, is_store, is_shared, bytes, wide_bytes),
        Detail::ContendedAtomic { lanes } => format!(
            "{lanes} lanes of a warp do an atomic on one address, one after another. \
             Add up within the warp or the block first, and let one thread do the atomic"
        ),
        Detail::CasLoop {
            is_shared,
            is_emulated,
        } => costs::cas_loop(is_shared, is_emulated).into(),
        Detail::FencedAtomic => "a fence holds up an atomic whose result nobody reads. \
             If it only accumulates, ask for relaxed order"
            .into(),
        Detail::WaterfallLoop => "a value that must be the same in all lanes is not known to be, so a loop runs once for each different one. \
             If it is the same, pass it through __builtin_amdgcn_readfirstlane".into(),
        Detail::AccumulatorCopy { copies } => format!(
            "{copies} copies move an accumulator out of its AGPRs and back in each iteration. Let only MFMAs touch it inside the loop"
        ),
        Detail::PackedBesideMfma { count } => format!(
            "{} of packed floats cannot run beside the loop's MFMAs. Use plain operations, or pass -fno-slp-vectorize",
            super::text::count(count, "operation")
        ),
        Detail::SerialLoads { reason, rounds } => costs::serial_loads(reason, rounds),
        Detail::RepeatedLoad { times } => format!(
            "each word is loaded by {times} or more threads of a block. \
             Stage a tile in shared memory, and give each thread several results"
        ),
        Detail::RepeatedStore => {
            "each iteration stores to the same address, and the loads wait for that. \
             Keep the value in a local variable, or declare the pointers __restrict__"
                .into()
        }
        Detail::GenericShared => "shared memory is reached through a generic 64-bit address. \
             Derive the pointer from the __shared__ array, with no cast to an integer"
            .into(),
        Detail::DivergentConstant { indices } => format!(
            "lanes read constant memory at {}, and take turns. Keep the table in shared or global memory",
            indices.map_or(
                "indices from loaded data, which are taken to differ".into(),
                |it| format!("{it} different indices")
            )
        ),
        Detail::SlowFunction {
            function,
            instructions,
        } => costs::slow_function(function, instructions),
        Detail::SlowConversion { count: conversions } => format!(
            "the pipe of the special functions is filled by conversions, {conversions} of them on this line. \
             Convert pairs or sums, or put small integers into the mantissa of a constant"
        ),
        Detail::CallInLoop => format!(
            "each iteration calls {}. Let the compiler inline it, from a header or with -dlto",
            isa::callee_name(kernel, inst).map_or("a function".into(), |it| short_name(
                it.rsplit('$').next().unwrap_or(it)
            ))
        ),
        Detail::HugeLoop { bytes } => format!(
            "the loop has {} KiB of code, and the instruction cache holds 128. Unroll less",
            bytes / 1024
        ),
        Detail::DivergentBranch { lanes } => format!(
            "{lanes} lanes of each warp take this branch and {} do not, so each side runs with the others idle. \
             Renumber the threads so that whole warps take a side",
            WARP_LANES as u32 - lanes
        ),
        Detail::FewBlocks {
            blocks,
            multiprocessors,
        } => format!(
            "the grid has {} for {multiprocessors} multiprocessors. Use smaller tiles, or split the work further",
            count(blocks, "block")
        ),
        Detail::TailWave { blocks, wave } => format!(
            "{blocks} blocks run in waves of {wave}, so the last wave has only {}. \
             Choose a tile that fills whole waves, or use smaller blocks",
            blocks % wave
        ),
        Detail::LowOccupancy {
            registers: [now, fewer],
            percent: [before, after],
        } => format!(
            "with {fewer} registers in place of {now}, occupancy would rise from {before}% to {after}%. \
             Limit the registers to {fewer} with __launch_bounds__ or __maxnreg__, and see that nothing spills"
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

/// A message's first sentence says what was found, and the rest what removes it.
pub fn what_and_fix(analysis: &Analysis, finding: &Finding) -> (String, Option<String>) {
    let message = message(analysis, finding);
    match message.split_once(". ") {
        Some((what, fix)) => (what.into(), Some(fix.into())),
        None => (message, None),
    }
}

/// `Swap the roles of threadIdx.x and threadIdx.y. Lanes are 4,096 bytes apart`
pub fn fix_first(analysis: &Analysis, finding: &Finding) -> String {
    match what_and_fix(analysis, finding) {
        (what, Some(fix)) => format!("{fix}. {}", capitalised(&what)),
        (what, None) => what,
    }
}

/// `saves ~31%`, with what that is for. `None` for a finding with no price.
pub fn price(finding: &Finding) -> Option<String> {
    let price = finding.price?;
    let mut text = format!("saves {}", saving(price.saving));
    if price.findings > 1 && finding.kind() != FindingKind::Spill {
        text += &match finding.line {
            Some(_) => format!(" on {} lines", price.findings),
            None => format!(" in {} places", price.findings),
        };
    } else if price.findings > 1 {
        text += " with all spills";
    }
    text += match price.scenario {
        Scenario::AsLaunched => "",
        Scenario::DataInL2 => " if the data is in L2",
        Scenario::FewBlocks => " in a small launch",
    };
    Some(text)
}

/// `~31%`
pub fn saving(share: f64) -> String {
    match (100.0 * share).round() {
        ..1.0 => "<1%".into(),
        percent => format!("~{}%", percent.min(99.0)),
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
fn missing_states(kernel: &Kernel, missing: MissingStates) -> String {
    /// One s_nop gives at most this many.
    const LONGEST_NOP: u32 = 16;
    let MissingStates {
        earlier,
        reg,
        states,
        minimum,
    } = missing;
    let nops = match minimum - states {
        more @ ..=LONGEST_NOP => format!("s_nop {}", more - 1),
        more => format!(
            "s_nop {} and s_nop {}",
            LONGEST_NOP - 1,
            more - LONGEST_NOP - 1
        ),
    };
    format!(
        "it needs {} after the {}{}, and lacks {}. Add {nops}",
        count(minimum, "wait state"),
        kernel.mention(earlier),
        reg.map_or(String::new(), |it| format!(", for {it}")),
        minimum - states
    )
}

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
