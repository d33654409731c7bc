//! A list of conditions that stores each different one once.
//!
//! A condition takes 32 bytes, and a kernel keeps one for each guarded register in each block.
//! Most of a block's are equal.

use super::condition::Condition;

#[derive(Clone, Debug, Default)]
pub struct ConditionList {
    /// It may also hold some that are no longer in the list.
    distinct: Vec<Condition>,
    /// For each entry of the list, its position in `distinct`.
    entries: Vec<u16>,
}

impl ConditionList {
    pub fn with_capacity(entries: usize) -> ConditionList {
        ConditionList {
            distinct: Vec::new(),
            entries: Vec::with_capacity(entries),
        }
    }

    pub fn get(&self, position: usize) -> Condition {
        self.distinct[usize::from(self.entries[position])]
    }

    pub fn push(&mut self, condition: Condition) {
        let entry = self.entry_for(condition);
        self.entries.push(entry);
    }

    pub fn insert(&mut self, position: usize, condition: Condition) {
        /// So many conditions beyond two for each entry may pile up before they are dropped.
        const MOST_SPARE: usize = 8;
        if self.distinct.len() > 2 * self.entries.len() + MOST_SPARE {
            let old = std::mem::take(self);
            for earlier in 0..old.entries.len() {
                self.push(old.get(earlier));
            }
        }
        let entry = self.entry_for(condition);
        self.entries.insert(position, entry);
    }

    pub fn remove(&mut self, position: usize) -> Condition {
        let condition = self.get(position);
        self.entries.remove(position);
        if self.entries.is_empty() {
            self.distinct.clear();
        }
        condition
    }

    /// Changes every condition, and tells whether any may have become plainly true or false.
    pub fn rewrite(&mut self, change: impl Fn(Condition) -> Condition) -> bool {
        let mut has_plain = false;
        for condition in &mut self.distinct {
            *condition = change(*condition);
            has_plain |= matches!(*condition, Condition::TRUE | Condition::FALSE);
        }
        has_plain
    }

    fn entry_for(&mut self, condition: Condition) -> u16 {
        let known = self.distinct.iter().rposition(|&it| it == condition);
        known.unwrap_or_else(|| {
            self.distinct.push(condition);
            self.distinct.len() - 1
        }) as u16
    }
}
