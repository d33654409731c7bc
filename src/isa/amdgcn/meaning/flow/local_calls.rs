//! Calls through a register to one of the kernel's own subroutines, as Tensile picks an activation.
//!
//! Such code follows no calling convention. The callee is taken to be any subroutine whose address
//! the kernel works out, so a call reads and may write all that these do.

use super::long_jumps::LongJumps;
use super::places::Places;
use crate::isa::abi::{add_implicit, is_outside_call};
use crate::isa::amdgcn::table::opcodes;
use crate::isa::amdgcn::table::row::Traits;
use crate::isa::listing::Listing;
use crate::isa::paths::{self, Code};
use crate::model::{FlowKind, InstId, RegSet, Role};

/// Adds the reads and writes of such calls, and tells whether there are any. Takes resolved flow.
pub fn apply(code: &mut Code, listing: &Listing) -> bool {
    if !code.iter().any(is_outside_call) {
        return false;
    }
    let entries = subroutines_by_address(code, listing);
    if entries.is_empty() {
        return false;
    }
    let is_in_subroutine = paths::reachable(code, entries);
    let mut read = RegSet::EMPTY;
    let mut written = RegSet::EMPTY;
    for (at, inst) in code.iter_enumerated() {
        if is_in_subroutine[at] {
            read |= inst.uses();
            written |= inst.defs();
        }
    }
    for (at, inst) in code.iter_mut_enumerated() {
        if is_outside_call(inst) {
            // A write that may not happen keeps the old value, which amounts to a read.
            add_implicit(inst, (read | written) - inst.defs(), Role::Read);
            add_implicit(inst, written - inst.defs(), Role::Write);
        } else if is_in_subroutine[at] && inst.flow.kind == FlowKind::Return {
            add_implicit(inst, written, Role::Read);
        }
    }
    true
}

/// The instructions whose address is worked out from the program counter, and that nothing else leads to.
fn subroutines_by_address(code: &Code, listing: &Listing) -> Vec<InstId> {
    let places = Places::of(listing);
    let long_jumps = LongJumps::new(&code.raw, &places);
    let direct_entries = paths::callees(code).chain([InstId::FIRST]);
    let is_reached = paths::reachable(code, direct_entries);
    let mut entries = Vec::new();
    for (at, inst) in code.iter_enumerated() {
        let row = opcodes::row(inst.opcode);
        if (row.has(Traits::ADDS) || row.has(Traits::SUBTRACTS))
            && let Some(entry) = long_jumps.address_made_by(at.index())
            && is_reached.get(InstId::new(entry)) == Some(&false)
        {
            entries.push(InstId::new(entry));
        }
    }
    entries
}
