//! Adjacent independent instructions, and what exchanging them would take.

pub use super::swap::{Obstacle, Swap};
use super::{saving, swap};
use crate::analysis::facts::Facts;
use crate::analysis::flow::cfg::Block;
use crate::analysis::schedule::neighbours::{Order, Surroundings};
use crate::analysis::schedule::reuse::ReuseCache;
use crate::interrupt;
use crate::isa::{self, Dual};
use crate::model::{IdRange, InstId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair {
    /// The second is the next instruction.
    pub first: InstId,
    pub swap: Swap,
    pub dual: Dual,
    /// Stall cycles that the exchange would save once retimed: a static estimate.
    /// `None` where the stalls are not known.
    pub saving: Option<u32>,
}

impl Pair {
    pub fn saves(&self) -> bool {
        self.saving.is_some_and(|cycles| cycles > 0)
    }

    /// Whether the two could issue in one cycle, but are not encoded to.
    pub fn could_be_dual(&self, facts: &Facts) -> bool {
        self.dual == Dual::Possible && !facts.kernel.insts[self.first].dual_issued()
    }
}

/// The blocks before the padding.
fn blocks_of_code(facts: &Facts) -> impl Iterator<Item = &Block> {
    let blocks = facts.cfg.blocks.iter();
    blocks.take_while(|block| block.insts.start < facts.kernel.padding_from)
}

pub fn count(facts: &Facts) -> usize {
    let firsts = blocks_of_code(facts).flat_map(|it| IdRange::new(it.insts.start, it.last()));
    firsts.filter(|&it| facts.independent(it, it + 1)).count()
}

/// Every pair of the kernel, in address order.
pub fn of(facts: &Facts) -> Vec<Pair> {
    let kernel = &facts.kernel;
    let order = Order::default();
    let mut pairs = Vec::new();
    for block in blocks_of_code(facts) {
        let mut cache = ReuseCache::default();
        for first in IdRange::new(block.insts.start, block.last()) {
            interrupt::check();
            if facts.independent(first, first + 1) {
                pairs.push(judge(facts, &order, first, &cache));
            }
            cache.run(kernel.target, &kernel.insts[first]);
        }
    }
    pairs
}

/// `cache` is the reuse cache as the first instruction finds it.
fn judge(facts: &Facts, order: &Order, first: InstId, cache: &ReuseCache) -> Pair {
    let kernel = &facts.kernel;
    let dual = isa::dual(kernel, &kernel.insts[first], &kernel.insts[first + 1]);
    let pair = Surroundings::new(facts, order, first);
    Pair {
        first,
        swap: pair
            .as_ref()
            .map_or(Swap::Unknown, |it| swap::judge(it, cache)),
        dual,
        saving: pair.as_ref().map(saving::estimate),
    }
}
