//! Where a profile puts its weight: on which instructions, blocks and loops.
//!
//! An instruction's *weight* is its samples or, where there are none, its executed count.

use std::cmp::Reverse;
use std::sync::Arc;

use index_vec::{IndexVec, index_vec};

use super::blame::Blame;
use crate::analysis::Analysis;
use crate::estimate::Estimate;
use crate::model::{BlockId, Heat, IdRange, InstId, LoopId, Profile};

/// The counts of a part of a kernel, such as a block or a source line.
#[derive(Clone, Debug, Default)]
pub struct Total {
    /// The sum over its instructions.
    pub heat: Heat,
    /// How often a warp ran it, going by its busiest instruction.
    pub runs: Option<u64>,
}

impl Total {
    pub fn of(profile: &Profile, insts: IdRange<InstId>) -> Total {
        let mut total = Total::default();
        for at in insts {
            total.add(profile.at(at));
        }
        total
    }

    pub fn add(&mut self, inst: &Heat) {
        self.heat.add(inst);
        self.runs = self.runs.max(inst.executed);
    }
}

/// A profile with all that follows from it for its kernel.
#[derive(Debug)]
pub struct Measured {
    pub profile: Arc<Profile>,
    /// Of the whole launch, with the kernel's callees. Every share is a share of this.
    pub launch: Heat,
    /// The weight of the hottest instruction.
    pub highest_weight: u64,
    pub blocks: IndexVec<BlockId, Total>,
    /// Each includes the loops inside it, and its runs are its iterations.
    pub loops: IndexVec<LoopId, Total>,
    pub blame: Blame,
    /// The samples come from the model of time, not from a GPU.
    pub is_estimate: bool,
}

impl Measured {
    /// Whether a weight rounds to at least 1% of the launch.
    pub fn is_noticeable(&self, weight: u64) -> bool {
        weight > 0 && weight >= self.launch.weight() / 200
    }

    /// A measurement always is. An estimate is where the instruction has, or causes, a share that shows.
    pub fn is_worth_telling(&self, at: InstId) -> bool {
        let weight = self
            .profile
            .at(at)
            .weight()
            .max(self.blame.charges[at].waited_for);
        !self.is_estimate || self.is_noticeable(weight)
    }

    pub fn of(analysis: &Analysis, profile: Arc<Profile>) -> Measured {
        let mut blocks = IndexVec::new();
        let mut loops = index_vec![Total::default(); analysis.loops.all.len()];
        for (id, block) in analysis.cfg.blocks.iter_enumerated() {
            let total = Total::of(&profile, block.insts);
            if let Some(around) = analysis.loops.innermost(id) {
                loops[around].heat.add(&total.heat);
            }
            blocks.push(total);
        }
        // Inner loops come first, so each is complete by the time that it is added to its parent.
        for (id, inner) in analysis.loops.all.iter_enumerated() {
            loops[id].runs = blocks[inner.header].runs;
            if let Some(parent) = inner.parent {
                let heat = loops[id].heat.clone();
                loops[parent].heat.add(&heat);
            }
        }
        let weights = profile.inst_ids().iter().map(|at| profile.at(at).weight());
        Measured {
            launch: profile.launch_total(),
            highest_weight: weights.max().unwrap_or(0),
            blocks,
            loops,
            blame: Blame::of(analysis, &profile),
            profile,
            is_estimate: false,
        }
    }

    pub fn estimated(analysis: &Analysis, estimate: &Estimate) -> Measured {
        Measured {
            is_estimate: true,
            ..Measured::of(analysis, estimate.profile.clone())
        }
    }

    /// Every instruction that has any weight, the hottest first.
    pub fn hottest_first(&self) -> Vec<InstId> {
        let weight_of = |&at: &InstId| self.profile.at(at).weight();
        let mut insts: Vec<InstId> = self.profile.inst_ids().iter().collect();
        insts.retain(|at| weight_of(at) > 0);
        insts.sort_by_key(|at| Reverse(weight_of(at)));
        insts
    }

    /// The instruction of the hottest loop that is to blame for most. Where the loops hardly
    /// matter, it is that of the whole kernel.
    pub fn hot_spot(&self, analysis: &Analysis) -> Option<InstId> {
        let hottest_loop = self.hottest_loop(analysis);
        let is_candidate = |&at: &InstId| {
            let around = analysis.loops.innermost(analysis.cfg.block_of(at));
            self.blame.cost_of(at) > 0 && (hottest_loop.is_none() || around == hottest_loop)
        };
        let candidates = analysis.kernel.inst_ids().iter().filter(is_candidate);
        candidates.min_by_key(|&at| Reverse(self.blame.cost_of(at)))
    }

    /// Going by the weight of a loop's own blocks, without that of the loops inside it.
    fn hottest_loop(&self, analysis: &Analysis) -> Option<LoopId> {
        /// A loop with less than one part in this many of the kernel's weight does not count.
        const LEAST_PART: u64 = 10;

        let mut own_weights = index_vec![0_u64; analysis.loops.all.len()];
        let mut kernel_weight: u64 = 0;
        for (id, block) in self.blocks.iter_enumerated() {
            kernel_weight = kernel_weight.saturating_add(block.heat.weight());
            if let Some(around) = analysis.loops.innermost(id) {
                own_weights[around] = own_weights[around].saturating_add(block.heat.weight());
            }
        }
        let hottest = own_weights.indices().max_by_key(|&id| own_weights[id])?;
        (own_weights[hottest] > kernel_weight / LEAST_PART).then_some(hottest)
    }
}
