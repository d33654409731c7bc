//! Which stack slots are live: loaded on some path before they are stored again.

use fixedbitset::FixedBitSet;
use index_vec::IndexVec;

use super::stack::{self, Spill, SpillKind, Stack};
use crate::analysis::dataflow::{self, Dataflow, Direction, Edge};
use crate::analysis::flow::cfg::Cfg;
use crate::model::{BlockId, Kernel};

/// The slots that are live at the end of each block, as positions in `Stack::slots`.
pub fn solve(kernel: &Kernel, cfg: &Cfg, stack: &Stack) -> IndexVec<BlockId, FixedBitSet> {
    dataflow::solve(cfg, &mut SlotLiveness { kernel, cfg, stack })
}

/// Turns the slots that are live after an access into those live before it.
pub fn step_back(kernel: &Kernel, access: &Spill, live: &mut FixedBitSet) {
    match access.kind {
        SpillKind::Reload => live.insert_range(access.slots.clone()),
        // Lanes whose guard is false keep the old value.
        SpillKind::Store if kernel.insts[access.at].guard.is_some() => {}
        SpillKind::Store => live.remove_range(access.slots.clone()),
    }
}

/// The lattice is sets of slots, which start empty and are joined by union.
struct SlotLiveness<'a> {
    kernel: &'a Kernel,
    cfg: &'a Cfg,
    stack: &'a Stack,
}

impl Dataflow for SlotLiveness<'_> {
    type State = FixedBitSet;
    const DIRECTION: Direction = Direction::Backward;

    fn initial(&self, _: BlockId) -> FixedBitSet {
        FixedBitSet::with_capacity(self.stack.slots.len())
    }

    fn transfer(&mut self, block: BlockId, live: &mut FixedBitSet) {
        let accesses = stack::accesses_in(&self.stack.accesses, self.cfg.blocks[block].insts);
        for access in accesses.iter().rev() {
            step_back(self.kernel, access, live);
        }
    }

    fn join(&mut self, _: Edge, output: &FixedBitSet, input: &mut FixedBitSet) -> bool {
        let grows = !output.is_subset(input);
        input.union_with(output);
        grows
    }
}
