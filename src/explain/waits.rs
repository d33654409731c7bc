//! What an instruction waits for, and what waits for it.

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::analysis::schedule::scoreboard::links::{self, Link};
use crate::model::{Counter, Event, InstId};

/// The links that start or end at one instruction, the nearest first.
#[derive(Clone, Debug, Default)]
pub struct WaitLinks {
    /// To the operations that it waits for.
    pub producers: Vec<Link>,
    /// To the instructions that wait for it.
    pub waiters: Vec<Link>,
    /// The arrivals and copies that complete the mbarrier which it waits on, in address order.
    pub barrier_signals: Vec<InstId>,
    /// The waits on the mbarrier which it signals, in address order.
    pub barrier_waits: Vec<InstId>,
}

impl WaitLinks {
    pub fn of(analysis: &Analysis, at: InstId) -> WaitLinks {
        let waited_on = analysis.mbarriers().waited_on_by(at);
        let signalled = analysis.mbarriers().signalled_by(at);
        WaitLinks {
            barrier_signals: waited_on.map_or(Vec::new(), |it| it.signals.clone()),
            barrier_waits: signalled.map_or(Vec::new(), |it| it.waits.clone()),
            producers: links::producers(analysis, at),
            waiters: links::waiters(analysis, at),
        }
    }

    /// What the instruction waits for on one counter.
    pub fn producers_on(&self, counter: Counter) -> Vec<&Link> {
        let links = self.producers.iter();
        links.filter(|link| link.counter == counter).collect()
    }

    /// What waits for the instruction's result, or for it to have read its sources.
    pub fn waiters_for(&self, event: Event) -> Vec<&Link> {
        let links = self.waiters.iter();
        links.filter(|link| link.event == event).collect()
    }

    /// All that the instruction waits for, each once. The other side of an mbarrier comes first.
    pub fn all_producers(&self) -> Vec<InstId> {
        let operations = self.producers.iter().map(|link| link.op);
        without_repeats(self.barrier_signals.iter().copied().chain(operations))
    }

    /// All that waits for the instruction, each once. The other side of an mbarrier comes first.
    pub fn all_waiters(&self) -> Vec<InstId> {
        let waiters = self.waiters.iter().map(|link| link.waiter);
        without_repeats(self.barrier_waits.iter().copied().chain(waiters))
    }
}

fn without_repeats(insts: impl Iterator<Item = InstId>) -> Vec<InstId> {
    let mut seen = FxHashSet::default();
    let mut distinct = Vec::new();
    for at in insts {
        if seen.insert(at) {
            distinct.push(at);
        }
    }
    distinct
}
