//! NVIDIA's chips. The limits of a multiprocessor are those of `cuda_occupancy.h` and CCCL's `arch_traits.h`.

pub mod distances;
pub mod families;
pub mod gpus;
pub mod issue;
pub mod latencies;
pub mod latency_table;
pub mod occupancy;
pub mod rates;
pub mod timing;

use bitflags::bitflags;

use self::latencies::Design;
use self::rates::Rates;
use crate::model::{Generation, Target};

#[derive(Clone, Copy, Debug)]
pub struct NvidiaChip {
    /// 86 for sm_86; `None` in a row that stands in for a chip that is not known.
    pub sm: Option<u16>,
    pub generation: Option<Generation>,
    pub features: Features,
    pub constants: Option<&'static ConstantLayout>,
    /// Which latencies hold; `None` for a chip that is not in the tables.
    pub(super) design: Option<Design>,
    pub(super) multiprocessor: Option<Multiprocessor>,
    /// `None` before Volta, and where they are not public.
    pub(super) rates: Option<&'static Rates>,
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u16 {
        /// The schedulers share the FP64 units, so their results are waited for with a barrier.
        const SHARED_FP64 = 1;
        /// The FP32 pipe takes a whole warp each cycle.
        const FULL_WIDTH_FMA = 1 << 1;
        /// `I2I` runs in the integer pipe, with a fixed latency.
        const FIXED_LATENCY_I2I = 1 << 2;
        /// Global accesses read a memory descriptor that the listing does not print.
        const HIDDEN_DESCRIPTOR = 1 << 3;
        /// The system takes 1 KiB of each block's shared memory, which is given out in finer steps.
        const RESERVED_SHARED = 1 << 4;
        /// A cubin's size for a kernel's shared memory includes that KiB.
        const RESERVED_SHARED_IN_CUBIN = 1 << 5;
        /// The uniform handle of a `TLD` is one register, since a fetch needs no sampler.
        const SHORT_FETCH_HANDLE = 1 << 6;
        /// Compares of halves, and their minima and maxima, run in the integer pipe.
        const HALF_COMPARES_IN_ALU = 1 << 7;
    }
}

/// Offsets in constant bank 0, which the driver fills at each launch.
#[derive(Clone, Copy, Debug)]
pub struct ConstantLayout {
    /// These are three words each.
    pub block_dim: u32,
    pub grid_dim: u32,
    pub stack_top: u32,
    pub descriptor: Option<u32>,
    /// The generic addresses at which shared and local memory start, from Volta on.
    pub shared_window: Option<u32>,
    pub local_window: Option<u32>,
    pub params: u32,
}

impl ConstantLayout {
    /// The axis whose size in `blockDim` lies at an offset.
    pub fn block_axis(&self, offset: u32) -> Option<usize> {
        axis_at(offset.checked_sub(self.block_dim)?)
    }

    pub fn grid_axis(&self, offset: u32) -> Option<usize> {
        axis_at(offset.checked_sub(self.grid_dim)?)
    }
}

fn axis_at(bytes: u32) -> Option<usize> {
    Some(bytes as usize / size_of::<u32>()).filter(|&axis| axis < 3)
}

const KEPLER_CONSTANTS: ConstantLayout = ConstantLayout {
    block_dim: 0x28,
    grid_dim: 0x34,
    stack_top: 0x44,
    descriptor: None,
    shared_window: None,
    local_window: None,
    params: 0x140,
};
const MAXWELL_CONSTANTS: ConstantLayout = ConstantLayout {
    block_dim: 0x8,
    grid_dim: 0x14,
    stack_top: 0x20,
    descriptor: None,
    shared_window: None,
    local_window: None,
    params: 0x140,
};
const VOLTA_CONSTANTS: ConstantLayout = ConstantLayout {
    block_dim: 0,
    grid_dim: 0xc,
    stack_top: 0x28,
    descriptor: None,
    shared_window: Some(0x18),
    local_window: Some(0x20),
    params: 0x160,
};
const AMPERE_CONSTANTS: ConstantLayout = ConstantLayout {
    descriptor: Some(0x118),
    ..VOLTA_CONSTANTS
};
const HOPPER_CONSTANTS: ConstantLayout = ConstantLayout {
    descriptor: Some(0x208),
    params: 0x210,
    ..VOLTA_CONSTANTS
};
const BLACKWELL_CONSTANTS: ConstantLayout = ConstantLayout {
    block_dim: 0x360,
    grid_dim: 0x370,
    stack_top: 0x37c,
    descriptor: Some(0x358),
    shared_window: None,
    local_window: Some(0x2f8),
    params: 0x380,
};

