//! What became of one kernel between two builds, and whether that counts as a difference.

use crate::diff::{Change, Diff};
use crate::estimate::Estimate;
use crate::explain::profile::change::MeasuredChange;
use crate::rules::Checked;

#[derive(Clone, Copy)]
pub enum Comparison<'a> {
    Added(&'a Checked),
    Removed(&'a Checked),
    InBoth {
        old: &'a Checked,
        new: &'a Checked,
        diff: &'a Diff,
        /// It never counts as a difference, since no two runs measure the same.
        measured: &'a MeasuredChange,
        /// Of the old build and the new; `None` where they are the same, or one has no estimate.
        estimates: Option<&'a [Estimate; 2]>,
    },
}

/// The later of two stands for both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    #[default]
    Same,
    /// Only registers are seen to differ, but not all values could be followed.
    Unknown,
    Different,
}

impl Comparison<'_> {
    /// `least` is the slightest change of an instruction that counts.
    pub fn verdict(self, least: Change) -> Verdict {
        let Comparison::InBoth { old, new, diff, .. } = self else {
            return Verdict::Different;
        };
        let data_differs = diff.literals_differ || shared_memory_change(old, new).is_some();
        if data_differs || diff.counts.any_at_least(least) {
            Verdict::Different
        } else if diff.blind_spot.is_some() && diff.counts.any_at_least(Change::Renamed) {
            Verdict::Unknown
        } else {
            Verdict::Same
        }
    }
}

/// Bytes of static shared memory.
pub struct SharedMemoryChange {
    pub before: u32,
    pub after: u32,
}

/// An array can grow with no change to the code. `None` where the sizes are equal, or one is unknown.
pub fn shared_memory_change(old: &Checked, new: &Checked) -> Option<SharedMemoryChange> {
    let before = old.kernel.resources.shared_bytes?;
    let after = new.kernel.resources.shared_bytes?;
    (before != after).then_some(SharedMemoryChange { before, after })
}

pub fn is_decoded(old: &Checked, new: &Checked) -> bool {
    old.kernel.is_decoded() && new.kernel.is_decoded()
}
