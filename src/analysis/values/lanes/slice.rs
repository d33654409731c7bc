//! The backward slice of a kernel: the instructions that its addresses and branch conditions come from.
//!
//! Most instructions work on data, and the walk skips those.

use fixedbitset::FixedBitSet;
use index_vec::IndexVec;

use crate::analysis::dataflow::{self, Dataflow, Direction, Edge};
use crate::analysis::facts::Facts;
use crate::isa;
use crate::model::{Access, BlockId, Inst, InstId, OperandId, RegSet, Space, Unit};

pub struct Slice {
    has_inst: FixedBitSet,
    /// The registers that matter at the start of each block.
    pub needed_at: IndexVec<BlockId, RegSet>,
}

impl Slice {
    pub fn whole(facts: &Facts) -> Slice {
        let mut has_inst = FixedBitSet::with_capacity(facts.kernel.insts.len());
        has_inst.insert_range(..);
        Slice {
            has_inst,
            needed_at: facts.liveness.live_in.clone(),
        }
    }

    pub fn for_addresses(facts: &Facts) -> Slice {
        let mut search = Search { facts };
        let mut needed_at = dataflow::solve(&facts.cfg, &mut search);
        let mut has_inst = FixedBitSet::with_capacity(facts.kernel.insts.len());
        for (block, needed) in facts.cfg.blocks.iter().zip(&mut needed_at) {
            for at in block.insts.iter().rev() {
                has_inst.set(at.index(), search.step_back(at, needed));
            }
        }
        Slice {
            has_inst,
            needed_at,
        }
    }

    pub fn contains(&self, at: InstId) -> bool {
        self.has_inst.contains(at.index())
    }
}

struct Search<'a> {
    facts: &'a Facts,
}

impl Search<'_> {
    /// From the registers that matter after an instruction to those before it. Tells whether it is in the slice.
    fn step_back(&self, at: InstId, needed: &mut RegSet) -> bool {
        let inst = &self.facts.kernel.insts[at];
        let mut results = inst.writes().flat_map(Access::regs);
        let is_in_slice = results.any(|reg| needed.contains(reg)) || may_store_on_stack(inst);
        if is_in_slice && inst.guard.is_none() {
            for reg in inst.writes().flat_map(Access::regs) {
                needed.remove(reg);
            }
        }
        if inst.unit == Unit::Control || (is_in_slice && passes_values_on(inst)) {
            needed.extend(inst.reads().flat_map(Access::regs));
        } else if inst.unit == Unit::Memory {
            needed.extend(
                inst.reads()
                    .filter(|it| !is_stored_data(inst, it))
                    .flat_map(Access::regs),
            );
        } else if is_in_slice {
            needed.extend(inst.guard.and_then(|guard| guard.predicate()));
        }
        is_in_slice
    }
}

impl Dataflow for Search<'_> {
    type State = RegSet;
    const DIRECTION: Direction = Direction::Backward;

    fn initial(&self, _block: BlockId) -> RegSet {
        RegSet::EMPTY
    }

    fn transfer(&mut self, block: BlockId, needed: &mut RegSet) {
        for at in self.facts.cfg.blocks[block].insts.iter().rev() {
            self.step_back(at, needed);
        }
    }

    /// The walk may follow a call or step over it.
    fn dependents(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let block = &self.facts.cfg.blocks[block];
        block.preds.iter().chain(&block.interproc_preds).copied()
    }

    fn join(&self, _edge: Edge, output: &RegSet, input: &mut RegSet) -> bool {
        let before = *input;
        *input |= *output;
        *input != before
    }
}

fn is_stored_data(access: &Inst, read: &Access) -> bool {
    let Some(OperandId::At(position)) = read.operand else {
        return false;
    };
    let operand = access.operands.get(usize::from(position));
    operand.is_some_and(|it| it.register().is_some() && !it.is_predicate())
}

fn may_store_on_stack(inst: &Inst) -> bool {
    matches!(inst.effect.writes(), Some(Space::Local | Space::Generic))
}

/// Sums and products of floats are not worked out, so the slice ends at them.
fn passes_values_on(inst: &Inst) -> bool {
    let writes_predicate = inst.writes().any(|it| it.first.file().is_predicate());
    let may_take_floats = matches!(
        inst.unit,
        Unit::Fma | Unit::Half | Unit::Double | Unit::Tensor
    );
    writes_predicate || !may_take_floats || isa::has_arithmetic(inst)
}
