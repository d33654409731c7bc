//! How much of a kernel a rule has judged, and why not all of it.

use crate::model::{Caveat, InstId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Coverage {
    Full,
    /// Its findings hold, but there may be more. The list is never empty.
    Partial(Vec<Gap>),
    NotChecked(Gap),
    /// The fault cannot occur, so there is nothing to check.
    DoesNotApply(Impossible),
}

impl Coverage {
    /// Empty where the lack of a finding shows that there is no fault.
    pub fn gaps(&self) -> &[Gap] {
        match self {
            Coverage::Full | Coverage::DoesNotApply(_) => &[],
            Coverage::Partial(gaps) => gaps,
            Coverage::NotChecked(gap) => std::slice::from_ref(gap),
        }
    }
}

/// Why a finding may have been missed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    Caveat(Caveat),
    /// The rule has no model of AMD's chips.
    Amd,
    /// The rule has no model of NVIDIA's chips before this one.
    BeforeSm(u16),
    /// Healthy code has the pattern too, so the rule runs only with an estimate of time.
    NoEstimate,
    NoGrid,
    /// The rule could not judge some instructions.
    At {
        doubt: Doubt,
        first: InstId,
        count: usize,
    },
}

impl Gap {
    /// Whether the estimate says as much already.
    pub fn goes_without_saying(self) -> bool {
        matches!(self, Gap::NoEstimate | Gap::NoGrid)
    }

    /// `None` where there is no such instruction.
    pub fn at(doubt: Doubt, insts: impl IntoIterator<Item = InstId>) -> Option<Gap> {
        let mut insts = insts.into_iter();
        let first = insts.next()?;
        Some(Gap::At {
            doubt,
            first,
            count: 1 + insts.count(),
        })
    }
}

/// What is not known of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    UnknownInstruction,
    /// Others in the listing have control codes, or readable counts, and this one has none.
    UnknownWaits,
    /// It counts on a counter that is not followed.
    UnfollowedCounter,
    /// Operations are in flight at a call of code that is not in the input.
    InFlightAtCall,
    /// Operations are in flight at a jump whose targets are not known.
    InFlightAtTable,
    /// Operations are in flight where paths are told apart by arithmetic that is not followed.
    InFlightAtMerge,
    /// It reads LDS while a load into LDS is in flight, and addresses are not compared.
    ReadBesideCopy,
    /// No table has the latency of its result.
    UnknownLatency,
    /// It would come too soon, if a hidden jump table leads to it.
    CloseAfterTable,
    UnknownAddress,
    /// No measurement shows which of its lanes LDS serves together.
    UnknownBanking,
    /// Its access is wasteful for an assumed parameter or for some data, and may not be for others.
    WasteOnGuess,
    /// It works on doubles, and the chip's rate for those is not known.
    UnknownRate,
    /// It calls a subroutine with no name, which may be a division.
    UnnamedCallee,
    /// It moves a scalar register to a lane, and the input does not tell whether that is a spill.
    LaneWrite,
}

/// Why a fault cannot occur in a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Impossible {
    /// Up to Kepler, the hardware waits for results by itself.
    HardwareWaits,
    NoWarpgroupMma,
}

/// With one of these, a register may be read or written where the analysis does not see it.
pub const HIDING_REGISTER_USES: &[Caveat] = &[
    Caveat::HiddenTable,
    Caveat::TangledStack,
    Caveat::AbiCall,
    Caveat::IndexedRegisters,
    Caveat::IndirectCall,
    Caveat::UnknownBank,
    Caveat::UnplacedBranch,
];
