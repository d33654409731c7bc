//! Works out addresses, guards and branch conditions for each lane of a warp, and from them what accesses cost.
//!
//! It runs a few warps of the first blocks, with a sample for each number that only the launch can
//! tell. So its results are estimates, and each names what it rests on. `uniformity` has the proofs.

mod basis;
mod execute;
pub mod formulas;
mod launch;
pub mod layouts;
mod masks;
mod path;
pub mod pattern;
mod samples;
pub mod slice;
pub mod surveys;
mod traffic;
mod value;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

pub use self::basis::Basis;
use self::launch::Warp;
pub use self::launch::{
    LOCAL_WINDOW, SAMPLE, SHARED_WINDOW, Uncovered, covers, evaluated_block, uncovered,
};
pub use self::samples::{Moment, Sample, Samples};
use self::slice::Slice;
use self::traffic::Traffic;
pub use self::traffic::{Memory, Prediction, Reach};
use self::walk::Route;
use crate::analysis::facts::Facts;
use crate::model::{BlockShape, Caveat, InstId, Kernel, SearchLimit};

/// How many of a block's warps are evaluated at most.
const SAMPLED_WARPS: u32 = 4;

#[derive(Debug, Default)]
pub struct Lanes {
    /// As stated or assumed; `None` where the kernel is not evaluated.
    pub block: Option<BlockShape>,
    /// An access that is not here has an unknown cost.
    predictions: BTreeMap<(InstId, Memory), Prediction>,
    /// The generic accesses that go to local memory.
    local: BTreeSet<InstId>,
    /// Those at which the evaluation stopped short.
    pub limits: BTreeSet<SearchLimit>,
}

impl Lanes {
    pub fn of(facts: &Facts) -> Lanes {
        let Some(block) = launch::evaluated_block(facts) else {
            let mut lanes = Lanes::default();
            if let Some(Uncovered::Caveat(Caveat::Limit(limit))) = uncovered(facts) {
                lanes.limits.insert(limit);
            }
            return lanes;
        };
        let route = Route::of(facts, Slice::for_addresses(facts));
        let mut traffic = Traffic::new(&facts.kernel);
        let mut limits = route.walk(&Warp::new(&facts.kernel, block, 0, 0), &mut traffic);
        // Warps are nearly always alike. The others are asked only where the first would raise an
        // alarm that may be its own, or where the block's rows do not line up with its warps.
        let last = launch::warps_in(&facts.kernel, block) - 1;
        let row = block.sizes()[0];
        let lines_up =
            row.is_multiple_of(launch::width_of(&facts.kernel) as u32) || row.is_power_of_two();
        if traffic.has_doubtful_alarm() || !lines_up {
            for number in other_warps(last) {
                let before = traffic.means();
                limits
                    .extend(route.walk(&Warp::new(&facts.kernel, block, number, 0), &mut traffic));
                if lines_up && traffic.means() == before && traffic.reaches_every_alarm() {
                    break;
                }
            }
        }
        if traffic.focus_on_strides_by_position() {
            let mut are_alike = true;
            // The last warp and the last block have the most bits set in their positions. If they and a warp
            // in the middle are like the first, so are the others taken to be.
            for (thirds, block_index) in [(3, 3), (2, launch::last_block(&facts.kernel)), (1, 1)] {
                let before = traffic.means();
                let warp = Warp::new(
                    &facts.kernel,
                    block,
                    (thirds * last).div_ceil(3),
                    block_index,
                );
                limits.extend(route.walk(&warp, &mut traffic));
                are_alike &= traffic.take_has_reached_focus() && traffic.means() == before;
                if are_alike && (thirds < 3 || !traffic.has_stride_by_position()) {
                    break;
                }
            }
        }
        let mut lanes = Lanes {
            block: Some(block),
            limits,
            local: std::mem::take(&mut traffic.local),
            predictions: traffic.into_predictions(),
        };
        lanes.try_other_samples(&facts.kernel, &route, block);
        lanes
    }

    /// Finds the bank conflicts that stay for nearly all that a parameter can add to the length of a row.
    fn try_other_samples(&mut self, kernel: &Kernel, route: &Route, block: BlockShape) {
        let is_doubtful = |(key, it): (&(InstId, Memory), &Prediction)| {
            (key.1 == Memory::Shared && it.is_wasteful() && it.rests_on_guess()).then_some(*key)
        };
        let mut misses: BTreeMap<_, u32> = self
            .predictions
            .iter()
            .filter_map(is_doubtful)
            .map(|key| (key, 0))
            .collect();
        for remainder in [3, 5, 7, 11, 2, 4, 6, 8] {
            if misses.is_empty() {
                return;
            }
            let mut warp = Warp::new(kernel, block, 0, 0);
            warp.sample += remainder;
            let mut traffic = Traffic::new(kernel);
            route.walk(&warp, &mut traffic);
            let others = traffic.into_predictions();
            // There is nearly always one length that happens to be the right padding.
            misses.retain(|key, count| {
                *count += u32::from(!others.get(key).is_some_and(Prediction::is_wasteful));
                *count <= 1
            });
        }
        for key in misses.into_keys() {
            self.predictions
                .entry(key)
                .and_modify(|it| it.is_waste_shown = true);
        }
    }

    pub fn at(&self, at: InstId, memory: Memory) -> Option<&Prediction> {
        self.predictions.get(&(at, memory))
    }

    /// Whether it is known which memory a generic access goes to, and what it costs there.
    pub fn is_resolved(&self, at: InstId) -> bool {
        let has_cost_in = |memory| self.predictions.contains_key(&(at, memory));
        has_cost_in(Memory::Global) || has_cost_in(Memory::Shared) || self.local.contains(&at)
    }

    /// In address order.
    pub fn all(&self) -> impl Iterator<Item = (InstId, Memory, &Prediction)> {
        let predictions = self.predictions.iter();
        predictions.map(|(&(at, memory), prediction)| (at, memory, prediction))
    }
}

/// Warps from the last back to the second, evenly spread.
fn other_warps(last: u32) -> impl Iterator<Item = u32> {
    let count = last.min(SAMPLED_WARPS - 1);
    (1..=count)
        .rev()
        .map(move |position| position * last / count)
}
