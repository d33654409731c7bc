//! What the warps of one multiprocessor do: the basic blocks that each runs, and its requests to memory.
//!
//! Branches that go by the thread's or the block's index are followed. The others are taken as often as
//! the counts say. Long loops are cut short, so that a trace is small whatever the launch.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::counts::Counts;
use super::launch::Launch;
use super::requests::{Detail, Line, Requests, has_detail};
use super::value::{Lanes, Source, each_lane};
use super::walk::{Branch, Code, Guide, Target};
use super::warp::Warp;
use crate::analysis::flow::structure::LoopKind;
use crate::isa::Duty;
use crate::model::{BlockId, IdRange, InstId, LoopId};

/// The instructions that are simulated, where loops can be cut to fit; and the most in any case.
const BUDGET: f64 = 50_000.0;
const MOST_INSTRUCTIONS: usize = 250_000;
/// So many cache lines take as long to simulate as an instruction.
const LINES_PER_INSTRUCTION: usize = 3;
const MOST_WAVES: u64 = 6;
const MOST_TRIPS: u32 = 128;

#[derive(Clone, Debug, Default)]
pub struct WarpTrace {
    pub blocks: Vec<BlockId>,
    /// One for each execution of an instruction for which `has_detail` holds.
    pub details: Vec<(InstId, Detail)>,
    /// Where the budget ran out in the last block, the instruction before which the warp stops.
    pub cut_at: Option<InstId>,
}

impl WarpTrace {
    /// Where the warp leaves the block at a position of its trace, which has these instructions.
    pub fn end_of(&self, position: usize, insts: IdRange<InstId>) -> InstId {
        self.cut_at
            .filter(|_| position + 1 == self.blocks.len())
            .unwrap_or(insts.end)
    }
}

/// The different bytes of global memory that a block reads and writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub read_bytes: f64,
    pub written_bytes: f64,
}

pub struct Traces {
    /// The warps of each block, in the order in which the multiprocessor gets the blocks.
    pub blocks: Vec<Vec<WarpTrace>>,
    /// The number in the grid of the first of those.
    pub first_number: u64,
    pub lines: Vec<Line>,
    /// The accesses whose addresses, and the copies and MMAs whose sizes, come from data.
    pub is_guessed: IndexVec<InstId, bool>,
    /// The outermost loop of the main one, where only a few of many iterations are kept.
    pub shortened_loop: Option<LoopId>,
    caps: IndexVec<LoopId, u32>,
}

impl Traces {
    pub fn of(code: &Code, launch: &Launch, counts: &Counts) -> Traces {
        let resident = u64::from(launch.resident_blocks).min(launch.blocks_on_busiest());
        let (waves, tail) = (
            launch.blocks_on_busiest() / resident,
            launch.blocks_on_busiest() % resident,
        );
        // After many waves, the part of one at the end is like the others.
        let tail = if waves > MOST_WAVES { 0 } else { tail };
        let warps_in = |blocks: u64| blocks as f64 * f64::from(launch.warps_per_block());
        let caps = cut_loops(code, counts, BUDGET / warps_in(resident + tail));
        let affordable = BUDGET / (warps_in(resident) * instructions_with(code, counts, &caps));
        // It takes two waves to see blocks in different phases, which is worth twice the budget.
        let is_whole = |(&cap, &trips): (&u32, &f64)| f64::from(cap) >= trips || cap == 1;
        let least = if affordable >= 1.0 && caps.iter().zip(&counts.trips).all(is_whole) {
            2
        } else {
            1
        };
        let block_count =
            (affordable as u64).max(least).min(waves).min(MOST_WAVES) * resident + tail;

        let multiprocessors = u64::from(launch.figures.multiprocessors);
        let mut traces = Traces {
            blocks: Vec::new(),
            first_number: launch.grid.blocks().min(multiprocessors) / 2,
            lines: Vec::new(),
            is_guessed: index_vec![false; code.analysis.kernel.insts.len()],
            shortened_loop: shortened_loop(code, counts, &caps),
            caps,
        };
        let mut tracer = Tracer::new(code, launch, counts, &traces.caps);
        tracer.most_instructions = MOST_INSTRUCTIONS / warps_in(block_count) as usize;
        let numbers = (0..block_count)
            .map(|it| (traces.first_number + it * multiprocessors) % launch.grid.blocks());
        traces.blocks = numbers
            .map(|number| tracer.block(launch.grid.index_of(number)))
            .collect();
        (traces.lines, traces.is_guessed) = (tracer.requests.lines, tracer.requests.is_guessed);
        traces
    }

