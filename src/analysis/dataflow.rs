//! The one fixpoint solver, which every dataflow analysis runs on.
//!
//! An analysis keeps a state for each block: its *input*, which holds at the start of the block in a
//! forward analysis and at its end in a backward one. The solver takes the input through the block,
//! joins the *output* into the inputs of the blocks that depend on it, and goes on until no input changes.

use fixedbitset::{Block as Word, FixedBitSet};
use index_vec::IndexVec;

use super::flow::cfg::Cfg;
use crate::interrupt;
use crate::model::BlockId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The way that the code runs.
    Forward,
    Backward,
}

impl Direction {
    /// Takes from the end of a sequence at which this direction starts.
    pub fn next_of<I: DoubleEndedIterator>(self, items: &mut I) -> Option<I::Item> {
        match self {
            Direction::Forward => items.next(),
            Direction::Backward => items.next_back(),
        }
    }
}

/// The way that a state travels. In a backward analysis, `from` runs after `to`.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: BlockId,
    pub to: BlockId,
}

/// One dataflow analysis. Its states form a lattice of finite height, which is why the solver ends.
pub trait Dataflow {
    type State: Clone;
    const DIRECTION: Direction;

    /// The input of a block before anything has reached it.
    fn initial(&self, block: BlockId) -> Self::State;

    /// Turns the input of a block into its output. The last call for a block has its final input, so
    /// notes that each call writes afresh are right at the end.
    fn transfer(&mut self, block: BlockId, state: &mut Self::State);

    /// The blocks that the output of a block flows to. For most, those that really run next or before.
    fn dependents(&self, cfg: &Cfg, block: BlockId) -> impl Iterator<Item = BlockId> {
        match Self::DIRECTION {
            Direction::Forward => cfg.blocks[block].interproc_succs.iter().copied(),
            Direction::Backward => cfg.blocks[block].interproc_preds.iter().copied(),
        }
    }

    /// Merges the output of `edge.from` into the input of `edge.to`, and tells whether that changed.
    fn join(&mut self, edge: Edge, output: &Self::State, input: &mut Self::State) -> bool;

    /// What crosses a call depends on two blocks, the call and its callee. An analysis that follows
    /// calls keeps here the outputs that `join` will need, and names any blocks to visit again for them.
    fn remember(&mut self, _block: BlockId, _output: &Self::State) -> Vec<BlockId> {
        Vec::new()
    }
}

/// The input of each block at the fixpoint. Every block is visited at least once, reachable or not.
pub fn solve<D: Dataflow>(cfg: &Cfg, analysis: &mut D) -> IndexVec<BlockId, D::State> {
    let mut inputs: IndexVec<BlockId, D::State> = cfg
        .blocks
        .indices()
        .map(|block| analysis.initial(block))
        .collect();
    let mut worklist = Worklist::of_all_blocks(cfg, D::DIRECTION);
    let mut dependents = Vec::new();
    while let Some(from) = worklist.pop() {
        interrupt::check();
        let mut state = inputs[from].clone();
        analysis.transfer(from, &mut state);
        for block in analysis.remember(from, &state) {
            worklist.push(block);
        }
        dependents.extend(analysis.dependents(cfg, from));
        for to in dependents.drain(..) {
            if analysis.join(Edge { from, to }, &state, &mut inputs[to]) {
                worklist.push(to);
            }
        }
    }
    inputs
}

/// Hands out blocks in sweeps over the graph, so that a change travels far in one sweep.
struct Worklist<'a> {
    cfg: &'a Cfg,
    direction: Direction,
    /// The positions in a sweep of the blocks that wait for a visit.
    pending: FixedBitSet,
    /// Where the current sweep goes on.
    position: usize,
}

impl Worklist<'_> {
    fn of_all_blocks(cfg: &Cfg, direction: Direction) -> Worklist<'_> {
        let mut pending = FixedBitSet::with_capacity(cfg.order.len());
        pending.insert_range(..);
        Worklist {
            cfg,
            direction,
            pending,
            position: 0,
        }
    }

    /// Turns a rank into a position in a sweep, and back.
    fn along(&self, rank: usize) -> usize {
        match self.direction {
            Direction::Forward => rank,
            Direction::Backward => self.cfg.order.len() - 1 - rank,
        }
    }

    fn push(&mut self, block: BlockId) {
        self.pending.insert(self.along(self.cfg.rank[block]));
    }

    fn pop(&mut self) -> Option<BlockId> {
        let next = self
            .next_in_this_sweep()
            .or_else(|| self.pending.minimum())?;
        self.pending.remove(next);
        self.position = next + 1;
        Some(self.cfg.order[self.along(next)])
    }

    fn next_in_this_sweep(&self) -> Option<usize> {
        const BITS: usize = Word::BITS as usize;
        let mut rank = self.position;
        // The ranks are passed a word at a time.
        while let Some(word) = self.pending.as_slice().get(rank / BITS) {
            let ahead = word >> (rank % BITS);
            if ahead != 0 {
                return Some(rank + ahead.trailing_zeros() as usize);
            }
            rank = (rank + 1).next_multiple_of(BITS);
        }
        None
    }
}
