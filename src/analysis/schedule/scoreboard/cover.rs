//! Which waits would prove that an operation in flight is over.
//!
//! A wait lets the newest few operations on its counter stay pending. So it *covers* an operation once
//! at least that many later ones have raised the counter. That number is the operation's *age* there.

use crate::model::{Counter, Event, Queue, Scoreboard};

/// The waits that cover one event of one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cover {
    pub event: Event,
    pub queue: Queue,
    /// By `Counter::index`; `None` for a counter on which no wait covers the operation.
    ages: [Option<u8>; Counter::SLOTS],
}

impl Cover {
    /// The cover of an operation that has just issued; `None` where the event needs no wait.
    pub fn of(board: &Scoreboard, event: Event) -> Option<Cover> {
        let queue = board.queue(event)?;
        let mut ages = [None; Counter::SLOTS];
        for signal in &board.signals {
            // A signal that the result is written also tells that the sources were read.
            if signal.event >= event {
                ages[signal.counter.index()] = Some(0);
            }
        }
        Some(Cover { event, queue, ages })
    }

    /// The counter by which an instruction's waits prove the operation over.
    pub fn ended_by(&self, board: &Scoreboard) -> Option<Counter> {
        for wait in &board.waits {
            if self.ages[wait.counter.index()].is_some_and(|age| age >= wait.allowed) {
                return Some(wait.counter);
            }
        }
        None
    }

    /// Whether the operation must have ended for a later one to issue, since their counter is full.
    /// Takes a cover that has been aged by that later operation.
    pub fn is_pushed_out_by(&self, later: &Scoreboard) -> bool {
        let is_full = |limit| {
            let mut signals = later.signals.iter();
            signals.any(|signal| self.ages[signal.counter.index()] >= Some(limit))
        };
        later.counter_limit.is_some_and(is_full)
    }

    /// Whether an instruction holds the warp until the operation has read its sources.
    pub fn is_drained_by(&self, board: &Scoreboard) -> bool {
        self.event == Event::SourcesRead && board.drains == Some(self.queue)
    }

    /// Takes in the signals of a later operation. No wait in the kernel tells ages above `max_age`
    /// apart, so they stop there, which keeps the number of covers finite.
    pub fn age(&mut self, later: &Scoreboard, max_age: u8) {
        for signal in &later.signals {
            let shares_queue = self.queue.keeps_order_with(later.queue(self.event))
                || self.queue.keeps_order_with(later.also_in);
            // Whether this signal can come only after the operation's own event.
            let comes_after = shares_queue && signal.event >= self.event;
            // On AMD, operations of several queues share a counter, and overtake each other.
            let is_shared_by_queues = signal.counter.is_by_kind();
            match &mut self.ages[signal.counter.index()] {
                Some(age) if comes_after || !is_shared_by_queues => *age = max_age.min(*age + 1),
                // On NVIDIA, the barrier of a later operation in the queue stands in for a missing one.
                age @ None if comes_after && !is_shared_by_queues => *age = Some(0),
                _ => {}
            }
        }
    }

    /// Whether every wait that covers this operation covers `other` too.
    pub fn outlasts(&self, other: &Cover) -> bool {
        // `None` is below every age.
        let is_no_older = |(ours, theirs): (&Option<u8>, &Option<u8>)| ours <= theirs;
        self.event == other.event
            && self.queue == other.queue
            && self.ages.iter().zip(&other.ages).all(is_no_older)
    }
}