/// What one multiprocessor can hold at once.
#[derive(Clone, Copy, Debug)]
pub(super) struct Multiprocessor {
    pub warps: u32,
    pub blocks: u32,
    pub shared_kib: u32,
    pub registers: u32,
    /// The most registers that one block may have.
    pub block_registers: u32,
    /// The register file is split evenly among these, and a warp lives in one.
    pub partitions: u32,
    /// Named barriers for all blocks, where they can run out.
    pub barriers: Option<u32>,
    /// The pool from which a block that uses tensor memory must take its share.
    pub virtual_resources: Option<u32>,
}

const LARGE: Multiprocessor = Multiprocessor {
    warps: 64,
    blocks: 32,
    shared_kib: 64,
    registers: 65_536,
    block_registers: 65_536,
    partitions: 4,
    barriers: None,
    virtual_resources: None,
};
const SMALL: Multiprocessor = Multiprocessor {
    warps: 48,
    blocks: 24,
    shared_kib: 100,
    ..LARGE
};
const WITH_TENSOR_MEMORY: Multiprocessor = Multiprocessor {
    shared_kib: 228,
    virtual_resources: Some(128),
    ..LARGE
};
const THOR: Multiprocessor = Multiprocessor {
    warps: 48,
    blocks: 24,
    barriers: Some(24),
    ..WITH_TENSOR_MEMORY
};

const FERMI: NvidiaChip = NvidiaChip {
    sm: None,
    generation: Some(Generation::Fermi),
    features: Features::empty(),
    constants: None,
    design: Some(Design::Kepler),
    multiprocessor: None,
    rates: None,
};
const KEPLER: NvidiaChip = NvidiaChip {
    generation: Some(Generation::Kepler),
    constants: Some(&KEPLER_CONSTANTS),
    ..FERMI
};
const MAXWELL: NvidiaChip = NvidiaChip {
    generation: Some(Generation::Maxwell),
    features: Features::SHARED_FP64,
    constants: Some(&MAXWELL_CONSTANTS),
    design: Some(Design::Maxwell),
    ..FERMI
};
const VOLTA: NvidiaChip = NvidiaChip {
    generation: Some(Generation::Volta),
    constants: Some(&VOLTA_CONSTANTS),
    design: Some(Design::Turing),
    ..MAXWELL
};
const TURING: NvidiaChip = VOLTA.with(Features::FIXED_LATENCY_I2I);
const AMPERE: NvidiaChip = NvidiaChip {
    generation: Some(Generation::Ampere),
    constants: Some(&AMPERE_CONSTANTS),
    design: Some(Design::Ampere),
    ..TURING
        .with(Features::HIDDEN_DESCRIPTOR)
        .with(Features::RESERVED_SHARED)
};
const CONSUMER_AMPERE: NvidiaChip = AMPERE.with(Features::FULL_WIDTH_FMA);
const HOPPER: NvidiaChip = NvidiaChip {
    generation: Some(Generation::Hopper),
    features: Features::FULL_WIDTH_FMA
        .union(Features::FIXED_LATENCY_I2I)
        .union(Features::RESERVED_SHARED)
        .union(Features::RESERVED_SHARED_IN_CUBIN),
    constants: Some(&HOPPER_CONSTANTS),
    design: Some(Design::Hopper),
    ..AMPERE
};
const BLACKWELL: NvidiaChip = NvidiaChip {
    generation: Some(Generation::Blackwell),
    constants: Some(&BLACKWELL_CONSTANTS),
    design: Some(Design::Sm100),
    ..HOPPER
};
const LATER_BLACKWELL: NvidiaChip = NvidiaChip {
    design: Some(Design::Sm103),
    ..BLACKWELL.with(Features::SHARED_FP64)
};
const SM_107: NvidiaChip = NvidiaChip {
    design: Some(Design::Sm107),
    ..BLACKWELL
};
const CONSUMER_BLACKWELL: NvidiaChip = NvidiaChip {
    design: Some(Design::Sm120),
    ..BLACKWELL
        .with(Features::SHARED_FP64)
        .with(Features::SHORT_FETCH_HANDLE)
        .with(Features::HALF_COMPARES_IN_ALU)
};

