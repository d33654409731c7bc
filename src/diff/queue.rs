//! A priority queue in which most entries go stale before their turn comes.

use std::collections::BinaryHeap;

/// Once one entry in this many has come out stale, the rest of the stale ones are dropped at once.
/// That is much quicker than taking each from a large heap.
const SWEEP_AFTER_ONE_IN: usize = 64;

pub struct Queue<T> {
    heap: BinaryHeap<T>,
    stale_since_sweep: usize,
}

impl<T: Ord> Queue<T> {
    pub fn new() -> Queue<T> {
        Queue {
            heap: BinaryHeap::new(),
            stale_since_sweep: 0,
        }
    }

    pub fn push(&mut self, entry: T) {
        self.heap.push(entry);
    }

    /// The greatest entry that is still of use. One that is not must never be so again.
    pub fn pop(&mut self, is_of_use: impl Fn(&T) -> bool) -> Option<T> {
        loop {
            let best = self.heap.pop()?;
            if is_of_use(&best) {
                return Some(best);
            }
            self.stale_since_sweep += 1;
            if self.stale_since_sweep > self.heap.len() / SWEEP_AFTER_ONE_IN {
                self.heap.retain(&is_of_use);
                self.stale_since_sweep = 0;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stale_entries_are_dropped_together_and_the_rest_keep_their_order() {
        let mut queue = Queue::new();
        for entry in 0..10_000 {
            queue.push(entry * 7 % 10_000);
        }
        let is_of_use = |entry: &u32| entry.is_multiple_of(1000);
        assert_eq!(queue.pop(is_of_use), Some(9000));
        assert_eq!(queue.heap.len(), 9);
        let rest = std::iter::from_fn(|| queue.pop(is_of_use));
        assert!(rest.eq((0..9).rev().map(|it| 1000 * it)));
    }
}
