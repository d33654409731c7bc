//! The roles of a warp-specialised kernel: code that only some of a block's warps run.
//!
//! A *candidate* is a block that only a branch on the warp's index leads to, with all that it dominates.
//! It must hold a working loop or set a register budget, which leaves out the likes of "warp 0 sets up
//! the barriers". Candidates nest, as the arms of an `else if` do, and the inner ones win where they
//! hold most of the code.

use index_vec::{IndexVec, index_vec};

use super::cfg::Reach;
use super::warp_index;
use crate::analysis::facts::Facts;
use crate::isa;
use crate::model::{BlockId, InstId, LoopId};

#[derive(Clone, Debug)]
pub struct WarpRole {
    pub entry: BlockId,
    /// In address order.
    pub blocks: Vec<BlockId>,
    /// What `setmaxnreg` has left its warps with at the peak.
    pub register_budget: Option<u32>,
    /// The first of its instructions with the most live registers.
    pub peak_at: InstId,
    pub main_loop: Option<LoopId>,
}

#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// In the order of their entries. No two share a block.
    pub all: Vec<WarpRole>,
    /// A branch to code that works with mbarriers had a condition that took too many steps to follow.
    pub is_cut_short: bool,
}

/// Totals over a block and all that it dominates.
#[derive(Clone, Copy, Default)]
struct Region {
    insts: usize,
    working_loops: usize,
    budgets: usize,
    uses_mbarrier: bool,
}

impl Roles {
    pub fn of(facts: &Facts) -> Roles {
        let budgets = budgets_by_block(facts);
        let regions = regions(facts, &budgets);
        let (candidates, is_cut_short) = candidates(facts, &regions, &budgets);
        let mut entries = choose(facts, &regions, &candidates);
        if !is_specialised(facts, &regions, &entries) {
            entries.clear();
        }
        let mut members = vec![Vec::new(); entries.len()];
        for (block, entry) in nearest_above(facts, &entries).iter_enumerated() {
            if let Some(position) = entry.and_then(|it| entries.binary_search(&it).ok()) {
                members[position].push(block);
            }
        }
        let roles = entries.into_iter().zip(members);
        let all = roles.map(|(entry, blocks)| WarpRole::new(facts, &budgets, entry, blocks));
        Roles {
            all: all.collect(),
            is_cut_short,
        }
    }

    /// The position in `all` of the role that a block belongs to.
    pub fn position_of(&self, block: BlockId) -> Option<usize> {
        let mut roles = self.all.iter();
        roles.position(|role| role.blocks.binary_search(&block).is_ok())
    }
}

type Budgets = IndexVec<BlockId, Option<u32>>;

impl WarpRole {
    fn new(facts: &Facts, budgets: &Budgets, entry: BlockId, blocks: Vec<BlockId>) -> WarpRole {
        let pressure = &facts.liveness.pressure;
        let mut peak_at = facts.cfg.blocks[entry].insts.start;
        let mut outermost_loops = Vec::new();
        for &block in &blocks {
            for at in facts.cfg.blocks[block].insts {
                if pressure[at].live > pressure[peak_at].live {
                    peak_at = at;
                }
            }
            if let Some(id) = loop_headed_by(facts, block)
                && facts.loops.all[id].parent.is_none()
            {
                outermost_loops.push(id);
            }
        }
        let in_force = dominators(facts, facts.cfg.block_of(peak_at)).find_map(|it| budgets[it]);
        WarpRole {
            entry,
            register_budget: in_force.or_else(|| blocks.iter().find_map(|&it| budgets[it])),
            blocks,
            peak_at,
            main_loop: facts.structure.main_loop_among(&outermost_loops),
        }
    }
}

/// A block, and then those that dominate it, from the nearest on.
fn dominators(facts: &Facts, block: BlockId) -> impl Iterator<Item = BlockId> {
    std::iter::successors(Some(block), |&it| facts.dominator(it))
}

fn loop_headed_by(facts: &Facts, block: BlockId) -> Option<LoopId> {
    let id = facts.loops.innermost(block)?;
    (facts.loops.all[id].header == block).then_some(id)
}

fn budgets_by_block(facts: &Facts) -> Budgets {
    let mut budgets = Budgets::new();
    for block in &facts.cfg.blocks {
        let insts = facts.kernel.insts_in(block.insts);
        budgets.push(insts.iter().rev().find_map(isa::register_budget));
    }
    budgets
}

fn regions(facts: &Facts, budgets: &Budgets) -> IndexVec<BlockId, Region> {
    let mut regions = index_vec![Region::default(); facts.cfg.blocks.len()];
    // In this order, a block comes after all that it dominates.
    for &block in facts.cfg.order.iter().rev() {
        let insts = facts.kernel.insts_in(facts.cfg.blocks[block].insts);
        let region = &mut regions[block];
        region.insts += insts.len();
        region.uses_mbarrier |= insts.iter().any(|inst| isa::barrier_use(inst).is_some());
        if budgets[block].is_some() {
            region.budgets += 1;
        }
        if loop_headed_by(facts, block).is_some_and(|id| facts.structure.is_working(id)) {
            region.working_loops += 1;
        }
        let region = *region;
        if let Some(dominator) = facts.dominator(block) {
            let above = &mut regions[dominator];
            above.insts += region.insts;
            above.working_loops += region.working_loops;
            above.budgets += region.budgets;
            above.uses_mbarrier |= region.uses_mbarrier;
        }
    }
    regions
}

