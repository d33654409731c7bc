//! Tells which stack slots hold spills, where the compiler has left no mark.
//! Each answer is a set of positions in `Stack::slots`.

use fixedbitset::FixedBitSet;

use super::slot_liveness;
use super::stack::{self, SpillKind, Stack};
use crate::analysis::flow::cfg::Cfg;
use crate::isa;
use crate::model::{IdRange, InstId, Kernel, RegSet, Space};

/// The slots in which a function keeps its caller's registers: it stores a register that it has not
/// written, and later loads the slot back into that register. ptxas counts those as spills, but marks none.
pub fn callee_saves(kernel: &Kernel, stack: &Stack) -> FixedBitSet {
    let mut saves = FixedBitSet::with_capacity(stack.slots.len());
    let mut callers_regs_in = vec![RegSet::EMPTY; stack.slots.len()];
    // The registers that hold the function's own values, going by the instructions in `scanned`.
    let mut own_regs = isa::ARGUMENTS;
    let mut scanned = IdRange::up_to(InstId::FIRST);
    for access in &stack.accesses {
        if access.slots.is_empty() {
            continue;
        }
        let frame = stack.slots[access.slots.start].frame;
        if frame != scanned.start {
            own_regs = isa::ARGUMENTS;
            scanned = IdRange::new(frame, frame);
        }
        own_regs |= kernel.defs_in(IdRange::new(scanned.end, access.at));
        scanned.end = access.at;

        let inst = &kernel.insts[access.at];
        for slot in access.slots.clone() {
            if access.kind == SpillKind::Store {
                callers_regs_in[slot] |= inst.uses() - own_regs;
            } else if !(callers_regs_in[slot] & inst.defs()).is_empty() {
                saves.insert(slot);
            }
        }
    }
    saves
}

/// The slots that look like spills. Arrays lie at the bottom of a frame, and spills above them.
/// A spill slot is both stored and loaded by its fixed address. An array's element can be so too, but
/// only across a store that may hit it: otherwise the compiler would have kept it in a register.
pub fn inferred(kernel: &Kernel, cfg: &Cfg, stack: &Stack) -> FixedBitSet {
    let mut spilled = stored_and_loaded(stack);
    let Some(highest_array_start) = stack.highest_array_start else {
        return spilled;
    };
    let exposed = live_across_unknown_stores(kernel, cfg, stack);
    let mut frame_start = 0;
    for frame in stack.slots.chunk_by(|a, b| a.frame == b.frame) {
        let frame_end = frame_start + frame.len();
        // The arrays reach up to the last slot that is surely part of one,
        let mut arrays_end = frame_start;
        for slot in frame_start..frame_end {
            if !spilled[slot] || stack.slots[slot].offset <= highest_array_start {
                arrays_end = slot + 1;
            }
        }
        // and on through the slots just above that may be.
        while arrays_end < frame_end && exposed[arrays_end] {
            arrays_end += 1;
        }
        spilled.remove_range(frame_start..arrays_end);
        frame_start = frame_end;
    }
    spilled
}

fn stored_and_loaded(stack: &Stack) -> FixedBitSet {
    let mut stored = FixedBitSet::with_capacity(stack.slots.len());
    let mut loaded = FixedBitSet::with_capacity(stack.slots.len());
    for access in &stack.accesses {
        match access.kind {
            SpillKind::Store => stored.insert_range(access.slots.clone()),
            SpillKind::Reload => loaded.insert_range(access.slots.clone()),
        }
    }
    &stored & &loaded
}

/// The slots that are live across something that may write any part of the stack.
fn live_across_unknown_stores(kernel: &Kernel, cfg: &Cfg, stack: &Stack) -> FixedBitSet {
    let mut exposed = FixedBitSet::with_capacity(stack.slots.len());
    let at_block_ends = slot_liveness::solve(kernel, cfg, stack);
    for (block, mut live) in cfg.blocks.iter().zip(at_block_ends) {
        let accesses = stack::accesses_in(&stack.accesses, block.insts);
        for at in block.insts.iter().rev() {
            let inst = &kernel.insts[at];
            let access = stack::access_at(accesses, at);
            let is_generic_store = inst.effect.writes() == Some(Space::Generic);
            let is_indexed_store = access
                .is_some_and(|access| access.kind == SpillKind::Store && access.slots.is_empty());
            if is_generic_store || is_indexed_store || inst.flow.calls_unseen_code() {
                exposed.union_with(&live);
            }
            if let Some(access) = access {
                slot_liveness::step_back(kernel, access, &mut live);
            }
        }
    }
    // The compiler flags a load as the last use of its slot only in a reload.
    for access in &stack.accesses {
        if isa::is_last_reload(&kernel.insts[access.at]) {
            exposed.remove_range(access.slots.clone());
        }
    }
    exposed
}