    /// One more block, along the paths of the first, and the lines that its details refer to.
    pub fn of_neighbour(
        &self,
        code: &Code,
        launch: &Launch,
        counts: &Counts,
        index: [u32; 3],
    ) -> (Vec<WarpTrace>, Vec<Line>) {
        let mut tracer = Tracer::new(code, launch, counts, &self.caps);
        tracer.most_instructions = BUDGET as usize / launch.warps_per_block() as usize;
        (tracer.block(index), tracer.requests.lines)
    }

    /// For each access, the different bytes that it is the first of its block to touch, over all its iterations.
    pub fn new_bytes(&self, code: &Code, counts: &Counts) -> IndexVec<InstId, f64> {
        #[derive(Clone, Copy, Default)]
        struct Tally {
            /// In each warp's first execution, and in the later ones.
            bytes: [f64; 2],
            executions: [f64; 2],
            last_warp: Option<usize>,
        }
        let analysis = code.analysis;
        let mut tallies = index_vec![Tally::default(); analysis.kernel.insts.len()];
        let mut touched: FxHashMap<(u64, bool), u32> = FxHashMap::default();
        let warps = &self.blocks[0];
        for (number, warp) in warps.iter().enumerate() {
            for (at, detail) in &warp.details {
                let tally = &mut tallies[*at];
                let kind = usize::from(tally.last_warp.replace(number) == Some(number));
                tally.executions[kind] += 1.0;
                let is_write = analysis.kernel.insts[*at].effect.reads().is_none();
                for line in detail.global_lines(&self.lines) {
                    let words = touched.entry((line.key, is_write)).or_default();
                    tally.bytes[kind] += f64::from(4 * (line.words & !*words).count_ones());
                    *words |= line.words;
                }
            }
        }
        let scale = |(at, tally): (InstId, &Tally)| {
            let executions = counts.blocks[analysis.cfg.block_of(at)] * warps.len() as f64;
            let later = (executions - tally.executions[0]).max(0.0);
            tally.bytes[0] + tally.bytes[1] * later / tally.executions[1].max(1.0)
        };
        tallies.iter_enumerated().map(scale).collect()
    }
}

fn shortened_loop(code: &Code, counts: &Counts, caps: &IndexVec<LoopId, u32>) -> Option<LoopId> {
    const FEW_TRIPS: u32 = 16;
    let analysis = code.analysis;
    let main = analysis
        .structure
        .main_loop
        .filter(|_| analysis.roles().all.is_empty())?;
    let outermost = analysis
        .loops
        .around(analysis.loops.all[main].header)
        .last()?;
    (caps[outermost] <= FEW_TRIPS && counts.trips[outermost] >= f64::from(4 * caps[outermost]))
        .then_some(outermost)
}

/// The instructions of one warp, with each loop cut to its cap.
fn instructions_with(code: &Code, counts: &Counts, caps: &IndexVec<LoopId, u32>) -> f64 {
    let analysis = code.analysis;
    let kept = |id: LoopId| (f64::from(caps[id]) / counts.trips[id]).min(1.0);
    let of_block = |(id, runs): (BlockId, &f64)| {
        runs * analysis.cfg.blocks[id].insts.len() as f64
            * analysis.loops.around(id).map(kept).product::<f64>()
    };
    counts
        .blocks
        .iter_enumerated()
        .map(of_block)
        .sum::<f64>()
        .max(1.0)
}

/// Cuts the outermost loops first, since an inner loop's length decides how the phases of its warps overlap.
fn cut_loops(code: &Code, counts: &Counts, budget: f64) -> IndexVec<LoopId, u32> {
    let analysis = code.analysis;
    let cap_at_first = |id: LoopId| {
        if analysis.structure.bodies[id].kind == LoopKind::Wait {
            1
        } else {
            MOST_TRIPS
        }
    };
    let mut caps: IndexVec<LoopId, u32> = analysis.loops.all.indices().map(cap_at_first).collect();
    let deepest = analysis
        .loops
        .all
        .iter()
        .map(|it| it.depth)
        .max()
        .unwrap_or(0);
    let by_depth = (1..=deepest).flat_map(|depth| [64, 32, 16, 8, 4].map(|cap| (depth, cap)));
    for (depth, cap) in by_depth.chain((1..=deepest).map(|depth| (depth, 2))) {
        if instructions_with(code, counts, &caps) <= budget {
            break;
        }
        for (id, _) in analysis
            .loops
            .all
            .iter_enumerated()
            .filter(|(_, it)| it.depth == depth)
        {
            caps[id] = caps[id].min(cap);
        }
    }
    caps
}

struct Tracer<'a> {
    code: &'a Code<'a>,
    launch: &'a Launch,
    counts: &'a Counts<'a>,
    caps: &'a IndexVec<LoopId, u32>,
    /// All warps of a block must take these branches, and go round these loops, alike.
    has_barrier: bool,
    requests: Requests<'a>,
    most_instructions: usize,
    blocks_traced: u32,
    /// How many warps of this block have come to each basic block so far.
    arrivals: IndexVec<BlockId, u32>,

    /// The rest is of the warp that is being traced.
    trace: WarpTrace,
    instructions: usize,
    lines_of_warp: usize,
    visits: IndexVec<BlockId, u32>,
    /// Whether each loop has a way out that goes by indices alone.
    is_self_ending: IndexVec<LoopId, bool>,
}

