//! One operand of an operation in flight, and the instructions that would race with it.

use super::branch_facts::Possible;
use super::cover::Cover;
use crate::model::{Access, Guard, Hazard, Inst, InstId, Role};

/// One operand that an operation has yet to write or to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pending {
    pub op: InstId,
    pub access: Access,
    pub cover: Cover,
    /// The operation's guard, while its predicate is unchanged.
    pub guard: Option<Guard>,
    /// A guard that holds wherever that one does.
    pub implied_guard: Option<Guard>,
    /// What scalar registers may hold at the start of the block, on the paths where it is in flight.
    pub scalars: Possible,
    /// It was in flight when the current subroutine was called.
    pub from_caller: bool,
}

impl Pending {
    /// Whether both wait for the same event on the same registers.
    pub fn is_same_operand(&self, other: &Pending) -> bool {
        self.access.first == other.access.first
            && self.access.count == other.access.count
            && self.cover.event == other.cover.event
    }

    /// Whether this is pending wherever `other` is, so that `other` can reveal no further race.
    pub fn outlasts(&self, other: &Pending) -> bool {
        self.is_same_operand(other)
            && self.cover.outlasts(&other.cover)
            && (self.guard.is_none() || self.guard == other.guard)
            && (self.implied_guard.is_none() || self.implied_guard == other.implied_guard)
            && self.scalars.includes(other.scalars)
            && (!self.from_caller || other.from_caller)
    }

    /// Whether the operation ran in none of the lanes that pass `guard`.
    pub fn is_ruled_out_by(&self, guard: Guard) -> bool {
        self.guard.is_some_and(|own| own.excludes(guard))
            || self
                .implied_guard
                .is_some_and(|implied| implied.excludes(guard))
    }

    /// How `inst` would race with this operand. Of several hazards, a read after write comes first.
    pub fn race(&self, inst: &Inst) -> Option<Hazard> {
        let races = inst
            .accesses
            .iter()
            .filter_map(|access| self.race_with(inst, access));
        races.min()
    }

    fn race_with(&self, inst: &Inst, access: &Access) -> Option<Hazard> {
        let hazard = Hazard::between(&self.access, access)?;
        // A guard is read at issue, and in every lane.
        if access.role == Role::Guard {
            return Some(hazard);
        }
        let shares_no_lane = match (self.guard, inst.guard) {
            (_, Some(Guard::Never)) => true,
            (Some(ours), Some(theirs)) => ours.excludes(theirs),
            _ => false,
        };
        let board = &inst.scoreboard;
        let queues_behind = self
            .cover
            .queue
            .keeps_order_with(board.queue(self.cover.event))
            && !board.overtakes;
        // A queue writes in order, and an accumulator that is written again is forwarded inside it.
        let is_ordered =
            queues_behind && (hazard != Hazard::ReadAfterWrite || inst.accumulates(access));
        if shares_no_lane || is_ordered {
            None
        } else {
            Some(hazard)
        }
    }
}
