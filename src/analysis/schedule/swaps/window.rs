//! How far an instruction can move within its block, and whether two can trade places.
//!
//! Both are worked out by exchanging neighbours, one pair at a time, under the rule of `swap`.

use super::swap::{self, Obstacle, Swap};
use crate::analysis::facts::Facts;
pub use crate::analysis::schedule::dependence::{Dependence, Reason};
use crate::analysis::schedule::neighbours::{Order, Surroundings};
use crate::analysis::schedule::reuse::ReuseCache;
use crate::model::{IdRange, InstId};

/// An exchange of two independent instructions that needs other control codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retiming {
    pub first: InstId,
    pub second: InstId,
    pub obstacle: Obstacle,
}

/// How far an instruction can move in one direction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reach {
    /// How many instructions it can pass, with every control code left as it is.
    pub places: usize,
    /// What stops it there, if that is not the dependence.
    pub retiming: Option<Retiming>,
    /// How many it could pass with other control codes.
    pub places_if_retimed: usize,
    /// What stops it then; `None` is the edge of the block.
    pub dependence: Option<Dependence>,
}

/// How far an instruction can move within its block, one place at a time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    /// The places that it can take, its own among them.
    pub span: IdRange<InstId>,
    pub up: Reach,
    pub down: Reach,
    /// False where some exchange on the way has an unknown `swap`, so that only dependences count.
    pub is_timed: bool,
}

pub fn window(facts: &Facts, at: InstId) -> Window {
    let block = facts.cfg.block_around(at).insts;
    let above = blocker_above(facts, at);
    let below = blocker_below(facts, at);
    let free_above = IdRange::new(above.as_ref().map_or(block.start, |it| it.earlier + 1), at);
    let free_below = IdRange::new(at + 1, below.as_ref().map_or(block.end, |it| it.later));

    let mut rising = Exchanges::new(facts);
    let up_retiming = rising.make(free_above.iter().rev()).err();
    let mut sinking = Exchanges::new(facts);
    let down_retiming = sinking.make(free_below.iter().map(|next| next - 1)).err();
    Window {
        span: IdRange::new(at - rising.count, at + 1 + sinking.count),
        up: Reach {
            places: rising.count,
            retiming: up_retiming,
            places_if_retimed: free_above.len(),
            dependence: above,
        },
        down: Reach {
            places: sinking.count,
            retiming: down_retiming,
            places_if_retimed: free_below.len(),
            dependence: below,
        },
        is_timed: rising.are_judged && sinking.are_judged,
    }
}

/// A series of exchanges of independent neighbours.
struct Exchanges<'a> {
    facts: &'a Facts,
    order: Order,
    /// How many have been made.
    count: usize,
    /// None of them had an unknown `swap`.
    are_judged: bool,
}

impl<'a> Exchanges<'a> {
    fn new(facts: &'a Facts) -> Exchanges<'a> {
        Exchanges {
            facts,
            order: Order::default(),
            count: 0,
            are_judged: true,
        }
    }

    /// Exchanges the instruction at each place with the next, until one needs retiming.
    fn make(&mut self, places: impl Iterator<Item = InstId>) -> Result<(), Retiming> {
        for place in places {
            match Surroundings::new(self.facts, &self.order, place) {
                Some(pair) => {
                    if let Swap::Retime(obstacle) = swap::judge(&pair, &ReuseCache::before(&pair)) {
                        return Err(Retiming {
                            first: pair.first,
                            second: pair.second,
                            obstacle,
                        });
                    }
                }
                None => self.are_judged = false,
            }
            self.order.exchange(place);
            self.count += 1;
        }
        Ok(())
    }
}

/// The dependence on the nearest instruction above, in the same block, that `at` cannot pass.
pub fn blocker_above(facts: &Facts, at: InstId) -> Option<Dependence> {
    let above = IdRange::new(facts.cfg.block_around(at).insts.start, at);
    let blocker = above.iter().rfind(|&other| !facts.independent(other, at))?;
    Some(Dependence::of(&facts.kernel, &facts.cfg, blocker, at))
}

fn blocker_below(facts: &Facts, at: InstId) -> Option<Dependence> {
    let below = IdRange::new(at + 1, facts.cfg.block_around(at).insts.end);
    let blocker = below.iter().find(|&other| !facts.independent(at, other))?;
    Some(Dependence::of(&facts.kernel, &facts.cfg, at, blocker))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// They can trade places as they are encoded, with all between them staying put.
    Safe,
    /// They could with other control codes.
    Retime(Retiming),
    /// No dependence stops them, and the timing cannot be judged.
    Unknown,
    /// They are independent of each other, but instructions between them stop one or both.
    Blocked(Vec<Dependence>),
    Dependent(Dependence),
}

/// Whether two instructions, given in either order, can trade places.
pub fn judge(facts: &Facts, one: InstId, other: InstId) -> Verdict {
    let earlier = one.min(other);
    let later = one.max(other);
    let direct = Dependence::of(&facts.kernel, &facts.cfg, earlier, later);
    if !direct.reasons.is_empty() {
        return Verdict::Dependent(direct);
    }
    let mut in_between = Vec::new();
    if let Some(blocker) = blocker_below(facts, earlier)
        && blocker.later < later
    {
        in_between.push(blocker);
    }
    if let Some(blocker) = blocker_above(facts, later)
        && blocker.earlier > earlier
    {
        in_between.push(blocker);
    }
    if !in_between.is_empty() {
        return Verdict::Blocked(in_between);
    }
    // The later one rises to the earlier one's place, and then the earlier one sinks to the other's.
    let rise = IdRange::new(earlier, later).iter().rev();
    let sink = IdRange::new(earlier + 1, later).iter();
    let mut exchanges = Exchanges::new(facts);
    match exchanges.make(rise.chain(sink)) {
        Err(retiming) => Verdict::Retime(retiming),
        Ok(()) if exchanges.are_judged => Verdict::Safe,
        Ok(()) => Verdict::Unknown,
    }
}
