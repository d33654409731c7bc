//! Whether an edit has helped: the times of two builds for the same work.

use super::result::{Estimate, Guess};
use crate::model::Bottleneck;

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// The new time over the old one. `None` where it cannot be told that they do the same work.
    pub ratio: Option<f64>,
    /// These are the old and the new.
    pub bottlenecks: [Bottleneck; 2],
    pub occupancies: [u32; 2],
}

impl Change {
    pub fn between(old: &Estimate, new: &Estimate) -> Change {
        Change {
            ratio: work_ratio(old, new).map(|work| new.ns() / old.ns() / work),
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

/// How many times the old launch's work the new one does: by the different bytes that its blocks write,
/// or in a reduction, read.
fn work_ratio(old: &Estimate, new: &Estimate) -> Option<f64> {
    let mut guesses = old.guesses.iter().chain(&new.guesses);
    if old.launch.gpu_name != new.launch.gpu_name
        || guesses.any(|it| matches!(it, Guess::NoWork(_)))
    {
        return None;
    }
    // Whoever ran both chose each grid for its build.
    if old.launch.is_measured && new.launch.is_measured {
        return Some(1.0);
    }
    let is_reduction = |it: &Estimate| it.work.written_bytes < f64::from(it.launch.block.threads());
    let by_reads = is_reduction(old) || is_reduction(new);
    let work = |it: &Estimate| {
        let bytes = if by_reads {
            it.work.read_bytes
        } else {
            it.work.written_bytes
        };
        bytes * it.launch.grid.blocks() as f64
    };
    if work(old) > 0.0 && work(new) > 0.0 {
        return Some(work(new) / work(old));
    }
    // Bulk copies move bytes that the code does not show. MMAs still tell the work.
    if old.flops > 0.0 && new.flops > 0.0 && old.has_mma() && new.has_mma() {
        return Some(new.flops / old.flops);
    }
    (old.launch.grid == new.launch.grid && work(old) == work(new)).then_some(1.0)
}
