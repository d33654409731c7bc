//! Scales what one multiprocessor did in the simulation up to the whole launch.

use index_vec::IndexVec;
use rustc_hash::FxHashSet;
use strum::{EnumCount, VariantArray};

use super::launch::Launch;
use super::model::Setup;
use super::multiprocessor::{Multiprocessor, Run, Wanted};
use super::what_if::Relief;
use crate::analysis::Analysis;
use crate::machine::SCHEDULERS;
use crate::model::timeline::Reason;
use crate::model::{Bottleneck, InstId, Pipe, Resource};

/// The cycles for which the first use of a line of constants holds up a multiprocessor. It is fitted.
pub(super) const COLD_CONSTANT: f64 = 550.0;

pub struct Totals<'a> {
    pub(super) analysis: &'a Analysis,
    pub(super) setup: Setup<'a>,
    pub(super) run: Run,
    /// How often a warp runs each instruction.
    pub(super) runs: IndexVec<InstId, f64>,
    /// The stalls of an instruction that lies beyond the budget, which is taken to be like the code before it.
    usual_stalls: [f64; Reason::COUNT],
    /// The earlier iterations find the caches colder, so they stand for all only if they were the quicker.
    goes_by_earlier_iterations: bool,
    /// The sum of `stalls_at`.
    warp_cycles: f64,
    /// The instructions that are the first to read a line of constants.
    pub(super) cold_constants: Vec<InstId>,
    /// A simulated warp stands for one that takes this many times as long.
    stretch: f64,
    /// The cycles for which each unit of the busiest multiprocessor is held.
    pub(super) busy_cycles: Vec<(Resource, f64)>,
}

impl<'a> Totals<'a> {
    pub(super) fn of(setup: Setup<'a>, wanted: Wanted) -> Totals<'a> {
        let analysis = setup.code.analysis;
        // A loop that polls counts once, since its time is that of the wait.
        let runs_of = |at: InstId| {
            let block = analysis.cfg.block_of(at);
            match analysis.loops.innermost(block) {
                Some(id) if analysis.structure.is_wait(id) => {
                    setup.counts.blocks[block] / setup.counts.trips[id]
                }
                _ => setup.counts.blocks[block],
            }
        };
        let run = Multiprocessor::run(&setup, wanted);
        let runs: IndexVec<InstId, f64> = setup.ops.indices().map(runs_of).collect();
        let of_inst = |stalls: &[f32; Reason::COUNT]| f64::from(stalls.iter().sum::<f32>());
        let simulated: f64 = run.stalls.iter().map(of_inst).sum();
        let mut totals = Totals {
            analysis,
            setup,
            usual_stalls: usual_stalls(&setup, &run),
            goes_by_earlier_iterations: slowdown_by_epilogue(&run, &runs) > 0.0,
            cold_constants: cold_constants(&setup, &runs),
            run,
            runs,
            warp_cycles: 0.0,
            stretch: 0.0,
            busy_cycles: Vec::new(),
        };
        totals.busy_cycles = totals.add_up_busy_cycles();
        let running = setup.ops.indices().filter(|&at| totals.runs[at] > 0.0);
        totals.warp_cycles = running.flat_map(|at| totals.stalls_at(at)).sum();
        let warps =
            setup.simulated_blocks().len() as f64 * f64::from(setup.launch.warps_per_block());
        totals.stretch = totals.warp_cycles * warps / simulated.max(1.0);
        if let Some(profile) = setup.counts.profile {
            let own = profile
                .total_of(profile.inst_ids())
                .executed
                .unwrap_or(0)
                .max(1);
            totals.stretch *= 1.0 + profile.elsewhere.executed.unwrap_or(0) as f64 / own as f64;
        }
        totals
    }

    pub(super) fn cycles(&self) -> f64 {
        (self.cycles_of_all_blocks() * self.stretch).max(self.busiest_cycles()) + self.overhead()
    }

    pub(super) fn busiest_cycles(&self) -> f64 {
        let cycles = self.busy_cycles.iter().map(|&(_, cycles)| cycles);
        cycles.fold(0.0, f64::max)
    }

    /// The cycles that do not grow with the grid.
    pub(super) fn overhead(&self) -> f64 {
        f64::from(self.setup.launch.memory.launch_cycles)
            + self.cold_constants.len() as f64 * COLD_CONSTANT
    }

    /// For each instruction, the larger of its share of a warp's time and the share of the launch for which it
    /// holds some unit. No change to some instructions saves more than the sum of theirs.
    pub fn most_savings(&self) -> IndexVec<InstId, f64> {
        let per_cycle = self.warps_on_busiest() / self.cycles();
        let warp_cycles = self.warp_cycles.max(1.0);
        let of_inst = |at: InstId| {
            let (usage, op) = (&self.run.usage[at], &self.setup.ops[at]);
            let in_memory = [usage.l1 + usage.shared, usage.l2, usage.dram, usage.atomics];
            let held = in_memory.into_iter().fold(0.0, f64::max) * self.weight(at);
            let in_pipe = op.pipes.longest().max(1) as f64 * self.runs[at] / f64::from(SCHEDULERS);
            let awaited = if op.signals_done.is_some() {
                usage.latency * self.weight(at)
            } else {
                0.0
            };
            let own_time = self.stalls_at(at).iter().sum::<f64>() + awaited;
            (held.max(in_pipe) * per_cycle).max(own_time / warp_cycles)
        };
        self.runs.indices().map(of_inst).collect()
    }

    /// The iterations for each entry into the innermost loop around an instruction.
    pub fn trips_around(&self, at: InstId) -> f64 {
        let innermost = self
            .analysis
            .loops
            .innermost(self.analysis.cfg.block_of(at));
        innermost.map_or(1.0, |id| self.setup.counts.trips[id])
    }

    /// How often a warp runs an instruction.
    pub fn runs(&self, at: InstId) -> f64 {
        self.runs[at]
    }

    pub fn launch(&self) -> &'a Launch {
        self.setup.launch
    }

