//! Spill stores and reloads: the compiler's marks where it left any, or else inferred from the stack slots.

pub mod links;
pub mod slot_liveness;
pub mod slots;
pub mod stack;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use index_vec::{IndexVec, index_vec};

use self::links::SlotGraph;
use self::stack::Stack;
pub use self::stack::{Slot, Spill, SpillKind};
use crate::analysis::flow::cfg::Cfg;
use crate::model::{BlockId, IdRange, InstId, Kernel};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpillBytes {
    pub stores: u32,
    pub reloads: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Spills {
    /// In address order.
    pub all: Vec<Spill>,
    /// Every slot that is accessed by a fixed address, whether it holds a spill or not.
    pub slots: Vec<Slot>,
    pub is_inferred: bool,
    /// How many slots are live at each instruction; empty where the stack is not used.
    live_counts: IndexVec<InstId, u16>,
    /// The slots that are live at the end of each block; empty likewise.
    live_out: IndexVec<BlockId, FixedBitSet>,
    /// For each of `all`. Worked out on first use, since `summary` never asks.
    partners: OnceLock<Vec<Vec<InstId>>>,
}

/// A slot that is live at some instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveSlot {
    /// A position in `Spills::slots`.
    pub slot: usize,
    pub last_store: Option<InstId>,
    pub next_reload: Option<InstId>,
}

impl Spills {
    pub fn of(kernel: &Kernel, cfg: &Cfg) -> Spills {
        let Some(mut stack) = Stack::of(kernel, cfg) else {
            return Spills::default();
        };
        let is_inferred = !kernel.resources.marks_spills;
        // ptxas may mark only some of a kernel's spills. With no array in the frame, the rest are spills too.
        let has_mark = stack
            .accesses
            .iter()
            .any(|access| kernel.insts[access.at].spill_mark);
        let holds_spill = if is_inferred || (has_mark && stack.highest_array_start.is_none()) {
            slots::inferred(kernel, cfg, &stack)
        } else {
            slots::callee_saves(kernel, &stack)
        };
        stack.accesses.retain(|access| {
            kernel.insts[access.at].spill_mark
                || holds_spill.contains_any_in_range(access.slots.clone())
        });
        let live_out = slot_liveness::solve(kernel, cfg, &stack);
        Spills {
            live_counts: live_counts(kernel, cfg, &stack.accesses, &live_out),
            live_out,
            all: stack.accesses,
            slots: stack.slots,
            is_inferred,
            partners: OnceLock::new(),
        }
    }

    /// For each of `all`, the reloads of a store or the stores that a reload can see. Nearest first.
    pub fn partners(&self, kernel: &Kernel, cfg: &Cfg) -> &[Vec<InstId>] {
        if self.all.is_empty() {
            return &[];
        }
        let link = || SlotGraph::new(kernel, cfg, &self.all, &self.slots).partners();
        self.partners.get_or_init(link)
    }

    pub fn at(&self, at: InstId) -> Option<&Spill> {
        stack::access_at(&self.all, at)
    }

    /// The bytes of the stores and of the reloads. As in `ptxas -v`, each instruction counts once
    /// however often it runs, and those in the compiler's own routines do not count.
    pub fn bytes(&self, kernel: &Kernel) -> SpillBytes {
        // The label of a routine starts with `$`, unlike that of a branch target.
        let mut routines = BTreeMap::new();
        for (&at, label) in &kernel.labels {
            if label.starts_with('$') {
                routines.insert(at, label);
            }
        }
        let mut bytes = SpillBytes {
            stores: 0,
            reloads: 0,
        };
        for spill in &self.all {
            let routine = routines.range(..=spill.at).next_back();
            if routine.is_some_and(|(_, label)| label.starts_with("$__internal")) {
                continue;
            }
            match spill.kind {
                SpillKind::Store => bytes.stores += spill.bytes,
                SpillKind::Reload => bytes.reloads += spill.bytes,
            }
        }
        bytes
    }

    /// How many slots are live just before an instruction or just after it, whichever is more.
    pub fn live_count(&self, at: InstId) -> u16 {
        self.live_counts.get(at).copied().unwrap_or(0)
    }

    /// The most slots that are live at once.
    pub fn peak(&self) -> u16 {
        self.live_counts.iter().copied().max().unwrap_or(0)
    }

    /// The slots that are live before an instruction and those that it stores.
    pub fn live_slots(&self, kernel: &Kernel, cfg: &Cfg, at: InstId) -> Vec<LiveSlot> {
        let Some(live_out) = self.live_out.get(cfg.block_of(at)) else {
            return Vec::new();
        };
        let mut live = live_out.clone();
        let rest_of_block = IdRange::new(at, cfg.block_around(at).insts.end);
        for spill in stack::accesses_in(&self.all, rest_of_block).iter().rev() {
            slot_liveness::step_back(kernel, spill, &mut live);
        }
        if let Some(spill) = self.at(at) {
            live.insert_range(spill.slots.clone());
        }
        let slots: Vec<usize> = live.ones().collect();
        let graph = SlotGraph::new(kernel, cfg, &self.all, &self.slots);
        let last_stores = graph.last_stores(at, &slots);
        let next_reloads = graph.next_reloads(at, &slots);
        let describe = |position: usize| LiveSlot {
            slot: slots[position],
            last_store: last_stores[position],
            next_reload: next_reloads[position],
        };
        (0..slots.len()).map(describe).collect()
    }
}

/// For each instruction, what `Spills::live_count` gives.
fn live_counts(
    kernel: &Kernel,
    cfg: &Cfg,
    spills: &[Spill],
    live_out: &IndexVec<BlockId, FixedBitSet>,
) -> IndexVec<InstId, u16> {
    let count = |live: &FixedBitSet| u16::try_from(live.count_ones(..)).unwrap_or(u16::MAX);
    let mut counts = index_vec![0; kernel.insts.len()];
    for (id, block) in cfg.blocks.iter_enumerated() {
        let in_block = stack::accesses_in(spills, block.insts);
        let mut live = live_out[id].clone();
        let mut after = count(&live);
        for at in block.insts.iter().rev() {
            let mut before = after;
            if let Some(spill) = stack::access_at(in_block, at) {
                slot_liveness::step_back(kernel, spill, &mut live);
                before = count(&live);
            }
            counts[at] = before.max(after);
            after = before;
        }
    }
    counts
}
