//! The dependence graph: whether two instructions must keep their order, why, and how many cycles apart.
//!
//! Its edges are not stored. They follow from the two instructions, and a small signature of each
//! tells at a glance that most pairs have none.

use std::collections::BTreeMap;

use index_vec::IndexVec;

use crate::analysis::flow::cfg::Cfg;
use crate::machine::Latencies;
use crate::model::{
    Counter, CounterSet, Effect, Hazard, Inst, InstId, Kernel, Reg, RegFile, RegSet, Role, Space,
    Unit,
};

// The layout of a `Signature`, from the lowest bit: counters, predicates, and the other registers.
const COUNTER_BITS: u32 = 16;
const PREDICATE_BITS: u32 = 7;
const REGISTER_BITS: u32 = u128::BITS - COUNTER_BITS - PREDICATE_BITS;

/// The registers and counters of an instruction, hashed into bits as in a Bloom filter. Two
/// instructions can depend on each other only if one produces a bit that the other touches.
#[derive(Clone, Copy, Debug)]
struct Signature {
    /// What it writes or signals.
    produces: u128,
    /// What it reads, writes or waits on.
    touches: u128,
}

impl Signature {
    fn of(inst: &Inst) -> Signature {
        // ptxas leaves room before a call, whatever its registers.
        if inst.flow.has_call_opcode {
            return Signature {
                produces: u128::MAX,
                touches: u128::MAX,
            };
        }
        let mut signature = Signature {
            produces: inst.scoreboard.signalled().bits().into(),
            touches: inst.scoreboard.waited_on().bits().into(),
        };
        for access in &inst.accesses {
            for reg in access.regs() {
                let bit = bit_of(reg);
                signature.touches |= bit;
                if access.role == Role::Write {
                    signature.produces |= bit;
                }
            }
        }
        signature
    }
}

fn bit_of(reg: Reg) -> u128 {
    let number = u32::from(reg.number());
    let position = match reg.file() {
        // Predicates are in nearly every instruction, so each has a bit to itself.
        RegFile::Predicate => number,
        RegFile::General => PREDICATE_BITS + number % REGISTER_BITS,
        // These count down from the top, since the low general registers are the busiest.
        _ => PREDICATE_BITS + (REGISTER_BITS - 1) - number % REGISTER_BITS,
    };
    1 << (COUNTER_BITS + position)
}

#[derive(Debug)]
pub struct Dependences {
    /// `None` where no distance can be judged, for lack of the chip's figures or of any stall.
    pub latencies: Option<&'static Latencies>,
    signatures: IndexVec<InstId, Signature>,
    /// No dependence in this kernel needs a longer distance.
    pub longest: u32,
}

impl Dependences {
    pub fn of(kernel: &Kernel) -> Dependences {
        let latencies = kernel
            .target
            .latencies()
            .filter(|_| kernel.has_control_codes());
        let longest = kernel
            .insts
            .iter()
            .map(|it| Latencies::longest_after(it.unit));
        Dependences {
            latencies,
            signatures: kernel.insts.iter().map(Signature::of).collect(),
            longest: latencies.and(longest.max()).map_or(0, u32::from),
        }
    }

    /// False only if the instruction neither reads nor writes the register. With this, a long search
    /// passes most instructions without loading them.
    pub fn may_touch(&self, at: InstId, reg: Reg) -> bool {
        self.signatures[at].touches & bit_of(reg) != 0
    }

    /// False only where two instructions have nothing to do with each other.
    pub fn may_depend(&self, one: InstId, other: InstId) -> bool {
        let a = self.signatures[one];
        let b = self.signatures[other];
        a.produces & b.touches != 0 || b.produces & a.touches != 0
    }

    /// For two instructions of one block, in either order.
    pub fn independent(&self, kernel: &Kernel, one: InstId, other: InstId) -> bool {
        let (a, b) = (&kernel.insts[one], &kernel.insts[other]);
        !(self.may_depend(one, other) && a.hazards(b).next().is_some())
            && shared_counters(a, b).is_empty()
            && imposed_order(a, b).is_none()
    }

