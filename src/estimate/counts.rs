//! How often a warp runs each basic block, takes each edge and goes round each loop, in the mean.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::launch::Launch;
use super::value::{Lanes, Numbers, Source, each_lane};
use super::walk::{Branch, Code, Guide, Program, Target};
use super::warp::Warp;
use crate::analysis::Analysis;
use crate::analysis::flow::structure::LoopKind;
use crate::model::{Access, AccessKind, BlockId, InstId, LoopId, Op, Profile, Reg, RegSet, Space};

/// The instructions that following the warps may take. Fewer warps are followed of a long kernel.
const STEP_BUDGET: usize = 20_000;
const MOST_STEPS_OF_A_WARP: usize = 200_000;
/// What is taken for a loop whose end is in loaded data, and for one that retries an atomic.
const ASSUMED_TRIPS: u32 = 16;
const ASSUMED_RETRIES: u32 = 2;
/// A loop whose end cannot be solved for is left after so many iterations.
const MOST_ITERATIONS: u32 = 256;

pub struct Counts<'a> {
    pub blocks: IndexVec<BlockId, f64>,
    /// By the block that each leaves, and its target.
    edges: FxHashMap<(BlockId, Target), f64>,
    /// The iterations for each entry.
    pub trips: IndexVec<LoopId, f64>,
    /// The branches that were guessed.
    pub guessed: Vec<BlockId>,
    /// Some branch went by a parameter.
    pub follows_parameters: bool,
    /// A block whose call was not always followed.
    pub passed_over: Option<BlockId>,
    /// The report that the counts are from.
    pub profile: Option<&'a Profile>,
}

impl<'a> Counts<'a> {
    /// `warps` are those of all the launches that the profile adds up.
    pub fn measured(code: &Code, profile: &'a Profile, warps: f64) -> Counts<'a> {
        let blocks = code.analysis.cfg.blocks.iter();
        let runs = blocks.map(|it| profile.at(it.insts.start).executed.unwrap_or(0) as f64 / warps);
        Counts {
            profile: Some(profile),
            ..Counts::of_blocks(code, runs.collect())
        }
    }

    /// Follows warps from all over the grid by their own branch conditions.
    pub fn by_walking(code: &Code, launch: &Launch) -> Counts<'a> {
        /// Where the blocks lie along each axis, as fractions of it.
        const PLACES: [[f64; 3]; 3] = [[0.5, 0.5, 0.5], [0.17, 0.83, 0.17], [0.83, 0.17, 0.83]];
        let mut survey = Survey::new(code, &code.for_branches);
        let mut warp = Warp::new(code.analysis, &code.formulas, launch);
        let mut followed = 0.0;
        for place in PLACES.iter().take(launch.grid.blocks() as usize) {
            let index =
                [0, 1, 2].map(|axis| (f64::from(launch.grid.sizes()[axis]) * place[axis]) as u32);
            // Warps of one block can have different roles, so a block counts whole or not at all.
            let warps = launch.warps_per_block();
            let mut of_last_warp = Vec::new();
            for number in [0, warps - 1]
                .into_iter()
                .take(warps as usize)
                .chain(1..warps - 1)
            {
                let (before, steps_before) = (survey.runs.clone(), survey.steps);
                let lanes = warp.start(index, number);
                survey.start_warp(MOST_STEPS_OF_A_WARP / warps as usize);
                code.walk(&code.for_branches, &mut warp, lanes, &mut survey);
                followed += 1.0;
                let own: Vec<f64> = survey
                    .runs
                    .iter()
                    .zip(before)
                    .map(|(now, before)| now - before)
                    .collect();
                let is_long = (survey.steps - steps_before) * warps as usize > STEP_BUDGET / 2;
                // Where that takes long, and the first and the last go alike, those between are taken to.
                if number == warps - 1
                    && is_long
                    && own == of_last_warp
                    && code.analysis.roles().all.is_empty()
                {
                    let between = f64::from(warps - 2);
                    survey
                        .runs
                        .iter_mut()
                        .zip(own)
                        .for_each(|(all, own)| *all += between * own);
                    survey.steps = STEP_BUDGET;
                    followed += between;
                    break;
                }
                of_last_warp = own;
            }
            if survey.steps > STEP_BUDGET / 2 {
                break;
            }
        }
        let guessed = survey
            .is_guessed
            .indices()
            .filter(|&it| survey.is_guessed[it])
            .collect();
        let runs = survey.runs.iter().map(|runs| runs / followed);
        Counts {
            guessed,
            follows_parameters: survey.follows_parameters,
            passed_over: survey.passed_over,
            ..Counts::of_blocks(code, runs.collect())
        }
    }