impl<'a> Tracer<'a> {
    fn new(
        code: &'a Code,
        launch: &'a Launch,
        counts: &'a Counts,
        caps: &'a IndexVec<LoopId, u32>,
    ) -> Tracer<'a> {
        let analysis = code.analysis;
        let is_barrier_in_loop = |(at, duty): (InstId, &Option<Duty>)| {
            matches!(
                duty,
                Some(Duty::Barrier { .. } | Duty::WaitOnMbarrier { .. })
            ) && analysis.loop_depth(at) > 0
        };
        Tracer {
            code,
            launch,
            counts,
            caps,
            has_barrier: code.duties.iter_enumerated().any(is_barrier_in_loop),
            requests: Requests::new(code),
            most_instructions: 0,
            blocks_traced: 0,
            arrivals: index_vec![0; analysis.cfg.blocks.len()],
            trace: WarpTrace::default(),
            instructions: 0,
            lines_of_warp: 0,
            visits: index_vec![0; analysis.cfg.blocks.len()],
            is_self_ending: index_vec![false; analysis.loops.all.len()],
        }
    }

    fn block(&mut self, index: [u32; 3]) -> Vec<WarpTrace> {
        let code = self.code;
        let mut warp = code.new_warp(self.launch);
        let count = self.launch.warps_per_block();
        self.arrivals.raw.fill(0);
        let trace_warp = |number| {
            (self.instructions, self.lines_of_warp) = (0, 0);
            self.requests.stack = self.blocks_traced % self.launch.resident_blocks * count + number;
            self.visits.raw.fill(0);
            let lanes = warp.start(index, number);
            code.walk(&code.for_duties, &mut warp, lanes, self);
            std::mem::take(&mut self.trace)
        };
        let warps = (0..count).map(trace_warp).collect();
        self.blocks_traced += 1;
        warps
    }

    /// A number from 0 to 1 by which this warp rounds at a basic block. Those of the warps that come there are
    /// spread evenly, so that where one of a role's four warps goes on, exactly one does.
    fn phase(&self, block: BlockId, is_for_whole_block: bool) -> f64 {
        const GOLDEN: f64 = 0.618_033_988_749_895;
        let warps = f64::from(self.launch.warps_per_block());
        let own = if is_for_whole_block {
            0.5 / warps
        } else {
            let coming = (warps * self.counts.blocks[block].min(1.0))
                .round()
                .max(1.0);
            (f64::from(self.arrivals[block]) - 0.5) / coming
        };
        (own + GOLDEN * f64::from(self.blocks_traced)).fract()
    }

    /// Whether a warp that does something with this probability does it on this visit to a block.
    fn happens(&self, block: BlockId, probability: f64, phase: f64) -> bool {
        let before = phase + probability * f64::from(self.visits[block] - 1);
        (before + probability).floor() > before.floor()
    }

    /// The lanes that take part. Where a report counted them and the numbers are only samples, it decides.
    fn active_lanes(&self, at: InstId, warp: &Warp, lanes: Lanes) -> Lanes {
        let (passing, source) = warp.passing(self.code.analysis.kernel.insts[at].guard, lanes);
        let Some(mean) = self.counts.profile.and_then(|it| it.at(at).lanes()) else {
            return passing;
        };
        let candidates = if source == Source::Code {
            passing
        } else {
            lanes
        };
        let block = self.code.analysis.cfg.block_of(at);
        if source != Source::Code
            && mean < 1.0
            && !self.happens(block, mean, self.phase(block, false))
        {
            return 0;
        }
        let is_certain = source == Source::Code && passing != Lanes::MAX;
        if is_certain || f64::from(candidates.count_ones()) < 1.25 * mean {
            return candidates;
        }
        let kept = each_lane(candidates).take((mean.round() as usize).max(1));
        kept.fold(0, |lanes, lane| lanes | 1 << lane)
    }
}

