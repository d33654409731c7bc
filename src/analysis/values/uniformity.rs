//! Proves which registers are the same in all active lanes, and so which branches cannot diverge.
//!
//! A register varies if a source of its writer does. It also varies where lanes meet again after a
//! branch at which they may have diverged, if either side wrote it. Such branches are found in rounds.
//! Nothing here rests on a sample: only a block's shape that is stated is used.

use fixedbitset::FixedBitSet;
use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::lanes::formulas::Formulas;
use super::lanes::{self, Moment};
use crate::analysis::dataflow::{self, Dataflow, Direction, Edge};
use crate::analysis::facts::Facts;
use crate::analysis::flow::cfg::Block;
use crate::isa;
use crate::model::{
    Access, Arithmetic, BlockId, Effect, FlowKind, Guard, IdRange, Input, Inst, InstId, Kernel,
    Reg, RegFile, RegSet, Role, Step, WARP_LANES,
};

/// Real kernels settle in three or four rounds, and visit each block a few times for their branches.
const MOST_ROUNDS: usize = 12;
const VISITS_PER_BLOCK: usize = 400;
const WARP: u32 = WARP_LANES as u32;
const UNIFORM_FILES: RegSet = RegFile::Uniform
    .regs()
    .union(RegFile::UniformPredicate.regs());

#[derive(Debug)]
pub struct Uniformity {
    /// At the start of each block.
    states: IndexVec<BlockId, State>,
    may_diverge: IndexVec<BlockId, bool>,
}

impl Uniformity {
    /// AMD's code shows what is uniform by keeping it in scalar registers.
    pub fn covers(facts: &Facts) -> bool {
        lanes::covers(facts) && !facts.kernel.target.is_amd()
    }

    /// `None` for a kernel that is not covered, or is too tangled to finish in near-linear time.
    pub fn of(facts: &Facts) -> Option<Uniformity> {
        if !Uniformity::covers(facts) {
            return None;
        }
        let cfg = &facts.cfg;
        let defs_of = |block: &Block| facts.kernel.defs_in(block.insts);
        let mut flow = Flow {
            facts,
            formulas: Formulas::of(&facts.kernel),
            mixed_at: index_vec![RegSet::EMPTY; cfg.blocks.len()],
            written_in: cfg.blocks.iter().map(defs_of).collect(),
            visits_left: VISITS_PER_BLOCK * cfg.blocks.len(),
        };
        let mut may_diverge = index_vec![false; cfg.blocks.len()];
        for _ in 0..MOST_ROUNDS {
            let mut states = dataflow::solve(cfg, &mut flow);
            let mut is_settled = true;
            for (id, state) in states.iter_mut_enumerated() {
                state.mix(flow.mixed_at[id]);
                if !may_diverge[id] && condition_varies(facts, &flow.formulas, id, *state) {
                    may_diverge[id] = true;
                    is_settled &= !flow.diverge_at(id, facts.reconvergence(id))?;
                }
            }
            if is_settled {
                return Some(Uniformity {
                    states,
                    may_diverge,
                });
            }
        }
        None
    }

    /// `None` for an instruction that is no conditional branch. False is a proof.
    pub fn may_diverge(&self, facts: &Facts, at: InstId) -> Option<bool> {
        let is_branch = is_branch(&facts.kernel.insts[at]);
        is_branch.then(|| self.may_diverge[facts.cfg.block_of(at)])
    }

    /// Whether a register is proved to be the same in all active lanes.
    pub fn is_uniform(&self, facts: &Facts, at: InstId, reg: Reg, moment: Moment) -> bool {
        let block = facts.cfg.block_of(at);
        let end = if moment == Moment::After { at + 1 } else { at };
        let mut state = self.states[block];
        let above = IdRange::new(facts.cfg.blocks[block].insts.start, end);
        for inst in facts.kernel.insts_in(above) {
            state.step(
                &facts.kernel,
                inst,
                isa::arithmetic(inst, facts.kernel.target).as_ref(),
            );
        }
        state.get(reg) == Spread::Uniform
    }
}

fn is_branch(inst: &Inst) -> bool {
    inst.flow.ends_block() && (inst.flow.conditional || inst.flow.jump_targets().len() > 1)
}

