//! A kernel with its subroutines, and what the compiler recorded about it.

use std::collections::{BTreeMap, BTreeSet};

use index_vec::IndexVec;

use super::access::Access;
use super::caveat::Caveat;
use super::ids::{IdRange, InstId};
use super::inst::Inst;
use super::reg_set::RegSet;
use super::resources::Resources;
use super::source::{Intermediate, SourceChain, SourceLine};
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
    pub ptx: Option<Intermediate>,
    /// Triton's GPU IR.
    pub ttgir: Option<Intermediate>,
    pub caveats: BTreeSet<Caveat>,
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

    /// The registers that these instructions write.
    pub fn defs_in(&self, range: IdRange<InstId>) -> RegSet {
        let writes = self.insts_in(range).iter().flat_map(Inst::writes);
        writes.flat_map(Access::regs).collect()
    }

    /// The chip that a profile says it ran on, or else its own target.
    pub fn running_chip(&self) -> Target {
        match self.resources.gpu {
            Some(gpu) => Target::Sm(gpu.sm, None),
            None => self.target,
        }
    }

    /// False where some words could not be decoded. No figure can then be worked out from the code.
    pub fn is_decoded(&self) -> bool {
        let undecoded = [Caveat::Undecoded, Caveat::UndecodedByLlvm];
        !undecoded.iter().any(|caveat| self.caveats.contains(caveat))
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
