//! What follows from a kernel's instructions. Each analysis is written once, for every vendor.
//!
//! There are three layers. `Facts` holds what every view needs, worked out at once in near-linear time.
//! The passes read those facts: some look for findings, and others search on demand for links between
//! single instructions (writers, producers, windows). `Analysis` holds the facts with the findings.

mod costs;
mod dataflow;
mod facts;
pub mod flow;
pub mod registers;
pub mod schedule;
pub mod values;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::OnceLock;

use index_vec::IndexVec;

pub use self::facts::Facts;
use self::flow::frames::Frames;
use self::flow::roles::Roles;
use self::registers::dead_writes;
use self::registers::tensor_memory::TensorMemory;
use self::schedule::mbarriers::Mbarriers;
use self::schedule::pairs::{self, Pair};
use self::schedule::pipes::{self, LoopBound};
use self::schedule::{reuse, shared_copies, short_stalls};
use self::values::lanes::Lanes;
use self::values::uniformity::Uniformity;
use self::values::{carries, copies, redundant_copies};
use crate::model::{Caveat, Finding, FindingKind, IdRange, InstId, Kernel, LoopId, Rank, Unit};

/// Whether the compiler recorded a fact, or the code only suggests it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Stated,
    Likely,
}

/// All that is known of one kernel.
#[derive(Debug)]
pub struct Analysis {
    pub facts: Facts,
    /// In address order. `explain::spills::with_details` completes those of spills.
    pub findings: Vec<Finding>,
    /// `None` for optimised code.
    pub debug_build: Option<Certainty>,
    pub lanes: Lanes,
    /// The cycles that each finding of a cost could save.
    estimates: BTreeMap<(InstId, FindingKind), f64>,
    /// These are worked out on first use, since most commands never ask.
    pairs: OnceLock<Vec<Pair>>,
    roles: OnceLock<Roles>,
    frames: OnceLock<Frames>,
    bounds: OnceLock<IndexVec<LoopId, Option<LoopBound>>>,
    uniformity: OnceLock<Option<Uniformity>>,
    mbarriers: OnceLock<Mbarriers>,
    tensor_memory: OnceLock<TensorMemory>,
}

/// Makes `analysis.cfg` short for `analysis.facts.cfg`, and lets an `&Analysis` stand for a `&Facts`.
impl Deref for Analysis {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.facts
    }
}

impl Analysis {
    pub fn of(kernel: Kernel) -> Analysis {
        Analysis::with_findings(kernel, leftovers)
    }

    /// Quicker, for a table of figures, which does not count the compiler's leftovers.
    pub fn without_leftovers(kernel: Kernel) -> Analysis {
        Analysis::with_findings(kernel, |_| Vec::new())
    }

    /// With the faults, the costs, and whatever `more` finds.
    fn with_findings(kernel: Kernel, more: fn(&Facts) -> Vec<Finding>) -> Analysis {
        let facts = Facts::of(kernel);
        let mut findings = unknown_instructions(&facts.kernel);
        findings.extend(facts.waits.missing.iter().cloned());
        findings.extend(short_stalls::findings(&facts));
        findings.extend(shared_copies::early_reads(&facts.kernel, &facts.cfg));
        findings.extend(facts.spills.findings());
        findings.extend(carries::findings(&facts));
        findings.extend(more(&facts));
        let lanes = Lanes::of(&facts);
        let mut estimates = BTreeMap::new();
        for cost in costs::of(&facts, &lanes) {
            estimates.insert((cost.finding.at, cost.finding.kind), cost.cycles);
            findings.push(cost.finding);
        }
        // A word that llvm-objdump gave up on may read or write anything. Waits are safe from that,
        // since nothing counts as in flight after it.
        if facts.kernel.caveats.contains(&Caveat::UndecodedByLlvm) {
            findings.retain(|finding| finding.kind == FindingKind::MissingWait);
        }
        findings.sort_by_key(|finding| (finding.at, finding.kind));
        Analysis {
            debug_build: debug_build(&facts.kernel),
            facts,
            findings,
            lanes,
            estimates,
            pairs: OnceLock::new(),
            roles: OnceLock::new(),
            frames: OnceLock::new(),
            bounds: OnceLock::new(),
            uniformity: OnceLock::new(),
            mbarriers: OnceLock::new(),
            tensor_memory: OnceLock::new(),
        }
    }

    /// The code that only some of a block's warps run.
    pub fn roles(&self) -> &Roles {
        self.roles.get_or_init(|| Roles::of(&self.facts))
    }

    /// The inlined frames that name loops and instructions.
    pub fn frames(&self) -> &Frames {
        self.frames.get_or_init(|| Frames::of(&self.facts))
    }

    pub fn mbarriers(&self) -> &Mbarriers {
        self.mbarriers.get_or_init(|| Mbarriers::of(&self.facts))
    }

    pub fn tensor_memory(&self) -> TensorMemory {
        *self
            .tensor_memory
            .get_or_init(|| TensorMemory::of(&self.facts))
    }

