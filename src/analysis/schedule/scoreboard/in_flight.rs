//! The operations that may be in flight at one point, and how one instruction changes them.

use super::branch_facts::Possible;
use super::cover::Cover;
use super::pending::Pending;
use crate::model::{
    Access, Copied, Counter, CounterSet, Effect, Event, Guard, Hazard, Inst, InstId, Queue, Reg,
    RegFile, RegSet, Role, Scoreboard, Space, Unit,
};

/// An instruction touches a register that an operation in flight is not done with.
#[derive(Clone, Copy, Debug)]
pub struct Race {
    pub hazard: Hazard,
    pub with: Pending,
}

/// `predicate` is true only in lanes that pass `guard`, since it was cleared in all the others.
#[derive(Clone, Copy, Debug)]
struct Implication {
    predicate: Reg,
    guard: Guard,
}

#[derive(Clone, Debug, Default)]
pub struct InFlight {
    /// None of these outlasts another as it is added, which bounds their number.
    operands: Vec<Pending>,
    /// Holds every register of `operands`, to pass most instructions at a glance.
    regs: RegSet,
    /// Counters that may be above zero.
    pub outstanding: CounterSet,
    /// Counters that code out of view may have raised.
    pub outstanding_unseen: CounterSet,
    /// These last only to the end of a block.
    implications: Vec<Implication>,
}

impl InFlight {
    /// The state after code that is not in view.
    pub fn out_of_view() -> InFlight {
        InFlight {
            outstanding_unseen: CounterSet::ALL,
            ..InFlight::default()
        }
    }

    /// Turns the state before an instruction into the state after it, and gives the instruction's races.
    /// An operand that has raced is forgotten, so that one missing wait is reported once.
    /// `max_age` is that of `Cover::age`.
    pub fn step(&mut self, at: InstId, inst: &Inst, max_age: u8) -> Vec<Race> {
        let board = &inst.scoreboard;
        if !board.is_known && inst.unit == Unit::Unknown {
            // It may wait for anything, and signal anything.
            *self = InFlight::out_of_view();
            return Vec::new();
        }
        if !board.is_known {
            self.forget_barriers();
        }
        self.wait(board);
        if inst.flow.calls_unseen_code() {
            // What the callee waits for is not known.
            self.forget_operands();
        }
        let races = self.take_races(inst);
        self.signal(board, max_age);
        self.add_operands(at, inst);
        if !board.is_known {
            self.forget_barriers();
        }
        if board.drains.is_some() {
            self.retain(|pending| !pending.cover.is_drained_by(board));
        }
        for write in inst.writes() {
            if write.first.file().is_predicate() {
                self.write_predicate(inst, write);
            }
        }
        if inst.drains() {
            self.forget_operands();
        }
        races
    }

    /// The operands that an instruction's waits would end, if it issued here.
    pub fn waited_out_by(&self, board: &Scoreboard) -> impl Iterator<Item = Pending> {
        let operands = self.operands.iter().copied();
        operands.filter(|it| it.cover.ended_by(board).is_some() || it.cover.is_drained_by(board))
    }

    /// Adds what may be in flight on another path. Tells whether anything changed.
    pub fn join(&mut self, other: &InFlight) -> bool {
        let outstanding = self.outstanding | other.outstanding;
        let outstanding_unseen = self.outstanding_unseen | other.outstanding_unseen;
        let mut changed =
            outstanding != self.outstanding || outstanding_unseen != self.outstanding_unseen;
        self.outstanding = outstanding;
        self.outstanding_unseen = outstanding_unseen;
        for &pending in &other.operands {
            changed |= self.add(pending);
        }
        changed
    }

    /// Keeps only what is in flight in the lanes that pass `guard`.
    pub fn assume(&mut self, guard: Guard) {
        self.retain(|pending| !pending.is_ruled_out_by(guard));
    }

    /// Updates what each operand's paths tell of scalar registers, and drops those with no path left.
    pub fn follow_scalars(&mut self, update: impl Fn(Possible) -> Option<Possible>) {
        self.retain(|pending| update(pending.scalars).is_some());
        for pending in &mut self.operands {
            pending.scalars = update(pending.scalars).unwrap_or(pending.scalars);
        }
    }

    /// Notes that all that is in flight now comes from a caller.
    pub fn enter_subroutine(&mut self) {
        for pending in &mut self.operands {
            pending.from_caller = true;
        }
    }

    /// Keeps, of what came from any caller, only what was in flight at the call being returned to.
    pub fn return_to(&mut self, at_call: &InFlight) {
        self.retain(|pending| {
            !pending.from_caller
                || at_call
                    .operands
                    .iter()
                    .any(|old| old.is_same_operand(pending))
        });
        for pending in &mut self.operands {
            // If the code that is returned to issued it, it is that code's own again.
            if at_call
                .operands
                .iter()
                .any(|old| old.is_same_operand(pending) && !old.from_caller)
            {
                pending.from_caller = false;
            }
        }
    }

    pub fn operand_count(&self) -> usize {
        self.operands.len()
    }

    /// Treats what is in flight as if code out of view had issued it.
    pub fn lose_sight(&mut self) {
        self.forget_operands();
        self.outstanding_unseen |= self.outstanding;
    }

    pub fn forget_operands(&mut self) {
        self.operands.clear();
        self.regs = RegSet::EMPTY;
    }

    /// With no control codes, an instruction may set any barrier and wait on any. Only warpgroup
    /// MMAs can still be followed.
    fn forget_barriers(&mut self) {
        self.retain(|pending| pending.cover.queue == Queue::WARPGROUP);
        self.outstanding = self.outstanding & CounterSet::from_iter([Counter::WARPGROUP]);
        self.outstanding_unseen = CounterSet::ALL;
    }

