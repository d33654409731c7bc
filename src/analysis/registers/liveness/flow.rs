//! Solves liveness over the control flow graph, through calls and returns.
//!
//! It takes two passes. The first summarises each subroutine by what it reads first and what it lets
//! through, so that one caller's registers never leak to another. The second solves the whole kernel
//! with those summaries, and adds the callers' registers inside each subroutine.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::condition::{Condition, Outcome};
use super::guards::GuardedSet;
use super::state::LiveState;
use crate::analysis::dataflow::{self, Dataflow, Direction, Edge};
use crate::analysis::flow::calls::Clobbers;
use crate::analysis::flow::cfg::Cfg;
use crate::model::{BlockId, FlowKind, Inst, Kernel, RegSet};

/// The state at the end of each block. `guarded_regs` are the registers with a guarded write.
pub fn solve(
    kernel: &Kernel,
    cfg: &Cfg,
    clobbers: &Clobbers,
    guarded_regs: RegSet,
) -> IndexVec<BlockId, LiveState> {
    let rewritten = cfg
        .callees()
        .fold(RegSet::EMPTY, |all, it| all | *clobbers.of_callee(it));
    let code = Code {
        kernel,
        cfg,
        guarded_regs,
        predicates_of_subroutines: rewritten & RegSet::PREDICATES,
    };
    let summaries = Summarise::run(&code);
    dataflow::solve(cfg, &mut WholeKernel::new(&code, summaries))
}

/// What is live at a point in a subroutine, for two extreme callers.
#[derive(Clone, Debug, Default)]
struct Summary {
    /// With nothing live after the return: what the subroutine itself reads.
    reads: LiveState,
    /// With everything live after the return: that, and what it leaves unwritten.
    passes: LiveState,
}

/// The summary at the start of each block of a subroutine. Most blocks are in none.
type Summaries = FxHashMap<BlockId, Box<Summary>>;

/// What both passes know of the kernel.
struct Code<'a> {
    kernel: &'a Kernel,
    cfg: &'a Cfg,
    guarded_regs: RegSet,
    /// Predicates that a subroutine may rewrite, so that a guard after a call says nothing before it.
    predicates_of_subroutines: RegSet,
}

impl Code<'_> {
    fn last_inst(&self, block: BlockId) -> &Inst {
        &self.kernel.insts[self.cfg.blocks[block].last()]
    }

    fn step_back_through(&self, block: BlockId, state: &mut LiveState) {
        let insts = self.kernel.insts_in(self.cfg.blocks[block].insts);
        for inst in insts.iter().rev() {
            state.step_back(inst, &self.guarded_regs);
        }
    }

    /// What is known of the predicates when the last instruction of a block has this outcome.
    fn exit_condition(&self, block: BlockId, outcome: Outcome) -> Condition {
        let last = self.last_inst(block);
        // A guard that the instruction itself rewrites says nothing of the predicate after it.
        if last.flow.guard_decides && last.writes().next().is_none() {
            Condition::of(last.guard, outcome)
        } else {
            Condition::TRUE
        }
    }

    /// What is known of the predicates when control goes from a block to one of its successors.
    fn edge_condition(&self, block: BlockId, succ: BlockId) -> Condition {
        match self.cfg.is_taken(self.kernel, block, succ) {
            Some(true) => self.exit_condition(block, Outcome::Runs),
            Some(false) => self.exit_condition(block, Outcome::Skipped),
            None => Condition::TRUE,
        }
    }

    /// The state at the end of a block that calls a subroutine, given the state `after` its return.
    fn before_call(&self, call: BlockId, callee: &Summary, after: &LiveState) -> LiveState {
        let mut at_callee = after.clone();
        at_callee.live &= callee.passes.live;
        at_callee.surely_needed &= callee.passes.surely_needed;
        at_callee
            .needed_if
            .retain(callee.passes.needed_if.possible());
        at_callee.needed_if.rewrite(|mut condition| {
            for predicate in self.predicates_of_subroutines.iter() {
                condition = condition.forget(predicate);
            }
            condition
        });
        at_callee.join(&callee.reads, Condition::TRUE);

        let mut state = LiveState::default();
        state.join(&at_callee, self.exit_condition(call, Outcome::Runs));
        if self.last_inst(call).flow.conditional {
            state.join(after, self.exit_condition(call, Outcome::Skipped));
        }
        state
    }
}

/// The first pass, over the blocks of subroutines. Its lattice is a pair of `LiveState`s, each joined
/// with its like.
struct Summarise<'a> {
    code: &'a Code<'a>,
    at_start: Summaries,
}

impl Summarise<'_> {
    fn run(code: &Code) -> Summaries {
        let cfg = code.cfg;
        let is_inside = cfg.reached(cfg.callees(), |it| cfg.blocks[it].succs.clone());
        let inside = cfg.blocks.indices().filter(|&it| is_inside[it]);
        let at_start = inside.map(|it| (it, Box::default())).collect();
        let mut pass = Summarise { code, at_start };
        if !pass.at_start.is_empty() {
            dataflow::solve(cfg, &mut pass);
        }
        pass.at_start
    }

    /// The summary at the end of a block that makes a nested call.
    fn before_call(&self, call: BlockId, callee: BlockId) -> Summary {
        let callee = &self.at_start[&callee];
        let return_point = self.code.cfg.block_after(call);
        let after = match return_point.and_then(|it| self.at_start.get(&it)) {
            Some(summary) => summary,
            None => &Summary::default(),
        };
        Summary {
            reads: self.code.before_call(call, callee, &after.reads),
            passes: self.code.before_call(call, callee, &after.passes),
        }
    }
}

