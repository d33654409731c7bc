//! The peak, explained: which values are live there, and why more registers are allocated.

pub mod bundles;
pub mod groups;
pub mod purpose;

use std::cmp::Reverse;

use self::purpose::{Held, Purpose};
use crate::analysis::Analysis;
use crate::analysis::registers::def_use::{self, Location};
use crate::analysis::registers::occupancy::registers_named;
use crate::interrupt;
use crate::isa;
use crate::model::{Access, Caveat, Copied, IdRange, InstId, LoopId, Reg, RegSet};

/// Why a value is live. The kinds that are easiest to do without come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueKind {
    LiveThroughLoop,
    Constant,
    LoopInvariant,
    Working,
    Spilled,
    NotNeeded,
    StackPointer,
}

impl ValueKind {
    pub fn description(self) -> &'static str {
        match self {
            ValueKind::LiveThroughLoop => "crosses the loop untouched",
            ValueKind::Constant => "a constant; could be made again",
            ValueKind::LoopInvariant => "loop-invariant",
            ValueKind::Working => "",
            ValueKind::Spilled => "spilled",
            ValueKind::NotNeeded => "live only behind a guard",
            ValueKind::StackPointer => "the stack pointer",
        }
    }
}

/// Neighbouring registers or spill slots with one writer, one next use and one kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    pub places: Vec<Location>,
    /// The nearest; `None` where the value comes from outside.
    pub writer: Option<InstId>,
    pub next_use: Option<InstId>,
    pub kind: ValueKind,
    pub purpose: Purpose,
    /// The instruction whose source line names it: mostly its writer, and for an accumulator its MMA.
    pub named_by: Option<InstId>,
}

impl Value {
    /// Whether two values differ in nothing but their places.
    fn is_like(&self, other: &Value) -> bool {
        self.writer == other.writer
            && self.next_use == other.next_use
            && self.kind == other.kind
            && self.purpose == other.purpose
    }
}

/// The values that are live at an instruction, the best candidates to drop first: by kind, and
/// then those whose next use is furthest away.
pub fn values(analysis: &Analysis, at: InstId) -> Vec<Value> {
    let kernel = &analysis.kernel;
    let here = analysis.liveness.at(kernel, at);
    let innermost = analysis.loops.innermost(analysis.cfg.block_of(at));
    let point = Point {
        analysis,
        at,
        needed: here.needed,
        in_loop: innermost.map(|id| LoopBody::of(analysis, id)),
    };
    let regs = (here.live & RegSet::PRESSURE).iter();
    let in_regs = regs.map(|reg| point.value_in(reg));
    let slots = analysis.spills.live_slots(kernel, &analysis.cfg, at);
    let in_slots = slots.into_iter().map(|live| Value {
        places: vec![Location::Slot(live.slot)],
        purpose: Purpose::Spilled,
        named_by: live.last_store,
        writer: live.last_store,
        next_use: live.next_reload,
        kind: ValueKind::Spilled,
    });

    let mut values: Vec<Value> = Vec::new();
    for value in in_regs.chain(in_slots) {
        match values.last_mut() {
            Some(last) if last.is_like(&value) => last.places.extend(value.places),
            _ => values.push(value),
        }
    }
    values.sort_by_key(|value| {
        let distance = value.next_use.map(|next| point.distance_to(next));
        (value.kind, Reverse(distance))
    });
    values
}

/// What a loop touches, with the loops inside it.
struct LoopBody {
    /// From the start of the header to the end of the latch.
    insts: IdRange<InstId>,
    reads: RegSet,
    writes: RegSet,
}

impl LoopBody {
    fn of(analysis: &Analysis, id: LoopId) -> LoopBody {
        let blocks = &analysis.cfg.blocks;
        let found = &analysis.loops.all[id];
        let mut body = LoopBody {
            insts: IdRange::new(
                blocks[found.header].insts.start,
                blocks[found.latch].insts.end,
            ),
            reads: RegSet::EMPTY,
            writes: RegSet::EMPTY,
        };
        for (block_id, block) in blocks.iter_enumerated() {
            if !analysis.loops.around(block_id).any(|around| around == id) {
                continue;
            }
            for inst in analysis.kernel.insts_in(block.insts) {
                body.reads.extend(inst.reads().flat_map(Access::regs));
                body.writes.extend(inst.writes().flat_map(Access::regs));
            }
        }
        body
    }
}

/// The instruction whose live values are listed.
struct Point<'a> {
    analysis: &'a Analysis,
    at: InstId,
    needed: RegSet,
    /// The innermost loop around it.
    in_loop: Option<LoopBody>,
}

