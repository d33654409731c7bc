//! Follows one warp after another by its own branch conditions, and counts the blocks that they run.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::launch::Launch;
use super::program::Program;
use super::value::{Lanes, Source, Value, each_lane};
use super::walk::{Branch, Code, Guide, Target};
use super::warp::Warp;
use crate::analysis::flow::structure::LoopKind;
use crate::model::{AccessKind, BlockId, InstId, LoopId, Op, Reg, Space};

/// The instructions that following the warps may take. Fewer warps are followed of a long kernel.
pub const STEP_BUDGET: usize = 20_000;
/// What is taken for a loop whose end is in loaded data, and for one that retries an atomic.
const ASSUMED_TRIPS: u32 = 16;
const ASSUMED_RETRIES: u32 = 2;
/// A loop whose end cannot be solved for is left after so many iterations.
const MOST_ITERATIONS: u32 = 256;

/// About how many different bytes of global memory a block writes, going by its first and last warp.
pub fn output_bytes(code: &Code, launch: &Launch, block_index: [u32; 3]) -> f64 {
    let warps = launch.warps_per_block();
    let of_both = output_up_to(code, launch, block_index, f64::INFINITY);
    of_both * f64::from(warps) / f64::from(warps.min(2))
}

pub fn has_output(code: &Code, launch: &Launch, block_index: [u32; 3]) -> bool {
    output_up_to(code, launch, block_index, 1.0) > 0.0
}

fn output_up_to(code: &Code, launch: &Launch, block_index: [u32; 3], enough_bytes: f64) -> f64 {
    let mut survey = Survey::new(code, &code.for_duties);
    survey.stored_at = Some(FxHashSet::default());
    survey.enough_bytes = enough_bytes;
    let mut warp = code.new_warp(launch);
    for number in [0, launch.warps_per_block() - 1] {
        survey.follow(&mut warp, block_index, number, STEP_BUDGET / 2);
    }
    survey.output_bytes
}

/// The registers of a loop's slice, and the gaps in the compares that end it, after one iteration.
#[derive(Clone, Default)]
struct Snapshot {
    registers: Vec<Value>,
    gaps: Vec<(Op, Value)>,
}

#[derive(Clone, Default)]
struct LoopState {
    /// The latest last.
    history: Vec<Snapshot>,
    gaps: Vec<(Op, Value)>,
    /// A branch that can leave the loop had a known condition, in this entry.
    has_known_exit: bool,
    wants_to_end: bool,
    skip: Option<Skip>,
}

/// One iteration from the middle of a long stretch stands for all of it.
#[derive(Clone)]
struct Skip {
    iterations: u32,
    /// What each register gains in an iteration.
    steps: Vec<(Reg, Value)>,
}

/// A long loop is solved for its trips, not run.
pub struct Survey<'a> {
    code: &'a Code<'a>,
    program: &'a Program,
    /// Where stores are counted, the first address of each so far.
    stored_at: Option<FxHashSet<(u32, u32)>>,
    output_bytes: f64,
    /// With so much output, it has seen enough.
    enough_bytes: f64,
    pub runs: IndexVec<BlockId, f64>,
    pub is_guessed: IndexVec<BlockId, bool>,
    pub follows_parameters: bool,
    pub passed_over: Option<BlockId>,
    loops: IndexVec<LoopId, LoopState>,
    /// How many runs the present one stands for.
    weight: f64,
    pub steps: usize,
    last_step: usize,
}

impl<'a> Survey<'a> {
    pub fn new(code: &'a Code<'a>, program: &'a Program) -> Survey<'a> {
        let analysis = code.analysis;
        let cfg = &analysis.cfg;
        Survey {
            code,
            program,
            stored_at: None,
            output_bytes: 0.0,
            enough_bytes: f64::INFINITY,
            runs: index_vec![0.0; cfg.blocks.len()],
            is_guessed: index_vec![false; cfg.blocks.len()],
            follows_parameters: false,
            passed_over: None,
            loops: index_vec![LoopState::default(); analysis.loops.all.len()],
            weight: 1.0,
            steps: 0,
            last_step: 0,
        }
    }

    pub fn follow(
        &mut self,
        warp: &mut Warp,
        block_index: [u32; 3],
        number: u32,
        most_steps: usize,
    ) {
        self.weight = 1.0;
        self.last_step = self.steps + most_steps;
        let lanes = warp.start(block_index, number);
        self.code.walk(self.program, warp, lanes, self);
    }

    /// Whether a target is one of the compiler's slow paths, or only calls one.
    fn is_rare(&self, target: Target) -> bool {
        let callee = |block: BlockId| self.code.analysis.cfg.blocks[block].callee;
        target.is_some_and(|it| self.code.is_rare[callee(it).unwrap_or(it)])
    }

    fn assumed_trips(&self, id: LoopId) -> u32 {
        match self.code.analysis.structure.bodies[id].kind {
            LoopKind::Work => ASSUMED_TRIPS,
            LoopKind::Retry => ASSUMED_RETRIES,
            LoopKind::Wait | LoopKind::OverLanes => 1,
        }
    }
}

impl Guide for Survey<'_> {
    fn enter(&mut self, block: BlockId, _: Lanes) -> bool {
        self.runs[block] += self.weight;
        self.steps += 1 + self.program.blocks[block].len();
        self.output_bytes < self.enough_bytes
    }