impl Summary {
    fn join(&mut self, other: &Summary, case: Condition) -> bool {
        self.reads.join(&other.reads, case) | self.passes.join(&other.passes, case)
    }
}

impl Dataflow for Summarise<'_> {
    /// `None` outside subroutines.
    type State = Option<Box<Summary>>;
    const DIRECTION: Direction = Direction::Backward;

    fn initial(&self, block: BlockId) -> Self::State {
        if !self.at_start.contains_key(&block) {
            return None;
        }
        let mut summary = Box::<Summary>::default();
        if self.code.last_inst(block).flow.kind == FlowKind::Return {
            let returns = self.code.exit_condition(block, Outcome::Runs);
            summary
                .passes
                .join(&LiveState::everything(self.code.guarded_regs), returns);
        }
        Some(summary)
    }

    fn transfer(&mut self, block: BlockId, state: &mut Self::State) {
        if let Some(summary) = state {
            self.code.step_back_through(block, &mut summary.reads);
            self.code.step_back_through(block, &mut summary.passes);
            self.at_start.insert(block, summary.clone());
        }
    }

    /// The predecessors of a block and its callers, as far as they are in subroutines.
    fn dependents(&self, cfg: &Cfg, id: BlockId) -> impl Iterator<Item = BlockId> {
        let all = cfg.blocks[id].preds.iter().copied().chain(cfg.callers(id));
        all.filter(|block| self.at_start.contains_key(block))
    }

    fn join(&mut self, edge: Edge, output: &Self::State, input: &mut Self::State) -> bool {
        let (Some(output), Some(input)) = (output, input) else {
            return false;
        };
        match self.code.cfg.blocks[edge.to].callee {
            Some(callee) => input.join(&self.before_call(edge.to, callee), Condition::TRUE),
            None => input.join(output, self.code.edge_condition(edge.to, edge.from)),
        }
    }
}

/// The second pass, over every block. Its lattice is `LiveState`.
struct WholeKernel<'a> {
    code: &'a Code<'a>,
    summaries: Summaries,
    /// Blocks that return, but from no direct call. A call through a pointer may be their caller.
    indirect_returns: Vec<BlockId>,
}

impl<'a> WholeKernel<'a> {
    fn new(code: &'a Code<'a>, summaries: Summaries) -> WholeKernel<'a> {
        let cfg = code.cfg;
        let in_kernel_body = cfg.reached(cfg.blocks.indices().take(1), |it| {
            cfg.blocks[it].succs.clone()
        });
        let mut indirect_returns = Vec::new();
        for (id, block) in cfg.blocks.iter_enumerated() {
            let returns = code.last_inst(id).flow.kind == FlowKind::Return;
            if returns && block.returns_from.is_empty() && !in_kernel_body[id] {
                indirect_returns.push(id);
            }
        }
        WholeKernel {
            code,
            summaries,
            indirect_returns,
        }
    }

    /// The call just above a block, if it goes through a pointer or to code that is not in view.
    fn indirect_call_before(&self, block: BlockId) -> Option<&Inst> {
        let last = self.code.last_inst(block.previous()?);
        last.flow.calls_unseen_code().then_some(last)
    }
}

impl Dataflow for WholeKernel<'_> {
    type State = LiveState;
    const DIRECTION: Direction = Direction::Backward;

    /// A callee reads its arguments even where no block follows the call.
    fn initial(&self, block: BlockId) -> LiveState {
        let nothing = LiveState::default();
        match self.code.cfg.blocks[block].callee {
            Some(callee) => self
                .code
                .before_call(block, &self.summaries[&callee], &nothing),
            None => nothing,
        }
    }

    fn transfer(&mut self, block: BlockId, state: &mut LiveState) {
        self.code.step_back_through(block, state);
    }

    /// The predecessors of a block, and the blocks that can return to it.
    fn dependents(&self, _: &Cfg, id: BlockId) -> impl Iterator<Item = BlockId> {
        let blocks = &self.code.cfg.blocks;
        let all_preds = blocks[id].interproc_preds.iter();
        let direct_returns = all_preds.filter(move |pred| blocks[**pred].returns_to(id));
        let indirect_returns: &[BlockId] = match self.indirect_call_before(id) {
            Some(_) => &self.indirect_returns,
            None => &[],
        };
        blocks[id]
            .preds
            .iter()
            .chain(direct_returns)
            .chain(indirect_returns)
            .copied()
    }

    fn join(&mut self, edge: Edge, after: &LiveState, input: &mut LiveState) -> bool {
        let code = self.code;
        let block = &code.cfg.blocks[edge.to];
        if let Some(callee) = block.callee {
            let before = code.before_call(edge.to, &self.summaries[&callee], after);
            return input.join(&before, Condition::TRUE);
        }
        // A conditional return can reach one block both ways: by falling through, and by returning.
        let mut changed = false;
        if block.has_succ(edge.from) {
            changed |= input.join(after, code.edge_condition(edge.to, edge.from));
        }
        if block.returns_to(edge.from) {
            changed |= input.join(after, code.exit_condition(edge.to, Outcome::Runs));
        }
        if self.indirect_returns.binary_search(&edge.to).is_ok()
            && let Some(call) = self.indirect_call_before(edge.from)
        {
            // The caller counts on none of the registers that the ABI lets its callee overwrite.
            let clobbered = call.defs();
            let preserved = LiveState {
                live: after.live - clobbered,
                surely_needed: after.surely_needed - clobbered,
                needed_if: GuardedSet::always(after.needed_if.possible() - clobbered),
            };
            changed |= input.join(&preserved, code.exit_condition(edge.to, Outcome::Runs));
        }
        changed
    }
}
