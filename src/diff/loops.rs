//! What changed in each loop: its rows, its opcodes, and how soon its loads are waited for.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};

use super::compare::Diff;
use super::rows::Counts;
use crate::analysis::Analysis;
use crate::analysis::schedule::scoreboard::links;
use crate::isa;
use crate::model::{InstId, LoopId};

type PerLoop<T> = IndexVec<LoopId, T>;
/// How many instructions there are of each mnemonic.
type Histogram = BTreeMap<String, isize>;
/// For each mnemonic of loads, the fewest cycles from one of them to its wait.
type SoonestWaits = BTreeMap<String, u32>;

/// How a loop of the new kernel has changed. The figures include the loops inside it, but for
/// `waits`.
#[derive(Clone, Debug, Default)]
pub struct LoopChange {
    /// The loop that it used to be; `None` for a loop that is new.
    pub old: Option<LoopId>,
    pub counts: Counts,
    /// Mnemonics whose number differs, the greatest difference first.
    pub opcodes: Vec<OpcodeChange>,
    /// For each mnemonic of loads whose distance to the wait differs.
    pub waits: Vec<WaitChange>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpcodeChange {
    pub mnemonic: String,
    /// How many more there are in the new loop; negative for fewer.
    pub difference: isize,
}

/// The fewest cycles from a load with this mnemonic to its wait, in each build.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WaitChange {
    pub mnemonic: String,
    pub before: u32,
    pub after: u32,
}

/// One for each loop of the new kernel.
pub fn changes(old: &Analysis, new: &Analysis, diff: &Diff) -> IndexVec<LoopId, LoopChange> {
    let old_loops = match_loops(old, new, diff);
    let counts = count_rows(old, new, diff, &old_loops);
    let old_histograms = histograms(old);
    let new_histograms = histograms(new);
    let old_waits = soonest_waits(old);
    let new_waits = soonest_waits(new);

    let mut changes = PerLoop::new();
    for id in new.loops.all.indices() {
        let mut change = LoopChange {
            old: old_loops[id],
            counts: counts[id],
            ..LoopChange::default()
        };
        if let Some(old_id) = change.old {
            change.opcodes = opcode_changes(&old_histograms[old_id], &new_histograms[id]);
            change.waits = wait_changes(&old_waits[old_id], &new_waits[id]);
        }
        changes.push(change);
    }
    changes
}

/// The loops around an instruction, from the innermost out.
fn loops_around(analysis: &Analysis, at: InstId) -> impl Iterator<Item = LoopId> {
    analysis.loops.around(analysis.cfg.block_of(at))
}

fn innermost_loop(analysis: &Analysis, at: InstId) -> Option<LoopId> {
    loops_around(analysis, at).next()
}

/// For each new loop, the old loop from which most of its own instructions come. Of several that
/// gave as many, it is the last.
fn match_loops(old: &Analysis, new: &Analysis, diff: &Diff) -> PerLoop<Option<LoopId>> {
    let mut taken_from = index_vec![BTreeMap::<LoopId, usize>::new(); new.loops.all.len()];
    for row in &diff.rows {
        if let Some(old_loop) = row.old.and_then(|at| innermost_loop(old, at))
            && let Some(new_loop) = row.new.and_then(|at| innermost_loop(new, at))
        {
            *taken_from[new_loop].entry(old_loop).or_default() += 1;
        }
    }
    let mut old_loops = PerLoop::new();
    for counts in taken_from {
        let most = counts.into_iter().max_by_key(|&(_, count)| count);
        old_loops.push(most.map(|(old_loop, _)| old_loop));
    }
    old_loops
}

/// The rows in each new loop and in the loops inside it. `old_loops` is from `match_loops`.
fn count_rows(
    old: &Analysis,
    new: &Analysis,
    diff: &Diff,
    old_loops: &PerLoop<Option<LoopId>>,
) -> PerLoop<Counts> {
    let mut new_loops: PerLoop<Option<LoopId>> = index_vec![None; old.loops.all.len()];
    for (new_loop, &old_loop) in old_loops.iter_enumerated() {
        if let Some(old_loop) = old_loop {
            new_loops[old_loop] = Some(new_loop);
        }
    }

    let mut counts = index_vec![Counts::default(); new.loops.all.len()];
    for row in &diff.rows {
        let in_loop = match (row.old, row.new) {
            (_, Some(at)) => innermost_loop(new, at),
            // A removed instruction counts for the nearest loop around it that still exists.
            (Some(at), None) => loops_around(old, at).find_map(|old_loop| new_loops[old_loop]),
            (None, None) => None,
        };
        if let Some(id) = in_loop {
            counts[id].add_row(row.change);
        }
    }
    // A loop comes before the loops around it, so its total is complete when it is passed on.
    for (id, inner) in new.loops.all.iter_enumerated() {
        if let Some(parent) = inner.parent {
            let total = counts[id];
            counts[parent].add_all(total);
        }
    }
    counts
}

/// The mnemonics in each loop and in the loops inside it.
fn histograms(analysis: &Analysis) -> PerLoop<Histogram> {
    let mut histograms = index_vec![Histogram::new(); analysis.loops.all.len()];
    for at in analysis.kernel.code() {
        if let Some(id) = innermost_loop(analysis, at) {
            let mnemonic = isa::family(&analysis.kernel.insts[at]);
            *histograms[id].entry(mnemonic).or_default() += 1;
        }
    }
    for (id, inner) in analysis.loops.all.iter_enumerated() {
        if let Some(parent) = inner.parent {
            for (mnemonic, count) in histograms[id].clone() {
                *histograms[parent].entry(mnemonic).or_default() += count;
            }
        }
    }
    histograms
}

/// The greatest difference first.
fn opcode_changes(old: &Histogram, new: &Histogram) -> Vec<OpcodeChange> {
    let mut differences = new.clone();
    for (mnemonic, count) in old {
        *differences.entry(mnemonic.clone()).or_default() -= count;
    }
    let mut changes = Vec::new();
    for (mnemonic, difference) in differences {
        if difference != 0 {
            changes.push(OpcodeChange {
                mnemonic,
                difference,
            });
        }
    }
    changes.sort_by_key(|change| Reverse(change.difference.abs()));
    changes
}

fn soonest_waits(analysis: &Analysis) -> PerLoop<SoonestWaits> {
    let mut waits = index_vec![SoonestWaits::new(); analysis.loops.all.len()];
    for load in links::loads_among(analysis, |at| analysis.loop_depth(at) > 0) {
        if let (Some(in_loop), Some(wait)) = (load.in_loop, load.first_wait) {
            let mnemonic = analysis.kernel.insts[load.at].name().to_string();
            let soonest = waits[in_loop].entry(mnemonic).or_insert(wait.cycles);
            *soonest = wait.cycles.min(*soonest);
        }
    }
    waits
}

/// The mnemonics that both loops wait for, after a different number of cycles.
fn wait_changes(old: &SoonestWaits, new: &SoonestWaits) -> Vec<WaitChange> {
    let mut changes = Vec::new();
    for (mnemonic, &after) in new {
        if let Some(&before) = old.get(mnemonic)
            && before != after
        {
            changes.push(WaitChange {
                mnemonic: mnemonic.clone(),
                before,
                after,
            });
        }
    }
    changes
}
