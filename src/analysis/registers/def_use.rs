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
                facts.dependences.may_touch(at, reg) && facts.kernel.insts[at].reads_reg(reg)
            }
            Location::Slot(slot) => is_spill(facts, at, slot, SpillKind::Reload),
        }
    }

    pub fn is_written(self, facts: &Facts, at: InstId) -> bool {
        match self {
            Location::Reg(reg) => {
                facts.dependences.may_touch(at, reg) && facts.kernel.insts[at].writes_reg(reg)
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
pub struct Found {
    /// Nearest first, by the blocks between.
    pub insts: Vec<InstId>,
    /// Some path from the entry has no write that is sure to happen.
    pub from_entry: bool,
    /// The search ran out of steps, so there may be more.
    pub is_cut_short: bool,
}

/// The instructions whose write can be what a place holds just before `at`.
pub fn writers(facts: &Facts, at: InstId, place: Location) -> Vec<InstId> {
    search(facts, at, place, Wanted::Writers, usize::MAX).insts
}

pub fn nearest_writer(facts: &Facts, at: InstId, place: Location) -> Option<InstId> {
    let mut found = search(facts, at, place, Wanted::NearestWriter, usize::MAX);
    found.insts.pop()
}

/// The instructions that can read what a place holds just after `at`.
pub fn readers(facts: &Facts, at: InstId, place: Location) -> Vec<InstId> {
    search(facts, at, place, Wanted::Readers, usize::MAX).insts
}

pub fn nearest_reader(facts: &Facts, at: InstId, place: Location) -> Option<InstId> {
    let mut found = search(facts, at, place, Wanted::NearestReader, usize::MAX);
    found.insts.pop()
}

#[derive(Clone, Copy)]
pub enum Wanted {
    Writers,
    NearestWriter,
    Readers,
    NearestReader,
}

/// It looks at no more than `steps` instructions.
pub fn search(
    facts: &Facts,
    from: InstId,
    place: Location,
    wanted: Wanted,
    mut steps: usize,
) -> Found {
    let direction = match wanted {
        Wanted::Writers | Wanted::NearestWriter => Direction::Backward,
        Wanted::Readers | Wanted::NearestReader => Direction::Forward,
    };
    let is_backward = direction == Direction::Backward;
    let mut found = Found::default();
    let mut listed = FxHashSet::default();
    let mut paths = Paths::from(facts, from, direction, ());
    'paths: while let Some(mut path) = paths.pop() {
        let mut insts = path.insts.iter();
        while let Some(at) = direction.next_of(&mut insts) {
            if steps == 0 {
                found.is_cut_short = true;
                return found;
            }
            steps -= 1;
            let is_written = place.is_written(facts, at);
            let is_sought = if is_backward {
                is_written
            } else {
                place.is_read(facts, at)
            };
            if is_sought && listed.insert(at) {
                found.insts.push(at);
                if matches!(wanted, Wanted::NearestWriter | Wanted::NearestReader) {
                    return found;
                }
            }
            if is_written && facts.kernel.insts[at].guard.is_none() {
                continue 'paths;
            }
        }
        let preds = &facts.cfg.blocks[path.block].interproc_preds;
        found.from_entry |= is_backward && (path.block == BlockId::FIRST || preds.is_empty());
        path.distance += 1;
        paths.go_on_where(&path, |next| {
            is_backward || place.may_be_live_in(facts, next)
        });
    }
    found
}
