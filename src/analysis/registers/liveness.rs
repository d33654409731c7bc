//! Which registers are live at each instruction, and which of those are really needed.
//!
//! A register is *live* if some path reads it before an unguarded write. It is *needed* if the guards
//! on that path also allow it: in `@P0 MOV R1, ..; @P0 ST .., R1`, the old R1 is live but not needed.

pub mod condition;
pub mod flow;
pub mod guards;
pub mod state;

use index_vec::{IndexVec, index_vec};

use self::state::LiveState;
use crate::analysis::flow::calls::Clobbers;
use crate::analysis::flow::cfg::Cfg;
use crate::interrupt;
use crate::model::{Access, BlockId, IdRange, Inst, InstId, Kernel, RegSet, Vendor};

/// States are kept at the end of each block and this often inside it. The rest are replayed.
const CHECKPOINT_SPACING: usize = 128;

/// The registers at one instruction: those live before it, and those that it writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub live: RegSet,
    pub needed: RegSet,
    /// The registers that it writes under a guard, and whose old values are needed as well.
    pub merged: RegSet,
}

impl Live {
    fn at(kernel: &Kernel, at: InstId, before: &LiveState) -> Live {
        let inst = &kernel.insts[at];
        let (taken, maybe_needed) = (taken_at(kernel, at), before.needed_if.possible());
        Live {
            live: before.live | taken,
            needed: before.surely_needed | maybe_needed | taken,
            merged: inst
                .guard
                .map_or(RegSet::EMPTY, |_| inst.defs() & maybe_needed),
        }
    }
}

/// The registers that an instruction takes up whether or not they are read: its results, and the stack pointer.
#[inline]
fn taken_at(kernel: &Kernel, at: InstId) -> RegSet {
    let mut taken = kernel.insts[at].defs();
    taken.extend(
        kernel
            .target
            .stack_pointer()
            .filter(|_| at < kernel.padding_from),
    );
    taken
}

/// How many of the registers that limit occupancy are live, and how many are needed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure {
    pub live: u16,
    pub needed: u16,
}

impl Pressure {
    /// That of `Live::at`, whose sets are too large to make for every instruction.
    fn of(before: &LiveState, taken: &RegSet, vendor: Vendor) -> Pressure {
        let [always, sometimes] = before.needed_if.parts();
        Pressure {
            live: RegSet::pressure_in([&before.live, taken], vendor),
            needed: RegSet::pressure_in([&before.surely_needed, always, sometimes, taken], vendor),
        }
    }

    pub fn max(self, other: Pressure) -> Pressure {
        Pressure {
            live: self.live.max(other.live),
            needed: self.needed.max(other.needed),
        }
    }
}

/// A state from which those of the instructions above it are replayed, back to the checkpoint before.
#[derive(Clone, Debug)]
struct Checkpoint {
    last: InstId,
    /// The state after `last`.
    state: LiveState,
}

#[derive(Clone, Debug)]
pub struct Liveness {
    pub pressure: IndexVec<InstId, Pressure>,
    /// The highest pressure in each block.
    pub block_pressure: IndexVec<BlockId, Pressure>,
    pub peak: Pressure,
    /// The first instruction with the most live registers.
    pub peak_at: InstId,
    /// Every register that is live anywhere.
    pub ever_live: RegSet,
    /// Vector registers that are live where lanes come back on. A write before that leaves old values in those lanes.
    pub live_at_reconvergence: RegSet,
    /// What is live at the start of each block.
    pub live_in: IndexVec<BlockId, RegSet>,
    /// The instructions with results, none of which is live after them. In address order.
    pub unused_results: Vec<InstId>,
    /// In address order.
    checkpoints: Vec<Checkpoint>,
    /// The registers with a guarded write. Any other is needed wherever it is live.
    guarded_regs: RegSet,
}

