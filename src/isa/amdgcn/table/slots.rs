//! Which field of the encoding holds each operand. Register banks and indexing are set by field.

use super::opcodes;
use super::row::Traits;
use crate::model::{Inst, Marks, OperandId, RegFile, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Counted from 0. In a memory instruction, the address is the first source and the data follow.
    Source(u8),
    Result,
}

impl Slot {
    /// Its place in the operand of `s_set_vgpr_msb` and of `s_set_gpr_idx_on`, from the lowest bits.
    /// `None` for a fourth source, which has no place there.
    pub fn position(self) -> Option<usize> {
        match self {
            Slot::Source(number @ 0..=2) => Some(number.into()),
            Slot::Source(_) => None,
            Slot::Result => Some(3),
        }
    }
}

/// The slot of each operand of one operation. Takes an operation whose accesses are filled in.
pub fn of(inst: &Inst) -> Vec<Slot> {
    let row = opcodes::row(inst.opcode);
    let mut sources = u8::from(row.has(Traits::NO_ADDRESS));
    let mut slots: Vec<Slot> = Vec::new();
    for (position, operand) in inst.operands.iter().enumerate() {
        let id = Some(OperandId::at(position));
        let is_written = inst.writes().any(|write| write.operand == id);
        let is_vector =
            matches!(operand.value, Value::Range { first, .. } if first.file() == RegFile::Vector);
        let is_null = operand.keyword() == Some("null");
        let is_result = match position {
            0 => is_written || is_null || row.has(Traits::DATA_FIRST),
            // A carry has a field of its own, while `v_swap` writes its first source.
            1 => (is_written && !is_vector) || (is_null && row.has(Traits::TWO_RESULTS)),
            _ => false,
        };
        if is_result {
            slots.push(Slot::Result);
        } else if operand.marks.contains(Marks::CONTINUES_LIST) {
            slots.push(Slot::Source(sources.saturating_sub(1)));
        } else {
            slots.push(Slot::Source(sources));
            sources = sources.saturating_add(1);
        }
    }
    slots
}
