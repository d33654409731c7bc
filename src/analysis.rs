//! What follows from a kernel's instructions. Each analysis is written once, for every vendor.
//!
//! Facts that every view needs are worked out at once, in near-linear time. Links between single
//! instructions (writers, producers, windows) are searched for when they are asked for.

pub mod cfg;
mod dataflow;
pub mod def_use;
mod guards;
pub mod liveness;
pub mod loads;
pub mod loops;
pub mod mix;
pub mod pairs;
mod pending;
pub mod reuse;
mod swap;
pub mod verdict;
pub mod wait_links;
pub mod waits;

use std::sync::OnceLock;

use self::cfg::Cfg;
use self::liveness::{Live, Liveness};
use self::loops::Loops;
use self::pairs::Pair;
use self::waits::Waits;
use crate::model::{Finding, FindingKind, InstId, Kernel, Unit};

#[derive(Debug)]
pub struct Analysis {
    pub kernel: Kernel,
    pub cfg: Cfg,
    pub loops: Loops,
    pub liveness: Liveness,
    pub waits: Waits,
    /// In address order.
    pub findings: Vec<Finding>,
    pairs: OnceLock<Vec<Pair>>,
}

impl Analysis {
    pub fn of(kernel: Kernel) -> Analysis {
        let cfg = Cfg::of(&kernel);
        let loops = Loops::of(&cfg);
        let liveness = Liveness::of(&kernel, &cfg);
        let mut findings = unknown_instructions(&kernel);
        let waits = Waits::of(&kernel, &cfg, &mut findings);
        findings.extend(reuse::bank_conflicts(&kernel, &cfg));
        findings.sort_by_key(|finding| (finding.at, finding.kind));
        Analysis { kernel, cfg, loops, liveness, waits, findings, pairs: OnceLock::new() }
    }

    /// The adjacent independent pairs, in address order.
    pub fn pairs(&self) -> &[Pair] {
        self.pairs.get_or_init(|| pairs::of(self))
    }

    /// The pair that starts at an instruction.
    pub fn pair_at(&self, first: InstId) -> Option<&Pair> {
        let pairs = self.pairs();
        pairs.binary_search_by_key(&first, |pair| pair.first).ok().map(|index| &pairs[index])
    }

    pub fn findings_in(&self, insts: std::ops::Range<InstId>) -> &[Finding] {
        let position = |at: InstId| self.findings.partition_point(|finding| finding.at < at);
        &self.findings[position(insts.start)..position(insts.end)]
    }

    /// Every instruction with its registers, worked out a stretch at a time.
    pub fn rows(&self) -> impl Iterator<Item = (InstId, Live)> {
        let count = self.kernel.insts.len();
        let stretches = (0..count).step_by(1024).map(move |start| start..count.min(start + 1024));
        stretches.flat_map(|stretch| self.liveness.rows(&self.kernel, stretch)).enumerate()
    }

    pub fn loop_depth(&self, at: InstId) -> usize {
        self.loops.depth(self.cfg.block_of(at))
    }
}

fn unknown_instructions(kernel: &Kernel) -> Vec<Finding> {
    let unknown = kernel.insts.iter().enumerate().filter(|(_, inst)| inst.unit == Unit::Unknown);
    unknown
        .map(|(at, inst)| Finding {
            kind: FindingKind::UnknownInstruction,
            at,
            related: Vec::new(),
            message: format!(
                "this {} is not understood; it is taken to read all that it names and to end no range",
                inst.opcode()
            ),
        })
        .collect()
}
