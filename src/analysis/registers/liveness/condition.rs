//! Conditions on the predicates, as truth tables.

use crate::model::{Guard, Reg, RegFile};

/// How many predicates each of the two predicate files has.
const PREDICATES: usize = 7;

/// A truth table over the predicates of one file, with a bit for each of its 128 rows.
/// Row `r` is the case in which each predicate `p` has the value of bit `p` of `r`.
type TruthTable = u128;

/// For each predicate, the rows in which it is true.
const ROWS_WHERE_TRUE: [TruthTable; PREDICATES] = [
    0xaaaa_aaaa_aaaa_aaaa_aaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc_cccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0_f0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00_ff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000_ffff_0000_ffff_0000,
    0xffff_ffff_0000_0000_ffff_ffff_0000_0000,
    0xffff_ffff_ffff_ffff_0000_0000_0000_0000,
];

/// A truth table over the lane predicates and one over the uniform predicates; both must hold.
/// That is exact for any condition within one file, and errs towards true across the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    lane: TruthTable,
    uniform: TruthTable,
}

/// What a guard does to an instruction in one lane. A branch that runs is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Runs,
    Skipped,
}

impl Condition {
    pub const TRUE: Condition = Condition {
        lane: TruthTable::MAX,
        uniform: TruthTable::MAX,
    };
    pub const FALSE: Condition = Condition {
        lane: 0,
        uniform: 0,
    };

    /// The condition under which an instruction with this guard has this outcome.
    pub fn of(guard: Option<Guard>, outcome: Outcome) -> Condition {
        match (guard, outcome) {
            (Some(Guard::If(predicate, value)), Outcome::Runs) => {
                Condition::equals(predicate, value)
            }
            (Some(Guard::If(predicate, value)), Outcome::Skipped) => {
                Condition::equals(predicate, !value)
            }
            (None, Outcome::Runs) | (Some(Guard::Never), Outcome::Skipped) => Condition::TRUE,
            (None, Outcome::Skipped) | (Some(Guard::Never), Outcome::Runs) => Condition::FALSE,
        }
    }

    /// The condition that a predicate has a value.
    fn equals(predicate: Reg, value: bool) -> Condition {
        let rows = ROWS_WHERE_TRUE[usize::from(predicate.number())];
        let mut condition = Condition::TRUE;
        *condition.table_of(predicate) = if value { rows } else { !rows };
        condition
    }

    fn table_of(&mut self, predicate: Reg) -> &mut TruthTable {
        if predicate.file() == RegFile::UniformPredicate {
            &mut self.uniform
        } else {
            &mut self.lane
        }
    }

    pub fn and(self, other: Condition) -> Condition {
        let lane = self.lane & other.lane;
        let uniform = self.uniform & other.uniform;
        if lane == 0 || uniform == 0 {
            Condition::FALSE
        } else {
            Condition { lane, uniform }
        }
    }

    pub fn or(self, other: Condition) -> Condition {
        Condition {
            lane: self.lane | other.lane,
            uniform: self.uniform | other.uniform,
        }
    }

    /// The condition that is true wherever some value of the predicate makes this one true.
    pub fn forget(mut self, predicate: Reg) -> Condition {
        let rows_where_true = ROWS_WHERE_TRUE[usize::from(predicate.number())];
        // Two rows that differ only in this predicate lie this far apart.
        let distance = 1 << predicate.number();
        let table = self.table_of(predicate);
        let when_true = *table & rows_where_true;
        let when_false = *table & !rows_where_true;
        *table |= (when_true >> distance) | (when_false << distance);
        self
    }
}

/// Stands for a condition in a `ConditionList`.
pub type Entry = u16;
pub const NEVER: Entry = 0;
pub const ALWAYS: Entry = 1;
/// This and the later entries stand for the list's own conditions.
const FIRST_DISTINCT: Entry = 2;

#[derive(Clone, Debug, Default)]
pub struct ConditionList {
    /// It may also hold some that are no longer in the list.
    distinct: Vec<Condition>,
    pub entries: Vec<Entry>,
}

impl ConditionList {
    pub fn meaning(&self, entry: Entry) -> Condition {
        match entry {
            NEVER => Condition::FALSE,
            ALWAYS => Condition::TRUE,
            _ => self.distinct[usize::from(entry - FIRST_DISTINCT)],
        }
    }

    /// Every entry is lower.
    pub fn entry_limit(&self) -> usize {
        usize::from(FIRST_DISTINCT) + self.distinct.len()
    }

    pub fn insert(&mut self, position: usize, condition: Condition) {
        /// So many conditions beyond two for each entry may pile up before they are dropped.
        const MOST_SPARE: usize = 8;
        if self.distinct.len() > 2 * self.entries.len() + MOST_SPARE {
            let old = std::mem::take(self);
            let renewed = old
                .entries
                .iter()
                .map(|&it| self.entry_for(old.meaning(it)));
            self.entries = renewed.collect();
        }
        let entry = self.entry_for(condition);
        self.entries.insert(position, entry);
    }

    pub fn remove(&mut self, position: usize) -> Condition {
        let entry = self.entries.remove(position);
        let condition = self.meaning(entry);
        if self.entries.is_empty() {
            self.distinct.clear();
        }
        condition
    }

    pub fn rewrite(&mut self, change: impl Fn(Condition) -> Condition) {
        for condition in &mut self.distinct {
            *condition = change(*condition);
        }
    }

    /// False only if none is plainly true or plainly false.
    pub fn may_have_plain(&self) -> bool {
        self.distinct.contains(&Condition::TRUE) || self.distinct.contains(&Condition::FALSE)
    }

    pub fn entry_for(&mut self, condition: Condition) -> Entry {
        match condition {
            Condition::FALSE => NEVER,
            Condition::TRUE => ALWAYS,
            _ => {
                let known = self.distinct.iter().rposition(|&it| it == condition);
                let position = known.unwrap_or(self.distinct.len());
                self.distinct.extend(known.is_none().then_some(condition));
                FIRST_DISTINCT + position as Entry
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_number_of_a_row_spells_out_the_predicates() {
        for (predicate, rows) in ROWS_WHERE_TRUE.into_iter().enumerate() {
            for row in 0..TruthTable::BITS {
                assert_eq!((rows >> row) & 1 == 1, (row >> predicate) & 1 == 1);
            }
        }
    }
}