fn condition_varies(facts: &Facts, formulas: &Formulas, id: BlockId, mut state: State) -> bool {
    let block = &facts.cfg.blocks[id];
    let last = &facts.kernel.insts[block.last()];
    if !is_branch(last) {
        return false;
    }
    let Some((code, condition)) = isa::branch_condition(last) else {
        return true;
    };
    state.step_over(
        &facts.kernel,
        formulas,
        IdRange::new(block.insts.start, block.last()),
    );
    let steps = state.run_steps(&facts.kernel, &code);
    state.input(&facts.kernel, condition, &steps) != Spread::Uniform
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spread {
    Uniform,
    /// Lanes differ only in the low five bits, as `threadIdx.x` does in a block of whole rows.
    InLowBits,
    Varying,
}

/// The lattice is that of the two sets and the flag, under union.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct State {
    varies: RegSet,
    /// A part of `varies`.
    varies_in_high_bits: RegSet,
    /// Groups of lanes have named different masks, so each votes and reduces on its own.
    is_split: bool,
}

impl State {
    fn get(&self, reg: Reg) -> Spread {
        if !self.varies.contains(reg) {
            Spread::Uniform
        } else if self.varies_in_high_bits.contains(reg) {
            Spread::Varying
        } else {
            Spread::InLowBits
        }
    }

    /// Compilers use uniform registers only where the lanes are together.
    fn mix(&mut self, regs: RegSet) {
        let regs = regs - UNIFORM_FILES;
        self.varies |= regs;
        self.varies_in_high_bits |= regs;
    }

    fn step_over(&mut self, kernel: &Kernel, formulas: &Formulas, insts: IdRange<InstId>) {
        for at in insts {
            self.step(kernel, &kernel.insts[at], formulas.arithmetic(at));
        }
    }

    fn step(&mut self, kernel: &Kernel, inst: &Inst, code: Option<&Arithmetic>) {
        if let Some(mask) = isa::synchronised_lanes(inst) {
            let differs = self.input(kernel, mask, &[]) != Spread::Uniform;
            self.is_split = differs || (self.is_split && mask != Input::Number(u32::MAX));
        }
        if inst.writes().next().is_none() {
            return;
        }
        let mut followed: SmallVec<[(Reg, Spread); 2]> = SmallVec::new();
        if let Some(code) = code {
            let steps = self.run_steps(kernel, code);
            for &(reg, input) in &code.results {
                followed.push((reg, self.input(kernel, input, &steps)));
            }
        }
        let sources = inst.accesses.iter().filter(|it| it.role == Role::Read);
        let mut sources = sources.flat_map(Access::regs);
        let is_uniform = sources.all(|reg| self.get(reg) == Spread::Uniform)
            && isa::is_same_for_same_sources(inst)
            && !(self.is_split && inst.effect == Effect::Collective)
            // Lanes that ran it at different times may have read different values.
            && !matches!(inst.effect, Effect::OrderedLoad(_));
        let guard = inst.guard.and_then(Guard::predicate);
        let guard_varies = guard.is_some_and(|it| self.get(it) != Spread::Uniform);

        for reg in inst.writes().flat_map(Access::regs) {
            let spread = match followed.iter().find(|(written, _)| *written == reg) {
                _ if UNIFORM_FILES.contains(reg) && !self.is_split => Spread::Uniform,
                _ if guard_varies => Spread::Varying,
                Some(&(_, spread)) => spread,
                None if is_uniform => Spread::Uniform,
                None => Spread::Varying,
            };
            // Under a guard, the old value may stay.
            if inst.guard.is_none() {
                self.varies.remove(reg);
                self.varies_in_high_bits.remove(reg);
            }
            if spread != Spread::Uniform {
                self.varies.insert(reg);
            }
            if spread == Spread::Varying {
                self.varies_in_high_bits.insert(reg);
            }
        }
    }

    fn run_steps(&self, kernel: &Kernel, code: &Arithmetic) -> SmallVec<[Spread; 8]> {
        let mut steps = SmallVec::new();
        for &step in &code.steps {
            let read = |input| self.input(kernel, input, &steps);
            let is_uniform = match step {
                Step::EachLane(op, inputs) => match inputs.map(read) {
                    [Spread::Uniform, Spread::Uniform, Spread::Uniform] => true,
                    spreads => !spreads.contains(&Spread::Varying) && op.drops_lane_bits(inputs),
                },
                Step::FromLane { value, lane } => {
                    read(value) == Spread::Uniform
                        || (read(lane) == Spread::Uniform && !self.is_split)
                }
                Step::Constant { offset, .. } => read(offset) == Spread::Uniform,
                Step::Ballot(_) | Step::UpperBallot(_) => !self.is_split,
            };
            steps.push(if is_uniform {
                Spread::Uniform
            } else {
                Spread::Varying
            });
        }
        steps
    }

