//! The operand reuse cache.

use super::neighbours::Surroundings;
use crate::model::{Access, IdRange, Inst, InstId, Kernel, Reg, Target};

const SLOTS: usize = 3;
const BANKS: usize = 4;

/// The place in the cache that a source passes through.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Entry {
    slot: usize,
    bank: usize,
}

impl Entry {
    /// `None` for an operand that bypasses the cache.
    fn of(target: Target, source: &Access) -> Option<Entry> {
        Some(Entry {
            slot: source.slot?.into(),
            bank: target.bank(source.first)?.into(),
        })
    }
}

/// One register for each operand slot and bank. Any read through an entry replaces or empties it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReuseCache {
    regs: [[Option<Reg>; BANKS]; SLOTS],
}

impl ReuseCache {
    /// The cache as a pair finds it, in the entries that both read through. No others depend on their order.
    pub(super) fn before(pair: &Surroundings) -> ReuseCache {
        let kernel = &pair.facts.kernel;
        let reads_through = |at: InstId, entry: Entry| {
            let mut sources = kernel.insts[at].reads();
            sources.any(|source| Entry::of(kernel.target, source) == Some(entry))
        };
        let sources = kernel.insts[pair.first].reads();
        let mut unseen: Vec<Entry> = sources
            .filter_map(|source| Entry::of(kernel.target, source))
            .filter(|&entry| reads_through(pair.second, entry))
            .collect();
        // Any read through an entry replaces it, so the replay can start at the last such read.
        let mut start = pair.place;
        while !unseen.is_empty() && start > pair.facts.cfg.block_around(pair.place).insts.start {
            start -= 1;
            unseen.retain(|&entry| !reads_through(pair.order.at(start), entry));
        }
        let mut cache = ReuseCache::default();
        for place in IdRange::new(start, pair.place) {
            cache.run(kernel.target, &kernel.insts[pair.order.at(place)]);
        }
        cache
    }

    pub fn holds(&self, target: Target, source: &Access) -> bool {
        Entry::of(target, source)
            .is_some_and(|entry| self.regs[entry.slot][entry.bank] == Some(source.first))
    }

    fn is_empty(&self) -> bool {
        self.regs.as_flattened().iter().all(Option::is_none)
    }

    /// Runs an instruction, and counts the sources that it finds here.
    pub fn run(&mut self, target: Target, inst: &Inst) -> usize {
        if self.is_empty() && !inst.accesses.iter().any(|access| access.reuse) {
            return 0;
        }
        let mut hits = 0;
        for source in inst.reads() {
            let Some(entry) = Entry::of(target, source) else {
                continue;
            };
            let cached = &mut self.regs[entry.slot][entry.bank];
            if *cached == Some(source.first) {
                hits += 1;
            }
            *cached = source.reuse.then_some(source.first);
        }
        for write in inst.writes() {
            for cached in self.regs.as_flattened_mut() {
                if cached.is_some_and(|reg| write.covers(reg)) {
                    *cached = None;
                }
            }
        }
        hits
    }
}

/// The read that a flagged source of `at` is kept for; `None` where it is lost first.
pub fn served_read(kernel: &Kernel, at: InstId, flagged: &Access) -> Option<InstId> {
    let entry = Entry::of(kernel.target, flagged)?;
    for next in IdRange::new(at + 1, kernel.insts.len_idx()) {
        let previous = &kernel.insts[next - 1];
        if !previous.flow.falls_through() || previous.writes_reg(flagged.first) {
            return None;
        }
        for source in kernel.insts[next].reads() {
            if Entry::of(kernel.target, source) == Some(entry) {
                return (source.first == flagged.first).then_some(next);
            }
        }
    }
    None
}
