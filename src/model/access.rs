//! The registers that an instruction reads and writes, and the hazards between two such accesses.

use std::ops::Range;

use super::operand::OperandId;
use super::reg::Reg;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Read,
    /// Read as the predicate that decides whether the instruction runs.
    Guard,
    Write,
}

/// Consecutive registers that one operand, printed or implicit, reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub first: Reg,
    pub count: u8,
    pub role: Role,
    /// The operand that names the registers; `None` where they are implicit.
    pub operand: Option<OperandId>,
    /// The operand collector's slot, for a source that passes through the reuse cache.
    pub slot: Option<u8>,
    pub reuse: bool,
    /// A carry out or in.
    pub carry: bool,
    /// The encoding has no field for this source, and reads the result's register in its place.
    pub tied_to_result: bool,
}

impl Access {
    pub fn implicit(first: Reg, count: u8, role: Role) -> Access {
        Access {
            first,
            count,
            role,
            operand: None,
            slot: None,
            reuse: false,
            carry: false,
            tied_to_result: false,
        }
    }

    pub fn named_by(operand: OperandId, first: Reg, count: u8, role: Role) -> Access {
        Access {
            operand: Some(operand),
            ..Access::implicit(first, count, role)
        }
    }

    pub fn regs(&self) -> impl Iterator<Item = Reg> + Clone + use<> {
        self.first.run(self.count)
    }

    fn indices(&self) -> Range<usize> {
        self.first.index()..self.first.index() + usize::from(self.count)
    }

    pub fn covers(&self, reg: Reg) -> bool {
        self.indices().contains(&reg.index())
    }

    pub fn overlaps(&self, other: &Access) -> bool {
        let ours = self.indices();
        let theirs = other.indices();
        ours.start.max(theirs.start) < ours.end.min(theirs.end)
    }
}

/// Why two accesses to one register must keep their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hazard {
    ReadAfterWrite,
    WriteAfterRead,
    WriteAfterWrite,
}

impl Hazard {
    pub const ALL: [Hazard; 3] = [
        Hazard::ReadAfterWrite,
        Hazard::WriteAfterRead,
        Hazard::WriteAfterWrite,
    ];

    pub fn between(earlier: &Access, later: &Access) -> Option<Hazard> {
        if !earlier.overlaps(later) {
            return None;
        }
        match (earlier.role, later.role) {
            (Role::Write, Role::Write) => Some(Hazard::WriteAfterWrite),
            (Role::Write, _) => Some(Hazard::ReadAfterWrite),
            (_, Role::Write) => Some(Hazard::WriteAfterRead),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Hazard::ReadAfterWrite => "read after write",
            Hazard::WriteAfterRead => "write after read",
            Hazard::WriteAfterWrite => "write after write",
        }
    }
}