/// The branches that lead to a block, where nothing else does and they lie outside loops.
fn branches_to(facts: &Facts, block: BlockId) -> Option<Vec<InstId>> {
    let mut branches = Vec::new();
    for &pred in &facts.cfg.blocks[block].preds {
        if facts.loops.is_back_edge(pred, block) {
            continue;
        }
        let last = facts.cfg.blocks[pred].last();
        let flow = &facts.kernel.insts[last].flow;
        let has_choice = flow.conditional || flow.jump_targets().len() > 1;
        if !has_choice || facts.loops.depth(pred) > 0 {
            return None;
        }
        branches.push(last);
    }
    (!branches.is_empty()).then_some(branches)
}

/// In address order, and whether one may have been missed.
fn candidates(
    facts: &Facts,
    regions: &IndexVec<BlockId, Region>,
    budgets: &Budgets,
) -> (Vec<BlockId>, bool) {
    let mut candidates = Vec::new();
    let mut is_cut_short = false;
    for (id, block) in facts.cfg.blocks.iter_enumerated() {
        if block.reach != Reach::Reachable {
            continue;
        }
        if (regions[id].working_loops > 0 || regions[id].budgets > 0)
            && let Some(branches) = branches_to(facts, id)
        {
            let mut verdicts = branches.iter().map(|&at| warp_index::decides(facts, at));
            match verdicts.find(|&verdict| verdict != Some(true)) {
                None => candidates.push(id),
                Some(verdict) => is_cut_short |= verdict.is_none() && regions[id].uses_mbarrier,
            }
        }
        // Budgets differ from warp to warp, so the branch before one goes by the warp however it is computed.
        if budgets[id].is_some() {
            candidates.extend(dominators(facts, id).find(|&it| branches_to(facts, it).is_some()));
        }
    }
    candidates.sort_unstable();
    candidates.dedup();
    (candidates, is_cut_short)
}

/// For each block, the nearest of some sorted `entries` that dominates it, which may be the block itself.
fn nearest_above(facts: &Facts, entries: &[BlockId]) -> IndexVec<BlockId, Option<BlockId>> {
    let mut nearest = index_vec![None; facts.cfg.blocks.len()];
    for &block in &facts.cfg.order {
        nearest[block] = if entries.binary_search(&block).is_ok() {
            Some(block)
        } else {
            facts.dominator(block).and_then(|it| nearest[it])
        };
    }
    nearest
}

/// The candidates that become roles, in address order.
fn choose(
    facts: &Facts,
    regions: &IndexVec<BlockId, Region>,
    candidates: &[BlockId],
) -> Vec<BlockId> {
    let nearest = nearest_above(facts, candidates);
    // For each candidate, the roles that the candidates inside it have turned into.
    let mut inside = index_vec![Vec::new(); facts.cfg.blocks.len()];
    let mut chosen = Vec::new();
    for &block in facts.cfg.order.iter().rev() {
        if nearest[block] != Some(block) {
            continue;
        }
        let mut roles: Vec<BlockId> = std::mem::take(&mut inside[block]);
        if !gives_way(regions, block, &roles) {
            roles = vec![block];
        }
        match facts.dominator(block).and_then(|it| nearest[it]) {
            Some(outer) => inside[outer].extend(roles),
            None => chosen.extend(roles),
        }
    }
    chosen.sort_unstable();
    chosen
}

/// Whether a candidate is only the way to the roles inside it.
fn gives_way(regions: &IndexVec<BlockId, Region>, outer: BlockId, inner: &[BlockId]) -> bool {
    let insts: usize = inner.iter().map(|&it| regions[it].insts).sum();
    let holds_most = insts * 2 > regions[outer].insts;
    match inner {
        [only] => holds_most && regions[*only].budgets == regions[outer].budgets,
        _ => holds_most,
    }
}

/// Whether the roles run side by side. Set-up code that only warp 0 runs is not a role.
fn is_specialised(facts: &Facts, regions: &IndexVec<BlockId, Region>, entries: &[BlockId]) -> bool {
    if entries.iter().any(|&it| regions[it].budgets > 0) {
        return true;
    }
    if entries.len() < 2 {
        return false;
    }
    let mut branches: Vec<_> = entries.iter().map(|&it| facts.dominator(it)).collect();
    branches.sort_unstable();
    let has_two_arms_of_one_branch = branches.windows(2).any(|two| two[0] == two[1]);
    has_two_arms_of_one_branch || entries.iter().any(|&it| regions[it].uses_mbarrier)
}
