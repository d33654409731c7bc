//! Whether two independent neighbours can trade places as they are encoded.
//!
//! An exchange moves the second up by the first's stall, and the first down by the second's. No
//! distance may end up below both what it was and what is known to be enough.

use crate::analysis::facts::Facts;
use crate::analysis::schedule::neighbours::Surroundings;
use crate::analysis::schedule::reuse::ReuseCache;
use crate::machine::Latencies;
use crate::model::{
    Access, Effect, Event, IdRange, Inst, InstId, RegFile, Scoreboard, Target, Unit,
};

/// Why an exchange needs other control codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The second could come too soon after this instruction.
    Producer(InstId),
    /// This instruction could come too soon after the first.
    Consumer(InstId),
    /// The second relies on what the first waits for.
    InheritedWait,
    /// A wait for one of them also covers the other, by their order in a queue.
    QueueOrder,
    ReuseFlag,
    DualIssue,
    /// One of them waits for all that came before.
    Drain,
    /// Code that is not in view, or more paths than are searched, are near enough to matter.
    OutOfView,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Swap {
    /// Each instruction can keep its control codes.
    Safe,
    Retime(Obstacle),
    /// The control codes or the latencies of the chip are not known.
    Unknown,
}

impl Swap {
    pub fn name(self) -> &'static str {
        match self {
            Swap::Safe => "safe",
            Swap::Retime(_) => "retime",
            Swap::Unknown => "unknown",
        }
    }
}

/// `cache` is the reuse cache as the first instruction finds it.
pub fn judge(pair: &Surroundings, cache: &ReuseCache) -> Swap {
    match encoding_obstacle(pair, cache).or_else(|| timing_obstacle(pair)) {
        Some(obstacle) => Swap::Retime(obstacle),
        None => Swap::Safe,
    }
}

/// An obstacle in the barriers and flags of the pair.
fn encoding_obstacle(pair: &Surroundings, cache: &ReuseCache) -> Option<Obstacle> {
    let kernel = &pair.facts.kernel;
    let first = &kernel.insts[pair.first];
    let second = &kernel.insts[pair.second];

    if relies_on_wait(pair) {
        return Some(Obstacle::InheritedWait);
    }
    if signal_covers_both(&first.scoreboard, &second.scoreboard) {
        return Some(Obstacle::QueueOrder);
    }
    let issues_with_previous = pair
        .place
        .previous()
        .is_some_and(|place| kernel.insts[pair.order.at(place)].dual_issued());
    if issues_with_previous || first.dual_issued() || second.dual_issued() {
        return Some(Obstacle::DualIssue);
    }
    if first.drains() != second.drains() {
        return Some(Obstacle::Drain);
    }
    if order_changes_reuse(kernel.target, cache, first, second) {
        return Some(Obstacle::ReuseFlag);
    }
    None
}

/// Whether the second may be correct only because it comes after the waits of the first.
fn relies_on_wait(pair: &Surroundings) -> bool {
    let Facts { kernel, cfg, .. } = pair.facts;
    let insts = &kernel.insts;
    let second = &insts[pair.second];
    let board = &insts[pair.first].scoreboard;
    if board.waits.is_empty() && board.drains.is_none() {
        return false;
    }
    let waited_out = pair.facts.waits.waited_out_by(kernel, cfg, pair.first);
    // A wait can also stand for a memory access that has no register to show for it.
    if second.effect != Effect::None || waited_out.is_some_and(|it| it.has_unseen) {
        return true;
    }
    let is_uniform = |access: &Access| access.first.file() == RegFile::Uniform;
    for pending in waited_out.iter().flat_map(|it| &it.operands) {
        // Of several bulk copies in a row, only the last may set a read barrier.
        let may_stand_for_others = pending.cover.event == Event::SourcesRead
            && is_uniform(&pending.access)
            && second.writes().any(is_uniform);
        if pending.race(second).is_none() && !may_stand_for_others {
            continue;
        }
        // The second may wait for it too, and so may those that have passed the first already.
        let passed = IdRange::new(pair.first, pair.place).iter();
        let mut others = passed
            .map(|place| pair.order.at(place))
            .chain([pair.second]);
        if others.all(|at| pending.cover.ended_by(&insts[at].scoreboard).is_none()) {
            return true;
        }
    }
    false
}

/// Whether a wait for the second's signal covers the first too, because one queue takes them in order.
fn signal_covers_both(first: &Scoreboard, second: &Scoreboard) -> bool {
    let are_in_order = |event| {
        first
            .queue(event)
            .is_some_and(|queue| queue.keeps_order_with(second.queue(event)))
    };
    second.signals.iter().any(|signal| {
        are_in_order(Event::SourcesRead)
            || (signal.event == Event::Done && are_in_order(Event::Done))
    })
}

/// Whether the other order would find another number of sources in the cache, or leave others in it.
fn order_changes_reuse(target: Target, cache: &ReuseCache, first: &Inst, second: &Inst) -> bool {
    let mut kept = *cache;
    let kept_hits = kept.run(target, first) + kept.run(target, second);
    let mut swapped = *cache;
    let swapped_hits = swapped.run(target, second) + swapped.run(target, first);
    kept_hits != swapped_hits || kept != swapped
}

/// An instruction near the pair that the exchange would bring too close to one that it depends on.
fn timing_obstacle(pair: &Surroundings) -> Option<Obstacle> {
    // The second would issue when the first does now. With no stall between them, it does already.
    if pair.first_stall > 0 {
        for producer in &pair.before().insts {
            if pair.needed(producer.at, pair.second) > producer.distance {
                return Some(Obstacle::Producer(producer.at));
            }
        }
    }
    // Only the first's own stall would lie between it and what follows the pair.
    if pair.second_stall > 0 {
        for consumer in &pair.after().insts {
            if pair.needed(pair.first, consumer.at) > pair.first_stall + consumer.distance {
                return Some(Obstacle::Consumer(consumer.at));
            }
        }
    }
    let safe_distance = u32::from(Latencies::longest_after(Unit::Alu));
    let is_near_before = pair
        .before()
        .out_of_view
        .is_some_and(|distance| distance < safe_distance);
    let is_near_after = pair
        .after()
        .out_of_view
        .is_some_and(|distance| pair.first_stall + distance < safe_distance);
    (is_near_before || is_near_after).then_some(Obstacle::OutOfView)
}
