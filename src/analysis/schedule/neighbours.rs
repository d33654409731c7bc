//! The instructions that issue near enough to another, on any path, for its timing to matter to them.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::dataflow::Direction;
use crate::analysis::facts::Facts;
use crate::analysis::flow::cfg::Block;
use crate::analysis::flow::paths::Paths;
use crate::model::{Extent, FlowKind, InstId};

/// More blocks than this within one latency, as at a large jump table, are not searched.
const MAX_BLOCKS: usize = 128;

/// Real code issues two instructions in a cycle at most. A search that has met this many for each
/// cycle that it spans gives up.
const MAX_INSTS_PER_CYCLE: usize = 8;

/// The order of a kernel's instructions after some have traded places. A *place* is named by the
/// instruction that the kernel has there. The default is the kernel's own order.
#[derive(Default)]
pub struct Order {
    moved: FxHashMap<InstId, InstId>,
}

impl Order {
    /// The instruction that is at a place now.
    pub fn at(&self, place: InstId) -> InstId {
        self.moved.get(&place).copied().unwrap_or(place)
    }

    /// Exchanges the instruction at a place with the next.
    pub fn exchange(&mut self, place: InstId) {
        let first = self.at(place);
        let second = self.at(place + 1);
        self.moved.insert(place, second);
        self.moved.insert(place + 1, first);
    }
}

/// Two adjacent instructions with known stalls, and what lies around them.
pub struct Surroundings<'a> {
    pub facts: &'a Facts,
    pub order: &'a Order,
    /// Where the first is in that order.
    pub place: InstId,
    pub first: InstId,
    pub second: InstId,
    pub first_stall: u32,
    pub second_stall: u32,
    // Many pairs are settled without one side or without both, so each is searched on first use.
    before: OnceCell<Neighbours>,
    after: OnceCell<Neighbours>,
}

impl<'a> Surroundings<'a> {
    /// `None` where the listing does not give both stalls, or the chip is not in the tables.
    pub fn new(facts: &'a Facts, order: &'a Order, place: InstId) -> Option<Surroundings<'a>> {
        let first = order.at(place);
        let second = order.at(place + 1);
        facts.dependences.latencies?;
        Some(Surroundings {
            facts,
            order,
            place,
            first,
            second,
            first_stall: facts.kernel.insts[first].stall()?,
            second_stall: facts.kernel.insts[second].stall()?,
            before: OnceCell::new(),
            after: OnceCell::new(),
        })
    }

    /// Cycles after `earlier` at which `later` is safe; 0 where they have nothing to do with each other.
    pub fn needed(&self, earlier: InstId, later: InstId) -> u32 {
        self.facts
            .dependences
            .needed(&self.facts.kernel, earlier, later)
    }

    /// What issues before the pair. Distances count up to the issue of the first instruction.
    pub fn before(&self) -> &Neighbours {
        self.before
            .get_or_init(|| self.search(self.place, Direction::Backward))
    }

    /// What issues after the pair. Distances count from the end of the second instruction's stall.
    pub fn after(&self) -> &Neighbours {
        self.after
            .get_or_init(|| self.search(self.place + 1, Direction::Forward))
    }

    fn search(&self, place: InstId, direction: Direction) -> Neighbours {
        let horizon = self.facts.dependences.longest;
        Neighbours::of(self.facts, self.order, place, direction, horizon, |_| true)
    }
}

#[derive(Clone, Copy)]
pub struct Neighbour {
    pub at: InstId,
    /// The cycles of the stalls between, on the shortest path. A stall follows its instruction, so
    /// this has that of an earlier neighbour, and not that of a later one.
    pub distance: u32,
}

/// The neighbours on one side of a place.
#[derive(Default)]
pub struct Neighbours {
    pub insts: SmallVec<[Neighbour; 16]>,
    /// The least distance at which the listing, or what is known of its stalls, runs out.
    pub out_of_view: Option<u32>,
    /// There were too many to list.
    pub is_cut_short: bool,
}

impl Neighbours {
    /// Lists those within `horizon` cycles. A path ends at an instruction that it cannot pass.
    pub fn of(
        facts: &Facts,
        order: &Order,
        place: InstId,
        direction: Direction,
        horizon: u32,
        can_pass: impl Fn(InstId) -> bool,
    ) -> Neighbours {
        let mut found = Neighbours::default();
        let mut paths = Paths::from(facts, place, direction, ());
        let mut insts_left = MAX_INSTS_PER_CYCLE * horizon as usize;
        'paths: while let Some(mut path) = paths.pop() {
            let mut places = path.insts.iter();
            while path.distance < horizon {
                let Some(place) = direction.next_of(&mut places) else {
                    break;
                };
                let at = order.at(place);
                let stall = facts.kernel.insts[at].stall();
                let beyond = path.distance + stall.unwrap_or(0);
                let distance = match direction {
                    Direction::Forward => path.distance,
                    Direction::Backward => beyond,
                };
                found.insts.push(Neighbour { at, distance });
                path.distance = beyond;
                match stall {
                    None => found.lose_sight_at(distance),
                    Some(0) if insts_left == 0 => return found.cut_short(),
                    Some(0) => insts_left -= 1,
                    Some(_) => {}
                }
                if stall.is_none() || !can_pass(at) {
                    continue 'paths;
                }
            }
            if path.distance >= horizon {
                continue;
            }
            if borders_unseen_code(facts, &facts.cfg.blocks[path.block], direction) {
                found.lose_sight_at(path.distance);
            }
            if paths.reached_count() + paths.edge_count(&path) > MAX_BLOCKS {
                return found.cut_short();
            }
            paths.go_on(&path);
        }
        found
    }

    fn lose_sight_at(&mut self, distance: u32) {
        self.out_of_view = Some(self.out_of_view.map_or(distance, |it| it.min(distance)));
    }

    fn cut_short(mut self) -> Neighbours {
        self.lose_sight_at(0);
        self.is_cut_short = true;
        self
    }
}

/// Whether a search would leave a fragment by going on past this block.
fn borders_unseen_code(facts: &Facts, block: &Block, direction: Direction) -> bool {
    let kernel = &facts.kernel;
    if kernel.extent != Extent::Fragment {
        return false;
    }
    match direction {
        Direction::Forward => {
            let flow = &kernel.insts[block.last()].flow;
            flow.leaves || (block.interproc_succs.is_empty() && flow.kind != FlowKind::Exit)
        }
        Direction::Backward => block.is_entry && kernel.insts[block.insts.start].addr > 0,
    }
}
