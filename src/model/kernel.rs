//! A kernel with its subroutines, and what the compiler recorded about it.

use std::collections::{BTreeMap, BTreeSet};

use index_vec::IndexVec;

use super::ids::{IdRange, InstId};
use super::inst::Inst;
use super::resources::Resources;
use super::source::{Ptx, SourceChain, SourceLine};
use super::target::Target;

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    pub target: Target,
    pub extent: Extent,
    /// Addresses are positions in the listing, since it shows none and they cannot be rebuilt.
    pub addrs_are_indices: bool,
    pub insts: IndexVec<InstId, Inst>,
    /// Names that the listing gives to instructions: branch labels and subroutines.
    pub labels: BTreeMap<InstId, String>,
    /// The first of the filler instructions that follow the code.
    pub padding_from: InstId,
    pub resources: Resources,
    /// The distinct inline chains. `Inst::source` is a position in this list.
    pub sources: Vec<SourceChain>,
    pub ptx: Option<Ptx>,
    pub caveats: BTreeSet<Caveat>,
}

/// A fact that the input does not give, and what the analysis does for lack of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caveat {
    Undecoded,
    Fragment,
    Gap,
    SkippedAddresses,
    HiddenTable,
    TangledStack,
    TooMuchInFlight,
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
}

impl Caveat {
    pub fn text(self) -> &'static str {
        match self {
            Caveat::Undecoded => {
                "Some words could not be decoded, so their registers and branches are left out. nvdisasm may read \
                 them: install it with `pip install nvidia-cuda-nvdisasm`, and do not pass --decoder built-in."
            }
            Caveat::Fragment => "This is part of a kernel; nothing counts as live past its end.",
            Caveat::Gap => {
                "Addresses are left out of the listing, and nothing is followed across them."
            }
            Caveat::SkippedAddresses => {
                "Some addresses are missing, and the code is read as running on. Put a line of ... where rows were cut out."
            }
            Caveat::HiddenTable => {
                "The listing hides a jump table, so its targets are a superset. The cubin has the exact ones."
            }
            Caveat::TangledStack => {
                "The reconvergence stack has too many states to follow, so some targets are a superset."
            }
            Caveat::TooMuchInFlight => {
                "Too many operations are in flight to follow them all, so a missing wait may go unreported."
            }
            Caveat::InferredDescriptor => {
                "With no encodings, the descriptor that global accesses read is inferred from its load."
            }
            Caveat::AbiCall => {
                "Code that is not in view is taken to follow the ABI, and to read every argument register \
                 that holds a value."
            }
            Caveat::IndexedRegisters => {
                "An indexed register is taken to be any of the 32 from the one that is named."
            }
            Caveat::IndirectCall => {
                "A call through a register is taken to reach any subroutine whose address the kernel works out."
            }
            Caveat::UnknownBank => {
                "In places the code does not tell which bank s_set_vgpr_msb has picked, so there the VGPRs are \
                 taken as the listing names them."
            }
            Caveat::UnplacedBranch => {
                "A branch gives its target as a distance, and the listing has no addresses, so it is not followed."
            }
            Caveat::UndecodedByLlvm => {
                "llvm-objdump could not decode some words, so nothing is followed across them, and only waits \
                 are checked. A newer LLVM may read them."
            }
            Caveat::NoEncodings => {
                "The listing has no encodings, so stalls and barriers are unknown. Dump it with -hex."
            }
            Caveat::NoArchitecture => "The listing names no architecture; pass --arch to name it.",
            Caveat::UnlistedChip => {
                "This chip is not in the tables, so waits, stalls, swaps and register banks are not judged."
            }
        }
    }
}

/// How much of a kernel the input holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// Part of a kernel: control may enter at any label, and leave at the end.
    Fragment,
}

impl Kernel {
    /// Every instruction, the padding too.
    pub fn inst_ids(&self) -> IdRange<InstId> {
        IdRange::up_to(self.insts.len_idx())
    }

    /// The instructions before the padding.
    pub fn code(&self) -> IdRange<InstId> {
        IdRange::up_to(self.padding_from)
    }

    pub fn insts_in(&self, range: IdRange<InstId>) -> &[Inst] {
        range.slice(&self.insts)
    }

    /// The chip that a profile says it ran on, or else its own target.
    pub fn running_chip(&self) -> Target {
        match self.resources.gpu {
            Some(gpu) => Target::Sm(gpu.sm, None),
            None => self.target,
        }
    }

    pub fn has_control_codes(&self) -> bool {
        !self.target.is_amd() && !self.caveats.contains(&Caveat::NoEncodings)
    }

    /// The instruction at `addr`, or the next one where that address holds none.
    pub fn at_or_after(&self, addr: u32) -> Option<InstId> {
        let at = self.insts.raw.partition_point(|inst| inst.addr < addr);
        if at == self.insts.len() {
            return None;
        }
        Some(InstId::new(at))
    }

    /// The inline chain, innermost first.
    pub fn source_of(&self, at: InstId) -> &[SourceLine] {
        match self.insts[at].source {
            Some(chain) => &self.sources[chain as usize],
            None => &[],
        }
    }

    /// Hex digits that the largest address needs.
    pub fn addr_width(&self) -> usize {
        const MIN_DIGITS: usize = 4;
        const BITS_PER_DIGIT: u32 = 4;
        let Some(last) = self.insts.last() else {
            return MIN_DIGITS;
        };
        let bits = u32::BITS - last.addr.leading_zeros();
        let digits = bits.div_ceil(BITS_PER_DIGIT) as usize;
        digits.max(MIN_DIGITS)
    }

    /// `00e0`
    pub fn addr_text(&self, at: InstId) -> String {
        let addr = self.insts[at].addr;
        let width = self.addr_width();
        format!("{addr:0width$x}")
    }

    /// `LDG at 00e0`
    pub fn mention(&self, at: InstId) -> String {
        format!("{} at {}", self.insts[at].name(), self.addr_text(at))
    }
}
