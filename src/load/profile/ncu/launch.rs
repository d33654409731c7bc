//! Reads what a report says of a launch as a whole.

use std::ops::Range;
use std::sync::Arc;

use prost::{DecodeError, Message};
use strum::VariantArray;

use super::blocks::undecodable;
use super::messages::{self, Shape};
use super::metric_names::{Figure, MetricNames, Metrics};
use crate::load::error::LoadError;
use crate::load::hash::content_hash;
use crate::load::input::Input;
use crate::model::{Gpu, GpuFigures, MeasuredLaunch, Name, Pipe, Resource};

#[derive(Debug)]
pub struct ReportedLaunch {
    pub measured: MeasuredLaunch,
    /// The kernel's symbol.
    pub name: String,
    /// The reference of the module that holds the kernel.
    pub module: u64,
    /// Where the kernel and the functions that it can call lay in the GPU's memory.
    pub function_addresses: Vec<u64>,
    pub has_counters: bool,
    /// Where its message lies in the report, and the hash of that.
    pub bytes: Range<u64>,
    pub hash: u64,
}

impl ReportedLaunch {
    pub fn read(
        input: &Input,
        names: &MetricNames,
        index: usize,
        bytes: Range<u64>,
    ) -> Result<ReportedLaunch, LoadError> {
        let mut buffer = Vec::new();
        let encoded = input.read(bytes.clone(), &mut buffer)?;
        let start = bytes.start;
        ReportedLaunch::decode(encoded, names, index, bytes).map_err(|_| undecodable(start))
    }

    fn decode(
        encoded: &[u8],
        names: &MetricNames,
        index: usize,
        bytes: Range<u64>,
    ) -> Result<ReportedLaunch, DecodeError> {
        let message = messages::Launch::decode(encoded)?;
        let metrics = names.pick(message.metrics)?;
        let value = |figure| {
            metrics
                .figure(figure)
                .map(|it| it.value.unwrap_or_default())
        };
        let block = shape(&metrics, Figure::Block, message.block)?;
        let shared_bytes = value(Figure::DynamicSharedBytes)?.count();
        let device = value(Figure::Device)?.text;
        let device: Option<Arc<str>> = device.map(|name| String::from_utf8_lossy(&name).into());
        let sm = sm_number(value(Figure::Major)?.count(), value(Figure::Minor)?.count());
        let name = device.as_deref().unwrap_or("GPU");
        let gpu = sm.map(|sm| Gpu {
            name: Name::new(
                name.trim_start_matches("NVIDIA ")
                    .trim_start_matches("GeForce "),
            ),
            sm,
            is_geforce: name.contains("GeForce"),
            figures: gpu_figures(&metrics),
        });
        let measured = MeasuredLaunch {
            index,
            has_failed: block.contains(&0),
            block,
            grid: shape(&metrics, Figure::Grid, message.grid)?,
            dynamic_shared_bytes: shared_bytes.and_then(|bytes| bytes.try_into().ok()),
            device,
            gpu,
            clock_mhz: number(&metrics, Figure::ClockHz).and_then(|hz| plausible(hz / 1e6)),
            duration_ns: value(Figure::Duration)?.count(),
            achieved_occupancy: value(Figure::AchievedOccupancy)?.number(),
            compute_throughput: value(Figure::ComputeThroughput)?.number(),
            memory_throughput: value(Figure::MemoryThroughput)?.number(),
            busy: busy(&metrics),
            l1_hit_rate: share(&metrics, Figure::L1HitRate),
            l2_hit_rate: share(&metrics, Figure::L2HitRate),
            dram_bytes_per_s: number(&metrics, Figure::DramBytesPerSecond),
        };
        let mut function_addresses = Vec::new();
        for instance in metrics.figure(Figure::Functions)?.instances {
            function_addresses.extend(instance.value.and_then(|value| value.count()));
        }
        Ok(ReportedLaunch {
            measured,
            name: String::from_utf8_lossy(&message.mangled_name).into(),
            module: message.source.unwrap_or_default().reference,
            function_addresses,
            has_counters: !metrics.counters.is_empty(),
            hash: content_hash(encoded),
            bytes,
        })
    }
}

