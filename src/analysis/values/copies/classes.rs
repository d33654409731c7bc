//! Equivalence classes of registers: those of one class are known to hold the same value.

use crate::model::{Access, Copied, Guard, Inst, Reg, RegSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Member {
    reg: Reg,
    /// A class is named by its constant, or else by its lowest register. So equal classes compare equal.
    class: Copied,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Classes {
    /// Sorted by register. A register that is alone in its class, with no constant, is not listed.
    members: Vec<Member>,
}

impl Classes {
    /// The registers that hold a value.
    pub fn holders(&self, value: Copied) -> RegSet {
        let mut holders: RegSet = self.regs_in(self.class_of(value)).collect();
        if let Copied::Reg(reg) = value {
            holders.insert(reg);
        }
        holders
    }

    pub fn holds(&self, reg: Reg, value: Copied) -> bool {
        self.class_of(Copied::Reg(reg)) == self.class_of(value)
    }

    /// Turns the classes before an instruction into those after it.
    /// `assumed` is a guard that holds in all the lanes that these classes speak of.
    pub fn step(&mut self, inst: &Inst, assumed: Option<Guard>) {
        if let (Some(guard), Some(assumed)) = (inst.guard, assumed)
            && guard.excludes(assumed)
        {
            return;
        }
        match inst.copies {
            Some(source) if !overlaps_its_source(inst) => {
                let runs_in_all_lanes = inst.guard.is_none() || inst.guard == assumed;
                for (reg, index) in inst.writes().flat_map(Access::regs).zip(0..) {
                    let part = source.part(index);
                    if self.holds(reg, part) {
                        continue;
                    }
                    self.forget(reg);
                    if runs_in_all_lanes {
                        self.add(reg, part);
                    }
                }
            }
            _ => {
                for write in inst.writes() {
                    for reg in write.regs() {
                        self.forget(reg);
                    }
                }
            }
        }
    }

    /// Takes some registers out of their classes.
    pub fn forget_all(&mut self, regs: &RegSet) {
        while let Some(member) = self.members.iter().find(|member| regs.contains(member.reg)) {
            self.forget(member.reg);
        }
    }

    /// What holds in both: two registers stay together if they share a class here and in `other`.
    pub fn meet(&self, other: &Classes) -> Classes {
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        struct InBoth {
            ours: Copied,
            theirs: Copied,
            reg: Reg,
        }

        let mut in_both = Vec::new();
        for member in &self.members {
            if let Ok(position) = other.position(member.reg) {
                let theirs = other.members[position].class;
                in_both.push(InBoth {
                    ours: member.class,
                    theirs,
                    reg: member.reg,
                });
            }
        }
        in_both.sort_unstable();

        let mut members = Vec::new();
        for together in in_both.chunk_by(|a, b| a.ours == b.ours && a.theirs == b.theirs) {
            let lowest = together[0];
            let class = if lowest.ours == lowest.theirs && is_constant(lowest.ours) {
                lowest.ours
            } else if together.len() > 1 {
                Copied::Reg(lowest.reg)
            } else {
                continue;
            };
            for &InBoth { reg, .. } in together {
                members.push(Member { reg, class });
            }
        }
        members.sort_unstable_by_key(|member| member.reg);
        Classes { members }
    }

    /// Where a register is listed, or else where it would be.
    fn position(&self, reg: Reg) -> Result<usize, usize> {
        self.members.binary_search_by_key(&reg, |member| member.reg)
    }

    fn class_of(&self, value: Copied) -> Copied {
        if let Copied::Reg(reg) = value
            && let Ok(position) = self.position(reg)
        {
            return self.members[position].class;
        }
        value
    }

    /// The listed registers of a class, lowest first.
    fn regs_in(&self, class: Copied) -> impl Iterator<Item = Reg> {
        let members = self
            .members
            .iter()
            .filter(move |member| member.class == class);
        members.map(|member| member.reg)
    }

    /// Takes a register out of its class.
    fn forget(&mut self, reg: Reg) {
        if let Ok(position) = self.position(reg) {
            let member = self.members.remove(position);
            self.rename(member.class);
        }
    }

    /// Puts a register that is in no class into that of `source`.
    fn add(&mut self, reg: Reg, source: Copied) {
        let class = self.class_of(source);
        self.list(reg, class);
        if let Copied::Reg(source) = source {
            self.list(source, class);
        }
        self.rename(class);
        debug_assert!(self.members.is_sorted_by(|a, b| a.reg < b.reg));
    }

    fn list(&mut self, reg: Reg, class: Copied) {
        if let Err(position) = self.position(reg) {
            self.members.insert(position, Member { reg, class });
        }
    }

    /// After its members have changed, names a class by its lowest register again, or dissolves it.
    fn rename(&mut self, class: Copied) {
        if is_constant(class) {
            return;
        }
        let Some(lowest) = self.regs_in(class).next() else {
            return;
        };
        let is_alone = self.regs_in(class).nth(1).is_none();
        if is_alone {
            self.members.retain(|member| member.reg != lowest);
            return;
        }
        for member in &mut self.members {
            if member.class == class {
                member.class = Copied::Reg(lowest);
            }
        }
    }
}

fn is_constant(value: Copied) -> bool {
    !matches!(value, Copied::Reg(_))
}

/// Whether a wide copy writes part of its own source. Followed register by register, it would seem
/// to read what it has just written.
fn overlaps_its_source(copy: &Inst) -> bool {
    let overlaps =
        |write: &Access| write.count > 1 && copy.reads().any(|read| write.overlaps(read));
    matches!(copy.copies, Some(Copied::Reg(_))) && copy.writes().any(overlaps)
}
