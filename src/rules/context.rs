//! What the checks share, and how the instructions of a cost become one finding for each source line.

use std::collections::BTreeMap;

use index_vec::IndexVec;

use super::coverage::Gap;
use super::finding::{Detail, Finding};
use crate::analysis::flow::rare;
use crate::analysis::{Analysis, Facts};
use crate::isa::{self, Idiom};
use crate::model::{BlockId, Caveat, Inst, InstId, LoopId, Unit};

/// How often code is taken to run, since a loop's count is not known.
pub fn loop_weight(facts: &Facts, at: InstId) -> f64 {
    const ITERATIONS: f64 = 16.0;
    const DEEPEST: usize = 4;
    ITERATIONS.powi(facts.loop_depth(at).min(DEEPEST) as i32)
}

pub struct Context<'a> {
    pub analysis: &'a Analysis,
    /// The words that nothing could decode, and the other instructions that are not understood.
    pub undecoded: Vec<InstId>,
    pub unknown: Vec<InstId>,
    /// In address order, without those of rare code.
    pub idioms: Vec<(InstId, Idiom)>,
    is_rare: IndexVec<BlockId, bool>,
}

/// An instruction that has a cost, with what the message needs to know of it.
pub struct Item<T> {
    pub at: InstId,
    /// For one execution.
    pub cycles: f64,
    pub detail: T,
}

/// Items that agree in this make one finding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FindingSite {
    /// A position in `Kernel::sources`.
    Line(u32),
    /// Without line info, the innermost loop, or all that lies outside loops.
    Loop(Option<LoopId>),
}

impl<'a> Context<'a> {
    pub fn of(analysis: &'a Analysis) -> Context<'a> {
        let facts = &analysis.facts;
        let mut idioms = Vec::new();
        for at in facts.kernel.code() {
            idioms.extend(isa::idiom(&facts.kernel, at).map(|idiom| (at, idiom)));
        }
        let is_rare = rare::blocks(facts, &idioms);
        idioms.retain(|&(at, _)| !is_rare[facts.cfg.block_of(at)]);
        let insts = &facts.kernel.insts;
        let not_understood = insts
            .indices()
            .filter(|&at| insts[at].unit == Unit::Unknown);
        let (undecoded, unknown) = not_understood.partition(|&at| isa::is_undecoded(&insts[at]));
        Context {
            analysis,
            undecoded,
            unknown,
            idioms,
            is_rare,
        }
    }

    /// In address order, without the padding.
    pub fn insts_where(&self, holds: impl Fn(&Inst) -> bool) -> impl Iterator<Item = InstId> {
        let kernel = &self.analysis.kernel;
        kernel
            .code()
            .iter()
            .filter(move |&at| holds(&kernel.insts[at]))
    }

    /// For a rule that reads the tables of NVIDIA's chips.
    pub fn require_listed_nvidia_chip(&self) -> Result<(), Gap> {
        let target = self.analysis.kernel.target;
        if target.is_amd() {
            Err(Gap::Amd)
        } else if target.is_listed() {
            Ok(())
        } else {
            Err(Gap::Caveat(Caveat::UnlistedChip))
        }
    }

    /// Whether an instruction is unreachable, or on a slow path of the compiler's, which its author cannot change.
    pub fn is_rare(&self, at: InstId) -> bool {
        self.is_rare[self.analysis.cfg.block_of(at)]
    }

    pub fn idiom_at(&self, at: InstId) -> Option<Idiom> {
        let position = self.idioms.binary_search_by_key(&at, |&(at, _)| at).ok()?;
        Some(self.idioms[position].1)
    }

    /// Each group has its costliest item first, and the others in address order.
    pub fn by_line<T>(&self, items: Vec<Item<T>>) -> Vec<Vec<Item<T>>> {
        let Facts {
            kernel, cfg, loops, ..
        } = &self.analysis.facts;
        let mut groups: BTreeMap<FindingSite, Vec<Item<T>>> = BTreeMap::new();
        for item in items {
            let place = match kernel.insts[item.at].source {
                Some(chain) => FindingSite::Line(chain),
                None => FindingSite::Loop(loops.innermost(cfg.block_of(item.at))),
            };
            groups.entry(place).or_default().push(item);
        }
        let mut groups: Vec<Vec<Item<T>>> = groups.into_values().collect();
        for group in &mut groups {
            group.sort_by_key(|item| item.at);
            group.dedup_by_key(|item| item.at);
            self.put_costliest_first(group);
        }
        groups
    }

    pub fn put_costliest_first<T>(&self, group: &mut [Item<T>]) {
        let mut costliest = 0;
        for (position, item) in group.iter().enumerate() {
            if self.weighted(item) > self.weighted(&group[costliest]) {
                costliest = position;
            }
        }
        group[..=costliest].rotate_right(1);
    }

    fn weighted<T>(&self, item: &Item<T>) -> f64 {
        item.cycles * loop_weight(self.analysis, item.at)
    }

    /// The finding for a group of `by_line`.
    pub fn cost<T>(&self, group: &[Item<T>], detail: Detail) -> Finding {
        Finding {
            at: group[0].at,
            related: group[1..].iter().map(|item| item.at).collect(),
            detail,
            cycles: Some(group.iter().map(|item| self.weighted(item)).sum()),
        }
    }
}
