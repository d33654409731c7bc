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

    pub fn rewrite(&mut self, change: impl Fn(Condition) -> Condition) {
        for condition in &mut self.distinct {
            *condition = change(*condition);
        }
    }

    /// False only if none is plainly true or plainly false.
    pub fn may_have_plain(&self) -> bool {
        self.distinct.contains(&Condition::TRUE) || self.distinct.contains(&Condition::FALSE)
    }

    fn entry_for(&mut self, condition: Condition) -> u16 {
        if let Some(known) = self.distinct.iter().rposition(|&it| it == condition) {
            return known as u16;
        }
        self.distinct.push(condition);
        self.distinct.len() as u16 - 1
    }
}