    /// The share of the time for which each unit is held, the busiest first.
    pub(super) fn busy_shares(&self) -> Vec<(Resource, f64)> {
        let mut busy = self.busy_cycles.clone();
        busy.retain(|&(_, cycles)| cycles > 0.0);
        busy.sort_by(|one, other| other.1.total_cmp(&one.1));
        for (_, share) in &mut busy {
            *share /= self.cycles();
        }
        busy
    }

    pub fn bottleneck(&self) -> Bottleneck {
        let overhead = f64::from(self.setup.launch.memory.launch_cycles);
        Bottleneck::of(&self.busy_shares(), overhead / self.cycles())
    }

    fn warps_on_busiest(&self) -> f64 {
        let launch = self.setup.launch;
        launch.blocks_on_busiest() as f64 * f64::from(launch.warps_per_block())
    }

    /// What turns a total of the simulation into that of one warp of the launch.
    fn weight(&self, at: InstId) -> f64 {
        self.runs(at) / f64::from(self.run.executed[at].max(1))
    }

    pub(super) fn sum(&self, simulated: impl Fn(InstId) -> f64) -> f64 {
        self.setup
            .ops
            .indices()
            .filter(|&at| self.run.executed[at] > 0)
            .map(|at| simulated(at) * self.weight(at))
            .sum()
    }

    /// The cycles of one warp at an instruction.
    pub(super) fn stalls_at(&self, at: InstId) -> [f64; Reason::COUNT] {
        if self.goes_by_earlier_iterations
            && let Some(&(times, stalls)) = self.run.before_epilogue.get(&at)
        {
            return stalls.map(|it| f64::from(it) * self.runs[at] / f64::from(times));
        }
        if self.run.executed[at] > 0 {
            let weight = self.weight(at);
            return self.run.stalls[at].map(|it| f64::from(it) * weight);
        }
        let op = &self.setup.ops[at];
        let mut own = self.usual_stalls;
        own[Reason::Selected as usize] = 1.0;
        own[Reason::Wait as usize] = f64::from(op.stall - 1);
        own.map(|it| it * self.runs[at] * op.relief.map_or(1.0, Relief::issued_share))
    }

    /// While the busiest multiprocessor has as many blocks at once as it ever has.
    pub(super) fn cycles_per_block_when_full(&self) -> f64 {
        let ends = &self.run.block_ends;
        let resident = ends.len().min(self.setup.launch.resident_blocks as usize);
        let in_whole_waves = ends.len() / resident * resident;
        ends[in_whole_waves - 1] as f64 * self.stretch / in_whole_waves as f64
    }

