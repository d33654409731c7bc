//! Finds the new name of each register that is read before it is written.
//!
//! Such a value has no defining instruction to match it by. Fragments of kernels have many of
//! them. So the uses decide: if paired instructions mostly read a live-in R9 where they used to
//! read a live-in R4, then R4 has been renamed to R9.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::Graph;
use super::matching::Matching;
use super::nodes::Operand;
use super::values::{Copies, Origin};
use crate::isa;
use crate::model::{Caveat, FlowKind, Kernel, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Renaming {
    old: Reg,
    new: Reg,
}

/// The new name of each live-in register of the old kernel. No two get the same one.
pub fn new_names(old: &Graph, new: &Graph, matching: &Matching) -> FxHashMap<Reg, Reg> {
    let mut ranked: Vec<(Renaming, usize)> = count_uses(old, new, matching).into_iter().collect();
    // The most uses come first. Among equals, so does a register that keeps its name.
    ranked.sort_by_key(|&(renaming, uses)| (Reverse(uses), renaming.old != renaming.new));

    // A function's arguments are known by their registers, so no other can stand for one.
    let has_arguments = is_abi_function(&old.analysis.kernel);
    let is_argument = |reg: Reg| has_arguments && isa::ARGUMENTS.contains(reg);

    let mut names = FxHashMap::default();
    let mut taken = FxHashSet::default();
    for (Renaming { old, new }, _) in ranked {
        let renames_argument = old != new && (is_argument(old) || is_argument(new));
        if !renames_argument && !names.contains_key(&old) && !taken.contains(&new) {
            names.insert(old, new);
            taken.insert(new);
        }
    }
    names
}

/// How many operands of paired instructions speak for each renaming.
fn count_uses(old: &Graph, new: &Graph, matching: &Matching) -> BTreeMap<Renaming, usize> {
    let mut uses = BTreeMap::new();
    for pair in matching.pairs() {
        let old_operands = &old.nodes[pair.old].operands;
        let new_operands = &new.nodes[pair.new].operands;
        for (old_operand, new_operand) in old_operands.iter().zip(new_operands) {
            if let Some(old) = live_in(old, old_operand)
                && let Some(new) = live_in(new, new_operand)
            {
                *uses.entry(Renaming { old, new }).or_default() += 1;
            }
        }
    }
    uses
}

/// The register whose live-in value reaches an operand, if there is one.
fn live_in(graph: &Graph, operand: &Operand) -> Option<Reg> {
    // The origins are sorted, with a live-in value last.
    match graph.origins(operand, Copies::Keep).last() {
        Some(&Origin::LiveIn(reg)) => Some(reg),
        _ => None,
    }
}

/// Whether the code is a function that follows the calling convention, and not a kernel.
fn is_abi_function(kernel: &Kernel) -> bool {
    kernel.caveats.contains(&Caveat::AbiCall)
        && kernel
            .insts
            .iter()
            .any(|inst| inst.flow.kind == FlowKind::Return)
}