    /// Ends the operations that an instruction's waits cover.
    fn wait(&mut self, board: &Scoreboard) {
        if board.waits.is_empty() {
            return;
        }
        for wait in &board.waits {
            if wait.allowed == 0 {
                self.outstanding.remove(wait.counter);
                self.outstanding_unseen.remove(wait.counter);
            }
        }
        self.retain(|pending| pending.cover.ended_by(board).is_none());
    }

    /// Removes the operands that an instruction races with.
    fn take_races(&mut self, inst: &Inst) -> Vec<Race> {
        let mut races = Vec::new();
        if self.may_touch(inst) {
            self.retain(|pending| match pending.race(inst) {
                Some(hazard) => {
                    races.push(Race {
                        hazard,
                        with: *pending,
                    });
                    false
                }
                None => true,
            });
        }
        races
    }

    /// Raises the counters that an instruction signals.
    fn signal(&mut self, board: &Scoreboard, max_age: u8) {
        if board.signals.is_empty() {
            return;
        }
        self.outstanding |= board.signalled();
        for pending in &mut self.operands {
            pending.cover.age(board, max_age);
        }
        if board.counter_limit.is_some() {
            self.retain(|pending| !pending.cover.is_pushed_out_by(board));
        }
    }

    /// Puts the operands of an operation of variable latency in flight.
    fn add_operands(&mut self, op: InstId, inst: &Inst) {
        if inst.scoreboard.ends_in.is_none() || inst.guard == Some(Guard::Never) {
            return;
        }
        let mut implications = self.implications.iter();
        let implied_guard = implications
            .find(|known| inst.guard == Some(Guard::If(known.predicate, true)))
            .map(|known| known.guard);
        let covers = [Event::SourcesRead, Event::Done].map(|it| Cover::of(&inst.scoreboard, it));
        for &access in &inst.accesses {
            if let Some(cover) = event_that_frees(inst, &access).and_then(|it| covers[it as usize])
            {
                self.add(Pending {
                    op,
                    access,
                    cover,
                    guard: inst.guard,
                    implied_guard,
                    scalars: Possible::ANYTHING,
                    from_caller: false,
                });
            }
        }
    }

    /// Drops what was known through the old value of a predicate, and notes what the new one implies.
    fn write_predicate(&mut self, inst: &Inst, write: &Access) {
        let is_stale =
            |guard: Guard| matches!(guard, Guard::If(predicate, _) if write.covers(predicate));
        for pending in &mut self.operands {
            if pending.guard.is_some_and(is_stale) {
                pending.guard = None;
            }
            if pending.implied_guard.is_some_and(is_stale) {
                pending.implied_guard = None;
            }
        }
        self.implications.retain(|known| {
            let may_set_other_lanes =
                write.covers(known.predicate) && inst.guard != Some(known.guard);
            !is_stale(known.guard) && !may_set_other_lanes
        });
        // After `@P0` clears P1, P1 can be true only where P0 is false.
        if inst.copies == Some(Copied::Immediate(0))
            && let Some(Guard::If(predicate, value)) = inst.guard
            && !inst.writes_reg(predicate)
        {
            self.implications.push(Implication {
                predicate: write.first,
                guard: Guard::If(predicate, !value),
            });
        }
    }

    /// Adds an operand unless a known one outlasts it, and tells whether it did.
    fn add(&mut self, mut new: Pending) -> bool {
        if self.regs.contains(new.access.first) {
            if self.operands.iter().any(|known| known.outlasts(&new)) {
                return false;
            }
            // Keeping each path's scalars apart would double the operands at every branch.
            for known in &self.operands {
                if known.is_same_operand(&new) && known.cover == new.cover {
                    new.scalars = new.scalars.either(known.scalars);
                }
            }
            self.operands.retain(|known| !new.outlasts(known));
        }
        self.regs.extend(new.access.regs());
        self.operands.push(new);
        true
    }

    /// False only if an instruction touches none of the operands.
    fn may_touch(&self, inst: &Inst) -> bool {
        let is_in_flight = |access: &Access| access.regs().any(|reg| self.regs.contains(reg));
        !self.operands.is_empty() && inst.accesses.iter().any(is_in_flight)
    }

    fn retain(&mut self, keep: impl FnMut(&Pending) -> bool) {
        let old_count = self.operands.len();
        self.operands.retain(keep);
        if self.operands.len() < old_count {
            self.regs = RegSet::EMPTY;
            for pending in &self.operands {
                self.regs.extend(pending.access.regs());
            }
        }
    }
}

/// The event after which an operation is done with an operand; `None` where that needs no wait.
fn event_that_frees(inst: &Inst, access: &Access) -> Option<Event> {
    let file = access.first.file();
    match access.role {
        // This predicate tells which space the address lay in, which is known once the address is read.
        Role::Write if inst.effect == Effect::Atomic(Space::Generic) && file.is_predicate() => {
            Some(Event::SourcesRead)
        }
        // The hardware orders the writes of convergence barriers.
        Role::Write if file == RegFile::Convergence => None,
        Role::Write => Some(Event::Done),
        Role::Read if file == RegFile::General => Some(Event::SourcesRead),
        Role::Read if file == RegFile::Uniform && reads_uniform_registers_late(inst) => {
            Some(Event::SourcesRead)
        }
        // Predicates and other uniform registers are read at issue.
        Role::Read | Role::Guard => None,
    }
}

/// A bulk copy or an MMA on tensor memory does. Its read barrier can be for nothing else.
fn reads_uniform_registers_late(inst: &Inst) -> bool {
    let mut signals = inst.scoreboard.signals.iter();
    signals.any(|signal| signal.event == Event::SourcesRead)
        && inst
            .reads()
            .all(|read| read.first.file() != RegFile::General)
}
