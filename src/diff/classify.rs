//! Says, given a matching, how each instruction has changed.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::graph::Graph;
use super::live_ins;
use super::matching::{Anchors, Matching, Pair};
use super::nodes::Operand;
use super::rows::{Change, Row};
use super::values::{Copies, MAX_ORIGINS, Origin, Origins};
use crate::interrupt;
use crate::model::{BlockId, IdRange, Inst, InstId, Reg};

/// The rows of the diff, in the new kernel's order.
pub fn rows(old: &Graph, new: &Graph, matching: &Matching) -> Vec<Row> {
    let classifier = Classifier {
        old,
        new,
        matching,
        block_partners: matching.block_partners(old, new),
        anchors: matching.anchors(),
        live_in_names: live_ins::new_names(old, new, matching),
    };

    let mut rows = Vec::new();
    let mut gap_start = Pair {
        old: InstId::FIRST,
        new: InstId::FIRST,
    };
    for &anchor in &classifier.anchors.pairs {
        interrupt::check();
        classifier.add_gap(&mut rows, gap_start, anchor);
        rows.push(Row {
            old: Some(anchor.old),
            new: Some(anchor.new),
            change: classifier.change(anchor),
        });
        gap_start = Pair {
            old: anchor.old + 1,
            new: anchor.new + 1,
        };
    }
    let end = Pair {
        old: old.nodes.len_idx(),
        new: new.nodes.len_idx(),
    };
    classifier.add_gap(&mut rows, gap_start, end);
    rows
}

struct Classifier<'a> {
    old: &'a Graph<'a>,
    new: &'a Graph<'a>,
    matching: &'a Matching,
    /// For each old block, the new block that took most of its instructions.
    block_partners: IndexVec<BlockId, Option<BlockId>>,
    anchors: Anchors,
    /// The new name of each register that is read before it is written.
    live_in_names: FxHashMap<Reg, Reg>,
}

