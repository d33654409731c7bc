//! What costs a kernel most, for the first screen.

use super::findings::{self, Listed};
use super::profile::blame::Cause;
use super::profile::hot::Measured;
use super::verdict::Performance;
use crate::analysis::Analysis;
use crate::model::{InstId, LoopId, StallGroup};
use crate::rules::{Checked, Finding, FindingKind, Rank};

/// How many costs the overview names.
pub const WORST_COUNT: usize = 3;

/// A cause with less than one part in this many of a launch's samples is not worth naming.
const LEAST_PART: u64 = 20;

#[derive(Clone, Debug)]
pub enum Worst {
    /// Faults and spills are found one instruction at a time, so the costliest stands for all `of_its_kind`.
    Found {
        finding: Finding,
        of_its_kind: usize,
    },
    Measured(Cause),
}

impl Worst {
    pub fn at(&self) -> InstId {
        match self {
            Worst::Found { finding, .. } => finding.at,
            Worst::Measured(cause) => cause.insts[0],
        }
    }
}

/// Faults come first. Costs follow by their prices, and then the causes of a profile's samples.
pub fn worst(
    analysis: &Checked,
    measured: Option<&Measured>,
    performance: &Performance,
) -> Vec<Worst> {
    let sampled = measured.filter(|it| it.launch.samples.is_some_and(|samples| samples > 0));
    let ranked = findings::ranked(analysis, measured, Listed::Notable);
    let mut worst = Vec::new();
    let mut kinds_seen = Vec::new();
    for finding in &ranked {
        let is_guesswork =
            sampled.is_some() && finding.kind().rank() != Rank::Fault && finding.price.is_none();
        if worst.len() == WORST_COUNT || is_guesswork {
            break;
        }
        let mut of_its_kind = 1;
        if finding.kind().is_fault() || finding.kind() == FindingKind::Spill {
            if kinds_seen.contains(&finding.kind()) {
                continue;
            }
            kinds_seen.push(finding.kind());
            of_its_kind = ranked
                .iter()
                .filter(|it| it.kind() == finding.kind())
                .count();
        }
        worst.push(Worst::Found {
            finding: (*finding).clone(),
            of_its_kind,
        });
    }
    if let Some(measured) = sampled.filter(|_| !performance.has_little_to_gain()) {
        let least = measured.launch.weight().div_ceil(LEAST_PART);
        for cause in &measured.blame.causes {
            if worst.len() == WORST_COUNT || cause.weight < least {
                break;
            }
            let is_stall = cause
                .reason
                .is_some_and(|it| it.group() != StallGroup::Ready);
            let is_named = |it: &Worst| matches!(it, Worst::Found { finding, .. } if finding.insts().any(|at| at == cause.insts[0]));
            if is_stall && !worst.iter().any(is_named) {
                worst.push(Worst::Measured(cause.clone()));
            }
        }
    }
    worst
}

/// The roles of a kernel wait for each other, so one whose loop takes longer than the main loop may set the pace.
pub fn slower_loop_of_role(analysis: &Analysis) -> Option<LoopId> {
    let cycles = |id: LoopId| analysis.bound(id).map(|bound| bound.cycles);
    let loops = analysis
        .roles()
        .all
        .iter()
        .filter_map(|role| role.main_loop);
    let slowest = loops.max_by_key(|&id| cycles(id))?;
    (cycles(slowest) > cycles(analysis.structure.main_loop?)).then_some(slowest)
}
