//! What a live value is for, going by the instruction that wrote it and the one that reads it next.

use crate::analysis::Analysis;
use crate::analysis::registers::def_use;
use crate::isa;
use crate::model::{Access, Effect, IdRange, Inst, InstId, OperandId, Reg, RegSet, Role, Unit};

/// A value is followed through this many instructions to its access or its MMA.
const MAX_STEPS: usize = 4;
/// In both vendors' syntax, `D = A * B + C` is written `D, A, B, C`.
const ADDEND: OperandId = OperandId::At(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// The result of an MMA, or a sum that a loop adds products to.
    Accumulator,
    MmaOperand,
    /// An address, or a part of one.
    Address,
    Loaded,
    Other,
    Spilled,
}

/// A register's value at some instruction.
pub struct Held {
    pub reg: Reg,
    pub writer: Option<InstId>,
    pub next_use: Option<InstId>,
    /// The loop around the instruction writes the register.
    pub changes_in_loop: bool,
}

/// The purpose, and the instruction whose source line says most about the value.
pub fn of(analysis: &Analysis, held: &Held) -> (Purpose, Option<InstId>) {
    let insts = &analysis.kernel.insts;
    let writer = held.writer.map(|at| &insts[at]);
    let written_by_mma = held.writer.filter(|&at| isa::is_mma(&insts[at]));
    let added_to = || mma_after_updates(analysis, held.next_use?, held.reg);
    if let Some(mma) = written_by_mma.or_else(added_to) {
        return (Purpose::Accumulator, Some(start_of_group(analysis, mma)));
    }
    if let Some(at) = held.next_use {
        let reader = &insts[at];
        let sums_in_loop = held.changes_in_loop
            && isa::is_multiply_add(reader)
            && writer.is_none_or(|it| isa::is_multiply_add(it) || it.reads().next().is_none());
        if sums_in_loop && adds_to(reader, held.reg) {
            return (Purpose::Accumulator, held.next_use);
        }
        if isa::is_mma(reader) {
            return (Purpose::MmaOperand, held.writer);
        }
        if leads_to_address(analysis, at, held.reg) {
            return (Purpose::Address, held.writer);
        }
    }
    // A constant from a bank is no loaded data.
    let is_loaded = writer.is_some_and(|it| it.effect.reads().is_some() && it.copies.is_none());
    let purpose = if is_loaded {
        Purpose::Loaded
    } else {
        Purpose::Other
    };
    (purpose, held.writer)
}

/// The MMA that adds to a register, at `reader` or after updates in place, such as attention's rescaling.
fn mma_after_updates(analysis: &Analysis, mut reader: InstId, reg: Reg) -> Option<InstId> {
    for _ in 0..MAX_STEPS {
        let inst = &analysis.kernel.insts[reader];
        if isa::is_mma(inst) {
            return adds_to(inst, reg).then_some(reader);
        }
        if !inst.writes_reg(reg) {
            return None;
        }
        reader = def_use::nearest_reader(analysis, reader, reg.into())?;
    }
    None
}

/// ptxas gives a warpgroup MMA the line of whatever it put before it. The fence that opens its group has
/// a line of its own. Any other MMA stands for itself.
fn start_of_group(analysis: &Analysis, mma: InstId) -> InstId {
    let above = IdRange::new(analysis.cfg.block_around(mma).insts.start, mma);
    let mut nearest_first = above.iter().rev();
    nearest_first
        .find(|&at| isa::opens_mma_group(&analysis.kernel.insts[at]))
        .unwrap_or(mma)
}

/// Whether a multiply-add takes a register as what it adds to.
fn adds_to(inst: &Inst, reg: Reg) -> bool {
    let mut reads = inst.reads().filter(|read| read.covers(reg));
    reads.any(|read| read.operand == Some(ADDEND) || inst.accumulates(read))
}

fn leads_to_address(analysis: &Analysis, mut reader: InstId, mut reg: Reg) -> bool {
    for _ in 0..MAX_STEPS {
        let inst = &analysis.kernel.insts[reader];
        if inst.unit == Unit::Memory {
            return inst
                .reads()
                .any(|read| read.covers(reg) && is_address(inst, read));
        }
        let mut results = inst
            .writes()
            .filter(|it| RegSet::PRESSURE.contains(it.first));
        let computes_integers = inst.unit.is_arithmetic() && !isa::is_multiply_add(inst);
        let Some(result) = results.next().filter(|_| computes_integers) else {
            return false;
        };
        reg = result.first;
        match def_use::nearest_reader(analysis, reader, reg.into()) {
            Some(next) => reader = next,
            None => return false,
        }
    }
    false
}

/// All that a load or a copy reads goes into its addresses. A store also reads its data.
fn is_address(access: &Inst, read: &Access) -> bool {
    match access.effect {
        _ if read.role == Role::Guard => false,
        Effect::Load(_) | Effect::OrderedLoad(_) | Effect::Copy(..) => true,
        _ => access
            .operand_of(read)
            .is_some_and(|it| it.address().is_some()),
    }
}
