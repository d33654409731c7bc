//! The metrics that are read, by the names that Nsight Compute's releases have given them.

use prost::Message;
use prost::bytes::Bytes;
use rustc_hash::FxHashMap;

use super::messages::{Metric, MetricName};
use crate::model::{Pipe, Resource, StallReason};

/// A figure of a whole launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Figure {
    /// For the axis x, y or z, as 0, 1 or 2.
    Block(usize),
    Grid(usize),
    DynamicSharedBytes,
    Device,
    /// The two numbers of its compute capability.
    Major,
    Minor,
    Multiprocessors,
    BoostKhz,
    ClockHz,
    MemoryKhz,
    MemoryBusBits,
    L2Bytes,
    L2Slices,
    Duration,
    AchievedOccupancy,
    ComputeThroughput,
    MemoryThroughput,
    /// In per cent of the peak.
    Busy(Resource),
    L1HitRate,
    L2HitRate,
    DramBytesPerSecond,
    /// Its instances are the addresses of the kernel and of the functions that it can call.
    Functions,
}

/// A count for each instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Counter {
    Samples,
    Stalled(StallReason),
    Executed,
    Threads,
    Sectors,
    IdealSectors,
    Wavefronts,
    IdealWavefronts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    Figure(Figure),
    Counter(Counter),
}

fn figure_named(name: &str) -> Option<Figure> {
    Some(match name {
        "launch__block_dim_x" => Figure::Block(0),
        "launch__block_dim_y" => Figure::Block(1),
        "launch__block_dim_z" => Figure::Block(2),
        "launch__grid_dim_x" => Figure::Grid(0),
        "launch__grid_dim_y" => Figure::Grid(1),
        "launch__grid_dim_z" => Figure::Grid(2),
        "launch__shared_mem_per_block_dynamic" => Figure::DynamicSharedBytes,
        "launch__function_pcs" => Figure::Functions,
        "device__attribute_display_name" => Figure::Device,
        "device__attribute_compute_capability_major" => Figure::Major,
        "device__attribute_compute_capability_minor" => Figure::Minor,
        "device__attribute_multiprocessor_count" => Figure::Multiprocessors,
        "device__attribute_clock_rate" => Figure::BoostKhz,
        "gpc__cycles_elapsed.avg.per_second" => Figure::ClockHz,
        "device__attribute_memory_clock_rate" => Figure::MemoryKhz,
        "device__attribute_global_memory_bus_width" => Figure::MemoryBusBits,
        "device__attribute_l2_cache_size" => Figure::L2Bytes,
        "device__attribute_l2s_count" => Figure::L2Slices,
        "gpu__time_duration.sum" => Figure::Duration,
        "sm__warps_active.avg.pct_of_peak_sustained_active" => Figure::AchievedOccupancy,
        "sm__throughput.avg.pct_of_peak_sustained_elapsed" => Figure::ComputeThroughput,
        "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed" => {
            Figure::MemoryThroughput
        }
        "l1tex__t_sector_hit_rate.pct" => Figure::L1HitRate,
        "lts__t_sector_hit_rate.pct" => Figure::L2HitRate,
        "dram__bytes.sum.per_second" => Figure::DramBytesPerSecond,
        "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum.pct_of_peak_sustained_elapsed" => {
            Figure::Busy(Resource::Pipe(Pipe::Shared))
        }
        _ => Figure::Busy(
            match name.strip_suffix(".avg.pct_of_peak_sustained_elapsed")? {
                "gpu__dram_throughput" | "dram__cycles_active" => Resource::Dram,
                "lts__throughput" => Resource::L2,
                "l1tex__data_pipe_lsu_wavefronts" => Resource::L1,
                "sm__issue_active" => Resource::Pipe(Pipe::Issue),
                "sm__inst_executed_pipe_lsu" => Resource::Pipe(Pipe::Lsu),
                "sm__inst_executed_pipe_xu" => Resource::Pipe(Pipe::Sfu),
                "sm__pipe_alu_cycles_active" => Resource::Pipe(Pipe::Alu),
                "sm__pipe_fma_cycles_active" => Resource::Pipe(Pipe::Fma),
                "sm__pipe_fmaheavy_cycles_active" => Resource::Pipe(Pipe::FmaHeavy),
                "sm__pipe_fp16_cycles_active" => Resource::Pipe(Pipe::Fp16),
                "sm__pipe_fp64_cycles_active" => Resource::Pipe(Pipe::Fp64),
                "sm__pipe_tensor_cycles_active" => Resource::Pipe(Pipe::Mma),
                _ => return None,
            },
        ),
    })
}

