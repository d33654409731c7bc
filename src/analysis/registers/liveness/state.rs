//! The registers that are live at one point, and how one instruction changes them.

use super::condition::{Condition, Outcome};
use super::guards::GuardedSet;
use crate::model::{Inst, RegSet, Role};

/// The lattice of liveness. It starts empty, and a join takes the union of the sets and the
/// disjunction of each register's conditions.
#[derive(Clone, Debug, Default)]
pub struct LiveState {
    /// What some path reads before an unguarded write.
    pub live: RegSet,
    /// What some path reads before any write. These are needed whatever the guards say.
    pub surely_needed: RegSet,
    /// For each register that has a guarded write somewhere, the condition under which it will be read.
    pub needed_if: GuardedSet,
}

impl LiveState {
    /// The state in which every register will be read.
    pub fn everything(guarded_regs: RegSet) -> LiveState {
        LiveState {
            live: RegSet::ALL,
            surely_needed: RegSet::ALL,
            needed_if: GuardedSet::always(guarded_regs),
        }
    }

    /// Adds what a path that is taken when `case` holds goes on to read. Tells whether anything changed.
    pub fn join(&mut self, other: &LiveState, case: Condition) -> bool {
        self.live.grow(&other.live)
            | self.surely_needed.grow(&other.surely_needed)
            | self.needed_if.add_under(&other.needed_if, case)
    }

    /// Turns the state after `inst` into the state before it. Conditions are kept only for
    /// `guarded_regs`, the registers with a guarded write: any other is needed wherever it is live.
    pub fn step_back(&mut self, inst: &Inst, guarded_regs: &RegSet) {
        let runs = Condition::of(inst.guard, Outcome::Runs);
        let skipped = Condition::of(inst.guard, Outcome::Skipped);
        for write in inst.writes() {
            let is_predicate = write.first.file().is_predicate();
            for reg in write.regs() {
                // Lanes whose guard is false keep the old value, so a guarded write ends no range.
                if inst.guard.is_none() {
                    self.live.remove(reg);
                }
                self.surely_needed.remove(reg);
                if is_predicate {
                    // Where the write runs, a later test of the predicate says nothing of its old value.
                    self.needed_if.rewrite(|after| {
                        let if_written = after.forget(reg).and(runs);
                        let if_kept = after.and(skipped);
                        if_written.or(if_kept)
                    });
                }
                if guarded_regs.contains(reg) {
                    self.needed_if.restrict(reg, skipped);
                }
            }
        }
        for read in inst.reads() {
            // The guard itself is read in every lane.
            let when = if read.role == Role::Guard {
                Condition::TRUE
            } else {
                runs
            };
            for reg in read.regs() {
                self.live.insert(reg);
                self.surely_needed.insert(reg);
                if guarded_regs.contains(reg) {
                    self.needed_if.add(reg, when);
                }
            }
        }
    }
}
