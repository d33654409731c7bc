//! Walks from an instruction to the writers and the readers of one value.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::stack::SpillKind;
use crate::analysis::facts::Facts;
use crate::analysis::flow::cfg::{Cfg, Edges};
use crate::model::{BlockId, Effect, IdRange, InstId, Reg};

/// A place that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Reg(Reg),
    /// A position in `Spills::slots`.
    Slot(usize),
}

impl From<Reg> for Location {
    fn from(reg: Reg) -> Location {
        Location::Reg(reg)
    }
}

impl Location {
    pub fn reg(self) -> Option<Reg> {
        match self {
            Location::Reg(reg) => Some(reg),
            Location::Slot(_) => None,
        }
    }

    pub fn is_read(self, facts: &Facts, at: InstId) -> bool {
        match self {
            Location::Reg(reg) => {
                facts.liveness.may_touch(at, reg) && facts.kernel.insts[at].reads_reg(reg)
            }
            Location::Slot(slot) => is_spill(facts, at, slot, SpillKind::Reload),
        }
    }

    pub fn is_written(self, facts: &Facts, at: InstId) -> bool {
        match self {
            Location::Reg(reg) => {
                facts.liveness.may_touch(at, reg) && facts.kernel.insts[at].writes_reg(reg)
            }
            Location::Slot(slot) => is_spill(facts, at, slot, SpillKind::Store),
        }
    }

    /// False only if nothing reads the value that the place holds at the start of a block.
    fn may_be_live_in(self, facts: &Facts, block: BlockId) -> bool {
        match self {
            Location::Reg(reg) => facts.liveness.live_in[block].contains(reg),
            Location::Slot(_) => true,
        }
    }
}

fn is_spill(facts: &Facts, at: InstId, slot: usize, kind: SpillKind) -> bool {
    // Most instructions touch no memory, which is quicker to see than to look them up.
    if facts.kernel.insts[at].effect == Effect::None {
        return false;
    }
    facts
        .spills
        .at(at)
        .is_some_and(|spill| spill.kind == kind && spill.slots.contains(&slot))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Writers {
    /// Nearest first.
    pub insts: Vec<InstId>,
    /// Some path from the entry has no write that is sure to happen.
    pub from_entry: bool,
    /// The search ran out of steps, so there may be more.
    pub is_cut_short: bool,
}

/// The instructions whose write can be what a place holds just before `at`.
pub fn writers(facts: &Facts, at: InstId, place: Location) -> Writers {
    search_backward(facts, at, place, Wanted::All, usize::MAX)
}

pub fn nearest_writer(facts: &Facts, at: InstId, place: Location) -> Option<InstId> {
    nearest_writer_within(facts, at, place, usize::MAX)
        .insts
        .pop()
}

/// One writer at most, from a search that looks at no more than `steps` instructions.
pub fn nearest_writer_within(facts: &Facts, at: InstId, place: Location, steps: usize) -> Writers {
    search_backward(facts, at, place, Wanted::Nearest, steps)
}

/// The instructions that can read what a place holds just after `at`, nearest first.
pub fn readers(facts: &Facts, at: InstId, place: Location) -> Vec<InstId> {
    search_forward(facts, at, place, Wanted::All)
}

pub fn nearest_reader(facts: &Facts, at: InstId, place: Location) -> Option<InstId> {
    search_forward(facts, at, place, Wanted::Nearest).pop()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Nearest,
    All,
}

/// Instructions of one block that a search has yet to look at.
struct Visit {
    block: BlockId,
    insts: IdRange<InstId>,
    /// The call that the search entered a subroutine through, so that it leaves the same way.
    /// Only the innermost is kept, which bounds the search under recursion.
    call: Option<BlockId>,
}

impl Visit {
    /// The blocks that can run next. A subroutine can have thousands of callers and is visited once
    /// for each, so a visit that knows its call looks at none of the others.
    fn succs(&self, cfg: &Cfg) -> Edges {
        let block = &cfg.blocks[self.block];
        let Some(call) = self.call.filter(|_| !block.returns_from.is_empty()) else {
            return block.interproc_succs.clone();
        };
        let mut succs = block.succs.clone();
        succs.extend(cfg.block_after(call).filter(|&next| block.returns_to(next)));
        succs
    }

    /// The blocks that can run just before, likewise.
    fn preds(&self, cfg: &Cfg) -> Edges {
        let block = &cfg.blocks[self.block];
        let is_call = |&pred: &BlockId| cfg.blocks[pred].callee.is_some();
        let is_return_point = block.preds.iter().any(is_call);
        let Some(call) = self.call.filter(|_| !is_return_point) else {
            return block.interproc_preds.clone();
        };
        let mut preds = block.preds.clone();
        if cfg.blocks[call].callee == Some(self.block) {
            preds.push(call);
            preds.sort_unstable();
        }
        preds
    }
}

/// The queue of a breadth-first search, which takes each block once for each call that leads into it.
struct Frontier<'a> {
    cfg: &'a Cfg,
    queue: VecDeque<Visit>,
    seen_outside_calls: FixedBitSet,
    /// Pairs of a block and a call.
    seen_in_calls: FxHashSet<(BlockId, BlockId)>,
}

