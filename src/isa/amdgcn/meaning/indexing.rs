//! Instructions whose registers are picked at run time, by adding M0 to their numbers.

use crate::isa::amdgcn::table::row::Traits;
use crate::isa::amdgcn::table::{opcodes, slots};
use crate::model::{Access, Effect, Inst, Operand, RegFile, RegSet, Role, Unit, Value};

/// Whether each slot is indexed, by `Slot::position`.
type Indexed = [bool; 4];

const SLOT_NAMES: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];

/// The widest vector that a compiler indexes in registers.
const INDEXED_REGISTERS: u16 = 32;

/// Makes each indexed instruction read all that it may touch. Returns whether there is one.
pub fn widen(insts: &mut [Inst]) -> bool {
    let indexed = indexed_positions(insts);
    if indexed.is_empty() {
        return false;
    }
    let mut used = RegSet::EMPTY;
    for inst in insts.iter() {
        used |= inst.uses() | inst.defs();
    }
    for (at, slots) in indexed {
        widen_operands(&mut insts[at], slots, used);
    }
    true
}

fn indexed_positions(insts: &[Inst]) -> Vec<(usize, Indexed)> {
    let mut positions = Vec::new();
    let mut is_indexing = false;
    let mut mode = [true; 4];
    for (at, inst) in insts.iter().enumerate() {
        let row = opcodes::row_by_name(inst.opcode);
        if row.has(Traits::SETS_INDEX_MODE) {
            mode = mode_in(inst.operands.last());
        }
        let source = row.has(Traits::INDEXED_SOURCE);
        let result = row.has(Traits::INDEXED_RESULT);
        if row.has(Traits::STARTS_INDEXING) {
            is_indexing = true;
        } else if row.has(Traits::STOPS_INDEXING) {
            is_indexing = false;
        } else if source || result {
            positions.push((at, [source, false, false, result]));
        } else if is_indexing && is_vector_alu(inst) {
            positions.push((at, mode));
        }
    }
    positions
}

/// Reads `gpr_idx(SRC0,DST)`, or the same as a number. Anything else may index every slot.
fn mode_in(operand: Option<&Operand>) -> Indexed {
    if let Some(bits) = operand.and_then(Operand::integer) {
        return [0, 1, 2, 3].map(|position| bits & (1 << position) != 0);
    }
    match operand.and_then(Operand::keyword) {
        Some(names) => SLOT_NAMES.map(|name| names.contains(name)),
        None => [true; 4],
    }
}

/// Goes by the name, so that it holds for unknown opcodes too.
fn is_vector_alu(inst: &Inst) -> bool {
    inst.name().starts_with("v_")
}

/// An indexed operand may be any of the registers from the one named, and a write leaves the others
/// as they were. The range ends with the last register that the kernel uses.
fn widen_operands(inst: &mut Inst, indexed: Indexed, used: RegSet) {
    inst.effect = Effect::Pinned;
    inst.copies = None;
    for (operand, slot) in inst.operands.iter().zip(slots::of(inst)) {
        let Value::Range { first, .. } = operand.value else {
            continue;
        };
        let is_indexed_file = match first.file() {
            RegFile::Vector | RegFile::Accumulator => true,
            RegFile::Scalar => inst.unit == Unit::Uniform,
            _ => false,
        };
        if !is_indexed_file || !slot.position().is_some_and(|position| indexed[position]) {
            continue;
        }
        let last_used = (used & first.file().regs()).iter().last().unwrap_or(first);
        let reachable = last_used.number() + 1 - first.number();
        let count = reachable.min(INDEXED_REGISTERS) as u8;
        let range = Access::implicit(first, count, Role::Read);
        inst.accesses.push(range);
    }
}
