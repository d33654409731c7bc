//! Which costs came or went from one build to the next, and how the main loop's bound moved.

use crate::isa::{self, cdna};
use crate::model::{Effect, Inst, Pipe, Reg, Space};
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

impl BoundChange {
    /// The new bound for as much work as an old iteration does. `None` where the work cannot be told.
    pub fn for_same_work(&self) -> Option<u64> {
        let [before, after] = [self.before.work, self.after.work];
        let (old, new) = match (before.products, after.products) {
            (0, 0) => {
                // Each of these alone can change with the way in which the work is done. All together only change with its amount.
                let both = before.others.into_iter().zip(after.others);
                let (old, new) = both.clone().take(3).find(|&it| it != (0, 0))?;
                both.clone()
                    .all(|it| it.0 * new == it.1 * old)
                    .then_some((old, new))?
            }
            products => products,
        };
        (old > 0 && new > 0).then(|| (self.after.cycles * old).div_ceil(new))
    }
}

/// The lower bound on an iteration of the main loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MainBound {
    pub cycles: u64,
    pub limit: &'static str,
    /// NVIDIA's builds are compared by their estimates, and have none.
    work: Work,
}

/// What one lane does in an iteration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Work {
    /// In MFMAs.
    products: u64,
    /// The words that it loads from global memory, its stores there, the words that it reads from LDS, and its multiply-adds.
    others: [u64; 4],
}

impl Work {
    fn add(&mut self, inst: &Inst) {
        let results = inst.writes().next().map_or(0, |it| u64::from(it.count));
        self.products += results * cdna::depth_of_mfma(inst).unwrap_or(0);
        let is_per_lane = inst.reads_reg(Reg::EXEC);
        match inst.effect {
            Effect::Load(Space::Global | Space::Generic) if is_per_lane => {
                self.others[0] += results
            }
            Effect::Copy(Space::Global, _) => self.others[0] += 1,
            Effect::Store(Space::Global | Space::Generic) => self.others[1] += 1,
            Effect::Load(Space::Shared) => self.others[2] += results,
            _ if isa::is_multiply_add(inst) => self.others[3] += results,
            _ => {}
        }
    }
}

impl MainBound {
    fn of(analysis: &Checked) -> Option<MainBound> {
        let id = analysis.structure.main_loop?;
        let bound = analysis.bound(id)?;
        let mut work = Work::default();
        // Where paths differ, the bound is that of one, and a count of all would not go with it.
        let has_one_path =
            |pipe: Pipe| bound.most[pipe] <= bound.least[pipe] + bound.least[pipe] / 8;
        let is_telling =
            has_one_path(Pipe::Mma) && (bound.least[Pipe::Mma] > 0 || has_one_path(Pipe::Issue));
        if analysis.kernel.target.is_amd() && is_telling {
            let blocks = analysis.cfg.blocks.iter_enumerated();
            let body = blocks.filter(|it| analysis.loops.contains(id, it.0));
            for at in body.flat_map(|it| it.1.insts) {
                work.add(&analysis.kernel.insts[at]);
            }
        }
        (!bound.has_unknown_work).then(|| MainBound {
            cycles: bound.cycles,
            limit: bound.limit.name(),
            work,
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
