//! The backward slice of a kernel: the instructions that its addresses and branch conditions come from.
//!
//! Most instructions work on data, and the walk skips those.

use index_vec::{IndexVec, index_vec};

use crate::analysis::dataflow::{self, Dataflow, Direction, Edge};
use crate::analysis::facts::Facts;
use crate::analysis::flow::cfg::Cfg;
use crate::isa::{self, Duty};
use crate::model::{Access, BlockId, Guard, Inst, InstId, Operand, RegFile, RegSet, Space, Unit};

/// What the walk does at an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// Nothing in the slice reads its results, so their registers may keep stale values.
    Skip,
    /// The same, but the observer sees it.
    Observe,
    /// The observer sees it, and its results become unknown.
    Forget,
    Execute,
}

/// What a slice leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seeds {
    Branches,
    BranchesAndAddresses,
    /// Addresses, and the operands of barriers, bulk copies and MMAs that decide how long they take.
    Operands,
    All,
}

pub struct Slice {
    pub treatment: IndexVec<InstId, Treatment>,
    /// The registers that matter at the start of each block.
    pub needed_at: IndexVec<BlockId, RegSet>,
}

impl Slice {
    pub fn whole(facts: &Facts) -> Slice {
        Slice {
            treatment: index_vec![Treatment::Execute; facts.kernel.insts.len()],
            needed_at: facts.liveness.live_in.clone(),
        }
    }

    pub fn for_addresses(facts: &Facts) -> Slice {
        Slice::of(facts, Seeds::BranchesAndAddresses)
    }

    pub fn of(facts: &Facts, seeds: Seeds) -> Slice {
        let mut search = SliceFlow {
            facts,
            seeds,
            slice: Slice {
                treatment: index_vec![Treatment::Skip; facts.kernel.insts.len()],
                needed_at: index_vec![RegSet::EMPTY; facts.cfg.blocks.len()],
            },
        };
        dataflow::solve(&facts.cfg, &mut search);
        search.slice
    }
}

struct SliceFlow<'a> {
    facts: &'a Facts,
    seeds: Seeds,
    slice: Slice,
}

/// From the registers that matter after an instruction to those before it.
fn step_back(inst: &Inst, seeds: Seeds, needed: &mut RegSet) -> Treatment {
    let mut results = inst.writes().flat_map(Access::regs);
    let is_in_slice = results.any(|reg| needed.contains(reg)) || may_store_on_stack(inst);
    if is_in_slice && inst.guard.is_none() {
        // The lanes that AMD's EXEC has switched off keep what they held.
        let regs = inst.writes().flat_map(Access::regs);
        for reg in regs.filter(|it| !it.file().is_masked()) {
            needed.remove(reg);
        }
    }
    let is_control =
        inst.unit == Unit::Control && !(seeds == Seeds::Operands && inst.flow.ends_block());
    let wants_duties = matches!(seeds, Seeds::Operands | Seeds::All);
    if is_control || inst.changes_lanes() || (is_in_slice && passes_values_on(inst)) {
        needed.extend(inst.reads().flat_map(Access::regs));
        Treatment::Execute
    } else if wants_duties && isa::duty(inst).is_some_and(|it| it != Duty::WarpgroupMma) {
        needed.extend(inst.reads().flat_map(Access::regs));
        Treatment::Forget
    } else if inst.unit == Unit::Memory && seeds != Seeds::Branches {
        for read in inst.reads() {
            let is_stored_data = inst.operand_of(read).is_some_and(Operand::is_data_register);
            if !is_stored_data {
                needed.extend(read.regs());
            }
        }
        if is_in_slice {
            Treatment::Forget
        } else {
            Treatment::Observe
        }
    } else if is_in_slice {
        needed.extend(inst.guard.and_then(Guard::predicate));
        Treatment::Forget
    } else {
        Treatment::Skip
    }
}

impl Dataflow for SliceFlow<'_> {
    type State = RegSet;
    const DIRECTION: Direction = Direction::Backward;

    fn initial(&self, _block: BlockId) -> RegSet {
        RegSet::EMPTY
    }

    fn transfer(&mut self, block: BlockId, needed: &mut RegSet) {
        for at in self.facts.cfg.blocks[block].insts.iter().rev() {
            self.slice.treatment[at] = step_back(&self.facts.kernel.insts[at], self.seeds, needed);
        }
        self.slice.needed_at[block] = *needed;
    }

    /// The walk may follow a call or step over it.
    fn dependents(&self, cfg: &Cfg, block: BlockId) -> impl Iterator<Item = BlockId> {
        let call = block
            .previous()
            .filter(|&it| cfg.blocks[it].callee.is_some());
        cfg.blocks[block]
            .interproc_preds
            .iter()
            .copied()
            .chain(call)
    }

    fn join(&mut self, _edge: Edge, output: &RegSet, input: &mut RegSet) -> bool {
        input.grow(output)
    }
}

fn may_store_on_stack(inst: &Inst) -> bool {
    matches!(inst.effect.writes(), Some(Space::Local | Space::Generic))
}

/// Sums and products of floats are not worked out, so the slice ends at them. It goes on through
/// a conversion or a scaling, to tell that a test such as `alpha != 0` is the same in all lanes.
fn passes_values_on(inst: &Inst) -> bool {
    let writes_predicate = inst.writes().any(|it| it.first.file().is_predicate());
    let may_take_floats = matches!(
        inst.unit,
        Unit::Fma | Unit::Half | Unit::Double | Unit::Tensor
    );
    writes_predicate
        || !may_take_floats
        || reads_one_general_register_at_most(inst)
        || isa::has_arithmetic(inst)
}

fn reads_one_general_register_at_most(inst: &Inst) -> bool {
    let sources = inst
        .reads()
        .filter(|it| it.first.file() == RegFile::General);
    sources.count() <= 1
}
