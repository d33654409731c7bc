//! Static single assignment: the one value that a register holds at each point.
//!
//! A register's phis are placed when it is first asked about, so a query on a few costs little.

use std::sync::OnceLock;

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::flow::calls::Clobbers;
use crate::analysis::flow::cfg::Cfg;
use crate::interrupt;
use crate::model::{Access, BlockId, InstId, Kernel, Reg};

/// Where the value of some register is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// Under a guard, the other lanes keep the value from before the instruction.
    Write(InstId),
    /// At the start of this block, where several values meet.
    Phi(BlockId),
    /// Before the code in view.
    LiveIn,
}

/// The tables behind `Ssa`, for each register that the kernel writes.
#[derive(Debug)]
pub struct Registers(FxHashMap<Reg, Register>);

#[derive(Debug, Default)]
struct Register {
    /// In address order.
    writes: Vec<InstId>,
    /// The value at the start of each block. Of a run of blocks with one value, only the first is listed.
    at_starts: OnceLock<Vec<(BlockId, Definition)>>,
}

impl Registers {
    pub fn of(kernel: &Kernel) -> Registers {
        let mut registers: FxHashMap<Reg, Register> = FxHashMap::default();
        for (at, inst) in kernel.insts.iter_enumerated() {
            for reg in inst.writes().flat_map(Access::regs) {
                registers.entry(reg).or_default().writes.push(at);
            }
        }
        Registers(registers)
    }
}

#[derive(Clone, Copy)]
pub struct Ssa<'a> {
    pub kernel: &'a Kernel,
    pub cfg: &'a Cfg,
    pub clobbers: &'a Clobbers,
    pub registers: &'a Registers,
}

impl<'a> Ssa<'a> {
    /// The value that an instruction finds in a register.
    pub fn before(self, at: InstId, reg: Reg) -> Definition {
        self.within(self.cfg.block_of(at), at, reg)
    }

    pub fn at_end(self, block: BlockId, reg: Reg) -> Definition {
        self.within(block, self.cfg.blocks[block].insts.end, reg)
    }

    /// The values that meet in a phi.
    pub fn inputs(self, block: BlockId, reg: Reg) -> impl Iterator<Item = Definition> {
        let preds = self.predecessors(block, reg);
        let from_outside = is_entered(block, preds).then_some(Definition::LiveIn);
        let from_preds = preds.iter().map(move |&pred| self.at_end(pred, reg));
        from_preds.chain(from_outside)
    }

    /// The instructions whose result some lane may find in a register, through phis and guards.
    pub fn writers(self, at: InstId, reg: Reg) -> Vec<InstId> {
        self.writers_in(|_| true, at, reg)
    }

    /// The same, for a search that stays in some blocks.
    pub fn writers_in(
        self,
        is_inside: impl Fn(BlockId) -> bool,
        at: InstId,
        reg: Reg,
    ) -> Vec<InstId> {
        let mut writers = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![self.before(at, reg)];
        while let Some(definition) = pending.pop() {
            match definition {
                _ if !seen.insert(definition) => {}
                Definition::Write(writer) if is_inside(self.cfg.block_of(writer)) => {
                    writers.push(writer);
                    if self.kernel.insts[writer].guard.is_some() {
                        pending.push(self.before(writer, reg));
                    }
                }
                Definition::Phi(block) if is_inside(block) => {
                    pending.extend(self.inputs(block, reg))
                }
                _ => {}
            }
        }
        writers
    }

    /// The value after the instructions of a block that lie before `end`.
    fn within(self, block: BlockId, end: InstId, reg: Reg) -> Definition {
        let Some(register) = self.registers.0.get(&reg) else {
            return Definition::LiveIn;
        };
        let above = &register.writes[..register.writes.partition_point(|&it| it < end)];
        match above.last() {
            Some(&write) if self.cfg.block_of(write) == block => Definition::Write(write),
            _ => {
                let runs = register
                    .at_starts
                    .get_or_init(|| self.place_phis(reg, &register.writes));
                runs[runs.partition_point(|&(first, _)| first <= block) - 1].1
            }
        }
    }

    /// A block takes the one value that arrives at it. Once two arrive, it gets a phi, and keeps that
    /// for good. Values come round loops, so this is repeated until nothing changes.
    ///
    /// This cannot run on `dataflow`. That joins one edge at a time, and so would take a value that a
    /// predecessor has since replaced for a second one, and place needless phis.
    fn place_phis(self, reg: Reg, writes: &[InstId]) -> Vec<(BlockId, Definition)> {
        let cfg = self.cfg;
        let mut at_start: IndexVec<BlockId, Option<Definition>> =
            index_vec![None; cfg.blocks.len()];
        let mut last_write = at_start.clone();
        for &write in writes {
            last_write[cfg.block_of(write)] = Some(Definition::Write(write));
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            interrupt::check();
            for &block in &cfg.order {
                let phi = Some(Definition::Phi(block));
                if at_start[block] == phi {
                    continue;
                }
                let preds = self.predecessors(block, reg);
                let from_preds = preds
                    .iter()
                    .filter_map(|&it| last_write[it].or(at_start[it]));
                let from_outside = is_entered(block, preds).then_some(Definition::LiveIn);
                let mut arriving = from_preds.chain(from_outside);
                let mut value = arriving.next();
                if arriving.any(|other| Some(other) != value) {
                    value = phi;
                }
                has_changed |= std::mem::replace(&mut at_start[block], value) != value;
            }
        }
        // Nothing arrives at a cycle that nothing leads to.
        let values = at_start.into_iter_enumerated();
        let mut runs: Vec<_> = values
            .map(|(block, value)| (block, value.unwrap_or(Definition::Phi(block))))
            .collect();
        runs.dedup_by_key(|&mut (_, value)| value);
        runs.shrink_to_fit();
        runs
    }

    /// The blocks from which the value of `reg` comes to this one.
    fn predecessors(self, id: BlockId, reg: Reg) -> &'a [BlockId] {
        let blocks = &self.cfg.blocks;
        // After a call, a register that the subroutine leaves alone comes straight from the call
        // site. If it went through the subroutine, the values of all its callers would mix.
        if !blocks[id].is_entry
            && let Some(call_site) = id.previous()
            && let Some(callee) = blocks[call_site].callee
            && !self.clobbers.of_callee(callee).contains(reg)
        {
            return &blocks[id].preds;
        }
        &blocks[id].interproc_preds
    }
}

fn is_entered(block: BlockId, preds: &[BlockId]) -> bool {
    block == BlockId::FIRST || preds.is_empty()
}