    /// Does now what is otherwise done on first use, so that no key press has to wait for it.
    pub fn work_out_all(&self) {
        self.pairs();
        self.roles();
        self.frames();
        self.uniformity();
        self.mbarriers();
        self.tensor_memory();
        self.spills.partners(&self.kernel, &self.cfg);
        if let Some(any_loop) = self.loops.all.indices().next() {
            self.bound(any_loop);
        }
    }

    /// Whether a finding is shown without being asked for. A debug build is full of waste by
    /// design, so of its costs only the spills are.
    pub fn is_notable(&self, finding: &Finding) -> bool {
        match finding.kind.rank() {
            Rank::Fault => true,
            Rank::Cost => self.debug_build.is_none() || finding.kind == FindingKind::Spill,
            Rank::Leftover => false,
        }
    }

    /// The cycles that one warp could save without a finding. It is rough, and serves to rank them.
    pub fn estimated_cost(&self, finding: &Finding) -> f64 {
        const SPILL_CYCLES: f64 = 16.0;
        if let Some(&cycles) = self.estimates.get(&(finding.at, finding.kind)) {
            return cycles;
        }
        let each_time = match finding.kind {
            FindingKind::Spill => SPILL_CYCLES,
            _ => 1.0,
        };
        each_time * costs::loop_weight(self, finding.at)
    }

    /// Every finding by its rank, and within that the costliest first.
    pub fn ranked_findings(&self) -> Vec<&Finding> {
        let mut ranked: Vec<&Finding> = self.findings.iter().collect();
        ranked.sort_by_cached_key(|finding| {
            let cost = self.estimated_cost(finding) as u64;
            (finding.kind.rank(), Reverse(cost), finding.kind)
        });
        ranked
    }

    /// A lower bound on the time of one iteration; `None` where the chip's rates are not known.
    pub fn bound(&self, id: LoopId) -> Option<&LoopBound> {
        let bounds = self
            .bounds
            .get_or_init(|| pipes::of_loops(self, &self.lanes));
        bounds[id].as_ref()
    }

    /// `None` where nothing can be proved of the kernel's lanes.
    pub fn uniformity(&self) -> Option<&Uniformity> {
        self.uniformity
            .get_or_init(|| Uniformity::of(self))
            .as_ref()
    }

    pub fn findings_in(&self, insts: IdRange<InstId>) -> &[Finding] {
        let count_before = |at: InstId| self.findings.partition_point(|finding| finding.at < at);
        &self.findings[count_before(insts.start)..count_before(insts.end)]
    }

    /// The adjacent independent pairs, in address order.
    pub fn pairs(&self) -> &[Pair] {
        self.pairs.get_or_init(|| pairs::of(&self.facts))
    }

    /// The length of `pairs`, which takes no verdicts to tell.
    pub fn pair_count(&self) -> usize {
        pairs::count(&self.facts)
    }

    /// The pair that starts at an instruction.
    pub fn pair_at(&self, first: InstId) -> Option<&Pair> {
        let pairs = self.pairs();
        let index = pairs.binary_search_by_key(&first, |pair| pair.first).ok()?;
        Some(&pairs[index])
    }

    /// The pairs with a saving or that could be dual-issued, by saving and then by loop depth.
    pub fn ranked_pairs(&self) -> Vec<Pair> {
        let mut ranked = self.pairs().to_vec();
        ranked.retain(|pair| pair.saves() || pair.could_be_dual(self));
        ranked.sort_by_key(|pair| Reverse((pair.saving, self.loop_depth(pair.first))));
        ranked
    }
}

/// Whether the kernel was compiled with `-G`. Optimised code has next to no self-copies, and
/// code from `-G` has one in about every tenth instruction.
fn debug_build(kernel: &Kernel) -> Option<Certainty> {
    const MIN_SELF_COPIES: usize = 4;
    const MAX_INSTS_PER_SELF_COPY: usize = 25;

    if let Some(is_debug) = kernel.resources.is_debug {
        return is_debug.then_some(Certainty::Stated);
    }
    let self_copies = kernel
        .insts
        .iter()
        .filter(|inst| copies::is_self_copy(inst));
    let threshold = MIN_SELF_COPIES.max(kernel.code().len() / MAX_INSTS_PER_SELF_COPY);
    (self_copies.count() >= threshold).then_some(Certainty::Likely)
}

fn leftovers(facts: &Facts) -> Vec<Finding> {
    let mut findings = reuse::bank_conflicts(&facts.kernel, &facts.cfg);
    findings.extend(dead_writes::findings(facts));
    findings.extend(redundant_copies::findings(facts));
    findings
}

fn unknown_instructions(kernel: &Kernel) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (at, inst) in kernel.insts.iter_enumerated() {
        if inst.unit == Unit::Unknown {
            findings.push(Finding {
                kind: FindingKind::UnknownInstruction,
                at,
                related: Vec::new(),
                message: format!(
                    "this {}, or a register in it, is not understood; \
                     it is taken to read all that it names and to end no range",
                    inst.name()
                ),
            });
        }
    }
    findings
}
