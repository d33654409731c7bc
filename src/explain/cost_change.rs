//! Which costs came or went from one build to the next, and how the main loop's bound moved.

use crate::rules::Checked;
use crate::rules::{FindingKind, Rank};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CostChange {
    pub kinds: Vec<KindChange>,
    pub bound: Option<BoundChange>,
}

/// How many findings of a kind each build has. An edit moves lines, so they are not matched one by one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KindChange {
    pub kind: FindingKind,
    pub before: usize,
    pub after: usize,
}

impl KindChange {
    pub fn is_gain(&self) -> bool {
        self.after < self.before
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoundChange {
    pub before: MainBound,
    pub after: MainBound,
}

/// The lower bound on an iteration of the main loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MainBound {
    pub cycles: u64,
    pub limit: &'static str,
}

impl MainBound {
    fn of(analysis: &Checked) -> Option<MainBound> {
        let bound = analysis.bound(analysis.structure.main_loop?)?;
        (!bound.has_unknown_work).then(|| MainBound {
            cycles: bound.cycles,
            limit: bound.limit.name(),
        })
    }
}

impl CostChange {
    pub fn between(old: &Checked, new: &Checked) -> CostChange {
        let mut change = CostChange::default();
        if !old.kernel.is_decoded() || !new.kernel.is_decoded() {
            return change;
        }
        for kind in FindingKind::all() {
            // Spills have a figure of their own, in bytes.
            if kind.rank() == Rank::Leftover || kind == FindingKind::Spill {
                continue;
            }
            let before = count(old, kind);
            let after = count(new, kind);
            // A finding has not gone, or come, where the other build could not be searched for it.
            let with_fewer = if after < before { new } else { old };
            if before != after && with_fewer.was_checked(kind) {
                change.kinds.push(KindChange {
                    kind,
                    before,
                    after,
                });
            }
        }
        if let (Some(before), Some(after)) = (MainBound::of(old), MainBound::of(new))
            && before != after
        {
            change.bound = Some(BoundChange { before, after });
        }
        change
    }
}

fn count(analysis: &Checked, kind: FindingKind) -> usize {
    let findings = analysis.findings.iter();
    findings
        .filter(|it| it.kind() == kind && analysis.is_notable(it))
        .count()
}
