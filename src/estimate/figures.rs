//! Makes the estimate that is shown: its rates, its profile, and the guesses that it rests on. Prices need none of that.

use std::sync::Arc;

use index_vec::IndexVec;
use strum::{EnumCount, VariantArray};

use super::launch::{Assumption, Launch};
use super::memory::Usage;
use super::ops::Kind;
use super::result::{Estimate, Guess};
use super::totals::{COLD_CONSTANT, Totals};
use crate::isa;
use crate::machine::SCHEDULERS;
use crate::model::timeline::Reason;
use crate::model::{Heat, InstId, Profile, StallReason};

/// The samples that an estimated profile has in all.
pub const SAMPLES: u64 = 1_000_000;
/// A guess is named if so much of the time, or of the accesses, hangs on it.
const GUESS_FROM: f64 = 0.1;

impl Totals<'_> {
    pub fn estimate(&self) -> Estimate {
        let launch = self.setup.launch;
        let all = self.runs.indices();
        let mut stalls: IndexVec<InstId, _> = all.map(|at| self.stalls_at(at)).collect();
        // Only a multiprocessor's first blocks find the cache of constants cold.
        let first_share =
            (f64::from(launch.resident_blocks) / launch.blocks_on_busiest() as f64).min(1.0);
        for &at in &self.cold_constants {
            stalls[at][Reason::ImcMiss as usize] =
                COLD_CONSTANT * first_share * self.runs[at].min(1.0);
        }
        let all_warps = launch.grid.blocks() as f64 * f64::from(launch.warps_per_block());
        let hit_rate = |bytes: fn(&Usage) -> [f64; 2]| {
            let [asked, missed] =
                [0, 1].map(|level| self.sum(|at| bytes(&self.run.usage[at])[level]));
            (asked > 0.0).then(|| (1.0 - missed / asked).max(0.0))
        };
        let (flops, flops_per_cycle) = self.flops();
        Estimate {
            cycles: self.cycles(),
            bottleneck: self.bottleneck(),
            busy: self.busy_shares(),
            flops: flops * all_warps,
            peak_flops_per_s: flops_per_cycle
                * f64::from(launch.figures.multiprocessors)
                * f64::from(launch.figures.clock_mhz)
                * 1e6,
            dram_bytes: self.sum(|at| self.run.usage[at].dram_bytes) * all_warps,
            l1_hit_rate: hit_rate(|it| [it.read_from_l1, it.read_from_l2]),
            l2_hit_rate: hit_rate(|it| [it.read_from_l2, it.read_from_dram]),
            timeline: self.run.timeline.clone(),
            profile: Arc::new(self.profile(&stalls, all_warps)),
            guesses: [
                self.guesses(&stalls),
                Vec::from_iter(self.missed_work(launch)),
            ]
            .concat(),
            work: self.setup.sharing.work,
            launch: launch.clone(),
        }
    }

    /// Those of one warp, and what a multiprocessor could do in a cycle with the instruction that does the most.
    fn flops(&self) -> (f64, f64) {
        let (tensor_cycles, mut total) = self.tensor_work();
        let mut most = (total, total / tensor_cycles.max(1.0));
        for (at, inst) in self
            .analysis
            .kernel
            .insts
            .iter_enumerated()
            .filter(|&(at, _)| self.runs(at) > 0.0)
        {
            let each = isa::flops(inst) as f64;
            total += each * self.runs(at);
            if let Some(cycles @ 1..) = self.analysis.timing(at).longest_pipe()
                && each * self.runs(at) > most.0
            {
                let fused = if isa::is_mma(inst) || isa::is_multiply_add(inst) {
                    each
                } else {
                    2.0 * each
                };
                most = (
                    each * self.runs(at),
                    fused * f64::from(SCHEDULERS) / cycles as f64,
                );
            }
        }
        (total, most.1)
    }

    fn profile(&self, stalls: &IndexVec<InstId, [f64; Reason::COUNT]>, all_warps: f64) -> Profile {
        let names: Vec<StallReason> = Reason::VARIANTS
            .iter()
            .map(|it| StallReason::named(it.into()))
            .collect();
        let scale = SAMPLES as f64 / stalls.iter().flatten().sum::<f64>().max(f64::MIN_POSITIVE);
        let cold = |at| Heat {
            samples: Some(0),
            executed: Some((self.runs(at) * all_warps).round() as u64),
            ..Heat::default()
        };
        let mut heats: IndexVec<InstId, Heat> = stalls.indices().map(cold).collect();
        // Rounding the running total loses no sample.
        let (mut exact, mut given) = (0.0, 0);
        for (at, by_reason) in stalls.iter_enumerated() {
            for (&reason, &cycles) in Reason::VARIANTS
                .iter()
                .zip(by_reason)
                .filter(|(_, it)| **it > 0.0)
            {
                exact += cycles * scale;
                let samples = exact.round() as u64 - given;
                given += samples;
                // The profiler shows these at the next address, even after a branch that is taken.
                let is_late = matches!(
                    reason,
                    Reason::Selected
                        | Reason::Wait
                        | Reason::Drain
                        | Reason::Membar
                        | Reason::BranchResolving
                );
                let heat = &mut heats[(at + usize::from(is_late)).min(stalls.last_idx())];
                heat.stalls.add(names[reason as usize], samples);
                heat.samples = heat.samples.map(|it| it + samples);
            }
        }
        Profile::new(heats)
    }

    fn missed_work(&self, launch: &Launch) -> Option<Guess> {
        let is_assumed = launch.assumptions.iter().any(|it| *it != Assumption::Gpu);
        let is_missed =
            is_assumed && !launch.is_measured && self.setup.counts.skips_all_loops(self.analysis);
        let main_loop = self.analysis.structure.main_loop.filter(|_| is_missed)?;
        Some(Guess::NoWork(self.analysis.loop_start(main_loop)))
    }

    /// The weightiest of each kind.
    fn guesses(&self, stalls: &IndexVec<InstId, [f64; Reason::COUNT]>) -> Vec<Guess> {
        let (cfg, loops) = (&self.analysis.cfg, &self.analysis.loops);
        let time_at = |at: InstId| stalls[at].iter().sum::<f64>();
        let all_time: f64 = stalls.indices().map(time_at).sum();
        let weightiest = |weights: &mut dyn Iterator<Item = (InstId, f64)>, all: f64| {
            let weights: Vec<(InstId, f64)> = weights.collect();
            let total: f64 = weights.iter().map(|it| it.1).sum();
            let most = weights
                .into_iter()
                .max_by(|one, other| one.1.total_cmp(&other.1));
            most.filter(|_| total > GUESS_FROM * all).map(|(at, _)| at)
        };
        let mut time_before = vec![0.0];
        for block in &cfg.blocks {
            time_before.push(
                time_before[time_before.len() - 1] + block.insts.iter().map(time_at).sum::<f64>(),
            );
        }
        // A branch decides the time from the top of the loop that it leaves, or from itself, to where its lanes meet.
        let mut branches = self.setup.counts.guessed.iter().map(|&block| {
            let end = self.analysis.reconvergence(block);
            let left = loops
                .innermost(block)
                .filter(|&id| end.is_none_or(|it| !loops.contains(id, it)));
            let start = left.map_or(block + 1, |id| loops.all[id].header);
            let end = end.map_or(cfg.blocks.len(), |it| it.index());
            (
                cfg.blocks[block].last(),
                (time_before[end] - time_before[start.index()]).abs(),
            )
        });
        let is_access = |at: &InstId| {
            matches!(
                self.setup.ops[*at].kind,
                Kind::Load { .. } | Kind::Store | Kind::Atomic
            )
        };
        let accesses: f64 = self
            .setup
            .ops
            .indices()
            .filter(is_access)
            .map(|at| self.runs(at))
            .sum();
        let guessed = self
            .setup
            .ops
            .indices()
            .filter(|&at| self.setup.traces.is_guessed[at]);
        let with_runs = |at| (at, self.runs(at));
        let calls = self
            .setup
            .ops
            .indices()
            .filter(|&at| self.setup.ops[at].kind == Kind::UnseenCall);
        let guesses = [
            weightiest(&mut branches, all_time).map(Guess::Branch),
            weightiest(
                &mut guessed.clone().filter(is_access).map(with_runs),
                accesses,
            )
            .map(Guess::Address),
            weightiest(&mut guessed.filter(|at| !is_access(at)).map(with_runs), 0.0)
                .map(Guess::Size),
            weightiest(&mut calls.map(with_runs), 0.0)
                .or(self
                    .setup
                    .counts
                    .passed_over
                    .map(|it| cfg.blocks[it].last()))
                .map(Guess::Call),
        ];
        guesses.into_iter().flatten().collect()
    }
}
