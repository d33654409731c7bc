//! The search along the paths of a kernel, shortest first, in either direction.
//!
//! A path that enters a subroutine through a call leaves it through the same call. One that starts
//! inside a subroutine leaves it through any.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::cfg::Block;
use crate::analysis::dataflow::Direction;
use crate::analysis::facts::Facts;
use crate::model::{BlockId, IdRange, InstId};

/// Nested calls multiply the paths. Past so many visits to each block, only the innermost call is kept.
const VISITS_PER_BLOCK: usize = 16;

/// The calls that a path is inside, innermost first. To forget one can only add paths.
type Calls = [Option<BlockId>; 4];

/// A path as far as one block. Whoever searches takes it through the block, and hands it back to go on.
#[derive(Clone, Copy, Debug)]
pub struct Path<S> {
    pub block: BlockId,
    /// Those of the block that lie ahead.
    pub insts: IdRange<InstId>,
    pub distance: u32,
    /// Paths with different states are followed apart.
    pub state: S,
    pub crosses_back_edge: bool,
    calls: Calls,
}

pub struct Paths<'a, S> {
    facts: &'a Facts,
    direction: Direction,
    /// Most searches end in the block where they start, so its path is not queued.
    first: Option<Path<S>>,
    /// All others, and whether each is a fork.
    found: Vec<(Path<S>, bool)>,
    /// The distances and positions of those that have not been taken yet.
    queue: BinaryHeap<Reverse<(u32, usize)>>,
    /// The least distance at which each state has come to each block.
    shortest: FxHashMap<(BlockId, Calls, S), u32>,
}

impl<'a, S: Copy + Eq + Hash> Paths<'a, S> {
    /// Starts beside an instruction, which a path meets only if a loop leads back to it.
    pub fn from(facts: &'a Facts, at: InstId, direction: Direction, state: S) -> Paths<'a, S> {
        let block = facts.cfg.block_around(at).insts;
        let first = Path {
            block: facts.cfg.block_of(at),
            insts: match direction {
                Direction::Forward => IdRange::new(at + 1, block.end),
                Direction::Backward => IdRange::new(block.start, at),
            },
            distance: 0,
            state,
            crosses_back_edge: false,
            calls: Calls::default(),
        };
        Paths {
            facts,
            direction,
            first: Some(first),
            queue: BinaryHeap::new(),
            found: Vec::new(),
            shortest: FxHashMap::default(),
        }
    }

    /// The shortest path that has not been taken yet. Of several, the one that was found first.
    #[inline]
    pub fn pop(&mut self) -> Option<Path<S>> {
        self.first.take().or_else(|| self.dequeue())
    }

    #[cold]
    fn dequeue(&mut self) -> Option<Path<S>> {
        loop {
            let Reverse((_, position)) = self.queue.pop()?;
            let (path, is_fork) = self.found[position];
            if is_fork || self.shortest[&(path.block, path.calls, path.state)] == path.distance {
                return Some(path);
            }
        }
    }

    /// How many blocks the search has come to.
    pub fn reached_count(&self) -> usize {
        self.shortest.len()
    }

    /// Queues a second path through the rest of a block.
    pub fn fork(&mut self, path: Path<S>) {
        self.enqueue(path, true);
    }

    /// Queues the blocks that follow a path which has come to the end of its block.
    pub fn go_on(&mut self, path: &Path<S>) {
        self.go_on_where(path, |_| true);
    }

    pub fn go_on_where(&mut self, path: &Path<S>, is_wanted: impl Fn(BlockId) -> bool) {
        let Facts { cfg, loops, .. } = self.facts;
        let (plain, own_call) = self.edges(path);
        for next in plain.iter().copied().chain(own_call) {
            let (from, to) = match self.direction {
                Direction::Forward => (path.block, next),
                Direction::Backward => (next, path.block),
            };
            let Some(calls) = self.calls_along(path.calls, from, to) else {
                continue;
            };
            let key = (next, calls, path.state);
            let is_shorter = self.shortest.get(&key).is_none_or(|&it| path.distance < it);
            if is_shorter && is_wanted(next) {
                self.shortest.insert(key, path.distance);
                let further = Path {
                    block: next,
                    insts: cfg.blocks[next].insts,
                    crosses_back_edge: path.crosses_back_edge || loops.is_back_edge(from, to),
                    calls,
                    ..*path
                };
                self.enqueue(further, false);
            }
        }
    }

    /// How many blocks can follow a path.
    pub fn edge_count(&self, path: &Path<S>) -> usize {
        let (plain, own_call) = self.edges(path);
        plain.len() + usize::from(own_call.is_some())
    }

    /// A subroutine can have thousands of callers and is visited once for each. So a path that knows
    /// its call gets that one edge beside the plain ones, and looks at none of the others.
    fn edges(&self, path: &Path<S>) -> (&'a [BlockId], Option<BlockId>) {
        let cfg = &self.facts.cfg;
        let block: &'a Block = &cfg.blocks[path.block];
        let is_call = |&pred: &BlockId| cfg.blocks[pred].callee.is_some();
        match (self.direction, path.calls[0]) {
            (Direction::Forward, Some(call)) if !block.returns_from.is_empty() => {
                let return_point = cfg.block_after(call);
                (
                    &block.succs,
                    return_point.filter(|&it| block.returns_to(it)),
                )
            }
            (Direction::Forward, _) => (&block.interproc_succs, None),
            (Direction::Backward, Some(call)) if !block.preds.iter().any(is_call) => {
                let calls_it = cfg.blocks[call].callee == Some(path.block);
                (&block.preds, calls_it.then_some(call))
            }
            (Direction::Backward, _) => (&block.interproc_preds, None),
        }
    }

    /// The calls beyond an edge, where `from` runs before `to`. `None` for the edge of another call.
    fn calls_along(&self, calls: Calls, from: BlockId, to: BlockId) -> Option<Calls> {
        let blocks = &self.facts.cfg.blocks;
        let (call, is_inward) = if blocks[from].callee == Some(to) {
            (from, self.direction == Direction::Forward)
        } else if blocks[from].returns_to(to) {
            (to - 1, self.direction == Direction::Backward)
        } else {
            return Some(calls);
        };
        let [first, second, third, fourth] = calls;
        if !is_inward {
            let is_own_call = first.is_none_or(|it| it == call);
            is_own_call.then_some([second, third, fourth, None])
        } else if self.shortest.len() < VISITS_PER_BLOCK * blocks.len() {
            Some([Some(call), first, second, third])
        } else {
            Some([Some(call), None, None, None])
        }
    }

    fn enqueue(&mut self, path: Path<S>, is_fork: bool) {
        self.queue.push(Reverse((path.distance, self.found.len())));
        self.found.push((path, is_fork));
    }
}
