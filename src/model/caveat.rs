//! What is not known of a kernel.

/// A fact that the input does not give, or that a search gave up on. `words::caveats` says what follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caveat {
    Undecoded,
    Fragment,
    Gap,
    SkippedAddresses,
    HiddenTable,
    TangledStack,
    InferredDescriptor,
    AbiCall,
    IndexedRegisters,
    IndirectCall,
    UnknownBank,
    UnplacedBranch,
    UndecodedByLlvm,
    NoEncodings,
    NoArchitecture,
    UnlistedChip,
    UnlistedAmdChip,
    Limit(SearchLimit),
}

/// The searches that stop at a limit, so that no input takes long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SearchLimit {
    OperandsInFlight,
    StallPaths,
    LoopNest,
    LaneSteps,
    LaneIterations,
    Divergence,
    Chain,
    WarpIndex,
    BarrierAddress,
}