    fn of_blocks(code: &Code, blocks: IndexVec<BlockId, f64>) -> Counts<'a> {
        let (cfg, loops) = (&code.analysis.cfg, &code.analysis.loops);
        let mut counts = Counts {
            edges: solve_edges(code, &blocks),
            blocks,
            trips: IndexVec::new(),
            guessed: Vec::new(),
            follows_parameters: false,
            passed_over: None,
            profile: None,
        };
        for (id, a_loop) in loops.all.iter_enumerated() {
            let outside = cfg.blocks[a_loop.header]
                .preds
                .iter()
                .filter(|&&it| !loops.contains(id, it));
            let entries: f64 = outside
                .map(|&it| counts.edge(it, Some(a_loop.header)))
                .sum();
            let runs = counts.blocks[a_loop.header];
            counts.trips.push(if entries > 0.0 {
                (runs / entries).max(1.0)
            } else {
                runs.max(1.0)
            });
        }
        counts
    }

    pub fn edge(&self, from: BlockId, to: Target) -> f64 {
        self.edges.get(&(from, to)).copied().unwrap_or(0.0)
    }

    /// Whether the kernel has loops that do work, and none of them runs.
    pub fn skips_all_loops(&self, analysis: &Analysis) -> bool {
        let structure = &analysis.structure;
        let mut loops = analysis.loops.all.iter().zip(&structure.bodies);
        structure.main_loop.is_some()
            && !loops.any(|(it, body)| body.kind == LoopKind::Work && self.blocks[it.header] > 0.0)
    }

    /// The instructions that a warp runs.
    pub fn instructions(&self, code: &Code) -> f64 {
        let blocks = code.analysis.cfg.blocks.iter().zip(&self.blocks);
        blocks
            .map(|(block, runs)| block.insts.len() as f64 * runs)
            .sum()
    }
}

/// About how many different bytes of global memory a block writes, going by its first and last warp.
pub fn output_bytes(code: &Code, launch: &Launch, block_index: [u32; 3]) -> f64 {
    let warps = launch.warps_per_block();
    let of_both = outputs(code, launch, block_index).last().unwrap_or(0.0);
    of_both * f64::from(warps) / f64::from(warps.min(2))
}

pub fn has_output(code: &Code, launch: &Launch, block_index: [u32; 3]) -> bool {
    outputs(code, launch, block_index).any(|bytes| bytes > 0.0)
}

/// The bytes of the first warp, and then those of both.
fn outputs<'a>(
    code: &'a Code,
    launch: &'a Launch,
    block_index: [u32; 3],
) -> impl Iterator<Item = f64> + 'a {
    let mut survey = Survey::new(code, &code.for_duties);
    survey.stored_at = Some(FxHashSet::default());
    let mut warp = Warp::new(code.analysis, &code.formulas, launch);
    [0, launch.warps_per_block() - 1]
        .into_iter()
        .map(move |number| {
            let lanes = warp.start(block_index, number);
            survey.start_warp(STEP_BUDGET / 2);
            code.walk(&code.for_duties, &mut warp, lanes, &mut survey);
            survey.output_bytes
        })
}

/// Works the edges out from the blocks. Where a warp diverges it takes both, so what leaves a block can
/// be more than its count, and a block with a single way in tells the most.
fn solve_edges(code: &Code, runs: &IndexVec<BlockId, f64>) -> FxHashMap<(BlockId, Target), f64> {
    let (cfg, loops) = (&code.analysis.cfg, &code.analysis.loops);
    let mut edges: FxHashMap<(BlockId, Target), f64> = FxHashMap::default();
    for &from in cfg.order.iter().filter(|&&it| runs[it] > 0.0) {
        let (taken, not_taken) = code.targets(from);
        let targets: Vec<Target> = taken.iter().copied().chain(not_taken).collect();
        let told_by = |target: Target| {
            let to = target?;
            let others = cfg.blocks[to]
                .preds
                .iter()
                .filter(|&&it| it != from && runs[it] > 0.0);
            let known = others.map(|&other| edges.get(&(other, target)).copied());
            let is_entry = loops
                .innermost(to)
                .is_some_and(|id| !loops.contains(id, from));
            let rest = known.sum::<Option<f64>>().map(|others| runs[to] - others);
            // A loop is taken to be entered whenever it can be.
            rest.or((is_entry || runs[to] == 0.0).then_some(runs[to]))
                .map(|it| it.clamp(0.0, runs[from]))
        };
        let told: Vec<Option<f64>> = targets.iter().map(|&it| told_by(it)).collect();
        let left = (runs[from] - told.iter().flatten().sum::<f64>()).max(0.0);
        let untold = told.iter().filter(|it| it.is_none()).count() as f64;
        for (&target, count) in targets.iter().zip(&told) {
            let count = if targets.len() == 1 {
                runs[from]
            } else {
                count.unwrap_or(left / untold)
            };
            edges.insert((from, target), count);
        }
    }
    edges
}

