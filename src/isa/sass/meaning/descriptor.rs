//! The memory descriptor that sm_80 to sm_89 read from a uniform pair without printing it.

use std::collections::BTreeSet;

use crate::isa::sass::table::opcodes;
use crate::isa::sass::table::row::{Row, Traits};
use crate::model::{Access, Caveat, Copied, Inst, Reg, RegFile, Role, TermUsage};

/// The driver puts the default descriptor here.
const DEFAULT_DESCRIPTOR: Copied = Copied::Constant {
    bank: 0,
    offset: 0x118,
};
/// Set where a load or a store that may have a descriptor has one.
const HAS_DESCRIPTOR_BIT: u32 = 76;
const URZ: u16 = 63;

/// Adds the read of the descriptor to each global access that has one.
pub fn add_reads(insts: &mut [Inst], caveats: &mut BTreeSet<Caveat>) {
    // The pair that the default descriptor was last loaded into.
    let mut loaded: Option<Reg> = None;
    for inst in insts {
        if inst.copies == Some(DEFAULT_DESCRIPTOR) && inst.name() == "ULDC" {
            loaded = inst.writes().next().map(|result| result.first);
        }
        let row = opcodes::row(inst.opcode);
        let Some(bit) = row.descriptor_bit else {
            continue;
        };
        if !has_room_for_descriptor(inst) {
            continue;
        }
        let pair = match inst.encoding.as_u128() {
            Some(word) => encoded_pair(word, bit, row),
            None => {
                caveats.insert(Caveat::InferredDescriptor);
                loaded
            }
        };
        if let Some(first) = pair
            && first.file() == RegFile::Uniform
            && first.number() < URZ
        {
            inst.accesses.push(Access::implicit(first, 2, Role::Read));
        }
    }
}

/// The encoding has room for one uniform register, and only the address `[R2.64]` leaves it free.
fn has_room_for_descriptor(inst: &Inst) -> bool {
    let mut global_base = None;
    for address in inst.operands.iter().filter_map(|operand| operand.address()) {
        if address.descriptor.is_some() || address.uniform.is_some() {
            return false;
        }
        // An asynchronous copy names its shared address first.
        global_base = address.base;
    }
    global_base.is_some_and(|base| base.usage == TermUsage::Pair)
}

fn encoded_pair(word: u128, bit: u32, row: &Row) -> Option<Reg> {
    if row.has(Traits::OPTIONAL_DESCRIPTOR) && (word >> HAS_DESCRIPTOR_BIT) & 1 == 0 {
        return None;
    }
    RegFile::Uniform.reg((word >> bit) as u16 & URZ)
}