impl Classifier<'_> {
    /// Adds the rows between two anchors, from `start` up to `end`: first what was removed there,
    /// and then what was added or has moved there.
    fn add_gap(&self, rows: &mut Vec<Row>, start: Pair, end: Pair) {
        for old in IdRange::new(start.old, end.old) {
            if !self.matching.has_old(old) {
                rows.push(Row {
                    old: Some(old),
                    new: None,
                    change: Change::Removed,
                });
            }
        }
        for new in IdRange::new(start.new, end.new) {
            let partner = self.matching.old_of[new];
            let change = match partner {
                None => Change::Added,
                Some(old) if self.same_work(Pair { old, new }) => Change::Moved,
                Some(_) => Change::Changed,
            };
            rows.push(Row {
                old: partner,
                new: Some(new),
                change,
            });
        }
    }

    /// How a pair that has stayed in place has changed.
    fn change(&self, pair: Pair) -> Change {
        let old = self.old.inst(pair.old);
        let new = self.new.inst(pair.new);
        if !self.same_work(pair) {
            Change::Changed
        } else if !same_control(old, new) {
            Change::Control
        } else if !named_registers(old).eq(named_registers(new)) {
            Change::Renamed
        } else {
            Change::Same
        }
    }

    /// Whether both instructions do the same thing to the same values.
    fn same_work(&self, pair: Pair) -> bool {
        let old = &self.old.nodes[pair.old];
        let new = &self.new.nodes[pair.new];
        let same_literal = match (old.literal, new.literal) {
            (Some(was), Some(is)) => was == is,
            // Where an input does not hold the constant bank, no difference is known.
            _ => true,
        };
        old.shape == new.shape && same_literal && self.same_inputs(pair) && self.same_targets(pair)
    }

    /// Whether both instructions branch to the same places, if to any.
    fn same_targets(&self, pair: Pair) -> bool {
        let old_targets = &self.old.inst(pair.old).flow.targets;
        let new_targets = &self.new.inst(pair.new).flow.targets;
        old_targets.len() == new_targets.len()
            && old_targets
                .iter()
                .zip(new_targets)
                .all(|(&old, &new)| self.same_target(old, new))
    }

    /// Whether a branch to `old` has become one to `new`. The two need not be a pair, since the
    /// first instruction of a block is as free to move as any other.
    fn same_target(&self, old: InstId, new: InstId) -> bool {
        let old_block = self.old.block_of(old);
        let new_block = self.new.block_of(new);

        // If the old block has an anchor, both targets must come to that anchor first.
        let gap = self.anchors.gap_of_old(old);
        if let Some(next_anchor) = self.anchors.pairs.get(gap)
            && self.old.block_of(next_anchor.old) == old_block
        {
            return gap == self.anchors.gap_of_new(new);
        }

        // Otherwise the new block must have taken most of the old one, or the target itself.
        if self.block_partners[old_block] == Some(new_block) {
            return true;
        }
        let is_in_padding = old >= self.old.nodes.len_idx();
        if is_in_padding {
            return true;
        }
        self.matching.new_of[old].is_some_and(|partner| self.new.block_of(partner) == new_block)
    }

    /// Whether each operand has one in the other instruction, in the same slot and with the same
    /// origins.
    fn same_inputs(&self, pair: Pair) -> bool {
        let mut old_left: Vec<&Operand> = self.old.nodes[pair.old].operands.iter().collect();
        let mut new_left: Vec<&Operand> = self.new.nodes[pair.new].operands.iter().collect();
        // The strict test goes first, since two operands that can trade places may be copies of one
        // value, and seeing through the copies could then cross them.
        for copies in [Copies::Keep, Copies::SeeThrough] {
            old_left.retain(|old| {
                let equal = new_left
                    .iter()
                    .position(|new| self.same_operand(old, new, copies));
                if let Some(position) = equal {
                    new_left.swap_remove(position);
                }
                equal.is_none()
            });
        }

        // Whether a guarded write's old value is needed is up to its readers. So it is no change
        // if only one build has that operand, but it is if both have it and it differs.
        let only_merges_left = old_left.iter().chain(&new_left).all(|it| it.is_merge());
        let is_left_in_both = |old: &&Operand| new_left.iter().any(|new| new.slot == old.slot);
        only_merges_left && !old_left.iter().any(is_left_in_both)
    }

    fn same_operand(&self, old: &Operand, new: &Operand, copies: Copies) -> bool {
        old.slot == new.slot
            && self.same_origins(self.old.origins(old, copies), self.new.origins(new, copies))
    }

    /// Whether the matching turns the one set of definitions into the other.
    fn same_origins(&self, old: &[Origin], new: &[Origin]) -> bool {
        if old.len() != new.len() {
            return false;
        }
        let mut translated: Origins = old.iter().filter_map(|&it| self.translate(it)).collect();
        if old.len() == MAX_ORIGINS {
            // Both sets may have been cut short, at different members. One in common has to do.
            return translated.iter().any(|origin| new.contains(origin));
        }
        translated.sort_unstable();
        translated.as_slice() == new
    }

    /// What a definition of the old kernel is in the new; `None` where it has no partner.
    fn translate(&self, origin: Origin) -> Option<Origin> {
        match origin {
            Origin::Inst(at, output) => Some(Origin::Inst(self.matching.new_of[at]?, output)),
            Origin::LiveIn(reg) => Some(Origin::LiveIn(*self.live_in_names.get(&reg)?)),
            Origin::Constant(_) => Some(origin),
        }
    }
}

/// Whether the stalls, barriers and reuse flags agree, as far as both builds show them.
fn same_control(old: &Inst, new: &Inst) -> bool {
    if let Some(old_control) = old.control()
        && let Some(new_control) = new.control()
        && old_control != new_control
    {
        return false;
    }
    reused_slots(old).eq(reused_slots(new))
}

/// The slots of the operand collector whose sources are marked `.reuse`.
fn reused_slots(inst: &Inst) -> impl Iterator<Item = Option<u8>> {
    inst.reads().filter(|read| read.reuse).map(|read| read.slot)
}

/// The first register of each operand that the instruction spells out.
fn named_registers(inst: &Inst) -> impl Iterator<Item = Reg> {
    inst.accesses
        .iter()
        .filter(|access| access.operand.is_some())
        .map(|access| access.first)
}