    fn input(&self, kernel: &Kernel, input: Input, steps: &[Spread]) -> Spread {
        match input {
            Input::Reg(reg) => self.get(reg),
            Input::Step(position) => steps[position as usize],
            Input::Lane | Input::FirstActiveLane => Spread::InLowBits,
            Input::ThreadIndex(axis) => thread_index(kernel, axis.into()),
            Input::Number(_)
            | Input::Constant { .. }
            | Input::BlockIndex(_)
            | Input::ClusterRank
            | Input::SharedWindow
            | Input::Unknown => Spread::Uniform,
        }
    }
}

fn thread_index(kernel: &Kernel, axis: usize) -> Spread {
    let Some(shape) = kernel.resources.block_shape else {
        return Spread::Varying;
    };
    let sizes = shape.sizes();
    let threads_per_step: u32 = sizes[..axis].iter().product();
    if sizes[axis] == 1 || threads_per_step.is_multiple_of(WARP) {
        Spread::Uniform
    } else if threads_per_step == 1 && sizes[axis].is_multiple_of(WARP) {
        Spread::InLowBits
    } else {
        Spread::Varying
    }
}

struct Flow<'a> {
    facts: &'a Facts,
    formulas: Formulas<'a>,
    /// The registers that differ at a block's start because its lanes came by different paths.
    mixed_at: IndexVec<BlockId, RegSet>,
    written_in: IndexVec<BlockId, RegSet>,
    visits_left: usize,
}

impl Flow<'_> {
    /// Marks where the sides of a divergent branch can meet, and tells whether that is news.
    /// `None` when the visits have run out.
    fn diverge_at(&mut self, branch: BlockId, end: Option<BlockId>) -> Option<bool> {
        let Facts { kernel, cfg, .. } = self.facts;
        let block = &cfg.blocks[branch];
        // After a guarded exit, the lanes that are left stay together.
        if kernel.insts[block.last()].flow.kind == FlowKind::Exit {
            return Some(false);
        }
        let mut written = RegSet::EMPTY;
        let mut reached = FixedBitSet::with_capacity(cfg.blocks.len());
        let mut meeting_points = Vec::from_iter(end);
        for &side in &block.interproc_succs {
            let mut reached_by_side = FixedBitSet::with_capacity(cfg.blocks.len());
            let mut pending = vec![side];
            while let Some(id) = pending.pop() {
                if Some(id) == end || reached_by_side.put(id.index()) {
                    continue;
                }
                self.visits_left = self.visits_left.checked_sub(1)?;
                written |= self.written_in[id];
                if reached.put(id.index()) {
                    meeting_points.push(id);
                }
                let block = &cfg.blocks[id];
                pending.extend(&block.succs);
                pending.extend(block.callee);
                // Lanes that leave the branch's own subroutine meet in its caller.
                if end.is_none() {
                    let return_points = block.returns_from.iter();
                    meeting_points.extend(return_points.filter_map(|&call| cfg.block_after(call)));
                }
            }
        }
        let mut is_news = false;
        for id in meeting_points {
            is_news |= self.mixed_at[id].grow(&written);
        }
        Some(is_news)
    }
}

impl Dataflow for Flow<'_> {
    type State = State;
    const DIRECTION: Direction = Direction::Forward;

    fn initial(&self, block: BlockId) -> State {
        let Facts { kernel, cfg, .. } = self.facts;
        let mut state = State::default();
        if cfg.is_entered_from_outside(kernel, block) {
            state.mix(RegSet::ALL);
        }
        state
    }

    fn transfer(&mut self, block: BlockId, state: &mut State) {
        state.mix(self.mixed_at[block]);
        state.step_over(
            &self.facts.kernel,
            &self.formulas,
            self.facts.cfg.blocks[block].insts,
        );
    }

    fn join(&mut self, _edge: Edge, output: &State, input: &mut State) -> bool {
        let before = *input;
        input.varies |= output.varies;
        input.varies_in_high_bits |= output.varies_in_high_bits;
        input.is_split |= output.is_split;
        *input != before
    }
}
