//! How instructions use the thread's stack frame and its register budget.

use super::widths::lists::data_registers;
use crate::isa::facts::StackUse;
use crate::isa::sass::table::opcodes;
use crate::isa::sass::table::row::{Path, Traits};
use crate::model::{Address, Effect, Inst, Offset, Operand, Reg, Space, Target, TermUsage};

/// `pointer` is the stack pointer.
pub fn stack_use(inst: &Inst, pointer: Reg) -> Option<StackUse> {
    if matches!(
        inst.effect,
        Effect::Load(Space::Local) | Effect::Store(Space::Local)
    ) {
        let address = inst.operands.iter().find_map(Operand::address)?;
        let bytes = access_bytes(inst);
        return Some(match fixed_offset(address, pointer) {
            Some(offset) => StackUse::Slot { offset, bytes },
            None => StackUse::Indexed { bytes },
        });
    }
    let names_pointer = inst
        .reads()
        .any(|read| read.first == pointer && read.operand.is_some());
    if !names_pointer || inst.writes_reg(pointer) {
        return None;
    }
    let mut offset = 0;
    if opcodes::row(inst.opcode).has(Traits::ADDS) {
        offset = inst.operands.iter().find_map(Operand::integer).unwrap_or(0);
    }
    Some(StackUse::AddressTaken(offset.try_into().unwrap_or(0)))
}

/// 16 in `[R1+0x10]`; `None` for any other form of address.
fn fixed_offset(address: &Address, pointer: Reg) -> Option<u32> {
    let base = address.base?;
    if base.register.reg() != Some(pointer)
        || base.usage != TermUsage::Plain
        || address.uniform.is_some()
    {
        return None;
    }
    match address.offset {
        Offset::Bytes(bytes) => bytes.try_into().ok(),
        Offset::Symbol(_) => None,
    }
}

fn access_bytes(inst: &Inst) -> u8 {
    if inst.modifiers.has_any(&["U8", "S8"]) {
        1
    } else if inst.modifiers.has_any(&["U16", "S16"]) {
        2
    } else {
        4 * data_registers(inst.modifiers)
    }
}

/// ptxas tells the cache that a load is a slot's last use only where the slot holds a spill.
pub fn is_last_reload(inst: &Inst) -> bool {
    inst.effect == Effect::Load(Space::Local) && inst.modifiers.has("LU")
}

/// What `setmaxnreg` compiles to.
pub fn register_budget(inst: &Inst) -> Option<u32> {
    if opcodes::row(inst.opcode).name != "USETMAXREG" {
        return None;
    }
    inst.operands.last()?.integer()?.try_into().ok()
}

/// PTX's `tcgen05.relinquish_alloc_permit`.
pub fn frees_virtual_resources(inst: &Inst) -> bool {
    inst.name() == "UVIRTCOUNT" && inst.modifiers.has("DEALLOC")
}

pub fn registers_besides(inst: &Inst) -> u32 {
    /// The count of every kernel includes two that no instruction names.
    const RESERVED: u32 = 2;
    const STACK_POINTER: u32 = 1;
    /// ptxas puts the operands of a warpgroup MMA at R24 and above.
    const BELOW_WARPGROUP_OPERANDS: u32 = 24;
    if opcodes::row(inst.opcode).path == Path::Warpgroup {
        RESERVED + BELOW_WARPGROUP_OPERANDS
    } else {
        RESERVED + STACK_POINTER
    }
}

/// What a function takes off the stack pointer in its first block. `None` where that is no plain number.
pub fn frame_bytes(insts: &[Inst], target: Target) -> Option<u32> {
    let pointer = target.stack_pointer()?;
    let mut first_block = insts.iter().take_while(|inst| !inst.flow.ends_block());
    match first_block.find(|inst| inst.writes_reg(pointer) && inst.reads_reg(pointer)) {
        Some(adjustment) => {
            let added = adjustment.operands.iter().find_map(Operand::integer)?;
            (added as i32).checked_neg()?.try_into().ok()
        }
        None => Some(0),
    }
}