impl<'a> Frontier<'a> {
    /// Starts with a part of a block. The whole of it is still to be seen, if a loop leads back there.
    fn new(cfg: &'a Cfg, block: BlockId, insts: IdRange<InstId>) -> Frontier<'a> {
        Frontier {
            cfg,
            queue: VecDeque::from([Visit {
                block,
                insts,
                call: None,
            }]),
            seen_outside_calls: FixedBitSet::with_capacity(cfg.blocks.len()),
            seen_in_calls: FxHashSet::default(),
        }
    }

    fn push(&mut self, block: BlockId, call: Option<BlockId>) {
        let is_new = match call {
            Some(call) => self.seen_in_calls.insert((block, call)),
            None => !self.seen_outside_calls.put(block.index()),
        };
        if is_new {
            let insts = self.cfg.blocks[block].insts;
            self.queue.push_back(Visit { block, insts, call });
        }
    }
}

fn search_backward(
    facts: &Facts,
    from: InstId,
    place: Location,
    wanted: Wanted,
    mut steps: usize,
) -> Writers {
    let Facts { kernel, cfg, .. } = facts;
    let mut writers = Writers::default();
    let mut listed = FxHashSet::default();
    let above = IdRange::new(cfg.block_around(from).insts.start, from);
    let mut frontier = Frontier::new(cfg, cfg.block_of(from), above);
    'visits: while let Some(visit) = frontier.queue.pop_front() {
        for at in visit.insts.iter().rev() {
            if steps == 0 {
                writers.is_cut_short = true;
                return writers;
            }
            steps -= 1;
            if !place.is_written(facts, at) {
                continue;
            }
            if listed.insert(at) {
                writers.insts.push(at);
            }
            if wanted == Wanted::Nearest {
                return writers;
            }
            if kernel.insts[at].guard.is_none() {
                continue 'visits;
            }
        }
        if visit.block == BlockId::FIRST || cfg.blocks[visit.block].interproc_preds.is_empty() {
            writers.from_entry = true;
        }
        for pred in visit.preds(cfg) {
            if cfg.blocks[pred].callee == Some(visit.block) {
                // Out of a subroutine through its entry, and only to the call that led into it.
                if visit.call.is_none_or(|call| call == pred) {
                    frontier.push(pred, None);
                }
            } else if cfg.blocks[pred].returns_to(visit.block) {
                // Into a subroutine through its return. The call is the block just above.
                frontier.push(pred, visit.block.previous());
            } else {
                frontier.push(pred, visit.call);
            }
        }
    }
    writers
}

fn search_forward(facts: &Facts, from: InstId, place: Location, wanted: Wanted) -> Vec<InstId> {
    let Facts { kernel, cfg, .. } = facts;
    let mut readers = Vec::new();
    let mut listed = FxHashSet::default();
    let below = IdRange::new(from + 1, cfg.block_around(from).insts.end);
    let mut frontier = Frontier::new(cfg, cfg.block_of(from), below);
    'visits: while let Some(visit) = frontier.queue.pop_front() {
        for at in visit.insts {
            if place.is_read(facts, at) && listed.insert(at) {
                readers.push(at);
                if wanted == Wanted::Nearest {
                    return readers;
                }
            }
            if place.is_written(facts, at) && kernel.insts[at].guard.is_none() {
                continue 'visits;
            }
        }
        let block = &cfg.blocks[visit.block];
        for succ in visit.succs(cfg) {
            if !place.may_be_live_in(facts, succ) {
                continue;
            }
            if block.returns_to(succ) {
                frontier.push(succ, None);
            } else if block.callee == Some(succ) {
                frontier.push(succ, Some(visit.block));
            } else {
                frontier.push(succ, visit.call);
            }
        }
    }
    readers
}