impl Point<'_> {
    fn value_in(&self, reg: Reg) -> Value {
        interrupt::check();
        let place = Location::Reg(reg);
        let is_written_here = place.is_written(self.analysis, self.at);
        let writer = if is_written_here {
            Some(self.at)
        } else {
            def_use::nearest_writer(self.analysis, self.at, place)
        };
        let next_use = if !is_written_here && place.is_read(self.analysis, self.at) {
            Some(self.at)
        } else {
            def_use::nearest_reader(self.analysis, self.at, place)
        };
        let kind = self.kind_of(reg, writer);
        let (purpose, named_by) = if kind == ValueKind::StackPointer {
            (Purpose::Other, None)
        } else {
            let in_loop = self.in_loop.as_ref();
            let held = Held {
                reg,
                writer,
                next_use,
                changes_in_loop: in_loop.is_some_and(|it| it.writes.contains(reg)),
            };
            purpose::of(self.analysis, &held)
        };
        Value {
            places: vec![place],
            purpose,
            named_by,
            writer,
            next_use,
            kind,
        }
    }

    fn kind_of(&self, reg: Reg, writer: Option<InstId>) -> ValueKind {
        let body = self.in_loop.as_ref();
        let is_invariant = body.is_some_and(|body| !body.writes.contains(reg));
        let is_read_in_loop = body.is_some_and(|body| body.reads.contains(reg));
        if Some(reg) == self.analysis.kernel.target.stack_pointer() {
            ValueKind::StackPointer
        } else if !self.needed.contains(reg) {
            ValueKind::NotNeeded
        } else if is_invariant && !is_read_in_loop {
            ValueKind::LiveThroughLoop
        } else if writer.is_some_and(|writer| self.is_constant(reg, writer)) {
            ValueKind::Constant
        } else if is_invariant {
            ValueKind::LoopInvariant
        } else {
            ValueKind::Working
        }
    }

    /// Whether `writer` puts a constant in the register, and no other write reaches this point.
    fn is_constant(&self, reg: Reg, writer: InstId) -> bool {
        match self.analysis.kernel.insts[writer].copies {
            Some(Copied::Immediate(_) | Copied::Constant { .. }) => {
                let writers = def_use::writers(self.analysis, self.at, reg.into());
                writers.len() == 1
            }
            _ => false,
        }
    }

    /// In instructions. One that lies above this point is reached by going round the loop.
    fn distance_to(&self, next: InstId) -> usize {
        if next >= self.at {
            return IdRange::new(self.at, next).len();
        }
        let around = match &self.in_loop {
            Some(body) => body.insts,
            None => self.analysis.kernel.inst_ids(),
        };
        IdRange::new(self.at, around.end).len() + IdRange::new(around.start, next).len()
    }
}

/// Each distinct register budget that the kernel sets for a warp, in address order.
pub fn budgets(analysis: &Analysis) -> Vec<u32> {
    let mut budgets = Vec::new();
    for inst in &analysis.kernel.insts {
        if let Some(budget) = isa::register_budget(inst)
            && !budgets.contains(&budget)
        {
            budgets.push(budget);
        }
    }
    budgets
}

/// From Volta on, ptxas allocates this many registers above those that the code names.
const RESERVED_FROM_VOLTA: u32 = 2;

/// A reason why the number of allocated registers is not the peak.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Overhead {
    /// The allocator leaves gaps: the code spans `named` registers, `unused` more than the peak.
    Gaps { named: u32, unused: u32 },
    /// The allocation holds only at launch, and warps then take one of these budgets.
    Budgets(Vec<u32>),
    /// Registers that are allocated, and that no instruction names.
    Unnamed { count: u32, cause: UnnamedCause },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnnamedCause {
    Callees,
    ReservedOnAmd,
    ReservedFromVolta,
    ReservedAndRounded,
}

impl UnnamedCause {
    pub fn description(self) -> &'static str {
        match self {
            UnnamedCause::Callees => "callees that are not in view may need them",
            UnnamedCause::ReservedOnAmd => "the compiler reserves them",
            UnnamedCause::ReservedFromVolta => "ptxas reserves two from Volta on",
            UnnamedCause::ReservedAndRounded => {
                "ptxas reserves some, and may round up to a register limit"
            }
        }
    }
}

/// Why more registers are allocated than are ever live at once.
pub fn overheads(analysis: &Analysis) -> Vec<Overhead> {
    let kernel = &analysis.kernel;
    let peak = u32::from(analysis.liveness.peak.live);
    let named = registers_named(analysis);
    let mut overheads = Vec::new();
    if named > peak {
        let unused = named - peak;
        overheads.push(Overhead::Gaps { named, unused });
    }
    let budgets = budgets(analysis);
    if !budgets.is_empty() {
        overheads.push(Overhead::Budgets(budgets));
    } else if let Some(allocated) = kernel.resources.registers
        && allocated > named
    {
        let count = allocated - named;
        let cause = if kernel.caveats.contains(&Caveat::AbiCall) {
            UnnamedCause::Callees
        } else if kernel.target.is_amd() {
            UnnamedCause::ReservedOnAmd
        } else if count <= RESERVED_FROM_VOLTA && !kernel.target.is_before_volta() {
            UnnamedCause::ReservedFromVolta
        } else {
            UnnamedCause::ReservedAndRounded
        };
        overheads.push(Overhead::Unnamed { count, cause });
    }
    overheads
}