#[rustfmt::skip]
static CHIPS: &[NvidiaChip] = &[
    FERMI.sm(20),
    FERMI.sm(21),
    KEPLER.sm(30).holds(Multiprocessor { blocks: 16, shared_kib: 48, ..LARGE }),
    KEPLER.sm(32).holds(Multiprocessor { blocks: 16, shared_kib: 48, ..LARGE }),
    KEPLER.sm(35).holds(Multiprocessor { blocks: 16, shared_kib: 48, ..LARGE }),
    KEPLER.sm(37).holds(Multiprocessor { blocks: 16, shared_kib: 112, registers: 131_072, ..LARGE }),
    MAXWELL.sm(50).holds(LARGE),
    MAXWELL.sm(52).holds(Multiprocessor { shared_kib: 96, ..LARGE }),
    MAXWELL.sm(53).holds(Multiprocessor { block_registers: 32_768, ..LARGE }),
    MAXWELL.sm(60).holds(Multiprocessor { partitions: 2, ..LARGE }),
    MAXWELL.sm(61).holds(Multiprocessor { shared_kib: 96, ..LARGE }),
    MAXWELL.sm(62).holds(Multiprocessor { block_registers: 32_768, ..LARGE }),
    VOLTA.sm(70).runs_as(&rates::V100).holds(Multiprocessor { shared_kib: 96, ..LARGE }),
    VOLTA.sm(72).runs_as(&rates::XAVIER).with(Features::FIXED_LATENCY_I2I).holds(Multiprocessor { shared_kib: 96, ..LARGE }),
    TURING.sm(75).runs_as(&rates::RTX).holds(Multiprocessor { warps: 32, blocks: 16, ..LARGE }),
    AMPERE.sm(80).runs_as(&rates::A100).holds(Multiprocessor { shared_kib: 164, ..LARGE }),
    CONSUMER_AMPERE.sm(86).runs_as(&rates::RTX).holds(Multiprocessor { blocks: 16, ..SMALL }),
    CONSUMER_AMPERE.sm(87).runs_as(&rates::ORIN).holds(Multiprocessor { blocks: 16, shared_kib: 164, ..SMALL }),
    CONSUMER_AMPERE.sm(88).runs_as(&rates::RTX).holds(Multiprocessor { blocks: 16, ..SMALL }),
    CONSUMER_AMPERE.sm(89).runs_as(&rates::RTX).holds(SMALL),
    HOPPER.sm(90).runs_as(&rates::H100).holds(Multiprocessor { shared_kib: 228, barriers: Some(64), ..LARGE }),
    BLACKWELL.sm(100).runs_as(&rates::B200).holds(Multiprocessor { barriers: Some(64), ..WITH_TENSOR_MEMORY }),
    LATER_BLACKWELL.sm(101).runs_as(&rates::THOR).holds(THOR),
    LATER_BLACKWELL.sm(103).runs_as(&rates::B300).with(Features::HALF_COMPARES_IN_ALU).holds(Multiprocessor { barriers: Some(32), ..WITH_TENSOR_MEMORY }),
    SM_107.sm(107).holds(Multiprocessor { warps: 32, blocks: 16, shared_kib: 328, barriers: Some(16), ..WITH_TENSOR_MEMORY }),
    LATER_BLACKWELL.sm(110).runs_as(&rates::THOR).holds(THOR),
    CONSUMER_BLACKWELL.sm(120).runs_as(&rates::RTX_BLACKWELL).holds(Multiprocessor { barriers: Some(24), ..SMALL }),
    CONSUMER_BLACKWELL.sm(121).runs_as(&rates::RTX_BLACKWELL).holds(Multiprocessor { barriers: Some(24), ..SMALL }),
];

