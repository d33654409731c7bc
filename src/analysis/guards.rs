//! Sets of registers in which each member holds only under a condition on the predicates.

use crate::model::{Guard, Reg, RegFile, RegSet};

/// For each of a file's seven predicates, the rows of a truth table in which it is true.
const ROWS_WITH: [u128; 7] = {
    let mut rows = [0; 7];
    let mut index = 0;
    while index < 7 * 128 {
        let (predicate, row) = (index / 128, index % 128);
        rows[predicate] |= ((row >> predicate & 1) as u128) << row;
        index += 1;
    }
    rows
};

/// A truth table over the lane predicates and one over the uniform predicates; both must hold.
/// That is exact for any condition within one file, and errs towards true across the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition([u128; 2]);

fn place(predicate: Reg) -> (usize, usize) {
    (usize::from(predicate.file() == RegFile::UniformPredicate), predicate.number().into())
}

impl Condition {
    pub const TRUE: Condition = Condition([u128::MAX; 2]);
    pub const FALSE: Condition = Condition([0; 2]);

    /// That an instruction with this guard runs or, with `runs` false, does not.
    pub fn of(guard: Option<Guard>, runs: bool) -> Condition {
        match guard {
            Some(Guard::If(predicate, value)) => {
                let (file, number) = place(predicate);
                let mut condition = Condition::TRUE;
                condition.0[file] = if value == runs { ROWS_WITH[number] } else { !ROWS_WITH[number] };
                condition
            }
            _ if guard.is_none() == runs => Condition::TRUE,
            _ => Condition::FALSE,
        }
    }

    pub fn and(self, other: Condition) -> Condition {
        let tables = [self.0[0] & other.0[0], self.0[1] & other.0[1]];
        if tables.contains(&0) { Condition::FALSE } else { Condition(tables) }
    }

    pub fn or(self, other: Condition) -> Condition {
        Condition([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }

    /// True wherever some value of the predicate makes it true.
    pub fn forget(mut self, predicate: Reg) -> Condition {
        let (file, number) = place(predicate);
        let (table, distance) = (self.0[file], 1 << number);
        let either = (table & ROWS_WITH[number]) >> distance | table & !ROWS_WITH[number];
        self.0[file] = either | either << distance;
        self
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GuardedSet {
    always: RegSet,
    /// Sorted by register. No condition here is plainly true or false.
    sometimes: Vec<(Reg, Condition)>,
}

impl GuardedSet {
    pub fn always(regs: RegSet) -> GuardedSet {
        GuardedSet { always: regs, sometimes: Vec::new() }
    }

    /// The registers that are members under any condition.
    pub fn possible(&self) -> RegSet {
        let mut regs = self.always;
        regs.extend(self.sometimes.iter().map(|&(reg, _)| reg));
        regs
    }

    pub fn update(&mut self, reg: Reg, change: impl FnOnce(Condition) -> Condition) {
        let found = self.sometimes.binary_search_by_key(&reg, |&(member, _)| member);
        let condition = change(match found {
            Ok(at) => self.sometimes[at].1,
            Err(_) if self.always.contains(reg) => Condition::TRUE,
            Err(_) => Condition::FALSE,
        });
        self.always.remove(reg);
        if condition == Condition::TRUE {
            self.always.insert(reg);
        }
        match (found, condition == Condition::TRUE || condition == Condition::FALSE) {
            (Ok(at), true) => drop(self.sometimes.remove(at)),
            (Ok(at), false) => self.sometimes[at].1 = condition,
            (Err(at), false) => self.sometimes.insert(at, (reg, condition)),
            (Err(_), true) => {}
        }
    }

    /// Changes every condition. The change must leave "always" and "never" as they are.
    pub fn rewrite(&mut self, change: impl Fn(Condition) -> Condition) {
        self.sometimes.retain_mut(|(reg, condition)| {
            *condition = change(*condition);
            if *condition == Condition::TRUE {
                self.always.insert(*reg);
            }
            *condition != Condition::TRUE && *condition != Condition::FALSE
        });
    }

    pub fn retain(&mut self, regs: RegSet) {
        self.always &= regs;
        self.sometimes.retain(|&(reg, _)| regs.contains(reg));
    }

    /// Adds the members of `other` for the case that `case` holds.
    pub fn add_under(&mut self, other: &GuardedSet, case: Condition) {
        if case == Condition::TRUE {
            self.always |= other.always;
            self.sometimes.retain(|&(reg, _)| !other.always.contains(reg));
        }
        let plain = (other.always - self.always).iter().map(|reg| (reg, Condition::TRUE));
        for (reg, condition) in plain.chain(other.sometimes.iter().copied()) {
            self.update(reg, |known| known.or(condition.and(case)));
        }
    }
}
