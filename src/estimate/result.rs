//! What an estimate says, or why there is none.

use std::sync::Arc;

use super::launch::{Assumption, Launch};
use super::trace::Work;
use crate::model::timeline::Timeline;
use crate::model::{Bottleneck, Resource};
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
    pub busy: Vec<(Resource, f64)>,
    pub flops: f64,
    /// What the pipe that does most of those could do in a second.
    pub peak_flops_per_s: f64,
    pub dram_bytes: f64,
    /// Of the bytes that loads ask of each, where they ask for any.
    pub l1_hit_rate: Option<f64>,
    pub l2_hit_rate: Option<f64>,
    pub timeline: Arc<Timeline>,
    /// `SAMPLES` samples in all, and the executed counts.
    pub profile: Arc<Profile>,
    pub guesses: Vec<Guess>,
    pub(super) work: Work,
}

impl Estimate {
    pub(super) fn has_mma(&self) -> bool {
        self.busy
            .iter()
            .any(|&(unit, _)| unit == Resource::Pipe(Pipe::Mma))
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
