//! What the outline and the strip show of a part of the kernel.

use crate::diff::Change;
use crate::explain::findings;
use crate::explain::profile::hot::Total;
use crate::model::{IdRange, InstId};
use crate::rules::FindingKind;
use crate::session::{Analysed, Comparison};

#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub insts: usize,
    /// The sum of the stalls, where the kernel has control codes.
    pub cycles: u32,
    /// The most registers that are live.
    pub peak: u16,
    pub gravest_finding: Option<FindingKind>,
    pub has_changed: bool,
    /// Boxed, since most kernels have no profile.
    pub measured: Option<Box<Total>>,
}

impl Totals {
    pub fn of(
        kernel: &Analysed,
        comparison: Option<&Comparison>,
        insts: IdRange<InstId>,
    ) -> Totals {
        let analysis = kernel.analysis();
        let stalls = analysis
            .kernel
            .insts_in(insts)
            .iter()
            .filter_map(|inst| inst.stall());
        let pressures = insts.slice(&analysis.liveness.pressure).iter();
        Totals {
            insts: insts.len(),
            cycles: stalls.sum(),
            peak: pressures.map(|it| it.live).max().unwrap_or(0),
            gravest_finding: findings::gravest(analysis, analysis.findings_in(insts)),
            has_changed: comparison.is_some_and(|comparison| {
                let diff = &comparison.diff;
                insts.iter().any(|at| diff.change_at(at) >= Change::Changed)
            }),
            measured: kernel
                .heat()
                .map(|it| Box::new(Total::of(&it.profile, insts))),
        }
    }

    pub fn add(&mut self, other: &Totals) {
        self.insts += other.insts;
        self.cycles += other.cycles;
        self.peak = self.peak.max(other.peak);
        let findings = [self.gravest_finding, other.gravest_finding];
        self.gravest_finding = findings.into_iter().flatten().min();
        self.has_changed |= other.has_changed;
        if let Some(theirs) = &other.measured {
            let ours = self.measured.get_or_insert_default();
            ours.heat.add(&theirs.heat);
            ours.runs = ours.runs.max(theirs.runs);
        }
    }
}

/// The view keeps these, since they take a pass over the whole kernel.
#[derive(Default)]
pub struct StripTotals {
    pub slices: Vec<Totals>,
    pub rows: Vec<Totals>,
}