impl Guide for Tracer<'_> {
    fn enter(&mut self, block: BlockId, _: Lanes) -> bool {
        if self.trace.cut_at.is_some() {
            return false;
        }
        let insts = self.code.analysis.cfg.blocks[block].insts;
        self.arrivals[block] += u32::from(self.visits[block] == 0);
        self.visits[block] += 1;
        self.trace.blocks.push(block);
        let room = self
            .most_instructions
            .saturating_sub(self.instructions)
            .max(1);
        self.trace.cut_at = (room < insts.len()).then(|| insts.start + room);
        self.instructions += insts.len();
        if self.instructions >= self.most_instructions {
            self.trace.cut_at.get_or_insert(insts.end);
        }
        true
    }

    fn observe(&mut self, at: InstId, warp: &mut Warp, lanes: Lanes) {
        let duty = self.code.duties[at];
        if self.trace.cut_at.is_some_and(|end| at >= end)
            || !has_detail(duty, self.code.formulas.memory_accesses(at))
        {
            return;
        }
        let lines_before = self.requests.lines.len();
        let detail = match (duty, self.active_lanes(at, warp, lanes)) {
            (_, 0) => Detail::Skipped,
            (None, lanes) => self.requests.of_access(at, warp, lanes),
            (Some(duty), lanes) => self.requests.of_duty(at, duty, warp, lanes),
        };
        self.trace.details.push((at, detail));
        self.lines_of_warp += self.requests.lines.len() - lines_before;
        if self.lines_of_warp > LINES_PER_INSTRUCTION * self.most_instructions {
            self.trace.cut_at = Some(at + 1);
        }
    }

    fn decide(&mut self, branch: &Branch) -> (Lanes, Lanes) {
        let &Branch {
            block,
            lanes,
            taking,
            taken,
            not_taken,
            ..
        } = branch;
        let counts = self.counts;
        let [to_taken, to_other] = [taken, not_taken].map(|it| counts.edge(block, it));
        let left = self.code.loop_left_by(branch);
        // After a loop has been cut short, its counter can send lanes where none ever goes.
        let ever_runs = |target: Target, lanes: Lanes| {
            lanes == 0 || target.is_none_or(|it| counts.blocks[it] > 0.0)
        };
        let is_given = branch.source == Source::Code;
        if is_given && ever_runs(taken, taking) && ever_runs(not_taken, lanes & !taking) {
            if let Some(id) = left {
                self.is_self_ending[id] = true;
            }
            return (taking, lanes & !taking);
        }
        let only = |is_taken: bool| if is_taken { (lanes, 0) } else { (0, lanes) };
        if left.is_some() {
            return only(!self.code.leaves_loop(block, taken));
        }
        let runs = counts.blocks[block].max(f64::MIN_POSITIVE);
        let phase = self.phase(block, self.has_barrier && self.skips_barrier(block));
        let is_taken = self.happens(block, (to_taken / runs).min(1.0), phase);
        let is_passed = self.happens(
            block,
            (to_other / runs).min(1.0),
            1.0 - phase - f64::EPSILON,
        );
        if is_taken && is_passed && to_taken + to_other > 1.01 * runs {
            (lanes, lanes)
        } else {
            only(is_taken)
        }
    }

    fn pick(&mut self, block: BlockId, targets: &[Target]) -> Target {
        let edges = self.counts.edges[block].iter();
        // Lanes that a guard keeps from the jump have an edge too.
        let (_, not_taken) = self.code.targets(block);
        let other = not_taken.filter(|it| targets.binary_search(it).is_err());
        let mut taken = edges.filter(|&&(target, _)| Some(target) != other);
        let total: f64 = taken.clone().map(|&(_, count)| count).sum();
        let mut left = total
            * (self.phase(block, self.has_barrier) + 0.381 * f64::from(self.visits[block])).fract();
        let reached = taken.find(|&&(_, count)| {
            left -= count;
            left < 0.0
        });
        reached.map_or(targets[0], |&(target, _)| target)
    }

    fn end_iteration(
        &mut self,
        id: LoopId,
        iterations: u32,
        _: &mut Warp,
        _: Lanes,
    ) -> Option<Target> {
        let trips = match std::mem::take(&mut self.is_self_ending[id]) {
            true => 2.0 * self.counts.trips[id] + 2.0,
            false => {
                self.counts.trips[id]
                    + self.phase(self.code.analysis.loops.all[id].header, self.has_barrier)
            }
        };
        if iterations < self.caps[id].min(trips as u32) {
            return None;
        }
        let runs = |exit: &Target| exit.map_or(0.0, |it| self.counts.blocks[it]);
        let exits = self.code.exits[id].iter();
        Some(
            exits
                .clone()
                .find(|it| runs(it) > 0.0)
                .or(exits.last())
                .copied()
                .flatten(),
        )
    }
}

impl Tracer<'_> {
    /// Whether a barrier lies between a branch and the place where its lanes meet again.
    fn skips_barrier(&self, block: BlockId) -> bool {
        let analysis = self.code.analysis;
        let Some(end) = analysis.reconvergence(block).filter(|&end| end > block) else {
            return true;
        };
        let between = analysis.cfg.blocks[block].insts.end..analysis.cfg.blocks[end].insts.start;
        self.code.duties[between]
            .iter()
            .any(|it| matches!(it, Some(Duty::Barrier { .. } | Duty::WaitOnMbarrier { .. })))
    }
}
