//! A kernel's occupancy, what limits it, and what would raise it.

use crate::analysis::facts::Facts;
use crate::analysis::values::lanes;
use crate::isa;
use crate::machine::Residency;
use crate::model::{RegFile, RegSet, Resources, Target, Unit};

/// No chip gives a thread more registers than this, whatever a listing states.
const MAX_REGISTERS: u32 = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occupancy {
    pub now: Residency,
    /// `None` where fewer registers would not help, or the kernel cannot do with so few.
    pub next_step: Option<NextStep>,
    /// Inputs that are unknown, each of which makes the figure a ceiling.
    pub unknown: Vec<Unknown>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    Registers,
    BlockSize,
    StaticShared,
    DynamicShared,
    Linking,
    TensorMemory,
}

/// The most registers that give more warps, and what they give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NextStep {
    pub registers: u32,
    pub residency: Residency,
}

impl Occupancy {
    /// `None` for a chip whose limits are not known.
    pub fn of(facts: &Facts) -> Option<Occupancy> {
        // It goes by the card that ran the code, which may be of a later chip.
        let target = facts.kernel.running_chip();
        let mut resources = facts.kernel.resources.clone();
        if resources.registers.is_none() && !facts.kernel.is_decoded() {
            return None;
        }
        if resources.accumulators.is_none() {
            let named = facts.liveness.ever_live & RegFile::Accumulator.regs();
            resources.accumulators = one_past_highest(named);
        }
        let mut unknown = unknown_inputs(&resources);
        let takes_virtual_resources = resources.virtual_resources.is_some_and(|count| count > 0);
        if takes_virtual_resources && facts.kernel.insts.iter().any(isa::frees_virtual_resources) {
            // Then the columns that each block allocates decide, and they are an operand.
            resources.virtual_resources = None;
            unknown.push(Unknown::TensorMemory);
        }
        let registers = resources
            .registers
            .unwrap_or_else(|| registers_named(facts));
        let now = target.residency(registers, &resources)?;
        // Whole blocks come and go, so a step needs their size. The findings assume the same one.
        let assumed = || {
            let block = lanes::evaluated_block(facts).filter(|_| !target.is_amd());
            Some(block?.threads())
        };
        resources.block_size = resources.block_size.or_else(assumed);
        let next_step = next_step(
            target,
            &resources,
            registers,
            target.residency(registers, &resources)?,
        )
        .filter(|step| step.residency.warps > now.warps);
        Some(Occupancy {
            now,
            next_step: next_step.filter(|step| can_do_with(facts, step.registers)),
            unknown,
        })
    }

    pub fn is_ceiling(&self) -> bool {
        !self.unknown.is_empty()
    }
}

/// One past the highest register that the code names: a lower bound on the allocation.
pub fn registers_named(facts: &Facts) -> u32 {
    let named = facts.liveness.ever_live & (RegSet::PRESSURE - RegFile::Accumulator.regs());
    one_past_highest(named).unwrap_or(0)
}

fn one_past_highest(regs: RegSet) -> Option<u32> {
    regs.iter().map(|reg| u32::from(reg.number()) + 1).max()
}

fn next_step(
    target: Target,
    resources: &Resources,
    registers: u32,
    now: Residency,
) -> Option<NextStep> {
    // Fewer registers never give fewer warps, so the step can be bisected for.
    let candidates: Vec<u32> = (1..registers.min(MAX_REGISTERS)).collect();
    let better_count = candidates.partition_point(|&fewer| {
        target
            .residency(fewer, resources)
            .is_some_and(|residency| residency.warps > now.warps)
    });
    let registers = *candidates[..better_count].last()?;
    let residency = target.residency(registers, resources)?;
    Some(NextStep {
        registers,
        residency,
    })
}

/// Whether a kernel could be compiled to so few registers. Spills can stand in for most values, but
/// not for the operands of an MMA, nor for the accumulators that are live around it.
fn can_do_with(facts: &Facts, registers: u32) -> bool {
    let kernel = &facts.kernel;
    if !kernel.is_decoded() {
        return false;
    }
    // AMD's accumulation registers are counted apart.
    let counted = RegSet::PRESSURE - RegFile::Accumulator.regs();
    for block in &facts.cfg.blocks {
        let mut accumulators = RegSet::EMPTY;
        let mut last_mma = None;
        for at in block.insts {
            let inst = &kernel.insts[at];
            // Warps that trade registers with each other rely on the count that they start with.
            if isa::register_budget(inst).is_some() {
                return false;
            }
            if inst.unit == Unit::Tensor {
                accumulators |= inst.defs();
                last_mma = Some(at);
            }
        }
        if let Some(at) = last_mma {
            let mma = &kernel.insts[at];
            let held = (accumulators & facts.liveness.at(kernel, at).live) | mma.uses();
            if (held & counted).len() as u32 + isa::registers_besides(mma) > registers {
                return false;
            }
        }
    }
    true
}

fn unknown_inputs(resources: &Resources) -> Vec<Unknown> {
    let inputs = [
        (Unknown::Registers, resources.registers.is_none()),
        (Unknown::BlockSize, resources.block_size.is_none()),
        (Unknown::StaticShared, resources.shared_bytes.is_none()),
        (
            Unknown::DynamicShared,
            resources.dynamic_shared_bytes.is_none(),
        ),
        (Unknown::Linking, resources.is_relocatable),
    ];
    let unknown = inputs.into_iter().filter(|&(_, is_unknown)| is_unknown);
    unknown.map(|(input, _)| input).collect()
}