    /// Cycles after `earlier` at which `later` is safe; 0 where they have nothing to do with each other.
    pub fn needed(&self, kernel: &Kernel, earlier: InstId, later: InstId) -> u32 {
        match self.latencies {
            Some(latencies) if self.may_depend(earlier, later) => latencies
                .enough(&kernel.insts[earlier], &kernel.insts[later])
                .into(),
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(
    clippy::large_enum_variant,
    reason = "one is made at a time, and none is stored in bulk"
)]
pub enum Reason {
    OtherBlock,
    Registers {
        hazard: Hazard,
        regs: RegSet,
        carry: bool,
    },
    SharedCounter(Counter),
    MemoryOrder(Space),
    Synchronisation,
    ControlFlow,
    UnknownInstruction,
}

/// Why one instruction depends directly on another. Empty where they are independent.
fn reasons(kernel: &Kernel, cfg: &Cfg, earlier: InstId, later: InstId) -> Vec<Reason> {
    let first = &kernel.insts[earlier];
    let second = &kernel.insts[later];
    let mut reasons = Vec::new();
    if cfg.block_of(earlier) != cfg.block_of(later) {
        reasons.push(Reason::OtherBlock);
    }
    reasons.extend(register_reasons(first, second));
    reasons.extend(
        shared_counters(first, second)
            .iter()
            .map(Reason::SharedCounter),
    );
    if let Some(reason) = imposed_order(first, second) {
        reasons.push(reason);
    }
    reasons
}

/// One reason for each kind of hazard, with carries apart from other values.
fn register_reasons(earlier: &Inst, later: &Inst) -> Vec<Reason> {
    let mut regs_by_kind: BTreeMap<(Hazard, bool), RegSet> = BTreeMap::new();
    for (hazard, ours, theirs) in earlier.hazards(later) {
        let carry = ours.carry || theirs.carry;
        let shared = ours.regs().filter(|&reg| theirs.covers(reg));
        regs_by_kind
            .entry((hazard, carry))
            .or_default()
            .extend(shared);
    }
    let mut reasons = Vec::new();
    for ((hazard, carry), regs) in regs_by_kind {
        reasons.push(Reason::Registers {
            hazard,
            regs,
            carry,
        });
    }
    reasons
}

fn shared_counters(earlier: &Inst, later: &Inst) -> CounterSet {
    let touched = |inst: &Inst| inst.scoreboard.signalled() | inst.scoreboard.waited_on();
    touched(earlier) & touched(later)
}

/// What keeps two instructions in order apart from their registers and counters.
fn imposed_order(earlier: &Inst, later: &Inst) -> Option<Reason> {
    if earlier.unit == Unit::Unknown || later.unit == Unit::Unknown {
        return Some(Reason::UnknownInstruction);
    }
    if earlier.flow.ends_block() || later.flow.ends_block() {
        return Some(Reason::ControlFlow);
    }
    match (earlier.effect, later.effect) {
        (Effect::Pinned, _) | (_, Effect::Pinned) => Some(Reason::Synchronisation),
        (Effect::None, _) | (_, Effect::None) => None,
        (Effect::Fence, _) | (_, Effect::Fence) => Some(Reason::Synchronisation),
        (Effect::OrderedLoad(space), other) | (other, Effect::OrderedLoad(space)) => {
            memory_order(Some(space), other.reads()).or(memory_order(Some(space), other.writes()))
        }
        // Addresses are not compared: another lane's store can hit what this lane loads.
        (a, b) => memory_order(a.writes(), b.reads())
            .or(memory_order(a.reads(), b.writes()))
            .or(memory_order(a.writes(), b.writes())),
    }
}

/// The reason for two accesses whose spaces may overlap. It names the more specific of the two.
fn memory_order(a: Option<Space>, b: Option<Space>) -> Option<Reason> {
    let a = a?;
    let b = b?;
    let space = if a == Space::Generic { b } else { a };
    a.may_alias(b).then_some(Reason::MemoryOrder(space))
}

/// Two instructions that must keep their order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependence {
    pub earlier: InstId,
    pub later: InstId,
    pub reasons: Vec<Reason>,
}

impl Dependence {
    pub fn of(kernel: &Kernel, cfg: &Cfg, earlier: InstId, later: InstId) -> Dependence {
        Dependence {
            earlier,
            later,
            reasons: reasons(kernel, cfg, earlier, later),
        }
    }

    /// The registers that the reasons name.
    pub fn regs(&self) -> RegSet {
        let mut all = RegSet::EMPTY;
        for reason in &self.reasons {
            if let Reason::Registers { regs, .. } = reason {
                all |= *regs;
            }
        }
        all
    }

    /// The counters that the reasons name.
    pub fn counters(&self) -> CounterSet {
        let mut all = CounterSet::EMPTY;
        for reason in &self.reasons {
            if let Reason::SharedCounter(counter) = reason {
                all.insert(*counter);
            }
        }
        all
    }
}
