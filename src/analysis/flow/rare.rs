//! Finds the code that hardly ever runs: the compiler's slow paths for odd arguments.

use index_vec::IndexVec;

use super::cfg::Reach;
use crate::analysis::facts::Facts;
use crate::isa::{self, Idiom};
use crate::model::{BlockId, InstId};

pub fn blocks(facts: &Facts, idioms: &[(InstId, Idiom)]) -> IndexVec<BlockId, bool> {
    let Facts { kernel, cfg, .. } = facts;
    let blocks = cfg.blocks.iter();
    let mut is_rare: IndexVec<BlockId, bool> =
        blocks.map(|it| it.reach != Reach::Reachable).collect();
    for callee in cfg.callees() {
        is_rare[callee] |= isa::is_compilers_routine(kernel, cfg.blocks[callee].insts.start);
    }
    for entry in large_angle_paths(facts, idioms) {
        is_rare[entry] = true;
    }
    for &id in &cfg.order {
        is_rare[id] |= facts.dominator(id).is_some_and(|above| is_rare[above]);
    }
    is_rare
}

/// `sinf` and its like are inlined with a path for huge angles, which has a local array and ends in doubles.
/// These are the first blocks of such paths.
fn large_angle_paths(facts: &Facts, idioms: &[(InstId, Idiom)]) -> Vec<BlockId> {
    let mut entries = Vec::new();
    if !idioms
        .iter()
        .any(|&(_, idiom)| idiom == Idiom::TestsLargeAngle)
    {
        return entries;
    }
    for &(at, _) in idioms
        .iter()
        .filter(|(_, idiom)| *idiom == Idiom::LongToDouble)
    {
        // Up to the branch that can go round it.
        let mut entry = facts.cfg.block_of(at);
        while let Some(above) = facts.dominator(entry) {
            if facts.reconvergence(above) != Some(entry) {
                entries.push(entry);
                break;
            }
            entry = above;
        }
    }
    entries
}
