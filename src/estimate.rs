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
mod result;
mod sharing;
mod totals;
mod trace;
mod verdict;
mod walk;
mod warp;

use self::counts::Counts;
pub use self::launch::{Assumption, Given, Launch};
use self::multiprocessor::Multiprocessor;
pub use self::result::{Estimate, Guess, NoEstimate};
use self::sharing::Sharing;
use self::totals::Totals;
pub use self::totals::{Bottleneck, SAMPLES, Unit};
use self::trace::Traces;
pub use self::verdict::{Change, Verdict};
use self::walk::Code;
use crate::analysis::Analysis;
use crate::analysis::values::lanes::{self, Uncovered};
use crate::model::Caveat;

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
