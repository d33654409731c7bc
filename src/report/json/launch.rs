//! The launches of a profiler's report, which the lines of several commands have.

use serde::Serialize;

use crate::load::{Part, Recording};
use crate::model::{Bottleneck, MeasuredLaunch};

/// For a line that stands for all the launches of a kernel. It has no field without a report.
#[derive(Serialize)]
pub struct Launches<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    launches: Vec<Launch<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    callee: Option<bool>,
}

impl<'a> Launches<'a> {
    pub fn of(recording: Option<&'a Recording>) -> Launches<'a> {
        Launches {
            launches: launches_of(recording).collect(),
            callee: is_callee(recording),
        }
    }
}

/// For a line that stands for one launch. It has no field without a report.
#[derive(Serialize)]
pub struct SingleLaunch<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    launch: Option<Launch<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    callee: Option<bool>,
}

impl<'a> SingleLaunch<'a> {
    pub fn of(recording: Option<&'a Recording>) -> SingleLaunch<'a> {
        SingleLaunch {
            launch: launches_of(recording).next(),
            callee: is_callee(recording),
        }
    }
}

fn launches_of(recording: Option<&Recording>) -> impl Iterator<Item = Launch<'_>> {
    let launches = recording.into_iter().flat_map(|it| it.launches());
    launches.map(Launch::of)
}

/// Whether the launches are those of a kernel that calls this function.
fn is_callee(recording: Option<&Recording>) -> Option<bool> {
    let recording = recording?;
    (recording.totals.count > 0).then_some(recording.part == Part::Callee)
}

#[derive(Serialize)]
struct Launch<'a> {
    index: usize,
    block: [u32; 3],
    grid: [u32; 3],
    duration_ns: Option<u64>,
    device: Option<&'a str>,
    dynamic_shared_bytes: Option<u32>,
    achieved_occupancy: Option<f64>,
    compute_throughput: Option<f64>,
    memory_throughput: Option<f64>,
    limit: Option<&'static str>,
}

impl<'a> Launch<'a> {
    fn of(launch: &'a MeasuredLaunch) -> Launch<'a> {
        Launch {
            index: launch.index,
            block: launch.block,
            grid: launch.grid,
            duration_ns: launch.duration_ns,
            device: launch.device.as_deref(),
            dynamic_shared_bytes: launch.dynamic_shared_bytes,
            achieved_occupancy: launch.achieved_occupancy,
            compute_throughput: launch.compute_throughput,
            memory_throughput: launch.memory_throughput,
            limit: launch.bottleneck().map(Bottleneck::name),
        }
    }
}
