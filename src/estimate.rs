//! How long a launch takes, what limits it, and where a profiler's samples would fall.
//!
//! 1. `launch` settles the GPU, the grid and the parameters, and assumes what it is not given.
//! 2. `counts` finds how often each basic block runs: from a report, or by following a few warps.
//! 3. `trace` follows the warps of the blocks that one multiprocessor gets, with long loops cut short,
//!    and notes their accesses. `sharing` tells how much of that other blocks bring into L2.
//! 4. `multiprocessor` runs those traces on schedulers, pipes and barriers, over `memory`.
//! 5. `totals` scales what was simulated up to the whole launch.
//!
//! Steps 2 and 3 share `walk`, which leads a warp through the code, and `warp`, which computes its lanes.

mod barriers;
mod counts;
mod launch;
mod memory;
mod multiprocessor;
mod ops;
mod sharing;
mod totals;
mod trace;
mod verdict;
mod walk;
mod warp;

use std::sync::Arc;

use self::counts::Counts;
pub use self::launch::{Assumption, Given, Launch};
use self::multiprocessor::Multiprocessor;
use self::sharing::Sharing;
use self::totals::Totals;
pub use self::totals::{Bottleneck, SAMPLES, Unit};
use self::trace::Traces;
pub use self::verdict::{Change, Verdict};
use self::walk::Code;
use crate::analysis::Analysis;
use crate::analysis::values::lanes::{self, Uncovered};
use crate::model::{Caveat, InstId, Pipe, Profile};

/// Why a kernel has no estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoEstimate {
    /// AMD's chips, those before Volta, and those whose rates are not known.
    Chip,
    Code(Caveat),
    /// It is a function that kernels call.
    NotAKernel,
    /// A block needs more registers or shared memory than a multiprocessor has.
    DoesNotFit,
    /// The GPU is older than the chip that the code is for.
    WrongGpu,
}

/// What decides much of the time, and is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guess {
    /// This branch goes by loaded data, or by arithmetic that is not followed.
    Branch(InstId),
    Address(InstId),
    /// The size of this bulk copy or MMA.
    Size(InstId),
    /// The time of the code that this calls.
    Call(InstId),
    /// The assumed launch leads to no loop that does work, so not to the main loop, which starts here.
    NoWork(InstId),
}

#[derive(Debug)]
pub struct Estimate {
    pub launch: Launch,
    pub cycles: f64,
    pub bottleneck: Bottleneck,
    /// The share of the time for which each unit is busy on the busiest multiprocessor, the busiest first.
    pub busy: Vec<(Unit, f64)>,
    pub flops: f64,
    /// What the pipe that does most of those could do in a second.
    pub peak_flops_per_s: f64,
    pub dram_bytes: f64,
    /// `SAMPLES` samples in all, and the executed counts.
    pub profile: Arc<Profile>,
    pub guesses: Vec<Guess>,
    work: trace::Work,
}

impl Estimate {
    /// It is deterministic, and stops at `interrupt::check`.
    pub fn of(analysis: &Analysis, given: &Given) -> Result<Estimate, NoEstimate> {
        check_is_covered(analysis)?;
        let code = Code::of(analysis);
        let (launch, counts) = Launch::settle(&code, given)?;
        let traces = Traces::of(&code, &launch, &counts);
        let sharing = Sharing::of(&code, &launch, &counts, &traces);
        let ops = ops::of(&code);
        let run = Multiprocessor::run(&analysis.cfg, &launch, &ops, &traces, &sharing);
        let totals = Totals {
            analysis,
            counts: &counts,
            ops: &ops,
            traces: &traces,
            run: &run,
        };
        Ok(totals.estimate(launch, sharing.work))
    }

    fn has_mma(&self) -> bool {
        self.busy
            .iter()
            .any(|&(unit, _)| unit == Unit::Pipe(Pipe::Mma))
    }

    pub fn ns(&self) -> f64 {
        self.cycles * 1e3 / f64::from(self.launch.figures.clock_mhz)
    }

    /// Whether loaded data, or an assumed part of the launch, decides much of the time.
    pub fn is_guess(&self) -> bool {
        let mut assumptions = self.launch.assumptions.iter();
        !self.guesses.is_empty() || assumptions.any(Assumption::decides_work)
    }
}

fn check_is_covered(analysis: &Analysis) -> Result<(), NoEstimate> {
    let kernel = &analysis.kernel;
    match lanes::uncovered(analysis) {
        Some(Uncovered::Amd | Uncovered::BeforeVolta) => return Err(NoEstimate::Chip),
        Some(Uncovered::Caveat(caveat)) => return Err(NoEstimate::Code(caveat)),
        None => {}
    }
    if let Some(&caveat) = [Caveat::Undecoded, Caveat::NoEncodings]
        .iter()
        .find(|it| kernel.caveats.contains(it))
    {
        return Err(NoEstimate::Code(caveat));
    }
    if kernel.running_chip().chip().sm < kernel.target.chip().sm {
        return Err(NoEstimate::WrongGpu);
    }
    if !kernel.running_chip().has_pipe_rates() {
        return Err(NoEstimate::Chip);
    }
    Ok(())
}

/// How often a warp runs each basic block in the mean, by its branches alone. It is public for the tests.
pub fn runs_per_warp(analysis: &Analysis, launch: &Launch) -> Vec<f64> {
    let counts = Counts::by_walking(&Code::of(analysis), launch);
    counts.blocks.into_iter().collect()
}