/// For a number that `CHIPS` lacks. Every chip since Volta has kept the layout of the control codes.
static UNLISTED: NvidiaChip = NvidiaChip {
    design: None,
    constants: None,
    ..BLACKWELL
};

/// For a listing that names no chip.
const UNNAMED: NvidiaChip = NvidiaChip {
    sm: None,
    generation: None,
    features: Features::HIDDEN_DESCRIPTOR,
    constants: None,
    design: Some(Design::AnySinceVolta),
    multiprocessor: None,
    rates: None,
};
static UNNAMED_FERMI: NvidiaChip = UNNAMED.like(FERMI);
static UNNAMED_KEPLER: NvidiaChip = UNNAMED.like(KEPLER);
static UNNAMED_MAXWELL: NvidiaChip = UNNAMED.like(MAXWELL);
/// Addresses and opcodes do not tell the generations from Volta on apart.
static UNNAMED_SINCE_VOLTA: NvidiaChip = NvidiaChip {
    generation: Some(Generation::Volta),
    ..UNNAMED
};

/// The row for each SM number. The analyses ask for a chip's row at nearly every operand.
static BY_NUMBER: [&NvidiaChip; 128] = {
    let mut rows = [&UNLISTED; 128];
    let mut at = 0;
    while at < CHIPS.len() {
        if let Some(sm) = CHIPS[at].sm {
            rows[sm as usize] = &CHIPS[at];
        }
        at += 1;
    }
    rows
};

impl NvidiaChip {
    const fn sm(mut self, number: u16) -> NvidiaChip {
        self.sm = Some(number);
        self
    }

    const fn with(mut self, features: Features) -> NvidiaChip {
        self.features = self.features.union(features);
        self
    }

    const fn runs_as(mut self, rates: &'static Rates) -> NvidiaChip {
        self.rates = Some(rates);
        self
    }

    const fn holds(mut self, multiprocessor: Multiprocessor) -> NvidiaChip {
        self.multiprocessor = Some(multiprocessor);
        self
    }

    /// With the generation and the latencies of a family.
    const fn like(mut self, family: NvidiaChip) -> NvidiaChip {
        self.generation = family.generation;
        self.design = family.design;
        self
    }

    pub fn has(&self, feature: Features) -> bool {
        self.features.contains(feature)
    }
}

impl Target {
    /// The chip's row, or one with cautious figures where the chip is not known or not NVIDIA's.
    pub fn chip(self) -> &'static NvidiaChip {
        match self {
            Target::Sm(number, _) => BY_NUMBER.get(usize::from(number)).unwrap_or(&&UNLISTED),
            Target::Unnamed(Some(Generation::Fermi)) => &UNNAMED_FERMI,
            Target::Unnamed(Some(Generation::Kepler)) => &UNNAMED_KEPLER,
            Target::Unnamed(Some(Generation::Maxwell)) => &UNNAMED_MAXWELL,
            Target::Unnamed(Some(_)) => &UNNAMED_SINCE_VOLTA,
            Target::Unnamed(None) | Target::Gfx(_) | Target::GfxGeneric(_) => &UNNAMED,
        }
    }

    /// False for an NVIDIA chip whose number the tables lack. Nothing is known of its timing.
    pub fn is_listed(self) -> bool {
        self.chip().design.is_some()
    }

    pub fn generation(self) -> Option<Generation> {
        self.chip().generation
    }

    /// Whether instructions are known to be 64 bits long, with control flow on a stack.
    pub fn is_before_volta(self) -> bool {
        matches!(
            self.generation(),
            Some(Generation::Fermi | Generation::Kepler | Generation::Maxwell)
        )
    }

    /// Shared memory that the system takes from each block.
    pub fn reserved_shared_bytes(self) -> u32 {
        if self.chip().has(Features::RESERVED_SHARED) {
            1024
        } else {
            0
        }
    }
}