impl Liveness {
    pub fn of(kernel: &Kernel, cfg: &Cfg, clobbers: &Clobbers) -> Liveness {
        let guarded_insts = kernel.insts.iter().filter(|inst| inst.guard.is_some());
        let guarded_regs = guarded_insts
            .flat_map(Inst::writes)
            .flat_map(Access::regs)
            .collect();
        let mut liveness = Liveness {
            pressure: index_vec![Pressure::default(); kernel.insts.len()],
            block_pressure: index_vec![Pressure::default(); cfg.blocks.len()],
            peak: Pressure::default(),
            peak_at: InstId::FIRST,
            ever_live: RegSet::EMPTY,
            live_at_reconvergence: RegSet::EMPTY,
            live_in: index_vec![RegSet::EMPTY; cfg.blocks.len()],
            unused_results: Vec::new(),
            checkpoints: Vec::with_capacity(
                cfg.blocks.len() + kernel.insts.len() / CHECKPOINT_SPACING,
            ),
            guarded_regs,
        };
        let at_block_ends = flow::solve(kernel, cfg, clobbers, guarded_regs);
        for (block, state) in at_block_ends.into_iter_enumerated().rev() {
            liveness.record_block(kernel, cfg, block, state);
        }
        // The walk went from the last instruction to the first.
        liveness.checkpoints.reverse();
        liveness.unused_results.reverse();
        debug_assert!(liveness.checkpoints.is_sorted_by(|a, b| a.last < b.last));
        debug_assert!(liveness.unused_results.is_sorted());
        liveness
    }

    /// Walks back through a block from the state at its end, and notes the facts of each instruction.
    fn record_block(&mut self, kernel: &Kernel, cfg: &Cfg, id: BlockId, mut state: LiveState) {
        let block = &cfg.blocks[id];
        for at in block.insts.iter().rev() {
            interrupt::check();
            let inst = &kernel.insts[at];
            if at == block.last() || (at.index() + 1).is_multiple_of(CHECKPOINT_SPACING) {
                self.checkpoints.push(Checkpoint {
                    last: at,
                    state: state.clone(),
                });
            }
            if inst.may_add_lanes() {
                self.live_at_reconvergence |= state.live & RegSet::MASKED;
            }
            if has_only_unused_results(inst, &state.live) {
                self.unused_results.push(at);
            }

            state.step_back(inst, &self.guarded_regs);
            let taken = taken_at(kernel, at);
            let pressure = Pressure::of(&state, &taken, inst.opcode.vendor);
            if pressure.live >= self.peak.live {
                self.peak_at = at;
            }
            self.peak = self.peak.max(pressure);
            self.pressure[at] = pressure;
            self.block_pressure[id] = self.block_pressure[id].max(pressure);
            self.ever_live |= taken;
        }
        self.live_in[id] = state.live;
        self.ever_live |= state.live;
    }

    /// The registers at each of these instructions.
    pub fn rows(&self, kernel: &Kernel, insts: IdRange<InstId>) -> Vec<Live> {
        let mut rows = vec![Live::default(); insts.len()];
        let first = self
            .checkpoints
            .partition_point(|checkpoint| checkpoint.last < insts.start);
        let mut start = insts.start;
        for checkpoint in &self.checkpoints[first..] {
            if start >= insts.end {
                break;
            }
            let end = checkpoint.last + 1;
            let mut state = checkpoint.state.clone();
            for at in IdRange::new(start, end).iter().rev() {
                state.step_back(&kernel.insts[at], &self.guarded_regs);
                if at < insts.end {
                    rows[at.index() - insts.start.index()] = Live::at(kernel, at, &state);
                }
            }
            start = end;
        }
        rows
    }

    pub fn at(&self, kernel: &Kernel, at: InstId) -> Live {
        self.rows(kernel, IdRange::single(at))[0]
    }
}

fn has_only_unused_results(inst: &Inst, live_after: &RegSet) -> bool {
    let is_used = |write: &Access| write.regs().any(|reg| live_after.contains(reg));
    !inst.writes().any(is_used) && inst.writes().next().is_some()
}
