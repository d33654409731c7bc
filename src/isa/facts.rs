//! Answers that each vendor's code gives about one instruction, in the same terms.

use crate::model::{Input, OperandId, Reg};

/// Why a line of text cannot be taken for the instruction that it starts with.
pub type Flaw = &'static str;

pub const EXTRA_WORDS: Flaw = "words follow that are no part of the instruction: a remark, a second column, or an operand with no comma";

/// How an instruction uses the thread's stack frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackUse {
    /// A load or a store at a fixed place in the frame.
    Slot { offset: u32, bytes: u8 },
    /// A load or a store at a computed place.
    Indexed { bytes: u8 },
    /// It works out the address of this offset, which later accesses may use.
    AddressTaken(u32),
}

/// What stays of an instruction when registers are renamed and code moves.
#[derive(Clone, Debug)]
pub struct Shape {
    /// Equal for instructions of the same shape, within one run of the program.
    pub hash: u64,
    /// The sources that can trade places.
    pub commuting: Vec<OperandId>,
    /// A code address was left out.
    pub holds_place: bool,
    /// A number that it reads from a constant bank, where the input holds the bank.
    pub literal: Option<u64>,
}

/// Whether two independent instructions could issue in one cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dual {
    Possible,
    /// They are of the right kinds, but break this rule.
    Blocked(&'static str),
    No,
}

/// What a flag that is no carry means, for an add that takes it as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagSource {
    /// A compare, or a flag that is put back from where it was saved.
    Compare,
    /// Logic, which compilers also use to test a mask for zero.
    ZeroTest,
    Other,
}

/// What an instruction does to an mbarrier, the barrier in shared memory that pipelines are built on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierUse {
    Initialise,
    /// It tests whether a phase is complete.
    Wait,
    /// It arrives or announces bytes, at once or when earlier operations end.
    Arrive,
    /// It starts a copy, whose bytes the barrier counts.
    Copy,
}

/// What an instruction does to AMD's mask of active lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaskChange {
    /// It can only switch lanes off.
    Narrows,
    /// It goes on to the `else` of a branch.
    OtherSide,
    /// The lanes of a branch or a loop meet again.
    Reconverges,
    /// To a mask that was worked out before, which may do any of those.
    Sets,
}

/// A bulk copy by the tensor memory accelerator, between global and shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BulkCopy {
    Load,
    Store,
}

/// The part that an instruction can play in working out a warp's index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexUse {
    ReadsThreadIndex,
    /// Such as the block's index, or a clock.
    ReadsOtherState,
    /// Given a thread's index, its result is the same in all lanes of a warp: `tid >> 5`, `tid < 128`.
    DropsLane,
    /// It may, going by its truth table and its masks.
    Logic,
    Computes,
}

/// An instruction's part in something that the compiler expands to several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idiom {
    /// Each division by a variable has one such instruction. For integers, it starts on the divisor's reciprocal.
    Divides(Division),
    MultipliesHigh,
    WidensFloat,
    NarrowsDouble,
    /// The two that mark the slow path of a sine or a cosine.
    TestsLargeAngle,
    LongToDouble,
    /// A step of `powf` that no other function has, or the call of `pow`.
    RaisesToPower,
    WarpgroupMma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Division {
    Integer,
    Float,
    LongInteger,
    Double,
}

/// A compare of a scalar register with a small number, which sets the flag that branches test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScalarTest {
    pub reg: Reg,
    /// Bit n is set where the test holds for `ScalarTest::VALUES[n]`.
    pub holds_for: u8,
}

impl ScalarTest {
    /// No such test tells 6 from a larger value, or -1 from another negative one.
    pub const VALUES: [i32; 8] = [0, 1, 2, 3, 4, 5, 6, -1];
    pub const LARGEST_CONSTANT: i64 = 5;
}

/// What an instruction does that takes time, beside its pipes and the accesses of its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    /// `threads` is 0 for the whole block.
    Barrier {
        number: Input,
        threads: Input,
        waits: bool,
        /// The warp goes on with arithmetic, and waits only at its next access or branch.
        defers: bool,
    },
    /// Waits until the warp's earlier stores can be seen by its block, or by all.
    Fence {
        is_beyond_block: bool,
    },
    /// Ends when the warp's asynchronous copies have.
    CloseCopyGroup,
    /// Reads constant memory, once for each index that the lanes have.
    LoadConstant {
        index: Input,
    },
    /// Sets the arrivals that each phase of an mbarrier takes. `mbarrier_count` reads them from `state`.
    InitialiseMbarrier {
        state: Input,
    },
    /// The top bit of `parity` is that of the phase.
    WaitOnMbarrier {
        parity: Input,
    },
    /// Each lane counts as `count` arrivals, and expects `bytes` from bulk copies.
    Arrive {
        count: Input,
        bytes: Input,
        after: After,
    },
    BulkLoad,
    WarpgroupMma,
    /// Its shape is in `descriptor`.
    TensorMemoryMma {
        descriptor: Input,
        is_pair: bool,
        has_a_in_shared: bool,
    },
}

/// What an arrival at an mbarrier is put off for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum After {
    Nothing,
    Copies,
    Mmas,
}
