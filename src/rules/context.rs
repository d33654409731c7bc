//! What the checks share, and how the instructions of a cost become one finding for each source line.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::iter::successors;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::coverage::Gap;
use super::finding::{Detail, Finding};
use crate::analysis::flow::rare;
use crate::analysis::values::lanes::surveys::Splits;
use crate::analysis::{Analysis, Facts};
use crate::estimate::Launch;
use crate::isa::{self, Idiom};
use crate::model::{BlockId, Caveat, IdRange, Inst, InstId, LoopId, SourceLine, Unit};

/// How often code is taken to run, since a loop's count is not known.
pub fn loop_weight(facts: &Facts, at: InstId) -> f64 {
    const ITERATIONS: f64 = 16.0;
    const DEEPEST: usize = 4;
    ITERATIONS.powi(facts.loop_depth(at).min(DEEPEST) as i32)
}

pub struct Context<'a> {
    pub analysis: &'a Analysis,
    /// `None` where the costs will get no prices.
    pub launch: Option<&'a Launch>,
    /// The words that nothing could decode, and the other instructions that are not understood.
    pub undecoded: Vec<InstId>,
    pub unknown: Vec<InstId>,
    /// In address order, without those of rare code.
    pub idioms: Vec<(InstId, Idiom)>,
    /// The instructions that use memory, likewise. They are few, and many rules look at no others.
    accesses: Vec<InstId>,
    is_rare: IndexVec<BlockId, bool>,
    splits: OnceCell<Splits>,
    /// By `Inst::source`.
    lines: RefCell<FxHashMap<u32, Option<&'a SourceLine>>>,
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
pub enum FindingSite<'a> {
    Line(&'a SourceLine),
    /// Without line info, the innermost loop, or all that lies outside loops.
    Loop(Option<LoopId>),
}

impl<'a> Context<'a> {
    pub fn of(analysis: &'a Analysis, launch: Option<&'a Launch>) -> Context<'a> {
        let facts = &analysis.facts;
        let insts = &facts.kernel.insts;
        let (mut idioms, mut accesses, mut not_understood) = (Vec::new(), Vec::new(), Vec::new());
        for (at, inst) in insts.iter_enumerated() {
            if let Some(idiom) = isa::idiom(&facts.kernel, at) {
                idioms.push((at, idiom));
            }
            if inst.unit == Unit::Memory || inst.effect.reads().or(inst.effect.writes()).is_some() {
                accesses.push(at);
            }
            if inst.unit == Unit::Unknown {
                not_understood.push(at);
            }
        }
        let is_rare = rare::blocks(facts, &idioms);
        idioms.retain(|&(at, _)| !is_rare[facts.cfg.block_of(at)]);
        accesses.retain(|&at| !is_rare[facts.cfg.block_of(at)]);
        let (undecoded, unknown) = not_understood
            .into_iter()
            .partition(|&at| isa::is_undecoded(&insts[at]));
        Context {
            analysis,
            launch,
            splits: OnceCell::new(),
            lines: RefCell::default(),
            undecoded,
            unknown,
            idioms,
            accesses,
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

    /// For a rule whose pattern healthy code has too, so that only a price can make it a finding.
    pub fn require_prices(&self) -> Result<&'a Launch, Gap> {
        self.launch.ok_or(Gap::NoEstimate)
    }

