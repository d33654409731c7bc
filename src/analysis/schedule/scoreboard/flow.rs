//! Solves which operations are in flight over the control flow graph, through calls and returns.

use index_vec::{IndexVec, index_vec};

use super::branch_facts::BranchFacts;
use super::in_flight::InFlight;
use super::waits::{Racer, Waits};
use crate::analysis::dataflow::{self, Dataflow, Direction, Edge};
use crate::analysis::flow::cfg::Cfg;
use crate::interrupt;
use crate::model::{BlockId, Extent, FlowKind, Guard, Kernel};

/// A join compares each operand with each. Once a kernel has taken this many comparisons, which is
/// about a second, only a few operands are carried from block to block.
const JOIN_EFFORT: usize = 1 << 30;
const FEW_OPERANDS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct BlockNotes {
    /// In address order.
    pub races: Vec<Racer>,
    /// Why operands that are in flight at the block's end are not followed on.
    pub unfollowed: Option<Unfollowed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfollowed {
    /// Code that is not in view may or may not wait for them.
    Call,
    HiddenTable,
    MergedExits,
}

/// Fills in what each instruction meets, and gives the state at the start of each block.
pub fn solve(kernel: &Kernel, cfg: &Cfg, waits: &mut Waits) -> IndexVec<BlockId, InFlight> {
    let mut flow = WaitFlow {
        kernel,
        cfg,
        effort: 0,
        at_call: index_vec![InFlight::default(); cfg.blocks.len()],
        branch_facts: BranchFacts::of(kernel, cfg),
        waits,
    };
    dataflow::solve(cfg, &mut flow)
}

/// The lattice is sets of pending operands and of counters, which start empty and are joined by union.
/// An operand that another outlasts is left out, and ages stop at `max_age`, so the sets stay small.
struct WaitFlow<'a> {
    kernel: &'a Kernel,
    cfg: &'a Cfg,
    /// The comparisons so far.
    effort: usize,
    /// For each block that calls a subroutine, what is in flight at the call.
    at_call: IndexVec<BlockId, InFlight>,
    branch_facts: Option<BranchFacts<'a>>,
    waits: &'a mut Waits,
}

impl WaitFlow<'_> {
    fn note_unfollowed(&mut self, edge: Edge, arriving: &InFlight, why: Unfollowed) {
        if arriving.operand_count() > 0 {
            self.waits.blocks[edge.from].unfollowed = Some(why);
        }
    }

    /// A guard that holds in every lane that takes an edge.
    fn guard_along(&self, edge: Edge) -> Option<Guard> {
        let last = &self.kernel.insts[self.cfg.blocks[edge.from].last()];
        let Some(Guard::If(predicate, value)) = last.guard else {
            return None;
        };
        let is_taken = self.cfg.is_taken(self.kernel, edge.from, edge.to)?;
        // An instruction with a result may rewrite its own predicate.
        let holds = last.writes().next().is_none() && (is_taken || last.flow.guard_decides);
        holds.then_some(Guard::If(predicate, value == is_taken))
    }
}

impl Dataflow for WaitFlow<'_> {
    type State = InFlight;
    const DIRECTION: Direction = Direction::Forward;

    fn initial(&self, block: BlockId) -> InFlight {
        if self.kernel.extent == Extent::Fragment
            && self.cfg.is_entered_from_outside(self.kernel, block)
        {
            InFlight::out_of_view()
        } else {
            InFlight::default()
        }
    }

    fn transfer(&mut self, block: BlockId, state: &mut InFlight) {
        let notes = &mut self.waits.blocks[block];
        notes.races.clear();
        for at in self.cfg.blocks[block].insts {
            interrupt::check();
            let inst = &self.kernel.insts[at];
            self.waits.outstanding[at] = state.outstanding;
            let board = &inst.scoreboard;
            if inst.flow.calls_unseen_code()
                && state.operand_count() > state.waited_out_by(board).count()
            {
                notes.unfollowed = Some(Unfollowed::Call);
            }
            let races = state.step(at, inst, self.waits.max_age);
            notes.races.extend(Racer::of(self.kernel, at, &races));
        }
    }

    /// When more is in flight at a call, the blocks that return from it let more through.
    fn remember(&mut self, id: BlockId, output: &InFlight) -> Vec<BlockId> {
        let block = &self.cfg.blocks[id];
        let mut returns: Vec<BlockId> = Vec::new();
        if block.callee.is_some() && self.at_call[id].join(output) {
            for &return_point in &block.succs {
                returns.extend(&self.cfg.blocks[return_point].interproc_preds);
            }
            returns.retain(|&other| other != id);
        }
        returns
    }

    fn join(&mut self, edge: Edge, output: &InFlight, input: &mut InFlight) -> bool {
        let block = &self.cfg.blocks[edge.from];
        let mut arriving = output.clone();
        if block.callee == Some(edge.to) {
            arriving.enter_subroutine();
        } else if block.returns_to(edge.to) {
            let call = edge.to - 1;
            arriving.return_to(&self.at_call[call]);
        } else if self.kernel.insts[block.last()].flow.kind == FlowKind::HiddenTable {
            // The edge may not exist, and no fault is reported on a guess.
            self.note_unfollowed(edge, &arriving, Unfollowed::HiddenTable);
            arriving.lose_sight();
        } else if let Some(guard) = self.guard_along(edge) {
            arriving.assume(guard);
        }
        if let Some(facts) = &self.branch_facts {
            arriving.follow_scalars(|known| facts.along(edge, known));
            if facts.splits_merged_exits(edge.from) {
                self.note_unfollowed(edge, &arriving, Unfollowed::MergedExits);
                arriving.forget_operands();
            }
        }
        let operands = input.operand_count() + arriving.operand_count();
        self.effort += operands * arriving.operand_count();
        if self.effort > JOIN_EFFORT && operands > FEW_OPERANDS {
            arriving.lose_sight();
            self.waits.is_incomplete = true;
        }
        input.join(&arriving)
    }
}
