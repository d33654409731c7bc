//! The columns that the list of kernels has for a profiler's report.

use strum::VariantArray;

use crate::load::{Part, Recording};
use crate::words::measured::{duration, percent, shape};

/// From left to right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum LaunchColumn {
    /// How many launches the row stands for, or which one.
    Launches,
    /// The mean of one launch.
    Time,
    /// All the row's launches, out of the time of the whole report.
    Share,
    AchievedOccupancy,
    Compute,
    Memory,
    Block,
    Grid,
}

impl LaunchColumn {
    pub fn title(self) -> &'static str {
        match self {
            LaunchColumn::Launches => "launch",
            LaunchColumn::Time => "time",
            LaunchColumn::Share => "share",
            LaunchColumn::AchievedOccupancy => "achv",
            LaunchColumn::Compute => "comp",
            LaunchColumn::Memory => "mem",
            LaunchColumn::Block => "block",
            LaunchColumn::Grid => "grid",
        }
    }

    pub fn width(self) -> usize {
        match self {
            LaunchColumn::Launches | LaunchColumn::Share => 7,
            LaunchColumn::Time | LaunchColumn::Block => 9,
            LaunchColumn::AchievedOccupancy | LaunchColumn::Compute | LaunchColumn::Memory => 6,
            LaunchColumn::Grid => 13,
        }
    }

    /// What the column is sorted by. A callee has only its launches, since the figures are those
    /// of the kernel that calls it.
    pub fn value(self, recording: &Recording) -> Option<u64> {
        let totals = &recording.totals;
        let has_figures = recording.part == Part::Kernel && !totals.has_failed;
        let threads = |shape: [u32; 3]| {
            shape
                .map(u64::from)
                .into_iter()
                .fold(1, u64::saturating_mul)
        };
        let rounded = |percent: f64| percent.round() as u64;
        match self {
            LaunchColumn::Launches => (totals.count > 0).then_some(totals.count as u64),
            _ if !has_figures => None,
            LaunchColumn::Time => totals.mean_duration_ns(),
            LaunchColumn::Share => totals.duration_ns,
            LaunchColumn::AchievedOccupancy => totals.achieved_occupancy.map(rounded),
            LaunchColumn::Compute => totals.compute_throughput.map(rounded),
            LaunchColumn::Memory => totals.memory_throughput.map(rounded),
            LaunchColumn::Block => totals.block.map(threads),
            LaunchColumn::Grid => totals.grid.map(threads),
        }
    }

    /// Empty where the figure does not apply, and `?` where it was not collected.
    pub fn text(self, recording: &Recording) -> String {
        let totals = &recording.totals;
        match (self, self.value(recording)) {
            (LaunchColumn::Launches, Some(1)) => format!("#{}", recording.first_index()),
            (LaunchColumn::Launches, Some(count)) => format!("×{count}"),
            (LaunchColumn::Time, _) if totals.has_failed => "failed".into(),
            (LaunchColumn::Time, _) if recording.part == Part::Callee => "callee".into(),
            _ if totals.has_failed || recording.part == Part::Callee => String::new(),
            (LaunchColumn::Block, _) => shape(totals.block),
            (LaunchColumn::Grid, _) => shape(totals.grid),
            (_, None) => "?".into(),
            (LaunchColumn::Time, Some(mean)) => duration(mean),
            (LaunchColumn::Share, _) => percent(recording.share_of_time().unwrap_or(0.0)),
            (_, Some(figure)) => format!("{figure}%"),
        }
    }
}
