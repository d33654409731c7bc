//! How far an instruction can move within its block, and what stops it.

use crate::analysis::Analysis;
use crate::analysis::schedule::swaps::window::{self, Dependence, Reach, Retiming};
use crate::model::{IdRange, InstId};

/// An instruction that another cannot pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blocker {
    pub at: InstId,
    pub why: Obstruction,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstruction {
    Dependence(Dependence),
    Retiming(Retiming),
}

impl Blocker {
    fn of(moving: InstId, why: Obstruction) -> Blocker {
        let (first, second) = match &why {
            Obstruction::Dependence(it) => (it.earlier, it.later),
            Obstruction::Retiming(it) => (it.first, it.second),
        };
        let at = if first == moving { second } else { first };
        Blocker { at, why }
    }
}

/// How far an instruction can move in one direction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Room {
    /// How many instructions it can pass.
    pub places: usize,
    /// How many it could pass with other control codes.
    pub places_if_retimed: usize,
    /// `None` where only the edge of the block stops it.
    pub blocker: Option<Blocker>,
}

impl Room {
    fn of(moving: InstId, reach: Reach) -> Room {
        let retiming = reach.retiming.map(Obstruction::Retiming);
        let why = retiming.or(reach.dependence.map(Obstruction::Dependence));
        let blocker = why.map(|why| Blocker::of(moving, why));
        Room {
            places: reach.places,
            places_if_retimed: reach.places_if_retimed,
            blocker,
        }
    }

    pub fn blocker_at(&self) -> Option<InstId> {
        self.blocker.as_ref().map(|blocker| blocker.at)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Movement {
    /// The positions that the instruction can take, its own among them.
    pub window: IdRange<InstId>,
    pub up: Room,
    pub down: Room,
    /// False where the timing cannot be judged, so that only dependences count.
    pub is_timed: bool,
}

impl Movement {
    pub fn of(analysis: &Analysis, at: InstId) -> Movement {
        let window = window::window(analysis, at);
        Movement {
            window: window.span,
            up: Room::of(at, window.up),
            down: Room::of(at, window.down),
            is_timed: window.is_timed,
        }
    }
}

/// How far a compiler, which sets the control codes afresh, could lift an instruction.
pub fn room_above(analysis: &Analysis, at: InstId) -> Room {
    let dependence = window::blocker_above(analysis, at);
    let blocker = dependence.map(|it| Blocker::of(at, Obstruction::Dependence(it)));
    let highest = match &blocker {
        Some(blocker) => blocker.at + 1,
        None => analysis.cfg.block_around(at).insts.start,
    };
    let places = IdRange::new(highest, at).len();
    Room {
        places,
        places_if_retimed: places,
        blocker,
    }
}

/// Whether two different instructions lie in one block, and neither depends directly on the other.
pub fn are_independent(analysis: &Analysis, one: InstId, other: InstId) -> bool {
    one != other
        && analysis.cfg.block_of(one) == analysis.cfg.block_of(other)
        && analysis.independent(one, other)
}
