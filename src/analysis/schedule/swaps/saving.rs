//! Estimates the stall cycles that exchanging two neighbours would save, once their stalls are set afresh.
//!
//! It schedules the pair as tightly as it can in each order, and compares when the instruction after
//! the pair could issue. Times count from the issue of the instruction before the pair.

use crate::analysis::schedule::neighbours::Surroundings;
use crate::model::{InstId, Unit};

/// 0 where the exchange gains nothing, or the stall before the pair is not known.
pub fn estimate(pair: &Surroundings) -> u32 {
    let Some(timeline) = Timeline::of(pair) else {
        return 0;
    };
    // Most pairs are as tight as the issue rules allow, which takes no search to see.
    if timeline.end <= timeline.swapped_end_without_dependences() {
        return 0;
    }
    let first = timeline.constraints(pair.first, timeline.first_time);
    let second = timeline.constraints(pair.second, timeline.first_time + pair.first_stall);
    let kept = timeline.earliest_end(first, second).min(timeline.end);
    let swapped = timeline.earliest_end(second, first);
    if kept <= swapped {
        return 0;
    }
    kept.saturating_sub(swapped.max(timeline.earliest_end_in_any_order()))
}

/// What its dependences ask of one instruction of the pair.
#[derive(Clone, Copy)]
struct Constraints {
    at: InstId,
    /// The earliest time at which it can issue.
    ready: u32,
    /// The cycles that must pass between its issue and the end of the pair.
    tail: u32,
}

/// The pair as it is timed now.
struct Timeline<'a> {
    pair: &'a Surroundings<'a>,
    /// The instructions just before and after the pair; `None` at the edge of the block.
    previous: Option<InstId>,
    next: Option<InstId>,
    /// When the first of the pair issues.
    first_time: u32,
    /// When the instruction after the pair issues.
    end: u32,
}

impl<'a> Timeline<'a> {
    fn of(pair: &'a Surroundings<'a>) -> Option<Timeline<'a>> {
        let block = pair.facts.cfg.block_around(pair.first);
        let previous = (pair.first > block.insts.start).then(|| pair.first - 1);
        let next = (pair.second < block.last()).then(|| pair.second + 1);
        let first_time = match previous {
            Some(previous) => pair.facts.kernel.insts[previous].stall()?,
            // At the top of a block, no stall before the pair can change.
            None => 0,
        };
        let end = first_time + pair.first_stall + pair.second_stall;
        Some(Timeline {
            pair,
            previous,
            next,
            first_time,
            end,
        })
    }

    /// The fewest cycles between the issue of two neighbours that do not depend on each other.
    fn issue_gap(&self, from: InstId, to: Option<InstId>) -> u32 {
        let facts = self.pair.facts;
        let inst = &facts.kernel.insts[from];
        // Other units have issue rules of their own, so their stalls are taken as they are.
        if !matches!(inst.unit, Unit::Alu | Unit::Fma | Unit::Uniform) || inst.dual_issued() {
            return inst.stall().unwrap_or(0);
        }
        match to {
            Some(to) => facts.timing(from).issue_gap(facts.timing(to)),
            None => 1,
        }
    }

    /// The earliest time that the issue rules allow for the instruction that leads the pair.
    fn start(&self, leader: InstId) -> u32 {
        match self.previous {
            Some(previous) => self.issue_gap(previous, Some(leader)),
            None => 0,
        }
    }

    fn swapped_end_without_dependences(&self) -> u32 {
        let Surroundings { first, second, .. } = *self.pair;
        self.start(second) + self.issue_gap(second, Some(first)) + self.issue_gap(first, self.next)
    }

    /// For an instruction that now issues at `time`. The code works as it is, so no constraint is
    /// taken to be stricter than its present timing.
    fn constraints(&self, at: InstId, time: u32) -> Constraints {
        let mut tail = 0;
        for consumer in &self.pair.after().insts {
            let needed = self.pair.needed(at, consumer.at);
            tail = tail.max(needed.saturating_sub(consumer.distance));
        }
        Constraints {
            at,
            ready: self.ready(at).min(time),
            tail: tail.min(self.end - time),
        }
    }

    /// The earliest time that the instructions before the pair allow for one that depends on them.
    fn ready(&self, at: InstId) -> u32 {
        let mut ready = 0;
        for producer in &self.pair.before().insts {
            let needed = self.pair.needed(producer.at, at);
            ready = ready.max((self.first_time + needed).saturating_sub(producer.distance));
        }
        ready
    }

    /// The earliest time for the instruction after the pair, with the pair in this order.
    fn earliest_end(&self, leader: Constraints, follower: Constraints) -> u32 {
        let leader_time = self.start(leader.at).max(leader.ready);
        let follower_time =
            (leader_time + self.issue_gap(leader.at, Some(follower.at))).max(follower.ready);
        let end = follower_time + self.issue_gap(follower.at, self.next);
        end.max(leader_time + leader.tail)
            .max(follower_time + follower.tail)
    }

    /// The floor that is set by dependences from before the pair to after it.
    fn earliest_end_in_any_order(&self) -> u32 {
        let mut end = 0;
        for consumer in &self.pair.after().insts {
            end = end.max(self.ready(consumer.at).saturating_sub(consumer.distance));
        }
        end.min(self.end)
    }
}
