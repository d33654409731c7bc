//! Sets of registers in which each member holds only under a condition on the predicates.

use super::condition::{ALWAYS, Condition, ConditionList, Entry, NEVER};
use crate::model::{Reg, RegSet};

/// A condition for every register, which says when the register is a member.
#[derive(Clone, Debug, Default)]
pub struct GuardedSet {
    always: RegSet,
    /// The registers whose condition is neither plainly true nor plainly false.
    sometimes: RegSet,
    /// The condition of each of those, in their order.
    conditions: ConditionList,
}

impl GuardedSet {
    pub fn always(regs: RegSet) -> GuardedSet {
        GuardedSet {
            always: regs,
            ..GuardedSet::default()
        }
    }

    /// The registers that are members under any condition.
    pub fn possible(&self) -> RegSet {
        self.always | self.sometimes
    }

    /// The two sets of which that is the union.
    pub fn parts(&self) -> [&RegSet; 2] {
        [&self.always, &self.sometimes]
    }

    /// Makes a register a member when `condition` holds, as well as when it was one before.
    pub fn add(&mut self, reg: Reg, condition: Condition) {
        if !self.always.contains(reg) {
            self.update(reg, |old| old.or(condition));
        }
    }

    /// Keeps a register as a member only when `condition` holds.
    pub fn restrict(&mut self, reg: Reg, condition: Condition) {
        self.update(reg, |old| old.and(condition));
    }

    /// Changes the condition of one register.
    fn update(&mut self, reg: Reg, change: impl FnOnce(Condition) -> Condition) {
        let old = if self.sometimes.contains(reg) {
            self.sometimes.remove(reg);
            self.conditions.remove(self.sometimes.count_below(reg))
        } else if self.always.contains(reg) {
            self.always.remove(reg);
            Condition::TRUE
        } else {
            Condition::FALSE
        };
        match change(old) {
            Condition::TRUE => self.always.insert(reg),
            Condition::FALSE => {}
            new => {
                self.conditions.insert(self.sometimes.count_below(reg), new);
                self.sometimes.insert(reg);
            }
        }
    }

    /// Changes every condition. The change must leave "always" and "never" as they are.
    pub fn rewrite(&mut self, change: impl Fn(Condition) -> Condition) {
        self.conditions.rewrite(change);
        if self.conditions.may_have_plain() {
            self.rebuild(RegSet::ALL);
        }
    }

    /// Drops the members that are not in `kept`.
    pub fn retain(&mut self, kept: RegSet) {
        self.always &= kept;
        self.rebuild(kept);
    }

    /// Keeps in `sometimes` only the registers in `kept` whose condition is not plain.
    fn rebuild(&mut self, kept: RegSet) {
        let regs = std::mem::take(&mut self.sometimes);
        let conditions = std::mem::take(&mut self.conditions);
        for (reg, &old) in regs.iter().zip(&conditions.entries) {
            if kept.contains(reg) {
                let entry = self.conditions.entry_for(conditions.meaning(old));
                self.push(reg, entry);
            }
        }
    }

    /// Takes a register that is no member yet, and comes after all of `sometimes`.
    fn push(&mut self, reg: Reg, entry: Entry) {
        match entry {
            ALWAYS => self.always.insert(reg),
            NEVER => {}
            _ => {
                self.sometimes.insert(reg);
                self.conditions.entries.push(entry);
            }
        }
    }

    /// Adds the members of `other` for the case that `case` holds. Tells whether anything changed.
    pub fn add_under(&mut self, other: &GuardedSet, case: Condition) -> bool {
        // Mostly, `other` adds no condition, and ends none.
        if case == Condition::TRUE
            && other.sometimes.is_empty()
            && (other.always & self.sometimes).is_empty()
        {
            return self.always.grow(&other.always);
        }
        let mut joined = GuardedSet::always(self.always);
        if case == Condition::TRUE {
            joined.always |= other.always;
        }
        let (mut ours, mut theirs) = (Entries::of(self), Entries::of(other));
        let undecided = (other.always - joined.always) | self.sometimes | other.sometimes;
        joined.conditions.entries.reserve(undecided.len());
        let mut has_changed = joined.always != self.always;
        // Many registers share a few conditions, so each pair of those is joined once.
        let row = other.conditions.entry_limit();
        let mut results: Vec<Option<Entry>> = vec![None; self.conditions.entry_limit() * row];
        for reg in undecided.iter() {
            let (our, their) = (ours.next(reg), theirs.next(reg));
            let result = &mut results[usize::from(our) * row + usize::from(their)];
            let entry = *result.get_or_insert_with(|| {
                let old = self.conditions.meaning(our);
                let new = old.or(other.conditions.meaning(their).and(case));
                has_changed |= new != old;
                joined.conditions.entry_for(new)
            });
            joined.push(reg, entry);
        }
        *self = joined;
        has_changed
    }
}

/// Reads the conditions of a set, for registers in ascending order. None of `sometimes` may be skipped.
struct Entries<'a> {
    set: &'a GuardedSet,
    position: usize,
}

impl<'a> Entries<'a> {
    fn of(set: &'a GuardedSet) -> Entries<'a> {
        Entries { set, position: 0 }
    }

    fn next(&mut self, reg: Reg) -> Entry {
        if self.set.sometimes.contains(reg) {
            self.position += 1;
            self.set.conditions.entries[self.position - 1]
        } else if self.set.always.contains(reg) {
            ALWAYS
        } else {
            NEVER
        }
    }
}
