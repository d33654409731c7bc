//! Which waits would prove that an operation in flight is over.
//!
//! A wait lets the newest few operations on its counter stay pending. So it *covers* an operation once
//! at least that many later ones have raised the counter. That number is the operation's *age* there.

use crate::model::{Counter, Event, Queue, Scoreboard};

/// These fill one `u128`.
const SLOTS: usize = Counter::SLOTS.next_multiple_of(size_of::<u128>());

/// The waits that cover one event of one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cover {
    pub event: Event,
    pub queue: Queue,
    /// By `Counter::index`, its place from the newest operation on, which is one more than its age.
    /// 0 for a counter on which no wait covers it.
    places: [u8; SLOTS],
}

impl Cover {
    /// The cover of an operation that has just issued; `None` where the event needs no wait.
    pub fn of(board: &Scoreboard, event: Event) -> Option<Cover> {
        let queue = board.queue(event)?;
        // A signal that the result is written also tells that the sources were read.
        let covering = board.signals.iter().filter(|signal| signal.event >= event);
        let bytes = covering.fold(0_u128, |bytes, it| bytes | 1 << (8 * it.counter.index()));
        Some(Cover {
            event,
            queue,
            places: bytes.to_le_bytes(),
        })
    }

    /// The counter by which an instruction's waits prove the operation over.
    pub fn ended_by(&self, board: &Scoreboard) -> Option<Counter> {
        let mut waits = board.waits.iter();
        let ending = waits.find(|wait| self.places[wait.counter.index()] > wait.allowed)?;
        Some(ending.counter)
    }

    /// Whether the operation must have ended for a later one to issue, since their counter is full.
    /// Takes a cover that has been aged by that later operation.
    pub fn is_pushed_out_by(&self, later: &Scoreboard) -> bool {
        let is_full = |limit| {
            let mut signals = later.signals.iter();
            signals.any(|signal| self.places[signal.counter.index()] > limit)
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
            let place = &mut self.places[signal.counter.index()];
            let counts = match *place {
                // On NVIDIA, the barrier of a later operation in the queue stands in for a missing one.
                0 => comes_after && !is_shared_by_queues,
                _ => comes_after || !is_shared_by_queues,
            };
            *place += u8::from(counts && *place <= max_age);
        }
    }

    /// Whether every wait that covers this operation covers `other` too.
    pub fn outlasts(&self, other: &Cover) -> bool {
        let mut places = self.places.iter().zip(&other.places);
        self.event == other.event
            && self.queue == other.queue
            && places.all(|(ours, theirs)| ours <= theirs)
    }
}
