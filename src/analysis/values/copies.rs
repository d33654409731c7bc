//! What a copy fills, and why it is there.

pub mod classes;
pub mod equalities;
pub mod substitute;

use smallvec::SmallVec;

use crate::analysis::facts::Facts;
use crate::analysis::registers::def_use;
use crate::model::{Access, Copied, FlowKind, Inst, InstId, Reg};

/// One register that a copy fills, and what with.
#[derive(Clone, Copy)]
pub struct CopiedReg {
    pub reg: Reg,
    pub source: Copied,
}

/// One for each register of a copy's result; none for any other instruction.
pub fn parts(inst: &Inst) -> SmallVec<[CopiedReg; 2]> {
    let mut parts = SmallVec::new();
    if let Some(source) = inst.copies {
        for (reg, index) in inst.writes().flat_map(Access::regs).zip(0..) {
            parts.push(CopiedReg {
                reg,
                source: source.part(index),
            });
        }
    }
    parts
}

pub fn is_self_copy(inst: &Inst) -> bool {
    let Some(Copied::Reg(source)) = inst.copies else {
        return false;
    };
    inst.writes().flat_map(Access::regs).next() == Some(source)
}

/// Why a copy between registers is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    ChangesFile {
        source: Reg,
    },
    Argument {
        call: InstId,
    },
    /// The reader takes it as one of several registers in a row.
    FillsOperand {
        reader: InstId,
        operand: Access,
    },
    LoopCarried {
        reader: InstId,
    },
}

/// `None` where its readers do not tell.
pub fn purpose(facts: &Facts, copy: InstId) -> Option<Purpose> {
    let insts = &facts.kernel.insts;
    let CopiedReg { reg, source } = *parts(&insts[copy]).first()?;
    let Copied::Reg(source) = source else {
        return None;
    };
    if source.file() != reg.file() {
        return Some(Purpose::ChangesFile { source });
    }
    let readers = def_use::readers(facts, copy, reg.into());
    if let Some(call) = call_that_reads(facts, copy, &readers) {
        return Some(Purpose::Argument { call });
    }
    for &reader in &readers {
        let mut reads = insts[reader].reads();
        if let Some(&operand) = reads.find(|read| read.covers(reg) && read.count > 1) {
            return Some(Purpose::FillsOperand { reader, operand });
        }
    }
    let reader = reader_in_next_iteration(facts, copy, &readers)?;
    Some(Purpose::LoopCarried { reader })
}

/// The call that ends the block of a copy, if its callee is among the readers.
fn call_that_reads(facts: &Facts, copy: InstId, readers: &[InstId]) -> Option<InstId> {
    let cfg = &facts.cfg;
    let block = cfg.block_around(copy);
    let call = block.last();
    if facts.kernel.insts[call].flow.kind != FlowKind::Call {
        return None;
    }
    let is_passed = match block.callee {
        // Subroutines are laid out below their callers.
        Some(callee) => {
            cfg.block_of(copy) < callee
                && readers.iter().any(|&reader| cfg.block_of(reader) >= callee)
        }
        // A call of unseen code reads the arguments itself.
        None => readers.contains(&call),
    };
    is_passed.then_some(call)
}

/// A reader that lies above the copy in its loop, and so gets the value only after the back edge.
fn reader_in_next_iteration(facts: &Facts, copy: InstId, readers: &[InstId]) -> Option<InstId> {
    let Facts { cfg, loops, .. } = facts;
    let own_loop = loops.innermost(cfg.block_of(copy))?;
    let mut readers = readers.iter().copied();
    readers.find(|&reader| reader <= copy && loops.contains(own_loop, cfg.block_of(reader)))
}
