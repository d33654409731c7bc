//! How the time and the stalls of a kernel changed from one profile to another.

use super::hot::Measured;
use crate::load::Recording;
use crate::model::{Heat, StallReason};

/// A reason's share of all samples, from 0 to 1. The counts themselves cannot be compared, since
/// the profiler samples a shorter launch more often.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StallChange {
    pub reason: StallReason,
    pub before: f64,
    pub after: f64,
}

/// The mean time of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeChange {
    pub before_ns: u64,
    pub after_ns: u64,
}

impl TimeChange {
    fn between(old: Side, new: Side) -> Option<TimeChange> {
        Some(TimeChange {
            before_ns: old.recording?.totals.mean_duration_ns()?,
            after_ns: new.recording?.totals.mean_duration_ns()?,
        })
    }

    /// -50 where the time has halved.
    pub fn percent(self) -> f64 {
        (self.after_ns as f64 / self.before_ns.max(1) as f64 - 1.0) * 100.0
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeasuredChange {
    pub time: Option<TimeChange>,
    /// The largest change first. Empty unless both profiles have samples with reasons.
    pub stalls: Vec<StallChange>,
}

/// One side of the comparison.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    recording: Option<&'a Recording>,
    /// All that its launches counted.
    launch: Option<&'a Heat>,
}

impl<'a> Side<'a> {
    pub fn of(recording: Option<&'a Recording>, measured: Option<&'a Measured>) -> Side<'a> {
        let launch = measured.map(|measured| &measured.launch);
        Side { recording, launch }
    }
}

impl MeasuredChange {
    pub fn between(old: Side, new: Side) -> MeasuredChange {
        MeasuredChange {
            time: TimeChange::between(old, new),
            stalls: match (old.launch, new.launch) {
                (Some(old), Some(new)) => stall_changes(old, new),
                _ => Vec::new(),
            },
        }
    }
}

fn stall_changes(old: &Heat, new: &Heat) -> Vec<StallChange> {
    if old.stalls.is_empty() || new.stalls.is_empty() {
        return Vec::new();
    }
    let share = |heat: &Heat, reason| heat.stalls.of(reason) as f64 / heat.stalls.total() as f64;
    let mut in_either = old.stalls.clone();
    in_either.add_all(&new.stalls);
    let mut changes = Vec::new();
    for stall in in_either.iter() {
        changes.push(StallChange {
            reason: stall.reason,
            before: share(old, stall.reason),
            after: share(new, stall.reason),
        });
    }
    let size = |change: &StallChange| (change.after - change.before).abs();
    changes.sort_by(|one, other| size(other).total_cmp(&size(one)));
    changes
}
