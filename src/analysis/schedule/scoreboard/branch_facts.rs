//! What the branches that were taken tell of scalar registers, so that paths that cannot run are left out.
//!
//! A hand-written loop tests its counter several times: it skips a prefetch where the count is 1, and
//! further down picks the wait by the same count. No run skips the one and picks the other.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use crate::analysis::dataflow::{self, Dataflow, Direction, Edge};
use crate::analysis::flow::cfg::Cfg;
use crate::isa::{self, ScalarTest};
use crate::model::{BlockId, FlowKind, Kernel, Reg};

const MOST_REGISTERS: usize = 16;

/// For each register that is followed, the `ScalarTest::VALUES` that it may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Possible([u8; MOST_REGISTERS]);

impl Possible {
    pub const ANYTHING: Possible = Possible([u8::MAX; MOST_REGISTERS]);
    const NOTHING: Possible = Possible([0; MOST_REGISTERS]);

    pub fn either(mut self, other: Possible) -> Possible {
        for (ours, theirs) in self.0.iter_mut().zip(other.0) {
            *ours |= theirs;
        }
        self
    }

    /// `None` where they contradict each other.
    fn both(mut self, other: Possible) -> Option<Possible> {
        for (ours, theirs) in self.0.iter_mut().zip(other.0) {
            *ours &= theirs;
        }
        (!self.0.contains(&0)).then_some(self)
    }

    pub fn includes(self, other: Possible) -> bool {
        self.either(other) == self
    }
}

pub struct BranchFacts<'a> {
    kernel: &'a Kernel,
    cfg: &'a Cfg,
    /// The registers that are tested more than once, the most tested first.
    regs: Vec<Reg>,
    /// The test that decides the branch at the end of each block.
    tests: IndexVec<BlockId, Option<ScalarTest>>,
    /// Any value for the registers that each block writes, and none for the rest.
    written: IndexVec<BlockId, Possible>,
    /// What holds on every path to the start of each block.
    at_start: IndexVec<BlockId, Possible>,
}

impl<'a> BranchFacts<'a> {
    /// `None` for NVIDIA's code, whose branches have guards.
    pub fn of(kernel: &'a Kernel, cfg: &'a Cfg) -> Option<BranchFacts<'a>> {
        if !kernel.target.is_amd() {
            return None;
        }
        let blocks = || cfg.blocks.indices();
        let tests: IndexVec<BlockId, _> = blocks().map(|it| test_at_end(kernel, cfg, it)).collect();
        let mut facts = BranchFacts {
            kernel,
            cfg,
            regs: most_tested(tests.iter().flatten()),
            tests,
            written: IndexVec::new(),
            at_start: IndexVec::new(),
        };
        facts.written = blocks().map(|block| facts.written_in(block)).collect();
        facts.at_start = dataflow::solve(cfg, &mut facts);
        Some(facts)
    }

    /// Takes what is known on some path to the start of a block through that block and along an edge.
    /// `None` where no such path can take the edge.
    pub fn along(&self, edge: Edge, known: Possible) -> Option<Possible> {
        let at_start = known.both(self.at_start[edge.from])?;
        at_start
            .either(self.written[edge.from])
            .both(self.implied_by(edge))
    }

    /// Whether several scalar branches meet in a block, which then splits the paths again by a test of
    /// its own. That is how an unrolled loop's exits find their epilogues, by arithmetic that is not followed.
    pub fn splits_merged_exits(&self, block: BlockId) -> bool {
        let ends_in_scalar_branch = |block: BlockId| {
            let last = &self.kernel.insts[self.cfg.blocks[block].last()];
            isa::taken_if_flag_is(last).is_some()
        };
        let is_exit = |&pred: &BlockId| {
            ends_in_scalar_branch(pred) && self.cfg.jumps_to(self.kernel, pred, block)
        };
        let preds = &self.cfg.blocks[block].interproc_preds;
        let is_followed = self.tests[block].is_some_and(|test| {
            let position = self.regs.iter().position(|&reg| reg == test.reg);
            position.is_some_and(|position| self.written[block].0[position] == 0)
        });
        ends_in_scalar_branch(block) && !is_followed && preds.len() > 1 && preds.iter().all(is_exit)
    }

    fn implied_by(&self, edge: Edge) -> Possible {
        let mut implied = Possible::ANYTHING;
        let branch = &self.kernel.insts[self.cfg.blocks[edge.from].last()];
        if let Some(is_taken) = self.cfg.is_taken(self.kernel, edge.from, edge.to)
            && let Some(test) = self.tests[edge.from]
            && let Some(position) = self.regs.iter().position(|&reg| reg == test.reg)
        {
            let test_holds = isa::taken_if_flag_is(branch) == Some(is_taken);
            implied.0[position] = if test_holds {
                test.holds_for
            } else {
                !test.holds_for
            };
        }
        implied
    }

    fn written_in(&self, block: BlockId) -> Possible {
        let mut written = Possible::NOTHING;
        for inst in self.kernel.insts_in(self.cfg.blocks[block].insts) {
            for (values, &reg) in written.0.iter_mut().zip(&self.regs) {
                if inst.writes_reg(reg) || inst.flow.kind == FlowKind::Call {
                    *values = u8::MAX;
                }
            }
        }
        written
    }
}

/// The lattice is `Possible`, which starts empty and is joined by union.
impl Dataflow for BranchFacts<'_> {
    type State = Possible;
    const DIRECTION: Direction = Direction::Forward;

    fn initial(&self, block: BlockId) -> Possible {
        if self.cfg.is_entered_from_outside(self.kernel, block) {
            Possible::ANYTHING
        } else {
            Possible::NOTHING
        }
    }

    fn transfer(&mut self, block: BlockId, state: &mut Possible) {
        *state = state.either(self.written[block]);
    }

    fn join(&mut self, edge: Edge, output: &Possible, input: &mut Possible) -> bool {
        let Some(arriving) = output.both(self.implied_by(edge)) else {
            return false;
        };
        let is_new = !input.includes(arriving);
        *input = input.either(arriving);
        is_new
    }
}

/// The compare that sets the flag for a block's branch, if its register is not written after it.
fn test_at_end(kernel: &Kernel, cfg: &Cfg, block: BlockId) -> Option<ScalarTest> {
    let insts = kernel.insts_in(cfg.blocks[block].insts);
    isa::taken_if_flag_is(insts.last()?)?;
    let compare = insts.iter().rposition(|inst| inst.writes_reg(Reg::SCC))?;
    let test = isa::scalar_test(&insts[compare])?;
    let is_stale = insts[compare..]
        .iter()
        .any(|inst| inst.writes_reg(test.reg));
    (!is_stale).then_some(test)
}

fn most_tested<'a>(tests: impl Iterator<Item = &'a ScalarTest>) -> Vec<Reg> {
    let mut counts: FxHashMap<Reg, usize> = FxHashMap::default();
    for test in tests {
        *counts.entry(test.reg).or_default() += 1;
    }
    counts.retain(|_, count| *count > 1);
    let mut regs: Vec<Reg> = counts.keys().copied().collect();
    regs.sort_by_key(|reg| (std::cmp::Reverse(counts[reg]), *reg));
    regs.truncate(MOST_REGISTERS);
    regs
}
