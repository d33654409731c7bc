//! The four banks of 256 vector registers that gfx1250 has.
//!
//! An instruction has eight bits for a register's number. The two bits above them come from the mode
//! that `s_set_vgpr_msb` last set, which has a bank for the result and one for each of three sources.

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};

use crate::isa::amdgcn::table::row::Traits;
use crate::isa::amdgcn::table::{opcodes, slots};
use crate::isa::paths::Code;
use crate::model::{FlowKind, Inst, InstId, Operand, RegFile, Value};

pub const BANK_SIZE: u16 = 256;

/// The bank of each slot, by `Slot::position`; `None` where it depends on the path, or on code out of view.
type Mode = [Option<u16>; 4];

const AT_ENTRY: Mode = [Some(0); 4];
const UNKNOWN: Mode = [None; 4];

/// Gives each vector register its full number. Returns false where some bank could not be told.
/// Takes resolved flow, and leaves the accesses to be worked out again.
pub fn apply(code: &mut Code, starts_at_entry: bool) -> bool {
    if code.iter().all(|inst| mode_set_by(inst).is_none()) {
        return true;
    }
    let modes = modes_before(code, starts_at_entry);
    let mut all_are_known = true;
    for (inst, mode) in code.iter_mut().zip(modes) {
        let mode = mode.unwrap_or(UNKNOWN);
        if let Some([first, second]) = inst.halves.as_deref_mut() {
            all_are_known &= renumber(first, mode);
            all_are_known &= renumber(second, mode);
            inst.operands = [&*first.operands, &*second.operands].concat().into();
        } else {
            all_are_known &= renumber(inst, mode);
        }
        if inst.opcode.row.is_some() {
            inst.spelling = None;
        }
    }
    all_are_known
}

/// There are no blocks yet for the dataflow solver to run on, so this goes instruction by instruction.
fn modes_before(code: &Code, starts_at_entry: bool) -> IndexVec<InstId, Option<Mode>> {
    let mut before: IndexVec<InstId, Option<Mode>> = index_vec![None; code.len()];
    for entry in code.indices() {
        if before[entry].is_some() {
            continue;
        }
        let is_kernel_entry = starts_at_entry && entry == InstId::FIRST;
        before[entry] = Some(if is_kernel_entry { AT_ENTRY } else { UNKNOWN });
        // What an earlier entry has reached is settled, since code that nothing reaches changes no mode.
        let mut pending = vec![entry];
        let mut reached = BTreeSet::from([entry]);
        while let Some(at) = pending.pop() {
            let inst = &code[at];
            let after = mode_set_by(inst).or(before[at]).unwrap_or(UNKNOWN);
            let mut successors = inst.flow.targets.to_vec();
            if inst.flow.falls_through() && at + 1 < code.len_idx() {
                successors.push(at + 1);
            }
            for next in successors {
                let is_return_point = inst.flow.kind == FlowKind::Call && next == at + 1;
                // A function returns with all banks at 0.
                let arriving = if is_return_point { AT_ENTRY } else { after };
                let joined = match before[next] {
                    None => arriving,
                    Some(_) if !reached.contains(&next) => continue,
                    Some(known) => join(known, arriving),
                };
                if before[next] != Some(joined) {
                    before[next] = Some(joined);
                    reached.insert(next);
                    pending.push(next);
                }
            }
        }
    }
    before
}

fn join(mut ours: Mode, theirs: Mode) -> Mode {
    for (our_bank, their_bank) in ours.iter_mut().zip(theirs) {
        if *our_bank != their_bank {
            *our_bank = None;
        }
    }
    ours
}

fn mode_set_by(inst: &Inst) -> Option<Mode> {
    /// Where the banks lie in the MODE register, which has the result's first.
    const MODE_SHIFT: u32 = 12;
    let row = opcodes::row(inst.opcode);
    let immediate = inst.operands.last().and_then(Operand::integer);
    let bits = if row.has(Traits::SETS_BANKS) {
        immediate.map(|bits| bits as u8)
    } else if row.has(Traits::SETS_STATE) && names_mode_register(inst) {
        // With an immediate, the hardware sets the banks whatever field is named.
        Some(((immediate? >> MODE_SHIFT) as u8).rotate_right(2))
    } else {
        return None;
    };
    Some([0, 2, 4, 6].map(|shift| bits.map(|bits| u16::from(bits >> shift) & 3)))
}

fn names_mode_register(inst: &Inst) -> bool {
    let field = inst.operands.first().and_then(Operand::keyword);
    field.is_some_and(|it| it.contains("HW_REG_WAVE_MODE") || it.contains("HW_REG_MODE"))
}

/// Returns false where the bank of one of the operation's registers is not known.
fn renumber(inst: &mut Inst, mode: Mode) -> bool {
    let slots = slots::of(inst);
    let mut all_are_known = true;
    for (operand, slot) in inst.operands.iter_mut().zip(slots) {
        let Value::Range { first, count } = &mut operand.value else {
            continue;
        };
        if first.file() != RegFile::Vector {
            continue;
        }
        let Some(position) = slot.position() else {
            continue;
        };
        let Some(bank) = mode[position] else {
            all_are_known = false;
            continue;
        };
        let number = first.number() % BANK_SIZE + bank * BANK_SIZE;
        let last = RegFile::Vector.reg(number + u16::from(*count) - 1);
        match (RegFile::Vector.reg(number), last) {
            (Some(reg), Some(_)) => *first = reg,
            _ => all_are_known = false,
        }
    }
    all_are_known
}
