//! What assemblers and linkers fill the space after a function with.

use crate::isa::amdgcn::table::opcodes;
use crate::isa::amdgcn::table::row::{Traits, Transfer};
use crate::model::{FlowKind, Inst, Reg, RegFile};

pub fn is_filler(inst: &Inst) -> bool {
    opcodes::row(inst.opcode).has(Traits::FILLER) || is_word_of_zeros(inst)
}

/// Before RDNA, a word of zeros is disassembled as `v_cndmask_b32_e32 v0, s0, v0, vcc`.
fn is_word_of_zeros(inst: &Inst) -> bool {
    let v0 = RegFile::Vector.first();
    let s0 = RegFile::Scalar.first();
    let registers = inst.operands.iter().map(|it| Some(it.plain_range()?.0));
    inst.name() == "v_cndmask_b32_e32" && registers.eq([v0, s0, v0, Reg::VCC].map(Some))
}

/// Returns where the padding starts, which is the end where there is none. Takes resolved flow.
pub fn find_start(insts: &mut [Inst]) -> usize {
    let Some(last_at) = insts.iter().rposition(|inst| !is_filler(inst)) else {
        return insts.len();
    };
    let last = &mut insts[last_at];
    // A trap that nothing follows ends its function.
    if opcodes::row(last.opcode).transfer == Transfer::Trap {
        last.flow.kind = FlowKind::Exit;
    }
    if last.flow.falls_through() {
        insts.len()
    } else {
        last_at + 1
    }
}
