//! What a kernel needs in order to run: registers, shared memory and parameters.

use super::launch_shape::{Argument, BlockShape, Gpu, Grid};

/// What the compiler recorded beside the code. `None` is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources {
    /// On AMD, the VGPRs without the accumulators.
    pub registers: Option<u32>,
    pub accumulators: Option<u32>,
    pub scalars: Option<u32>,
    /// SGPRs that are kept in the lanes of a VGPR for a while.
    pub scalar_spills: Option<u32>,
    /// The vector registers that a wave is given, which a limit on waves can raise above those that it uses.
    pub reserved: Option<u32>,
    pub wave_size: Option<u32>,
    /// Static shared memory, without what the system reserves.
    pub shared_bytes: Option<u32>,
    pub dynamic_shared_bytes: Option<u32>,
    /// Threads in a block, from launch bounds or from the user.
    pub block_size: Option<u32>,
    /// Only where it is certain. A launch bound gives just `block_size`.
    pub block_shape: Option<BlockShape>,
    /// What the user says that some parameters are.
    pub arguments: Vec<Argument>,
    /// As the user gives it, or the report of an earlier build.
    pub grid: Option<Grid>,
    /// As the user gives it, or a report.
    pub gpu: Option<Gpu>,
    /// The kernel's own stack frame, in each thread.
    pub stack_bytes: Option<u32>,
    /// Named barriers.
    pub barriers: Option<u32>,
    /// What a block takes of Blackwell's pool of virtual resources, which guards tensor memory.
    pub virtual_resources: Option<u32>,
    /// Compiled with `-rdc` and not linked yet, so callees and shared variables of the file are not counted.
    pub is_relocatable: bool,
    /// Compiled with `-G`.
    pub is_debug: Option<bool>,
    /// The compiler marks every spill, so an access with no mark is none.
    pub marks_spills: bool,
    /// Constant bank 2, where the compiler keeps numbers that fit in no instruction. Empty where it is not known.
    pub literals: Vec<u8>,
    /// In order of declaration.
    pub params: Vec<Param>,
}

/// Where a kernel parameter lies in constant bank 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub offset: u32,
    pub size: u32,
}