    fn observe(&mut self, at: InstId, warp: &mut Warp, lanes: Lanes) {
        if let Some(id) = self.code.ended_loops[at]
            && let Some(code) = self.code.formulas.arithmetic(at)
        {
            warp.run_steps(code, lanes);
            self.loops[id].gaps.extend(warp.gaps_of_compares(code));
        }
        if let Some(stored_at) = &mut self.stored_at
            && let [access] = self.code.formulas.memory_accesses(at)
            && matches!(access.kind, AccessKind::Store | AccessKind::Atomic)
            && warp.space_of(access) == Space::Global
        {
            let (lanes, _) = warp.passing(self.code.analysis.kernel.insts[at].guard, lanes);
            let address = warp.address_of(access, lanes);
            if lanes != 0 && stored_at.insert((address.array, address.in_first_of(lanes))) {
                self.output_bytes += self.weight * f64::from(lanes.count_ones() * access.bytes);
            }
        }
    }

    fn decide(&mut self, branch: &Branch) -> (Lanes, Lanes) {
        let &Branch {
            block,
            lanes,
            taken,
            not_taken,
            ..
        } = branch;
        let left = self.code.loop_left_by(branch);
        if branch.source != Source::Data {
            self.follows_parameters |= branch.source == Source::Parameter;
            if let Some(id) = left {
                self.loops[id].has_known_exit = true;
            }
            return (branch.taking, lanes & !branch.taking);
        }
        let only = |is_taken: bool| if is_taken { (lanes, 0) } else { (0, lanes) };
        if self.is_rare(taken) != self.is_rare(not_taken) {
            return only(self.is_rare(not_taken));
        }
        self.is_guessed[block] = true;
        match left {
            Some(id) => {
                self.loops[id].wants_to_end = true;
                only(!self.code.leaves_loop(block, taken))
            }
            None if taken.is_none() => only(false),
            None => (lanes, lanes),
        }
    }

    fn pass_over_call(&mut self, block: BlockId) {
        self.passed_over = Some(block);
    }

    fn pick(&mut self, block: BlockId, targets: &[Target]) -> Target {
        self.is_guessed[block] = true;
        targets[self.runs[block] as usize % targets.len()]
    }

    fn end_iteration(
        &mut self,
        id: LoopId,
        iterations: u32,
        warp: &mut Warp,
        lanes: Lanes,
    ) -> Option<Target> {
        let state = &self.loops[id];
        let ends_by_data =
            state.wants_to_end && !state.has_known_exit && iterations >= self.assumed_trips(id);
        let gives_up = iterations >= MOST_ITERATIONS || self.steps > self.last_step;
        let state = &mut self.loops[id];
        let gaps = std::mem::take(&mut state.gaps);
        let skip = state.skip.take();
        if let Some(skip) = &skip {
            self.weight /= f64::from(skip.iterations);
            skip.advance(warp, (skip.iterations - 1) / 2);
        }
        if lanes == 0 || ends_by_data || gives_up {
            state.history.clear();
            (state.has_known_exit, state.wants_to_end) = (false, false);
            self.is_guessed[self.code.analysis.loops.all[id].latch] |= lanes != 0 && gives_up;
            return Some(self.code.exits[id].first().copied().flatten());
        }
        if skip.is_none() {
            let written = &self.program.written[id];
            let registers = written
                .iter()
                .map(|&reg| warp.register(reg).clone())
                .collect();
            state.history.push(Snapshot { registers, gaps });
            state.skip = state.solve(written, lanes);
        }
        if let Some(skip) = &state.skip {
            self.weight *= f64::from(skip.iterations);
            skip.advance(warp, skip.iterations / 2);
            state.history.clear();
        }
        None
    }
}

impl Skip {
    fn advance(&self, warp: &mut Warp, iterations: u32) {
        for (reg, step) in &self.steps {
            warp.advance(*reg, step, iterations);
        }
    }
}

impl LoopState {
    /// The iterations that surely come before the loop's end, where its compares close in at a steady rate.
    fn solve(&self, written: &[Reg], lanes: Lanes) -> Option<Skip> {
        const LEAST_SKIP: i64 = 3;
        let [.., first, second, third] = &self.history[..] else {
            return None;
        };
        let mut nearest = None;
        for ((a, b), (op, gap)) in first.gaps.iter().zip(&second.gaps).zip(&third.gaps) {
            let step = Value::steady_step([&a.1, &b.1, gap]);
            // The numbers of loaded data are made up, and tell nothing of the trips.
            let Some(step) = step.filter(|_| gap.source != Source::Data) else {
                continue;
            };
            let (gap, step) = (gap.numbers(), step.numbers());
            let iterations_left = |lane: usize| {
                (-i64::from(gap[lane] as i32)).checked_div(i64::from(step[lane] as i32))
            };
            let by_lane = each_lane(lanes)
                .filter_map(iterations_left)
                .filter(|&it| it >= 0);
            // A lane that is carried past a limit still leaves, but one that misses an equal number never does.
            let left = if *op == Op::Equal {
                by_lane.min()
            } else {
                by_lane.max()
            };
            nearest = [nearest, left].into_iter().flatten().min();
        }
        let iterations = nearest.map(|it| it - 1).filter(|&it| it >= LEAST_SKIP)? as u32;
        let step_of = |(position, &reg): (usize, &Reg)| {
            let values = [first, second, third].map(|it| &it.registers[position]);
            Some((reg, Value::steady_step(values)?))
        };
        let steps = written.iter().enumerate().filter_map(step_of).collect();
        Some(Skip { iterations, steps })
    }
}
