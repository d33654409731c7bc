//! How many cycles must lie between two instructions. The hardware does not check these distances.

use super::latencies::Latencies;
use super::latency_table::{Distance, Key};
use crate::model::{Access, Counter, Hazard, Inst, Reg, RegFile, Role, Target, TimingClass, Unit};

/// A barrier is not raised until this long after its setter issues.
const BARRIER_SETUP: u8 = 2;
/// ptxas takes a call to overwrite the registers that were just read, and leaves this much for that.
const BEFORE_CALL: u8 = 2;
/// No table asks for more than these, and a dependence that none covers is taken to need as much.
pub const LONGEST_AFTER_MMA: u8 = 33;
pub const LONGEST_AFTER_OTHERS: u8 = 16;

/// What ties a later instruction to an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Register(Hazard, Reg),
    /// The earlier sets it, and the later waits on it.
    Barrier(Counter),
}

impl Target {
    /// `None` for a chip that is not in the tables, and for AMD's.
    pub fn latencies(self) -> Option<&'static Latencies> {
        if self.is_amd() {
            return None;
        }
        Some(self.chip().design?.latencies())
    }
}

impl Latencies {
    /// No distance after an instruction of this unit is longer.
    pub fn longest_after(unit: Unit) -> u8 {
        if unit == Unit::Tensor {
            LONGEST_AFTER_MMA
        } else {
            LONGEST_AFTER_OTHERS
        }
    }

    /// No minimum after this instruction is longer.
    pub fn longest_minimum_after(&self, inst: &Inst) -> u8 {
        let longest_for = |access: &Access, reg: Reg| {
            let class = class_of(inst, access, reg);
            let of = |hazard| self.longest_minima[Key::row(reg.file(), hazard, class)];
            match access.role {
                Role::Write => of(Hazard::ReadAfterWrite).max(of(Hazard::WriteAfterWrite)),
                Role::Read | Role::Guard => of(Hazard::WriteAfterRead),
            }
        };
        let mut longest = BARRIER_SETUP;
        for access in &inst.accesses {
            longest = longest.max(longest_for(access, access.first));
            // Only the halves of a wide multiply's pair can differ in class.
            if inst.timing == TimingClass::Wide && access.count == 2 {
                longest = longest.max(longest_for(access, access.first.plus(1)));
            }
        }
        longest
    }

    /// Cycles after `earlier` at which `later` is safe; 0 where they have nothing to do with each other.
    pub fn enough(&self, earlier: &Inst, later: &Inst) -> u8 {
        let mut enough = 0;
        if later.flow.has_call_opcode {
            enough = BEFORE_CALL;
        }
        self.for_each_distance(earlier, later, |_, distance| {
            enough = enough.max(distance.enough);
        });
        enough
    }

    /// Visits each barrier and each register that ties two instructions.
    pub fn for_each_distance(
        &self,
        earlier: &Inst,
        later: &Inst,
        mut visit: impl FnMut(Cause, Distance),
    ) {
        for wait in &later.scoreboard.waits {
            if earlier.scoreboard.signalled().contains(wait.counter) {
                let distance = Distance {
                    // A DEPBAR looks at the counter later than the control codes do.
                    minimum: if wait.is_operand { 0 } else { BARRIER_SETUP },
                    enough: BARRIER_SETUP,
                };
                visit(Cause::Barrier(wait.counter), distance);
            }
        }
        for (hazard, ours, theirs) in earlier.hazards(later) {
            for reg in ours.regs().filter(|&reg| theirs.covers(reg)) {
                let key = Key {
                    file: reg.file(),
                    hazard,
                    earlier: class_of(earlier, ours, reg),
                    later: class_of(later, theirs, reg),
                };
                let mut distance = self.look_up(key, earlier);
                if stands_for_other_code(earlier, ours) || stands_for_other_code(later, theirs) {
                    distance.minimum = 0;
                }
                visit(Cause::Register(hazard, reg), distance);
            }
        }
    }

    fn look_up(&self, key: Key, earlier: &Inst) -> Distance {
        match self.table.get(key) {
            Some(cell) if earlier.guard.is_some() => cell.guarded,
            Some(cell) => cell.plain,
            // The hardware tracks convergence barriers itself.
            None if key.file == RegFile::Convergence => Distance {
                minimum: 0,
                enough: 1,
            },
            None => Distance {
                minimum: 0,
                enough: Latencies::longest_after(earlier.unit),
            },
        }
    }
}

/// The class that times one register of an instruction.
fn class_of(inst: &Inst, access: &Access, reg: Reg) -> TimingClass {
    let tests_condition_code = reg == Reg::CC && access.role == Role::Read && !access.carry;
    if access.role == Role::Guard || tests_condition_code {
        return TimingClass::Guard;
    }
    if inst.timing != TimingClass::Wide || reg.file() != RegFile::General {
        return inst.timing;
    }
    match (access.count, access.role) {
        (2, _) if reg == access.first => TimingClass::WideLo,
        // The one result of `IMAD.HI` is a high half too.
        (2, _) | (_, Role::Write) => TimingClass::WideHi,
        _ => TimingClass::Wide,
    }
}

/// Whether an access is what a call or a return does on behalf of the code at its other end.
fn stands_for_other_code(inst: &Inst, access: &Access) -> bool {
    inst.unit == Unit::Control && access.operand.is_none()
}
