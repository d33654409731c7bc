//! What a rule has found, as facts. `words::findings` puts them into a sentence.

use strum::{EnumCount, EnumDiscriminants, VariantArray};

use crate::analysis::registers::spills::SpillKind;
use crate::analysis::schedule::scoreboard::waits::MissingWait;
use crate::analysis::schedule::wait_states::MissingStates;
use crate::analysis::values::lanes::Prediction;
use crate::estimate::{Relief, Scenario};
use crate::isa::Division;
use crate::machine::Cause;
use crate::model::{InstId, Reg, SourceLine};

#[derive(Clone, Debug)]
pub struct Finding {
    pub at: InstId,
    /// Other instructions that play a part, such as the load that is not waited for.
    pub related: Vec<InstId>,
    pub detail: Detail,
    /// For a cost, the cycles that one warp could save. It is rough, and serves to rank findings.
    pub cycles: Option<f64>,
    /// The line that the author would edit.
    pub line: Option<SourceLine>,
    pub what_if: WhatIf,
    pub standing: Standing,
    /// Costs of one kind with the same cause go together, and are priced together.
    pub cause: Option<usize>,
    /// `None` until there is an estimate of time.
    pub price: Option<Price>,
}

/// How the launch would run without a cost.
#[derive(Clone, Debug, Default)]
pub enum WhatIf {
    #[default]
    Unknown,
    Changes(Vec<(InstId, Relief)>),
    EvenSpread,
    ResidentBlocks(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Sure,
    /// Healthy code has the same pattern, so it is a finding only if its price counts.
    Tentative,
    /// It rests on a guess that could as well go the other way.
    Guess,
}

/// What would go with a cost, by the estimate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    /// A share of the time.
    pub saving: f64,
    pub scenario: Scenario,
    /// How many findings that is for. Those after the first have their own parts of it, and are minor.
    pub findings: usize,
    pub is_minor: bool,
}

impl Finding {
    pub fn new(at: InstId, detail: Detail) -> Finding {
        Finding {
            at,
            related: Vec::new(),
            detail,
            cycles: None,
            line: None,
            what_if: WhatIf::Unknown,
            standing: Standing::Sure,
            cause: None,
            price: None,
        }
    }

    pub fn with_related(self, related: Vec<InstId>) -> Finding {
        Finding { related, ..self }
    }

    pub fn with_changes(self, changes: impl IntoIterator<Item = (InstId, Relief)>) -> Finding {
        Finding {
            what_if: WhatIf::Changes(changes.into_iter().collect()),
            ..self
        }
    }

    /// Gives all its instructions the same relief.
    pub fn relieved(self, relief: Relief) -> Finding {
        let changes: Vec<_> = self.insts().map(|at| (at, relief)).collect();
        self.with_changes(changes)
    }

    pub fn tentative(self) -> Finding {
        Finding {
            standing: Standing::Tentative,
            ..self
        }
    }

    pub fn with_cause(self, cause: usize) -> Finding {
        Finding {
            cause: Some(cause),
            ..self
        }
    }

    pub fn insts(&self) -> impl Iterator<Item = InstId> {
        [self.at].into_iter().chain(self.related.iter().copied())
    }

    pub fn is_minor(&self) -> bool {
        self.standing == Standing::Guess || self.price.is_some_and(|it| it.is_minor)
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
    ShortStall(TooClose),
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
    UncoalescedAccess(Box<Prediction>, Coalescing),
    SharedBankConflict(Box<Prediction>),
    Spill {
        kind: SpillKind,
        bytes: u32,
        is_inferred: bool,
    },
    LocalMemory(OnStack),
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
        is_shared: bool,
        bytes: u32,
        /// What a lane moves in neighbouring requests. `None` where neighbouring lanes have the neighbours.
        wide_bytes: Option<u32>,
    },
    ContendedAtomic {
        lanes: u32,
    },
    CasLoop {
        is_shared: bool,
        /// It is what the compiler made of one atomic.
        is_emulated: bool,
    },
    FencedAtomic,
    SerialLoads {
        reason: Serialiser,
        /// `None` for the iterations of a loop.
        rounds: Option<usize>,
    },
    RepeatedLoad {
        /// How many threads of a block load each word.
        times: u32,
    },
    RepeatedStore,
    GenericShared,
    DivergentConstant {
        /// `None` where loaded data decides.
        indices: Option<u32>,
    },
    SlowFunction {
        function: Function,
        instructions: usize,
    },
    SlowConversion {
        count: usize,
    },
    CallInLoop,
    HugeLoop {
        bytes: usize,
    },
    DivergentBranch {
        /// Those that take it.
        lanes: u32,
    },
    WaterfallLoop,
    AccumulatorCopy {
        copies: usize,
    },
    PackedBesideMfma {
        count: usize,
    },
    FewBlocks {
        blocks: u64,
        multiprocessors: u32,
    },
    TailWave {
        blocks: u64,
        /// The blocks that run at once.
        wave: u64,
    },
    LowOccupancy {
        registers: [u32; 2],
        percent: [u32; 2],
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

/// What would make an access coalesced, going by its pattern and by the kernel's other accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coalescing {
    SwapThreadIndices,
    TileInShared,
    /// Each thread walks along a row of its own.
    WalkTogether,
    SplitStructs,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnStack {
    IndexedArray,
    Variable,
    Parameter { bytes: u32 },
}

/// What keeps the compiler from starting a load before the one before it has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Serialiser {
    Aliasing,
    Branches,
    NoUnrolling,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Power,
    Trigonometric,
}

#[derive(Clone, Copy, Debug)]
pub enum TooClose {
    InCycles(Shortfall),
    /// On AMD's chips.
    InWaitStates(MissingStates),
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