    /// The time for the busiest multiprocessor's blocks, were each as short as a simulated one.
    fn cycles_of_all_blocks(&self) -> f64 {
        let launch = self.setup.launch;
        let ends = &self.run.block_ends;
        if let Some(pace) = self.run.steady_pace {
            let instructions: f64 = self.run.executed.iter().copied().map(f64::from).sum();
            let blocks = launch.blocks_on_busiest() as f64;
            let each = pace * instructions / ends.len() as f64;
            // The first block has the multiprocessor to itself for a while, and so does the last.
            return each * blocks + (ends[0] as f64 - each).max(0.0) / 2.0;
        }
        let resident = ends.len().min(launch.resident_blocks as usize).max(1);
        let end_of_wave = |wave: usize| {
            let blocks = &ends[(wave - 1) * resident..wave * resident];
            blocks.iter().sum::<u64>() as f64 / resident as f64
        };
        // The first wave starts cold, and the last has the multiprocessor more and more to itself.
        let steady_wave = match ends.len() / resident {
            0 => return 0.0,
            1 => ends[resident - 1] as f64,
            2 => (ends[2 * resident - 1] as f64) / 2.0,
            waves => (end_of_wave(waves - 1) - end_of_wave(1)) / (waves - 2) as f64,
        };
        let left_out = launch.blocks_on_busiest() as f64 - ends.len() as f64;
        ends[ends.len() - 1] as f64 + steady_wave * left_out / resident as f64
    }

    fn add_up_busy_cycles(&self) -> Vec<(Resource, f64)> {
        let usage = &self.run.usage;
        let mut by_pipe = [0.0; Pipe::COUNT];
        for (op, runs) in self
            .setup
            .ops
            .iter()
            .zip(&self.runs)
            .filter(|it| *it.1 > 0.0)
        {
            let each = runs * op.relief.map_or(1.0, Relief::issued_share) / f64::from(SCHEDULERS);
            for (pipe, cycles) in op.pipes.busy().chain([(Pipe::Issue, 1)]) {
                by_pipe[pipe as usize] += each * cycles as f64;
            }
        }
        by_pipe[Pipe::Mma as usize] += self.tensor_work().0;
        let pipes = Pipe::VARIANTS
            .iter()
            .filter(|it| !matches!(it, Pipe::Lsu | Pipe::Shared));
        let mut busy: Vec<(Resource, f64)> = pipes
            .map(|&it| (Resource::Pipe(it), by_pipe[it as usize]))
            .collect();
        // Shared memory and L1 are one unit, which is named for the larger part.
        let (shared, l1) = (self.sum(|at| usage[at].shared), self.sum(|at| usage[at].l1));
        busy.push((
            if shared > l1 {
                Resource::Pipe(Pipe::Shared)
            } else {
                Resource::L1
            },
            shared + l1,
        ));
        busy.push((Resource::L2, self.sum(|at| usage[at].l2)));
        busy.push((Resource::Dram, self.sum(|at| usage[at].dram)));
        busy.push((Resource::Atomics, self.sum(|at| usage[at].atomics)));
        for (_, cycles) in &mut busy {
            *cycles *= self.warps_on_busiest();
        }
        busy
    }

    /// The cycles and the operations of one warp's MMAs on tensor memory.
    pub(super) fn tensor_work(&self) -> (f64, f64) {
        let of = |at| self.run.tensor_work.get(&at).copied().unwrap_or_default();
        if self.run.tensor_work.is_empty() {
            return (0.0, 0.0);
        }
        (self.sum(|at| of(at).0), self.sum(|at| of(at).1))
    }
}

fn cold_constants(setup: &Setup, runs: &IndexVec<InstId, f64>) -> Vec<InstId> {
    let mut lines = FxHashSet::default();
    let firsts = setup
        .ops
        .iter_enumerated()
        .filter(|&(at, op)| runs[at] > 0.0 && op.constant_line.is_some_and(|it| lines.insert(it)));
    firsts.map(|(at, _)| at).collect()
}

/// The mean of all that was simulated, where the traces were cut.
fn usual_stalls(setup: &Setup, run: &Run) -> [f64; Reason::COUNT] {
    let mut sums = [0.0; Reason::COUNT];
    if setup.traces.blocks[0].iter().all(|it| it.cut_at.is_none()) {
        return sums;
    }
    for stalls in &run.stalls {
        for (sum, &cycles) in sums.iter_mut().zip(stalls) {
            *sum += f64::from(cycles);
        }
    }
    let count: f64 = run.executed.iter().copied().map(f64::from).sum();
    sums.map(|sum| sum / count)
}

/// How much longer a warp takes by all the simulated iterations of a shortened loop than by those before any epilogue.
fn slowdown_by_epilogue(run: &Run, runs: &IndexVec<InstId, f64>) -> f64 {
    let mean =
        |times: u32, stalls: &[f32]| f64::from(stalls.iter().sum::<f32>()) / f64::from(times);
    let of_inst = |(&at, (times, earlier)): (&InstId, &(u32, [f32; Reason::COUNT]))| {
        runs[at] * (mean(run.executed[at], &run.stalls[at]) - mean(*times, earlier))
    };
    run.before_epilogue.iter().map(of_inst).sum()
}
