//! Gives each cost its price: the share of the time that goes when the launch is simulated again without it.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use index_vec::IndexVec;

use super::finding::{Detail, Finding, FindingKind, Price, Serialiser, Standing, WhatIf};
use super::rule::Rank;
use crate::analysis::Analysis;
use crate::estimate::{Assumption, Baseline, Model, Relief, Scenario, Totals};
use crate::model::InstId;
use crate::model::{Bottleneck, Resource};

/// A cost that would save less is minor.
const COUNTS_FROM: f64 = 0.03;
/// The same in a scenario that is not the estimate's, and for what only another launch shows.
const CLEARLY_FROM: f64 = 0.1;
/// A loop with fewer iterations has nothing to gain from unrolling.
const UNROLLS_FROM: f64 = 4.0;

/// A baseline, with a bound on what each instruction can save.
struct Scale<'a> {
    baseline: &'a Baseline<'a>,
    most_savings: IndexVec<InstId, f64>,
}

impl<'a> Scale<'a> {
    fn of(baseline: &'a Baseline<'a>) -> Scale<'a> {
        Scale {
            most_savings: baseline.totals.most_savings(),
            baseline,
        }
    }

    fn bound(&self, what_if: &WhatIf) -> f64 {
        match what_if {
            // The `sum` of no floats is -0, which would be printed so.
            WhatIf::Changes(changes) => changes
                .iter()
                .fold(0.0, |sum, &(at, _)| sum + self.most_savings[at]),
            WhatIf::ResidentBlocks(_) => self.baseline.most_saving_with_more_warps(),
            _ => 1.0,
        }
    }

    /// Where the bound is too low to matter, it stands for the saving, and nothing is simulated.
    fn saving(&self, what_if: &WhatIf, matters_from: f64) -> f64 {
        let bound = self.bound(what_if);
        if bound < matters_from {
            return bound;
        }
        let simulated = match *what_if {
            WhatIf::Unknown => 0.0,
            WhatIf::Changes(ref changes) => self.baseline.saving(changes),
            WhatIf::EvenSpread => self.baseline.saving_with_even_spread(),
            WhatIf::ResidentBlocks(blocks) => self.baseline.saving_with_resident_blocks(blocks),
        };
        simulated.min(bound)
    }
}

/// Prices the costs, and drops the tentative ones that turn out to be minor.
pub fn set(analysis: &Analysis, findings: &mut Vec<Finding>, model: &Model, baseline: &Baseline) {
    let totals = &baseline.totals;
    findings.retain(|it| match it.detail {
        Detail::SerialLoads {
            reason: Serialiser::NoUnrolling,
            ..
        } => totals.trips_around(it.at) >= UNROLLS_FROM,
        _ => true,
    });
    let mut causes: BTreeMap<(FindingKind, Result<usize, usize>), Vec<usize>> = BTreeMap::new();
    for (position, finding) in findings.iter().enumerate() {
        if finding.kind().rank() == Rank::Cost {
            causes
                .entry((finding.kind(), finding.cause.ok_or(position)))
                .or_default()
                .push(position);
        }
    }
    if causes.is_empty() {
        return;
    }
    let as_launched = Scale::of(baseline);
    let (baselines, scales) = (
        [OnceCell::new(), OnceCell::new()],
        [OnceCell::new(), OnceCell::new()],
    );
    for mut positions in causes.into_values() {
        let bound_of = |position: usize| as_launched.bound(&findings[position].what_if);
        positions.sort_by(|&one, &other| bound_of(other).total_cmp(&bound_of(one)));
        // Of those that matter alike, the first in the source leads, so that all instances of a template agree.
        let alike = positions.partition_point(|&it| bound_of(it) >= bound_of(positions[0]) / 3.0);
        positions[..alike].sort_by_key(|&it| &findings[it].line);
        let bounds: Vec<f64> = positions.iter().map(|&it| bound_of(it)).collect();
        let lead = &findings[positions[0]];
        let what_if = together(positions.iter().map(|&it| &findings[it].what_if));
        let needed = match what_if {
            WhatIf::Changes(_) => COUNTS_FROM,
            _ => CLEARLY_FROM,
        };
        let saving = as_launched.saving(&what_if, needed);
        let mut price = Price {
            saving,
            scenario: Scenario::AsLaunched,
            findings: positions.len(),
            is_minor: saving < needed,
        };
        if price.is_minor
            && analysis.debug_build.is_none()
            && let Some(scenario) = other_scenario(lead, totals)
        {
            let slot = usize::from(scenario == Scenario::FewBlocks);
            let scale = scales[slot].get_or_init(|| {
                Scale::of(baselines[slot].get_or_init(|| Baseline::of(model, scenario)))
            });
            // Healthy code has no such wait at all, so there a small price is enough.
            let is_sure_wait = scenario == Scenario::FewBlocks && lead.standing == Standing::Sure;
            let needed = if is_sure_wait {
                COUNTS_FROM
            } else {
                CLEARLY_FROM
            };
            let saving = scale.saving(&what_if, needed);
            if saving >= needed {
                price = Price {
                    saving,
                    scenario,
                    is_minor: false,
                    ..price
                };
            }
        }
        let all_bounds = bounds.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        for (&position, bound) in positions.iter().zip(bounds).skip(1) {
            let saving = price.saving * bound / all_bounds;
            findings[position].price = Some(Price {
                saving,
                findings: 1,
                is_minor: true,
                ..price
            });
        }
        findings[positions[0]].price = Some(price);
    }
    for finding in findings
        .iter_mut()
        .filter(|it| it.kind().rank() == Rank::Cost)
    {
        // A line often has several copies of its code, of which this launch runs only some.
        let ran = finding
            .related
            .iter_mut()
            .max_by(|one, other| totals.runs(**one).total_cmp(&totals.runs(**other)));
        if let Some(ran) =
            ran.filter(|it| totals.runs(finding.at) == 0.0 && totals.runs(**it) > 0.0)
            && analysis.kernel.insts[finding.at].name() == analysis.kernel.insts[*ran].name()
        {
            std::mem::swap(&mut finding.at, ran);
        }
    }
    findings.sort_by_key(|it| (it.at, it.kind()));
    keep_best_remedy(findings);
    findings.retain(|it| it.standing != Standing::Tentative || !it.is_minor());
}

