//! Which findings deserve attention first.

use std::cmp::Reverse;

use super::profile::hot::Measured;
use super::spills;
use crate::model::InstId;
use crate::rules::Checked;
use crate::rules::{Finding, FindingKind, Rank};

/// The gravest kind among those of some findings that are notable.
pub fn gravest(analysis: &Checked, findings: &[Finding]) -> Option<FindingKind> {
    let notable = findings.iter().filter(|it| analysis.is_notable(it));
    notable.map(|finding| finding.kind()).min()
}

/// Which findings a list holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listed {
    Notable,
    /// The compiler's leftovers, minor costs, and the costs of a debug build.
    Leftovers,
    All,
}

impl Listed {
    pub fn with_leftovers_if(wants_leftovers: bool) -> Listed {
        if wants_leftovers {
            Listed::All
        } else {
            Listed::Notable
        }
    }

    pub fn includes(self, analysis: &Checked, finding: &Finding) -> bool {
        match self {
            Listed::Notable => analysis.is_notable(finding),
            Listed::Leftovers => !analysis.is_notable(finding),
            Listed::All => true,
        }
    }
}

/// By rank and then by price. Costs with no price go by a profile, or else by a rough count.
pub fn ranked<'a>(
    analysis: &'a Checked,
    measured: Option<&Measured>,
    listed: Listed,
) -> Vec<&'a Finding> {
    let mut findings = analysis.ranked_findings();
    findings.retain(|finding| listed.includes(analysis, finding));
    if let Some(measured) = measured {
        let cost = |it: &Finding| {
            it.price
                .is_none()
                .then(|| Reverse(measured_cost(measured, it)))
        };
        findings.sort_by_cached_key(|it| (it.kind().rank(), cost(it)));
    }
    findings
}

/// The other instructions that play a part in a finding. A spill's are searched for only now.
pub fn related<'a>(analysis: &'a Checked, finding: &'a Finding) -> &'a [InstId] {
    match analysis.spills.at(finding.at) {
        Some(spill) if finding.kind() == FindingKind::Spill => spills::partners(analysis, spill),
        _ => &finding.related,
    }
}

/// The weight that a finding's instructions are to blame for.
pub fn measured_cost(measured: &Measured, finding: &Finding) -> u64 {
    let mut cost = measured.blame.cost_of(finding.at);
    // A cost's other instructions do the same as its first. Those of other findings only play a part.
    if finding.kind().rank() == Rank::Cost {
        for &at in &finding.related {
            cost = cost.saturating_add(measured.blame.cost_of(at));
        }
    }
    cost
}

/// `ranked` as positions in `Checked::findings`.
pub fn ranked_positions(
    analysis: &Checked,
    measured: Option<&Measured>,
    listed: Listed,
) -> Vec<usize> {
    let mut positions = Vec::new();
    for finding in ranked(analysis, measured, listed) {
        let is_before = |other: &Finding| (other.at, other.kind()) < (finding.at, finding.kind());
        positions.push(analysis.findings.partition_point(is_before));
    }
    positions
}
