//! Whether an edit has helped: the times of two builds for the same work.

use super::result::{Estimate, Guess};
use super::trace::Work;
use crate::model::{BlockShape, Bottleneck, Grid};

/// A smaller difference is within what the model gets wrong.
const CLEAR_FROM: f64 = 1.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Faster,
    Slower,
    Unclear,
}

impl Verdict {
    /// As the JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Faster => "faster",
            Verdict::Slower => "slower",
            Verdict::Unclear => "unclear",
        }
    }
}

/// All of an estimate that it takes to compare it with another.
#[derive(Clone, Copy, Debug)]
pub struct Digest {
    pub ns: f64,
    pub bottleneck: Bottleneck,
    pub is_guess: bool,
    pub grid: Grid,
    pub block: BlockShape,
    pub gpu: &'static str,
    is_measured: bool,
    has_stated_grid: bool,
    misses_its_loop: bool,
    /// Of one block.
    work: Work,
    /// 0 with no MMA.
    mma_flops: f64,
}

impl Digest {
    pub fn of(estimate: &Estimate) -> Digest {
        let launch = &estimate.launch;
        Digest {
            ns: estimate.ns(),
            bottleneck: estimate.bottleneck,
            is_guess: estimate.is_guess(),
            grid: launch.grid,
            block: launch.block,
            gpu: launch.gpu_name.as_str(),
            is_measured: launch.is_measured,
            has_stated_grid: launch.has_stated_grid(),
            misses_its_loop: estimate
                .guesses
                .iter()
                .any(|it| matches!(it, Guess::NoWork(_))),
            work: estimate.work,
            mma_flops: if estimate.has_mma() {
                estimate.flops
            } else {
                0.0
            },
        }
    }

    /// How many times the other launch's work this one does. `None` where that cannot be told.
    pub fn work_over(&self, other: &Digest) -> Option<f64> {
        /// Stated grids that differ by less only round one problem up to other tiles.
        const ROUNDING: f64 = 1.3;
        let ratio = work_ratio(other, self)?;
        let is_rounding =
            self.has_stated_grid && other.has_stated_grid && ratio.max(1.0 / ratio) < ROUNDING;
        Some(if is_rounding { 1.0 } else { ratio })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// The new time over the old one, for the same work. `None` where the work cannot be told.
    pub ratio: Option<f64>,
    /// The new launch's work over the old one's.
    pub work: Option<f64>,
    pub is_on_same_gpu: bool,
    /// These are the old and the new.
    pub bottlenecks: [Bottleneck; 2],
    pub occupancies: [u32; 2],
}

impl Change {
    pub fn between(old: &Estimate, new: &Estimate) -> Change {
        let work = Digest::of(new).work_over(&Digest::of(old));
        Change {
            ratio: work.map(|work| new.ns() / old.ns() / work),
            work,
            is_on_same_gpu: old.launch.gpu_name == new.launch.gpu_name,
            bottlenecks: [old.bottleneck, new.bottleneck],
            occupancies: [old.launch.occupancy(), new.launch.occupancy()],
        }
    }

    pub fn verdict(&self) -> Verdict {
        match self.ratio {
            Some(ratio) if ratio <= 1.0 / CLEAR_FROM => Verdict::Faster,
            Some(ratio) if ratio >= CLEAR_FROM => Verdict::Slower,
            _ => Verdict::Unclear,
        }
    }
}

/// By the different bytes that the blocks write, or in a reduction, read.
fn work_ratio(old: &Digest, new: &Digest) -> Option<f64> {
    if old.gpu != new.gpu || old.misses_its_loop || new.misses_its_loop {
        return None;
    }
    // Whoever ran both chose each grid for its build.
    if old.is_measured && new.is_measured {
        return Some(1.0);
    }
    let is_reduction = |it: &Digest| it.work.written_bytes < f64::from(it.block.threads());
    let by_reads = is_reduction(old) || is_reduction(new);
    let work = |it: &Digest| {
        let bytes = if by_reads {
            it.work.read_bytes
        } else {
            it.work.written_bytes
        };
        bytes * it.grid.blocks() as f64
    };
    if work(old) > 0.0 && work(new) > 0.0 {
        return Some(work(new) / work(old));
    }
    // Bulk copies move bytes that the code does not show. MMAs still tell the work.
    if old.mma_flops > 0.0 && new.mma_flops > 0.0 {
        return Some(new.mma_flops / old.mma_flops);
    }
    (old.grid == new.grid && work(old) == work(new)).then_some(1.0)
}
