//! Which spill stores each reload can see, and where live slots are stored and reloaded next.
//!
//! A kernel can have tens of thousands of spills, so no search starts from just one of them.
//! All travel through the graph together, each as a bit of one set.

use std::collections::VecDeque;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use index_vec::{IndexVec, index_vec};

use super::stack::{self, Slot, Spill, SpillKind};
use crate::analysis::dataflow::{self, Dataflow, Direction, Edge};
use crate::analysis::flow::cfg::Cfg;
use crate::model::{BlockId, IdRange, InstId, Kernel};

/// This many stores are followed at a time, which bounds the memory that each block takes.
const STORES_AT_A_TIME: usize = 4096;

/// A kernel's spills, and the edges along which the values in their slots travel.
pub struct SlotGraph<'a> {
    kernel: &'a Kernel,
    cfg: &'a Cfg,
    spills: &'a [Spill],
    slot_count: usize,
    succs: IndexVec<BlockId, Vec<BlockId>>,
    preds: IndexVec<BlockId, Vec<BlockId>>,
}

/// One store's write of one slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SlotWrite {
    slot: usize,
    /// A position among the spills.
    store: usize,
}

impl<'a> SlotGraph<'a> {
    pub fn new(kernel: &'a Kernel, cfg: &'a Cfg, spills: &'a [Spill], slots: &[Slot]) -> Self {
        let shares_frame = blocks_that_reach_a_callers_frame(cfg, spills, slots);
        let mut succs = IndexVec::with_capacity(cfg.blocks.len());
        let mut preds = index_vec![Vec::new(); cfg.blocks.len()];
        for (id, block) in cfg.blocks.iter_enumerated() {
            // Most calls are stepped over. Through the callee, the values of all its callers would mix.
            let is_followed = |call: BlockId| {
                let callee = cfg.blocks[call].callee;
                callee.is_some_and(|callee| shares_frame[callee])
            };
            let mut next = if is_followed(id) {
                block.interproc_succs.to_vec()
            } else {
                block.succs.to_vec()
            };
            for &call in &block.returns_from {
                if is_followed(call) {
                    next.extend(cfg.block_after(call));
                }
            }
            for &succ in &next {
                preds[succ].push(id);
            }
            succs.push(next);
        }
        SlotGraph {
            kernel,
            cfg,
            spills,
            slot_count: slots.len(),
            succs,
            preds,
        }
    }

    /// For each spill, the reloads of a store or the stores that a reload can see. Those that come
    /// soonest after the store, or latest before the reload, are first.
    pub fn partners(&self) -> Vec<Vec<InstId>> {
        let mut writes = Vec::new();
        for (store, spill) in self.spills.iter().enumerate() {
            if spill.kind == SpillKind::Store {
                writes.extend(spill.slots.clone().map(|slot| SlotWrite { slot, store }));
            }
        }
        writes.sort_unstable();
        let mut partners = vec![Vec::new(); self.spills.len()];
        for writes in writes.chunks(STORES_AT_A_TIME) {
            let mut reaching = ReachingStores {
                graph: self,
                writes,
            };
            let at_starts = dataflow::solve(self.cfg, &mut reaching);
            for (block, mut state) in at_starts.into_iter_enumerated() {
                reaching.step_through(block, &mut state, |reload, state| {
                    for write in reaching.writes_of(&self.spills[reload].slots) {
                        if state.contains(write) {
                            let store = writes[write].store;
                            partners[store].push(self.spills[reload].at);
                            partners[reload].push(self.spills[store].at);
                        }
                    }
                });
            }
        }
        for (spill, own) in self.spills.iter().zip(&mut partners) {
            own.sort_unstable();
            own.dedup();
            // Those on the far side are reached by going round a loop.
            let above = own.partition_point(|&at| at < spill.at);
            own.rotate_left(above);
            if spill.kind == SpillKind::Reload {
                own.reverse();
            }
        }
        partners
    }

    /// For each slot that is wanted, the nearest store at or before an instruction.
    pub fn last_stores(&self, at: InstId, wanted: &[usize]) -> Vec<Option<InstId>> {
        let above = IdRange::new(self.cfg.block_around(at).insts.start, at + 1);
        self.nearest(self.cfg.block_of(at), above, wanted, SpillKind::Store)
    }

    /// For each slot that is wanted, the nearest reload of what it holds at an instruction.
    pub fn next_reloads(&self, at: InstId, wanted: &[usize]) -> Vec<Option<InstId>> {
        let own = stack::access_at(self.spills, at);
        let is_store = own.is_some_and(|spill| spill.kind == SpillKind::Store);
        let start = if is_store { at + 1 } else { at };
        let below = IdRange::new(start, self.cfg.block_around(at).insts.end);
        self.nearest(self.cfg.block_of(at), below, wanted, SpillKind::Reload)
    }

