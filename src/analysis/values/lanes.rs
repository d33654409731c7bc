//! Works out addresses, guards and branch conditions for each lane of a warp, and from them what accesses cost.
//!
//! It runs a few warps of the first block, with a sample for each number that only the launch can
//! tell. So its results are estimates, and each names what it rests on. `uniformity` has the proofs.

mod basis;
mod execute;
mod formulas;
mod launch;
mod path;
pub mod pattern;
mod samples;
mod slice;
mod traffic;
mod value;
mod walk;

use std::collections::BTreeMap;

pub use self::basis::Basis;
use self::launch::Warp;
pub use self::launch::{SAMPLE, covers};
pub use self::samples::{Moment, Sample, Samples};
use self::slice::Slice;
use self::traffic::Traffic;
pub use self::traffic::{Memory, Prediction, Reach};
use self::walk::Route;
use crate::analysis::facts::Facts;
use crate::model::{BlockShape, InstId, WARP_LANES};

/// How many of a block's warps are evaluated at most.
const SAMPLED_WARPS: u32 = 4;

#[derive(Debug, Default)]
pub struct Lanes {
    /// As stated or assumed; `None` where the kernel is not evaluated.
    pub block: Option<BlockShape>,
    /// An access that is not here has an unknown cost.
    predictions: BTreeMap<(InstId, Memory), Prediction>,
}

impl Lanes {
    pub fn of(facts: &Facts) -> Lanes {
        let Some(block) = launch::evaluated_block(facts) else {
            return Lanes::default();
        };
        let route = Route::of(facts, Slice::for_addresses(facts));
        let mut traffic = Traffic::new(&facts.kernel);
        route.walk(&Warp::new(&facts.kernel, block, 0), &mut traffic);
        // Warps are nearly always alike. The others are asked only where the first would raise an
        // alarm that may be its own, or where the block's rows do not line up with its warps.
        let row = block.sizes()[0];
        let lines_up = row.is_multiple_of(WARP_LANES as u32) || row.is_power_of_two();
        if traffic.has_doubtful_alarm() || !lines_up {
            for number in other_warps(block) {
                let before = traffic.means();
                route.walk(&Warp::new(&facts.kernel, block, number), &mut traffic);
                if lines_up && traffic.means() == before && traffic.reaches_every_alarm() {
                    break;
                }
            }
        }
        Lanes {
            block: Some(block),
            predictions: traffic.into_predictions(),
        }
    }

    pub fn at(&self, at: InstId, memory: Memory) -> Option<&Prediction> {
        self.predictions.get(&(at, memory))
    }

    /// In address order.
    pub fn all(&self) -> impl Iterator<Item = (InstId, Memory, &Prediction)> {
        let predictions = self.predictions.iter();
        predictions.map(|(&(at, memory), prediction)| (at, memory, prediction))
    }
}

/// Warps from the last back to the second, evenly spread.
fn other_warps(block: BlockShape) -> impl Iterator<Item = u32> {
    let last = block.threads().div_ceil(WARP_LANES as u32) - 1;
    let count = last.min(SAMPLED_WARPS - 1);
    (1..=count)
        .rev()
        .map(move |position| position * last / count)
}