/// Where an access is both narrow and wasteful, one remedy mostly does for both. The wider access is the smaller
/// edit, so it counts unless the other saves clearly more.
fn keep_best_remedy(findings: &mut [Finding]) {
    let saving = |it: &Finding| {
        it.price
            .filter(|_| !it.is_minor())
            .map(|price| price.saving)
    };
    let of_kinds = |kinds: &[FindingKind]| -> Vec<usize> {
        (0..findings.len())
            .filter(|&it| kinds.contains(&findings[it].kind()) && saving(&findings[it]).is_some())
            .collect()
    };
    let wasteful = of_kinds(&[
        FindingKind::UncoalescedAccess,
        FindingKind::SharedBankConflict,
    ]);
    for narrow in of_kinds(&[FindingKind::NarrowAccess]) {
        for &other in &wasteful {
            let shares_access = findings[narrow]
                .insts()
                .any(|at| findings[other].insts().any(|it| it == at));
            if shares_access
                && let (Some(by_width), Some(by_layout)) =
                    (saving(&findings[narrow]), saving(&findings[other]))
            {
                let lesser = if by_layout > by_width + COUNTS_FROM {
                    narrow
                } else {
                    other
                };
                findings[lesser]
                    .price
                    .iter_mut()
                    .for_each(|it| it.is_minor = true);
            }
        }
    }
}

fn together<'a>(what_ifs: impl Iterator<Item = &'a WhatIf>) -> WhatIf {
    let mut all: Vec<(InstId, Relief)> = Vec::new();
    for what_if in what_ifs {
        match what_if {
            WhatIf::Changes(changes) => all.extend(changes),
            other => return other.clone(),
        }
    }
    all.sort_by_key(|&(at, _)| at);
    all.dedup_by_key(|&mut (at, _)| at);
    WhatIf::Changes(all)
}

/// The assumed grid is a large one. This is the job of another size in which a cost would show.
fn other_scenario(finding: &Finding, totals: &Totals) -> Option<Scenario> {
    if !totals.launch().assumptions.contains(&Assumption::Grid)
        || finding.standing == Standing::Guess
    {
        return None;
    }
    match finding.detail {
        Detail::SerialLoads {
            reason: Serialiser::NoUnrolling,
            ..
        } => None,
        Detail::SerialLoads { .. }
        | Detail::HugeLoop { .. }
        | Detail::FencedAtomic
        | Detail::CasLoop { .. }
        | Detail::GenericShared => Some(Scenario::FewBlocks),
        _ => {
            (totals.bottleneck() == Bottleneck::Busy(Resource::Dram)).then_some(Scenario::DataInL2)
        }
    }
}
