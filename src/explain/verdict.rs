//! How a launch does as a whole: measured where a report has the figures, and else estimated.

use crate::estimate::Estimate;
use crate::load::{Part, Recording};
use crate::model::{Bottleneck, MeasuredLaunch, Pipe, Resource};

/// From this share of a peak that no tuning can raise, a kernel is done.
const NEAR_PEAK_FROM: f64 = 0.8;

#[derive(Clone, Copy)]
pub struct Performance<'a> {
    /// The longest of a report's launches of the kernel.
    pub measured: Option<&'a MeasuredLaunch>,
    /// The mean of them all.
    pub measured_ns: Option<u64>,
    pub estimate: Option<&'a Estimate>,
}

pub struct Limit<'a> {
    pub bottleneck: Bottleneck,
    /// The busiest first.
    pub busy: &'a [(Resource, f64)],
    pub is_measured: bool,
}

/// A place on the roofline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rates {
    pub flops_per_s: f64,
    pub dram_bytes_per_s: f64,
}

impl<'a> Performance<'a> {
    pub fn of(recording: Option<&'a Recording>, estimate: Option<&'a Estimate>) -> Performance<'a> {
        let recording = recording.filter(|it| it.part != Part::Callee);
        Performance {
            measured: recording
                .and_then(|it| it.launches().max_by_key(|launch| launch.duration_ns)),
            measured_ns: recording.and_then(|it| it.totals.mean_duration_ns()),
            estimate,
        }
    }

    pub fn limit(&self) -> Option<Limit<'a>> {
        let measured = self.measured.and_then(|it| {
            Some(Limit {
                bottleneck: it.bottleneck()?,
                busy: &it.busy,
                is_measured: true,
            })
        });
        measured.or(self.estimate.map(|it| Limit {
            bottleneck: it.bottleneck,
            busy: &it.busy,
            is_measured: false,
        }))
    }

    /// The operations are always counted from the code.
    pub fn rates(&self) -> Option<Rates> {
        let estimate = self.estimate?;
        let seconds = self.measured_ns.map_or(estimate.ns(), |it| it as f64) / 1e9;
        let measured_bytes = self.measured.and_then(|it| it.dram_bytes_per_s);
        // A count that the GPU could not reach in the measured time comes from a wrong guess at the path.
        let is_possible = estimate.flops / seconds <= 1.1 * estimate.peak_flops_per_s;
        (is_possible || self.measured_ns.is_none()).then(|| Rates {
            flops_per_s: estimate.flops / seconds,
            dram_bytes_per_s: measured_bytes.unwrap_or(estimate.dram_bytes / seconds),
        })
    }

    /// The share of DRAM's bandwidth or of the peak FLOP/s, where it is so high that little is left to gain.
    pub fn near_peak(&self) -> Option<(Resource, f64)> {
        let limit = self.limit()?;
        let Bottleneck::Busy(resource) = limit.bottleneck else {
            return None;
        };
        let share = match resource {
            Resource::Dram | Resource::Pipe(Pipe::Mma) if limit.is_measured => limit.busy[0].1,
            Resource::Dram => {
                self.rates()?.dram_bytes_per_s
                    / 1e9
                    / f64::from(self.estimate?.launch.figures.dram_gb_per_s)
            }
            Resource::Pipe(Pipe::Mma | Pipe::Fma | Pipe::Fp16 | Pipe::Fp64 | Pipe::Issue) => {
                self.rates()?.flops_per_s / self.estimate?.peak_flops_per_s
            }
            _ => return None,
        };
        (share >= NEAR_PEAK_FROM).then_some((resource, share.min(1.0)))
    }

    /// Whether it says nothing to list where the samples fell.
    pub fn has_little_to_gain(&self) -> bool {
        self.near_peak().is_some()
            || self
                .limit()
                .is_some_and(|it| it.bottleneck == Bottleneck::Launch)
    }
}
