//! How long a launch takes, what limits it, and where a profiler's samples would fall.
//!
//! 1. `launch` settles the GPU, the grid and the parameters, and assumes what it is not given.
//! 2. `counts` finds how often each basic block runs: from a report, or from a `survey` of a few warps.
//! 3. `trace` follows the warps of the blocks that one multiprocessor gets, with long loops cut short,
//!    and notes their accesses. `sharing` tells how much of that other blocks bring into L2.
//! 4. `multiprocessor` runs those traces on schedulers, pipes and barriers, over `memory`.
//! 5. `totals` scales what was simulated up to the whole launch, and `figures` makes the estimate of that.
//!
//! `model` holds the results of steps 1 to 3, and `what_if` repeats 4 and 5 with a cost taken out.
//! Steps 2 and 3 share `walk`, which leads a warp through a `program`, and `warp`, which computes its lanes.

mod barriers;
mod counts;
mod figures;
mod launch;
mod memory;
mod model;
mod multiprocessor;
mod ops;
mod program;
mod requests;
mod result;
mod scheduler;
mod sharing;
mod survey;
mod totals;
mod trace;
mod value;
mod verdict;
mod walk;
mod warp;
mod what_if;

use self::counts::Counts;
pub use self::figures::SAMPLES;
pub use self::launch::{Assumption, Given, Launch};
pub use self::model::{Model, Scenario};
pub use self::ops::CACHED_INSTRUCTIONS;
pub use self::result::{Estimate, Guess, NoEstimate};
pub use self::totals::Totals;
pub use self::verdict::{Change, Digest, Verdict};
use self::walk::Code;
pub use self::what_if::{Baseline, Relief};
use crate::analysis::Analysis;

impl Estimate {
    pub fn of(analysis: &Analysis, given: &Given) -> Result<Estimate, NoEstimate> {
        let model = Model::of(analysis, given)?;
        Ok(Baseline::of(&model, Scenario::AsLaunched).totals.estimate())
    }
}

/// How often a warp runs each basic block in the mean, by its branches alone. It is public for the tests.
pub fn runs_per_warp(analysis: &Analysis, launch: &Launch) -> Vec<f64> {
    let counts = Counts::by_walking(&Code::of(analysis), launch);
    counts.blocks.into_iter().collect()
}