/// Where a counter has several names, they are those from 2021.2 on, of 2020.3 and of 2020.2.
fn counter_named(name: &str) -> Option<Counter> {
    if let Some(reason) = name.strip_prefix("smsp__pcsamp_warps_issue_stalled_") {
        // Each reason comes again for those of its samples in which no warp at all issued.
        let is_subset = reason.ends_with("_not_issued");
        return (!is_subset).then(|| Counter::Stalled(StallReason::named(reason)));
    }
    Some(match name {
        "smsp__pcsamp_sample_count" => Counter::Samples,
        "inst_executed" => Counter::Executed,
        "thread_inst_executed_true" => Counter::Threads,
        "memory_l2_theoretical_sectors_global"
        | "memory_l2_sectors_global"
        | "memory_l2_transactions_global" => Counter::Sectors,
        "memory_l2_theoretical_sectors_global_ideal"
        | "memory_l2_sectors_global_ideal"
        | "memory_ideal_l2_transactions_global" => Counter::IdealSectors,
        "memory_l1_wavefronts_shared"
        | "memory_l1_sectors_shared"
        | "memory_shared_transactions" => Counter::Wavefronts,
        "memory_l1_wavefronts_shared_ideal"
        | "memory_l1_sectors_shared_ideal"
        | "memory_ideal_shared_transactions" => Counter::IdealWavefronts,
        _ => return None,
    })
}

/// What each of a report's strings means as the name of a metric.
#[derive(Debug)]
pub struct MetricNames(Vec<Option<Meaning>>);

/// The metrics of one launch that are read here, still encoded.
pub struct Metrics {
    pub figures: FxHashMap<Figure, Bytes>,
    pub counters: FxHashMap<Counter, Bytes>,
}

impl MetricNames {
    pub fn of(strings: &[Vec<u8>]) -> MetricNames {
        let mut meanings = Vec::new();
        for string in strings {
            let name = String::from_utf8_lossy(string);
            let as_figure = figure_named(&name).map(Meaning::Figure);
            meanings.push(as_figure.or_else(|| counter_named(&name).map(Meaning::Counter)));
        }
        MetricNames(meanings)
    }

    /// A metric can come twice in a launch, and then the later one holds.
    pub fn pick(&self, encoded: Vec<Bytes>) -> Result<Metrics, prost::DecodeError> {
        let mut metrics = Metrics {
            figures: FxHashMap::default(),
            counters: FxHashMap::default(),
        };
        for metric in encoded {
            let MetricName { name } = MetricName::decode(&*metric)?;
            match self.0.get(name as usize) {
                Some(&Some(Meaning::Figure(figure))) => metrics.figures.insert(figure, metric),
                Some(&Some(Meaning::Counter(counter))) => metrics.counters.insert(counter, metric),
                _ => None,
            };
        }
        Ok(metrics)
    }
}

impl Metrics {
    /// Has no value and no instances where the launch lacks the figure.
    pub fn figure(&self, figure: Figure) -> Result<Metric, prost::DecodeError> {
        match self.figures.get(&figure) {
            Some(encoded) => Metric::decode(&**encoded),
            None => Ok(Metric::default()),
        }
    }
}
