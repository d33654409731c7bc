//! Searches for a register that every reader of a copy could read in place of the copy's result.
//! This is copy propagation. Here R4 is a substitute for R2, so the copy is not needed:
//!
//! ```text
//! MOV R2, R4
//! FADD R0, R2, R1     could be     FADD R0, R4, R1
//! ```

use index_vec::{IndexVec, index_vec};

use super::CopiedReg;
use super::equalities::Equalities;
use crate::analysis::facts::Facts;
use crate::model::{Access, BlockId, Copied, Effect, Guard, IdRange, InstId, Reg, RegSet, Unit};

pub struct Substitute {
    pub reg: Reg,
    /// The readers of the copy, in address order.
    pub readers: Vec<InstId>,
}

/// Names one search. The register is needed as well, since a VOPD line can hold two copies.
#[derive(Clone, Copy, PartialEq, Eq)]
struct CopyId {
    at: InstId,
    result: Reg,
}

/// A stretch of one block that the copy's result reaches.
struct Stretch {
    block: BlockId,
    insts: IdRange<InstId>,
    /// The registers that still hold the same value as the result, in the lanes that pass `guard`,
    /// or in all lanes where there is none.
    still_equal: RegSet,
    guard: Option<Guard>,
}

/// What a search has found so far.
struct Progress {
    /// The registers that were still equal to the result at every one of `readers`.
    candidates: RegSet,
    readers: Vec<InstId>,
}

/// How the walk through a stretch ended.
enum End {
    /// The result is still there at the end of the block.
    ReachesSuccessors,
    Overwritten,
    /// No register can take its place.
    Failed,
}

/// The blocks that a search has yet to look at, depth first. Each list of successors is borrowed and
/// not copied, since most searches fail at the first, and a jump table has thousands.
#[derive(Default)]
struct PendingBlocks<'a> {
    lists: Vec<&'a [BlockId]>,
}

impl<'a> PendingBlocks<'a> {
    fn push(&mut self, successors: &'a [BlockId]) {
        self.lists.push(successors);
    }

    fn pop(&mut self) -> Option<BlockId> {
        while let Some(list) = self.lists.pop() {
            if let [first, rest @ ..] = list {
                self.lists.push(rest);
                return Some(*first);
            }
        }
        None
    }
}

/// What the searches in one kernel share.
pub struct Substitutes<'a> {
    facts: &'a Facts,
    at_block_starts: &'a IndexVec<BlockId, Equalities>,
    /// The search that last entered each block, so that no search has to clear a table of its own.
    last_entered_by: IndexVec<BlockId, Option<CopyId>>,
}

impl<'a> Substitutes<'a> {
    pub fn new(
        facts: &'a Facts,
        at_block_starts: &'a IndexVec<BlockId, Equalities>,
    ) -> Substitutes<'a> {
        Substitutes {
            facts,
            at_block_starts,
            last_entered_by: index_vec![None; facts.cfg.blocks.len()],
        }
    }

    /// Picks a substitute for the copy at `at` from `holders`, the other registers that hold its value
    /// just after it, in the lanes that pass its `guard`. `None` too for a copy that nothing reads.
    pub fn substitute(
        &mut self,
        at: InstId,
        copied: CopiedReg,
        guard: Option<Guard>,
        holders: RegSet,
    ) -> Option<Substitute> {
        let Facts { kernel, cfg, .. } = self.facts;
        let result = copied.reg;
        let candidates: RegSet = holders
            .iter()
            .filter(|reg| reg.file() == result.file())
            .collect();
        if candidates.is_empty() || Some(result) == kernel.target.stack_pointer() {
            return None;
        }
        let mut progress = Progress {
            candidates,
            readers: Vec::new(),
        };
        let mut pending = PendingBlocks::default();
        let mut next = Some(Stretch {
            block: cfg.block_of(at),
            insts: IdRange::new(at + 1, cfg.block_around(at).insts.end),
            still_equal: candidates,
            guard,
        });
        while let Some(stretch) = next {
            let succs = &cfg.blocks[stretch.block].interproc_succs;
            match self.walk(stretch, result, &mut progress) {
                End::ReachesSuccessors => pending.push(succs),
                End::Overwritten => {}
                End::Failed => return None,
            }
            next = self.next_stretch(&mut pending, CopyId { at, result });
        }

        let Progress {
            candidates,
            mut readers,
        } = progress;
        if readers.is_empty() {
            return None;
        }
        readers.sort_unstable();
        readers.dedup();
        let reg = match copied.source {
            Copied::Reg(source) if candidates.contains(source) => source,
            _ => candidates.iter().next()?,
        };
        Some(Substitute { reg, readers })
    }

    /// Follows `result` through a stretch, and narrows the candidates at each of its readers.
    fn walk(&self, mut stretch: Stretch, result: Reg, progress: &mut Progress) -> End {
        let Facts {
            kernel, liveness, ..
        } = self.facts;
        for at in stretch.insts {
            let inst = &kernel.insts[at];
            for read in inst.reads().filter(|read| read.covers(result)) {
                // A collective operation, such as SHFL, also reads lanes in which a guarded copy did not run.
                let reads_only_copied_lanes = stretch.guard.is_none()
                    || (stretch.guard == inst.guard && inst.effect != Effect::Collective);
                if !reads_only_copied_lanes {
                    return End::Failed;
                }
                // One register of a pair, for example, cannot be replaced alone.
                if !inst.can_rename(read) {
                    return End::Failed;
                }
                progress.candidates &= stretch.still_equal;
                if progress.candidates.is_empty() {
                    return End::Failed;
                }
                progress.readers.push(at);
            }
            // An unknown opcode may touch any register.
            if inst.unit == Unit::Unknown {
                return End::Failed;
            }
            // Lanes that are switched off keep the result, and may read it once they are back on.
            if inst.changes_lanes() && liveness.live_at_reconvergence.contains(result) {
                return End::Failed;
            }
            for written in inst.writes().flat_map(Access::regs) {
                if written == result && (inst.guard.is_none() || inst.guard == stretch.guard) {
                    return End::Overwritten;
                }
                let rewrites_guard = stretch.guard.and_then(Guard::predicate) == Some(written);
                if written == result || rewrites_guard {
                    // It is no longer known which lanes hold the copied value. All that can be
                    // said, of all lanes, is that no register is known to be equal.
                    stretch.still_equal = RegSet::EMPTY;
                    stretch.guard = None;
                }
                stretch.still_equal.remove(written);
            }
        }
        End::ReachesSuccessors
    }

    /// The next block that this search has not entered, and in which the result is live.
    fn next_stretch(&mut self, pending: &mut PendingBlocks, copy: CopyId) -> Option<Stretch> {
        while let Some(block) = pending.pop() {
            // What holds on entering a block holds on every path, so one visit is enough.
            let is_live = self.facts.liveness.live_in[block].contains(copy.result);
            if is_live && self.last_entered_by[block] != Some(copy) {
                self.last_entered_by[block] = Some(copy);
                let equalities = self.at_block_starts[block].in_all_lanes();
                return Some(Stretch {
                    block,
                    insts: self.facts.cfg.blocks[block].insts,
                    still_equal: equalities.holders(Copied::Reg(copy.result)),
                    guard: None,
                });
            }
        }
        None
    }
}