    /// A breadth-first search for all slots at once, backward for stores and forward for reloads.
    fn nearest(
        &self,
        block: BlockId,
        insts: IdRange<InstId>,
        wanted: &[usize],
        kind: SpillKind,
    ) -> Vec<Option<InstId>> {
        let no_slots = FixedBitSet::with_capacity(self.slot_count);
        let mut unfound = no_slots.clone();
        unfound.extend(wanted.iter().copied());
        let mut found = vec![None; self.slot_count];
        // The slots that have been sought in each block.
        let mut sought = index_vec![no_slots; self.cfg.blocks.len()];
        let mut queue = VecDeque::from([(block, insts, unfound.clone())]);
        while let Some((block, insts, mut slots)) = queue.pop_front() {
            slots.intersect_with(&unfound);
            let mut spills: Vec<&Spill> = stack::accesses_in(self.spills, insts).iter().collect();
            let mut next_blocks = &self.succs[block];
            if kind == SpillKind::Store {
                spills.reverse();
                next_blocks = &self.preds[block];
            }
            for spill in spills {
                for slot in spill.slots.clone() {
                    if spill.kind == kind && slots.contains(slot) {
                        found[slot] = Some(spill.at);
                        unfound.remove(slot);
                        slots.remove(slot);
                    } else if self.overwrites(spill) {
                        slots.remove(slot);
                    }
                }
            }
            for &next in next_blocks {
                if !slots.is_subset(&sought[next]) {
                    let mut fresh = slots.clone();
                    fresh.difference_with(&sought[next]);
                    sought[next].union_with(&slots);
                    queue.push_back((next, self.cfg.blocks[next].insts, fresh));
                }
            }
        }
        wanted.iter().map(|&slot| found[slot]).collect()
    }

    /// Lanes whose guard is false keep the old value.
    fn overwrites(&self, spill: &Spill) -> bool {
        spill.kind == SpillKind::Store && self.kernel.insts[spill.at].guard.is_none()
    }
}

/// For each block, whether it leads to a spill of a subroutine that has no frame of its own.
fn blocks_that_reach_a_callers_frame(
    cfg: &Cfg,
    spills: &[Spill],
    slots: &[Slot],
) -> IndexVec<BlockId, bool> {
    let in_kernels_frame =
        |it: &&Spill| !it.slots.is_empty() && slots[it.slots.start].frame == InstId::FIRST;
    let starts = spills.iter().filter(in_kernels_frame);
    cfg.reached(starts.map(|it| cfg.block_of(it.at)), |id| {
        cfg.blocks[id].preds.iter().copied().chain(cfg.callers(id))
    })
}

/// Reaching definitions. The lattice is sets of positions in `writes`, which are joined by union.
struct ReachingStores<'a> {
    graph: &'a SlotGraph<'a>,
    /// Sorted, so those of one slot lie together.
    writes: &'a [SlotWrite],
}

impl ReachingStores<'_> {
    fn writes_of(&self, slots: &Range<usize>) -> Range<usize> {
        let count_below = |slot| self.writes.partition_point(|write| write.slot < slot);
        count_below(slots.start)..count_below(slots.end)
    }

    /// Takes the writes that reach the start of a block to its end. `at_reload` is told of each
    /// reload, by its position among the spills, and of the writes that reach it.
    fn step_through(
        &self,
        block: BlockId,
        reaching: &mut FixedBitSet,
        mut at_reload: impl FnMut(usize, &FixedBitSet),
    ) {
        let SlotGraph { cfg, spills, .. } = *self.graph;
        let insts = cfg.blocks[block].insts;
        let first = spills.partition_point(|spill| spill.at < insts.start);
        for (position, spill) in (first..).zip(stack::accesses_in(spills, insts)) {
            if spill.kind == SpillKind::Reload {
                at_reload(position, reaching);
                continue;
            }
            if self.graph.overwrites(spill) {
                reaching.remove_range(self.writes_of(&spill.slots));
            }
            for slot in spill.slots.clone() {
                let store = position;
                if let Ok(write) = self.writes.binary_search(&SlotWrite { slot, store }) {
                    reaching.insert(write);
                }
            }
        }
    }
}

impl Dataflow for ReachingStores<'_> {
    type State = FixedBitSet;
    const DIRECTION: Direction = Direction::Forward;

    fn initial(&self, _: BlockId) -> FixedBitSet {
        FixedBitSet::with_capacity(self.writes.len())
    }

    fn transfer(&mut self, block: BlockId, reaching: &mut FixedBitSet) {
        self.step_through(block, reaching, |_, _| {});
    }

    fn dependents(&self, _: &Cfg, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.graph.succs[block].iter().copied()
    }

    fn join(&mut self, _: Edge, output: &FixedBitSet, input: &mut FixedBitSet) -> bool {
        let grows = !output.is_subset(input);
        input.union_with(output);
        grows
    }
}