    /// An assumed grid says nothing of the real one.
    pub fn require_grid(&self) -> Result<&'a Launch, Gap> {
        Some(self.require_prices()?)
            .filter(|it| it.has_stated_grid())
            .ok_or(Gap::NoGrid)
    }

    pub fn splits(&self) -> &Splits {
        self.splits.get_or_init(|| Splits::of(self.analysis))
    }

    /// Those that are not rare.
    pub fn usual_insts_where(&self, holds: impl Fn(&Inst) -> bool) -> impl Iterator<Item = InstId> {
        self.insts_where(holds).filter(|&at| !self.is_rare(at))
    }

    /// The same among the instructions that use memory.
    pub fn accesses_where(&self, holds: impl Fn(&Inst) -> bool) -> impl Iterator<Item = InstId> {
        let insts = &self.analysis.kernel.insts;
        self.accesses
            .iter()
            .copied()
            .filter(move |&at| holds(&insts[at]))
    }

    /// The innermost loop around an instruction, if it is a loop of the source that does work.
    pub fn working_loop_of(&self, at: InstId) -> Option<LoopId> {
        let innermost = self
            .analysis
            .loops
            .innermost(self.analysis.cfg.block_of(at));
        innermost.filter(|&id| self.analysis.structure.is_working(id))
    }

    /// With those of the loops inside it, in address order.
    pub fn insts_of_loop(&self, id: LoopId) -> impl Iterator<Item = InstId> + Clone {
        let blocks = self.analysis.structure.blocks(id).into_iter();
        blocks.flat_map(|it| self.analysis.cfg.blocks[it].insts)
    }

    /// Those of the subroutine with this entry.
    pub fn insts_of_routine(&self, entry: BlockId) -> Vec<InstId> {
        let cfg = &self.analysis.cfg;
        let is_inside = |&id: &BlockId| {
            // The blocks between are known to be inside.
            let mut dominators = successors(Some(id), |&it| self.analysis.dominator(it));
            dominators.any(|it| it == entry || (entry..id).contains(&it))
        };
        let blocks = cfg
            .blocks
            .indices()
            .skip(entry.index())
            .take_while(is_inside);
        blocks.flat_map(|it| cfg.blocks[it].insts).collect()
    }

    /// The first arithmetic in the rest of its block that an instruction's result leads to.
    pub fn dependents(&self, at: InstId, most: usize) -> Vec<InstId> {
        const REACH: usize = 400;
        let insts = &self.analysis.kernel.insts;
        let mut derived = insts[at].defs();
        let mut dependents = Vec::new();
        for next in IdRange::new(at + 1, self.analysis.cfg.block_around(at).insts.end)
            .iter()
            .take(REACH)
        {
            let inst = &insts[next];
            if dependents.len() == most {
                break;
            } else if inst.reads().any(|it| derived.contains(it.first))
                && !matches!(inst.unit, Unit::Memory | Unit::Control)
            {
                derived |= inst.defs();
                dependents.push(next);
            } else if inst.guard.is_none() {
                derived -= inst.defs();
            }
        }
        dependents
    }

    /// The line that the author would edit.
    pub fn line_of(&self, at: InstId) -> Option<&'a SourceLine> {
        let analysis = self.analysis;
        let chain = analysis.kernel.insts[at].source?;
        *self
            .lines
            .borrow_mut()
            .entry(chain)
            .or_insert_with(|| analysis.frames().authors_line(analysis, at))
    }

    pub fn site_of(&self, at: InstId) -> FindingSite<'a> {
        match self.line_of(at) {
            Some(line) => FindingSite::Line(line),
            None => FindingSite::Loop(
                self.analysis
                    .loops
                    .innermost(self.analysis.cfg.block_of(at)),
            ),
        }
    }

    /// A finding for each source line of some instructions that cost alike.
    pub fn costs_by_line(
        &self,
        insts: impl IntoIterator<Item = InstId>,
        detail: impl Fn(&[Item<()>]) -> Detail,
    ) -> Vec<Finding> {
        let items = insts.into_iter().map(|at| Item {
            at,
            cycles: 1.0,
            detail: (),
        });
        let groups = self.by_line(items.collect());
        groups
            .iter()
            .map(|group| self.cost(group, detail(group)))
            .collect()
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
        let mut groups: BTreeMap<FindingSite, Vec<Item<T>>> = BTreeMap::new();
        for item in items {
            groups.entry(self.site_of(item.at)).or_default().push(item);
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
        let (mut costliest, mut most) = (0, f64::MIN);
        for (position, cycles) in group.iter().map(|it| self.weighted(it)).enumerate() {
            if cycles > most {
                (costliest, most) = (position, cycles);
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
            related: group[1..].iter().map(|item| item.at).collect(),
            cycles: Some(group.iter().map(|item| self.weighted(item)).sum()),
            ..Finding::new(group[0].at, detail)
        }
    }
}
