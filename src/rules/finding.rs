//! What a rule has found, as facts. `words::findings` puts them into a sentence.

use strum::{EnumCount, EnumDiscriminants, VariantArray};

use crate::analysis::registers::spills::SpillKind;
use crate::analysis::schedule::scoreboard::waits::MissingWait;
use crate::analysis::values::lanes::Prediction;
use crate::isa::Division;
use crate::machine::Cause;
use crate::model::{InstId, Reg};

#[derive(Clone, Debug)]
pub struct Finding {
    pub at: InstId,
    /// Other instructions that play a part, such as the load that is not waited for.
    pub related: Vec<InstId>,
    pub detail: Detail,
    /// For a cost, the cycles that one warp could save. It is rough, and serves to rank findings.
    pub cycles: Option<f64>,
}

impl Finding {
    pub fn new(at: InstId, detail: Detail) -> Finding {
        Finding {
            at,
            related: Vec::new(),
            detail,
            cycles: None,
        }
    }

    pub fn with_related(self, related: Vec<InstId>) -> Finding {
        Finding { related, ..self }
    }

    pub fn kind(&self) -> FindingKind {
        FindingKind::from(&self.detail)
    }
}

/// A variant for each rule, the gravest first.
#[derive(Clone, Debug, EnumDiscriminants)]
#[strum_discriminants(
    name(FindingKind),
    derive(PartialOrd, Ord, Hash, EnumCount, VariantArray)
)]
pub enum Detail {
    MissingWait(MissingWait),
    ShortStall(Shortfall),
    BrokenCarry {
        reg: Reg,
        /// `None` where nothing has written the register.
        clobber: Option<Clobber>,
    },
    UnknownInstruction {
        /// Where it stands for all the words that nothing could decode, their number.
        undecoded_words: Option<usize>,
    },
    SerialisedMma {
        mmas: usize,
    },
    UncoalescedAccess(Box<Prediction>),
    SharedBankConflict(Box<Prediction>),
    Spill {
        kind: SpillKind,
        bytes: u32,
        is_inferred: bool,
    },
    LocalMemory {
        is_indexed: bool,
    },
    DoublePrecision {
        /// A float is widened and narrowed again. Otherwise the chip's doubles are slow.
        is_round_trip: bool,
        pipe_cycles: Option<u64>,
    },
    SlowDivision {
        division: Division,
        instructions: u32,
    },
    NarrowAccess {
        is_store: bool,
        bytes: u32,
        wide_bytes: u32,
    },
    SelfCopy {
        regs: Vec<Reg>,
    },
    RedundantCopy {
        regs: Vec<Reg>,
        /// What the readers could read instead. `None` where `regs` hold the value already.
        substitute: Option<Reg>,
    },
    DeadWrite,
    RegisterBankConflict {
        regs: Vec<Reg>,
        bank: u8,
    },
}

/// A dependence that is too close.
#[derive(Clone, Copy, Debug)]
pub struct Shortfall {
    pub earlier: InstId,
    pub later: InstId,
    pub cause: Cause,
    pub cycles: u32,
    pub minimum: u32,
}

/// A carry that was overwritten before anything read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Clobber {
    pub by: InstId,
    pub carry_writer: InstId,
}