/// The registers of a loop's slice, and the gaps in the compares that end it, after one iteration.
#[derive(Clone, Default)]
struct Snapshot {
    registers: Vec<Numbers>,
    gaps: Vec<(Op, Numbers)>,
}

#[derive(Clone, Default)]
struct LoopState {
    written: Vec<Reg>,
    /// The latest last.
    history: Vec<Snapshot>,
    gaps: Vec<(Op, Numbers)>,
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
    steps: Vec<(Reg, Numbers)>,
}

/// Counts the blocks that warps run. A long loop is solved for its trips, not run.
struct Survey<'a> {
    code: &'a Code<'a>,
    program: &'a Program,
    /// Where stores are counted, the first address of each so far.
    stored_at: Option<FxHashSet<(u32, u32)>>,
    output_bytes: f64,
    runs: IndexVec<BlockId, f64>,
    is_guessed: IndexVec<BlockId, bool>,
    follows_parameters: bool,
    passed_over: Option<BlockId>,
    loops: IndexVec<LoopId, LoopState>,
    /// The loop that each compare can end.
    ends: FxHashMap<InstId, LoopId>,
    /// How many runs the present one stands for.
    weight: f64,
    steps: usize,
    last_step: usize,
}

impl<'a> Survey<'a> {
    fn new(code: &'a Code<'a>, program: &'a Program) -> Survey<'a> {
        let analysis = code.analysis;
        let (cfg, loops, insts) = (&analysis.cfg, &analysis.loops, &analysis.kernel.insts);
        let mut written = index_vec![RegSet::EMPTY; loops.all.len()];
        let mut ends = FxHashMap::default();
        for (block, followed) in program.iter_enumerated() {
            for id in loops.around(block) {
                written[id].extend(
                    followed
                        .iter()
                        .flat_map(|&(at, _)| insts[at].writes().flat_map(Access::regs)),
                );
            }
            let (taken, not_taken) = code.targets(block);
            let can_leave = taken
                .iter()
                .copied()
                .chain(not_taken)
                .any(|it| code.leaves_loop(block, it));
            let Some(id) = loops.innermost(block).filter(|_| can_leave) else {
                continue;
            };
            let mut readers = vec![cfg.blocks[block].last()];
            while let Some(reader) = readers.pop() {
                let predicates = insts[reader]
                    .reads()
                    .filter(|it| it.first.file().is_predicate());
                for writer in predicates.flat_map(|it| analysis.ssa().writers(reader, it.first)) {
                    if loops.innermost(cfg.block_of(writer)) == Some(id)
                        && ends.insert(writer, id).is_none()
                    {
                        readers.push(writer);
                    }
                }
            }
        }
        let state = |regs: &RegSet| LoopState {
            written: regs.iter().filter(|it| !it.file().is_predicate()).collect(),
            ..LoopState::default()
        };
        Survey {
            code,
            program,
            stored_at: None,
            output_bytes: 0.0,
            runs: index_vec![0.0; cfg.blocks.len()],
            is_guessed: index_vec![false; cfg.blocks.len()],
            follows_parameters: false,
            passed_over: None,
            loops: written.iter().map(state).collect(),
            ends,
            weight: 1.0,
            steps: 0,
            last_step: 0,
        }
    }

    fn start_warp(&mut self, most_steps: usize) {
        self.weight = 1.0;
        self.last_step = self.steps + most_steps;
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
        self.steps += 1 + self.program[block].len();
        true
    }

    fn observe(&mut self, at: InstId, warp: &mut Warp, lanes: Lanes) {
        if let Some(&id) = self.ends.get(&at)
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
            let registers = state
                .written
                .iter()
                .map(|&reg| warp.register(reg).numbers())
                .collect();
            state.history.push(Snapshot { registers, gaps });
            state.skip = state.solve(lanes);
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
    fn solve(&self, lanes: Lanes) -> Option<Skip> {
        const LEAST_SKIP: i64 = 3;
        let [.., first, second, third] = &self.history[..] else {
            return None;
        };
        let mut nearest = None;
        for ((a, b), (op, gap)) in first.gaps.iter().zip(&second.gaps).zip(&third.gaps) {
            let Some(step) = steady_step(&a.1, &b.1, gap) else {
                continue;
            };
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
            let [a, b, c] = [first, second, third].map(|it| &it.registers[position]);
            Some((reg, steady_step(a, b, c)?))
        };
        let steps = self
            .written
            .iter()
            .enumerate()
            .filter_map(step_of)
            .collect();
        Some(Skip { iterations, steps })
    }
}

fn steady_step(first: &Numbers, second: &Numbers, third: &Numbers) -> Option<Numbers> {
    let step = Op::Subtract.apply_to_lanes(third, second, second);
    (step == Op::Subtract.apply_to_lanes(second, first, first)).then_some(step)
}
