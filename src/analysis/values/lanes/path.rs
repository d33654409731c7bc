//! The lanes that have taken one path through the code, with the values that they hold.

use rustc_hash::FxHashMap;

use super::basis::Basis;
use super::masks::Region;
use super::value::Value;
use crate::model::{BlockId, LaneSet, Reg, RegSet};

/// More open branches than this are remembered only by what their conditions rest on.
const MOST_FORKS: usize = 24;

/// Each branch copies the known values, so past this many, no more of the stack is followed.
const MOST_VALUES: usize = 512;

/// Something that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Reg(Reg),
    /// A word of the thread's stack, by its address.
    Stack(u32),
    /// The same, where the compiler keeps a spill. No store through an index or a pointer can reach it.
    Spill(u32),
}

impl Location {
    pub fn reg(self) -> Option<Reg> {
        match self {
            Location::Reg(reg) => Some(reg),
            Location::Stack(_) | Location::Spill(_) => None,
        }
    }
}

/// One side of a branch that has not reconverged yet.
#[derive(Clone, Copy, Debug)]
pub struct Fork {
    pub branch: BlockId,
    /// The block that this side goes to; `None` where it returns.
    pub side: Option<BlockId>,
    /// Where its sides meet again; `None` where they never do.
    pub ends_at: Option<BlockId>,
    /// Those of its condition.
    pub basis: Basis,
    pub pattern: Basis,
}

impl Fork {
    fn is_same_side(&self, other: &Fork) -> bool {
        self.branch == other.branch && self.side == other.side
    }
}

#[derive(Clone, Debug)]
pub struct Path {
    /// The lanes of a whole warp or wave.
    pub width: usize,
    pub lanes: LaneSet,
    /// How many branches it has left by a side that no lane takes with these samples. Another
    /// warp, block or launch may, so that side is evaluated too, with all the lanes.
    pub detours: u32,
    /// Groups of its lanes have named different masks, so each votes and reduces on its own.
    pub is_split: bool,
    forks: Vec<Fork>,
    /// On AMD, from the outermost.
    pub(super) regions: Vec<Region>,
    /// The patterns of the conditions that have thinned its lanes for good.
    lasting: Basis,
    /// What is not here is unknown.
    pub values: FxHashMap<Location, Value>,
}

impl Path {
    pub fn new(width: usize, lanes: LaneSet) -> Path {
        Path {
            width,
            regions: Vec::new(),
            lanes,
            detours: 0,
            is_split: false,
            forks: Vec::new(),
            lasting: Basis::empty(),
            values: FxHashMap::default(),
        }
    }

    #[inline]
    pub fn get(&self, place: Location) -> &Value {
        const UNKNOWN: &Value = &Value::UNKNOWN;
        self.values.get(&place).unwrap_or(UNKNOWN)
    }

    pub fn set(&mut self, place: Location, value: Value) {
        let has_room = place.reg().is_some() || self.values.len() < MOST_VALUES;
        if value.is_known() && has_room {
            self.values.insert(place, value);
        } else {
            self.values.remove(&place);
        }
    }

    pub fn keep_only(&mut self, live: &RegSet) {
        let is_kept = |reg: Reg| live.contains(reg) || reg.is_exec();
        self.values.retain(|it, _| it.reg().is_none_or(is_kept));
    }

    /// After a store that may have hit any variable on the stack.
    pub fn forget_stack(&mut self) {
        self.values
            .retain(|place, _| !matches!(place, Location::Stack(_)));
    }

    /// What it rests on which lanes are here.
    pub fn lane_basis(&self) -> Basis {
        let regions = self.regions.iter();
        regions.fold(self.basis_of_branches(), |basis, it| basis | it.basis)
    }

    /// The same without AMD's masks.
    pub fn basis_of_branches(&self) -> Basis {
        let forks = self.forks.iter();
        forks.fold(self.lasting, |basis, it| basis | it.pattern)
    }

    /// How many times it has gone on where no lane does with these samples.
    pub fn assumptions(&self) -> u32 {
        self.detours + self.regions.iter().filter(|it| it.is_empty).count() as u32
    }

    /// Keeps the lanes in which a predicate has this value, or all of them if none has.
    pub fn narrow(&mut self, predicate: &Value, holds: bool, fork: Fork) {
        let passing = passing_lanes(self.lanes, predicate, holds);
        let mut fork = fork;
        if passing == 0 {
            self.detours += 1;
            self.assume_lanes_are_on();
            fork.pattern = pattern_on_detour(fork.pattern);
        } else {
            self.lanes = passing;
        }
        self.open(fork);
    }

    pub fn open(&mut self, fork: Fork) {
        if let Some(earlier) = self.forks.iter_mut().find(|it| it.is_same_side(&fork)) {
            earlier.basis |= fork.basis;
            earlier.pattern |= fork.pattern;
            return;
        }
        if self.forks.len() == MOST_FORKS {
            self.lasting |= self.forks.remove(0).pattern;
        }
        self.forks.push(fork);
    }

    /// Closes the branches that reconverge at a block.
    pub fn arrive_at(&mut self, block: BlockId) {
        self.forks.retain(|fork| fork.ends_at != Some(block));
    }

    /// Joins another path that leads to the same block.
    pub fn merge(&mut self, mut other: Path) {
        if other.detours < self.detours {
            std::mem::swap(self, &mut other);
        }
        // The conditions that tell the two paths apart decide which value a lane has.
        let mut basis = Basis::empty();
        let mut pattern = Basis::empty();
        for (ours, theirs) in [(&self.forks, &other.forks), (&other.forks, &self.forks)] {
            for fork in ours {
                if !theirs.iter().any(|it| it.is_same_side(fork)) {
                    basis |= fork.basis;
                    pattern |= fork.pattern;
                }
            }
        }
        let is_as_real = other.detours == self.detours;
        let joining = if is_as_real {
            other.lanes & !self.lanes
        } else {
            // A detour's own uncertainty is no part of the path that was really taken.
            if !basis.contains(Basis::DATA) {
                pattern -= Basis::DATA;
            }
            0
        };
        let is_ours = Value::true_in(!joining, self.width, basis, pattern);
        self.values.retain(|&place, ours| {
            let theirs = other.get(place);
            if ours != theirs || ours.basis.contains(Basis::DATA) {
                *ours = Value::select(&is_ours, ours, theirs);
            }
            ours.is_known()
        });
        self.lanes |= joining;
        self.is_split |= other.is_split;
        if is_as_real {
            self.lasting |= other.lasting;
            self.merge_regions(&other.regions);
            for fork in other.forks {
                self.open(fork);
            }
        }
    }
}

/// The lanes that may have this value of a predicate. Where it rests on data, all of them may.
pub fn passing_lanes(lanes: LaneSet, predicate: &Value, holds: bool) -> LaneSet {
    if predicate.basis.contains(Basis::DATA) {
        lanes
    } else if holds {
        lanes & predicate.true_lanes()
    } else {
        lanes & !predicate.true_lanes()
    }
}

/// No sample passes `if (i == n)`, and it would be wrong to let all lanes pass in its place.
pub fn pattern_on_detour(pattern: Basis) -> Basis {
    if pattern.contains(Basis::EQUALITY) {
        pattern | Basis::DATA
    } else {
        pattern
    }
}
