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
    /// On RDNA, a workgroup keeps to one of a workgroup processor's two compute units.
    pub is_in_cu_mode: bool,
    pub wave_start: WaveStart,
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
    /// What the source or Triton's IR says of the first of those. Empty where neither is at hand.
    pub declared: Vec<Declared>,
    /// The names of the kinds of finding that the project file allows.
    pub allowed: Vec<&'static str>,
}

/// What the registers of an AMD wave hold at its start, as the kernel's descriptor asks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WaveStart {
    /// The first of the two SGPRs that point to the kernel's arguments.
    pub arguments: Option<u16>,
    /// The SGPRs with the workgroup's index along each axis.
    pub block_index: [Option<u16>; 3],
    /// The last axis, from 0, along which a thread is given its index.
    pub last_thread_axis: u8,
    /// Where the workgroup's three sizes lie among the arguments, in 16 bits each.
    pub block_size_offset: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Declared {
    pub name: String,
    pub is_pointer: bool,
    /// Triton has not found it to be a multiple of 16.
    pub lacks_hint: bool,
}

impl Resources {
    /// The parameters that lack Triton's hint of divisibility, by position.
    pub fn unhinted(&self) -> impl Iterator<Item = (usize, &Declared)> {
        self.declared
            .iter()
            .enumerate()
            .filter(|(_, it)| it.lacks_hint)
    }

    /// The parameter that holds a byte of constant bank 0, with its position.
    pub fn param_at(&self, offset: u32) -> Option<(usize, &Param)> {
        let mut params = self.params.iter().enumerate();
        params.find(|(_, it)| offset.wrapping_sub(it.offset) < it.size)
    }

    /// What the user says that a word of the parameters holds.
    pub fn given_word(&self, offset: u32) -> Option<u32> {
        let (index, param) = self.param_at(offset)?;
        self.arguments
            .iter()
            .rev()
            .filter(|it| it.index == index)
            .find_map(|argument| {
                let skipped = (offset - param.offset).checked_sub(argument.offset)?;
                // A field of a struct is taken to be as short as its value allows.
                let is_wide = param.size == 8
                    || !(i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(&argument.value);
                (skipped < if is_wide { 8 } else { 4 })
                    .then(|| (argument.value >> (8 * skipped)) as u32)
            })
    }
}

/// Where a kernel parameter lies in constant bank 0, or among an AMD kernel's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub offset: u32,
    pub size: u32,
}
