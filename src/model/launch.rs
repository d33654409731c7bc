//! One run of a kernel on a GPU, as a profiler recorded it.

use std::sync::Arc;

use super::bottleneck::{Bottleneck, Resource};
use super::launch_shape::Gpu;

/// `None` is a figure that the profiler did not collect.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeasuredLaunch {
    /// Counts all kernel launches of the report, from 0.
    pub index: usize,
    /// The launch did not run, so it has no shape and no figures.
    pub has_failed: bool,
    pub block: [u32; 3],
    pub grid: [u32; 3],
    pub dynamic_shared_bytes: Option<u32>,
    pub device: Option<Arc<str>>,
    pub gpu: Option<Gpu>,
    /// The clock that it ran at, which under a profiler is mostly below the boost clock.
    pub clock_mhz: Option<u32>,
    pub duration_ns: Option<u64>,
    /// Per cent of the warps that a multiprocessor can hold.
    pub achieved_occupancy: Option<f64>,
    /// Per cent of the peak, on the busiest unit of the multiprocessors.
    pub compute_throughput: Option<f64>,
    /// Per cent of the peak, on the busiest unit of the memory system.
    pub memory_throughput: Option<f64>,
    /// The share of its peak at which each resource ran, the busiest first.
    pub busy: Vec<(Resource, f64)>,
    /// These are shares of 1.
    pub l1_hit_rate: Option<f64>,
    pub l2_hit_rate: Option<f64>,
    pub dram_bytes_per_s: Option<f64>,
}

impl MeasuredLaunch {
    /// `None` where the report has no counters for it.
    pub fn bottleneck(&self) -> Option<Bottleneck> {
        /// About what an empty launch takes under a profiler.
        const OVERHEAD_NS: f64 = 2000.0;
        self.busy.first()?;
        let overhead = self.duration_ns.map_or(0.0, |it| OVERHEAD_NS / it as f64);
        Some(Bottleneck::of(&self.busy, overhead))
    }
}

/// The figures of one launch, or of several launches of a kernel together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaunchTotals {
    pub count: usize,
    pub has_failed: bool,
    /// `None` where the launches differ in it.
    pub block: Option<[u32; 3]>,
    pub grid: Option<[u32; 3]>,
    /// Of all the launches together.
    pub duration_ns: Option<u64>,
    /// These three are means, in which each launch counts for as long as it ran.
    pub achieved_occupancy: Option<f64>,
    pub compute_throughput: Option<f64>,
    pub memory_throughput: Option<f64>,
}

impl LaunchTotals {
    pub fn of(launches: &[&MeasuredLaunch]) -> LaunchTotals {
        let durations = launches.iter().filter_map(|launch| launch.duration_ns);
        LaunchTotals {
            count: launches.len(),
            has_failed: launches.iter().any(|launch| launch.has_failed),
            block: common_shape(launches, |launch| launch.block),
            grid: common_shape(launches, |launch| launch.grid),
            duration_ns: durations.reduce(u64::saturating_add),
            achieved_occupancy: mean_over_time(launches, |launch| launch.achieved_occupancy),
            compute_throughput: mean_over_time(launches, |launch| launch.compute_throughput),
            memory_throughput: mean_over_time(launches, |launch| launch.memory_throughput),
        }
    }

    pub fn mean_duration_ns(&self) -> Option<u64> {
        self.duration_ns?.checked_div(self.count as u64)
    }
}

fn common_shape(
    launches: &[&MeasuredLaunch],
    shape_of: impl Fn(&MeasuredLaunch) -> [u32; 3],
) -> Option<[u32; 3]> {
    let shape = shape_of(launches.first()?);
    let is_common = launches.iter().all(|launch| shape_of(launch) == shape);
    is_common.then_some(shape)
}

fn mean_over_time(
    launches: &[&MeasuredLaunch],
    figure_of: impl Fn(&MeasuredLaunch) -> Option<f64>,
) -> Option<f64> {
    let mut sum = 0.0;
    let mut time = 0.0;
    for launch in launches {
        if let Some(figure) = figure_of(launch) {
            // Where no time was collected, the launches count alike.
            let duration = launch.duration_ns.unwrap_or(1) as f64;
            sum += figure * duration;
            time += duration;
        }
    }
    (time > 0.0).then(|| sum / time)
}
