//! How instructions use the stack frame.

use crate::isa::amdgcn::table::opcodes;
use crate::isa::amdgcn::table::row::Traits;
use crate::isa::facts::StackUse;
use crate::model::{Inst, Operand, RegFile, SettingValue, Space};

const STACK_POINTER: u16 = 32;
const FRAME_POINTER: u16 = 33;

/// Before `scratch_` instructions, the stack is a buffer, addressed from nothing or from the stack's pointers.
pub fn stack_use(inst: &Inst) -> Option<StackUse> {
    let space = match (inst.effect.reads(), inst.effect.writes()) {
        (Some(space), None) | (None, Some(space)) => space,
        _ => return None,
    };
    let is_store = inst.effect.writes().is_some();
    let is_scratch = space == Space::Local;
    if !is_scratch && !opcodes::row(inst.opcode).has(Traits::MAY_USE_STACK) {
        return None;
    }
    let (data, address) = match &*inst.operands {
        [address, data, ..] if is_scratch && is_store => (data, address),
        [data, address, ..] => (data, address),
        _ => return None,
    };
    let is_from_frame = is_frame_base(inst.operands.last()?);
    if !is_scratch && !is_from_frame && !inst.spill_mark {
        return None;
    }
    let (_, registers) = data.plain_range()?;
    let bytes = registers.saturating_mul(4);
    match fixed_offset(inst) {
        Some(offset) if is_from_frame && address.keyword() == Some("off") => {
            Some(StackUse::Slot { offset, bytes })
        }
        _ => Some(StackUse::Indexed { bytes }),
    }
}

/// Whether the scalar part of an address is nothing, or one of the stack's pointers.
fn is_frame_base(base: &Operand) -> bool {
    match base.plain_range() {
        Some((reg, 1)) if reg.file() == RegFile::Scalar => {
            matches!(reg.number(), STACK_POINTER | FRAME_POINTER)
        }
        _ => base.keyword() == Some("off") || base.integer() == Some(0),
    }
}

/// `None` for an offset that is negative, or an expression.
fn fixed_offset(inst: &Inst) -> Option<u32> {
    match inst.setting("offset") {
        None => Some(0),
        Some(SettingValue::Integer(offset)) => offset.try_into().ok(),
        Some(_) => None,
    }
}

/// LLVM marks no spill inside a clause, so with a use of the stack there, the marks are incomplete.
pub fn has_unmarked_use_in_clause(insts: &[Inst]) -> bool {
    for (at, inst) in insts.iter().enumerate() {
        let Some(length) = clause_length(inst) else {
            continue;
        };
        let mut clause = insts[at + 1..].iter().take(length);
        if clause.any(|inst| !inst.spill_mark && stack_use(inst).is_some()) {
            return true;
        }
    }
    false
}

/// How many instructions follow in the clause that this one starts.
fn clause_length(inst: &Inst) -> Option<usize> {
    const LENGTH_FIELD: i64 = 0x3f;
    if !opcodes::row(inst.opcode).has(Traits::STARTS_CLAUSE) {
        return None;
    }
    let bits = inst.operands.first()?.integer()?;
    Some((bits & LENGTH_FIELD) as usize + 1)
}
