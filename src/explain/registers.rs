//! The registers at one instruction: where their values come from, and where they go.

use crate::analysis::Analysis;
use crate::analysis::registers::def_use::{self, Found, Wanted};
use crate::analysis::schedule::reuse;
use crate::model::{InstId, Kernel, Reg};

/// The searches run on each move of the cursor, so each looks at no more instructions than this.
pub const MOST_STEPS: usize = 12_000;

/// Where the value in a register comes from.
pub enum Origin {
    /// The instruction itself writes it, and does not read the old value.
    Here,
    Earlier(Found),
}

/// The value that a register holds at an instruction.
pub struct LiveRange {
    pub origin: Origin,
    /// The instructions that read it next.
    pub readers: Found,
    /// False where the guards show that no lane reads the value.
    pub is_needed: bool,
}

impl LiveRange {
    /// `None` where the register is not live at the instruction.
    pub fn of(analysis: &Analysis, at: InstId, reg: Reg) -> Option<LiveRange> {
        let here = analysis.liveness.at(&analysis.kernel, at);
        if !here.live.contains(reg) {
            return None;
        }
        let inst = &analysis.kernel.insts[at];
        let search = |wanted| def_use::search(analysis, at, reg.into(), wanted, MOST_STEPS);
        let origin = if inst.writes_reg(reg) && !inst.reads_reg(reg) {
            Origin::Here
        } else {
            Origin::Earlier(search(Wanted::Writers))
        };
        Some(LiveRange {
            origin,
            readers: search(Wanted::Readers),
            is_needed: here.needed.contains(reg),
        })
    }
}

/// A source that an instruction leaves in the operand reuse cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reused {
    pub reg: Reg,
    /// `None` where the cache loses it before anything reads it.
    pub reader: Option<InstId>,
}

/// The sources of an instruction that carry the reuse flag.
pub fn reused(kernel: &Kernel, at: InstId) -> Vec<Reused> {
    let mut reused = Vec::new();
    for read in kernel.insts[at].reads() {
        if read.reuse {
            reused.push(Reused {
                reg: read.first,
                reader: reuse::served_read(kernel, at, read),
            });
        }
    }
    reused
}
