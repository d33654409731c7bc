//! Walks from an instruction to the writers and the readers of one value, nearest first.

use rustc_hash::FxHashSet;

use super::spills::stack::SpillKind;
use crate::analysis::dataflow::Direction;
use crate::analysis::facts::Facts;
use crate::analysis::flow::paths::Paths;
use crate::model::{BlockId, Effect, InstId, Reg};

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

/// Distances count blocks.
fn search_backward(
    facts: &Facts,
    from: InstId,
    place: Location,
    wanted: Wanted,
    mut steps: usize,
) -> Writers {
    let mut writers = Writers::default();
    let mut listed = FxHashSet::default();
    let mut paths = Paths::from(facts, from, Direction::Backward, ());
    'paths: while let Some(mut path) = paths.pop() {
        for at in path.insts.iter().rev() {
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
            if facts.kernel.insts[at].guard.is_none() {
                continue 'paths;
            }
        }
        if path.block == BlockId::FIRST || facts.cfg.blocks[path.block].interproc_preds.is_empty() {
            writers.from_entry = true;
        }
        path.distance += 1;
        paths.go_on(&path);
    }
    writers
}

fn search_forward(facts: &Facts, from: InstId, place: Location, wanted: Wanted) -> Vec<InstId> {
    let mut readers = Vec::new();
    let mut listed = FxHashSet::default();
    let mut paths = Paths::from(facts, from, Direction::Forward, ());
    'paths: while let Some(mut path) = paths.pop() {
        for at in path.insts {
            if place.is_read(facts, at) && listed.insert(at) {
                readers.push(at);
                if wanted == Wanted::Nearest {
                    return readers;
                }
            }
            if place.is_written(facts, at) && facts.kernel.insts[at].guard.is_none() {
                continue 'paths;
            }
        }
        path.distance += 1;
        paths.go_on_where(&path, |next| place.may_be_live_in(facts, next));
    }
    readers
}