fn number(metrics: &Metrics, figure: Figure) -> Option<f64> {
    let value = metrics.figure(figure).ok()?.value?;
    value.number().or(value.count().map(|it| it as f64))
}

fn share(metrics: &Metrics, figure: Figure) -> Option<f64> {
    number(metrics, figure)
        .filter(|it| it.is_finite())
        .map(|percent| (percent / 100.0).clamp(0.0, 1.0))
}

fn busy(metrics: &Metrics) -> Vec<(Resource, f64)> {
    let of = |resource: Resource| share(metrics, Figure::Busy(resource));
    let pipes = Pipe::VARIANTS
        .iter()
        .filter(|it| !matches!(it, Pipe::Lsu | Pipe::Shared));
    let resources = [Resource::Dram, Resource::L2]
        .into_iter()
        .chain(pipes.map(|&it| Resource::Pipe(it)));
    let mut busy: Vec<(Resource, f64)> = resources.filter_map(|it| Some((it, of(it)?))).collect();
    // L1, shared memory and the way to them are one resource. The profiler's figure for all of memory is that of
    // its busiest part, so where it is above those of DRAM and L2, it is L1's.
    let beyond_l1 = of(Resource::Dram)
        .zip(of(Resource::L2))
        .map(|(dram, l2)| dram.max(l2));
    let by_elimination = share(metrics, Figure::MemoryThroughput)
        .filter(|&it| beyond_l1.is_some_and(|other| it > other + 0.01));
    let parts = [
        of(Resource::L1),
        of(Resource::Pipe(Pipe::Lsu)),
        by_elimination,
    ];
    if let Some(whole) = parts.into_iter().flatten().reduce(f64::max) {
        let is_mostly_shared = of(Resource::Pipe(Pipe::Shared))
            .zip(of(Resource::L1))
            .is_some_and(|(shared, all)| 2.0 * shared > all);
        busy.push((
            if is_mostly_shared {
                Resource::Pipe(Pipe::Shared)
            } else {
                Resource::L1
            },
            whole,
        ));
    }
    busy.sort_by(|one, other| other.1.total_cmp(&one.1));
    busy
}

/// No GPU has a figure of 0, nor of a million in the units of `GpuFigures`.
fn plausible(figure: f64) -> Option<u32> {
    (1.0..1e6)
        .contains(&figure)
        .then_some(figure.round() as u32)
}

fn gpu_figures(metrics: &Metrics) -> Option<GpuFigures> {
    let figure = |figure| number(metrics, figure);
    // Data moves on both edges of the memory's clock.
    let dram_kb_per_s = 2.0 * figure(Figure::MemoryKhz)? * figure(Figure::MemoryBusBits)? / 8.0;
    Some(GpuFigures {
        multiprocessors: plausible(figure(Figure::Multiprocessors)?)?,
        clock_mhz: plausible(figure(Figure::BoostKhz)? / 1e3)?,
        dram_gb_per_s: plausible(dram_kb_per_s / 1e6)?,
        l2_kib: plausible(figure(Figure::L2Bytes)? / 1024.0)?,
        l2_slices: plausible(figure(Figure::L2Slices)?)?,
    })
}

fn sm_number(major: Option<u64>, minor: Option<u64>) -> Option<u16> {
    let major = u8::try_from(major?).ok()?;
    let minor = u8::try_from(minor?).ok()?;
    Some(10 * u16::from(major) + u16::from(minor))
}

/// The launch's own field serves only where the metrics are missing, since release 2020.2 counts
/// the grid there in threads.
fn shape(
    metrics: &Metrics,
    figure_of_axis: fn(usize) -> Figure,
    field: Option<Shape>,
) -> Result<[u32; 3], DecodeError> {
    let Shape { x, y, z } = field.unwrap_or_default();
    let mut sizes = [0; 3];
    for (axis, from_field) in [x, y, z].into_iter().enumerate() {
        let metric = metrics.figure(figure_of_axis(axis))?;
        let size = metric.value.and_then(|value| value.count());
        sizes[axis] = size.unwrap_or(from_field).try_into().unwrap_or(u32::MAX);
    }
    Ok(sizes)
}
