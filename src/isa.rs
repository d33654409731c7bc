//! From instruction text and encodings to the model. Vendor differences end here and in `load`.

pub mod sass;

use crate::model::{Control, Inst, InstId, Kernel, RegSet, Resources, SourceChain, Target};

/// The registers in which functions get their arguments.
pub const ARGUMENTS: RegSet = sass::abi::PASSED;

/// One kernel as a loader found it, before any instruction is understood.
#[derive(Clone, Debug)]
pub struct Listing<'a> {
    pub name: &'a str,
    pub target: Target,
    /// A header or an address shows that the first line is the kernel's entry.
    pub starts_at_entry: bool,
    pub addrs_are_indices: bool,
    pub lines: Vec<Line<'a>>,
    /// Each label with the line that it stands before.
    pub labels: Vec<(InstId, &'a str)>,
    /// The 64-bit words of the code that are known, by ascending address.
    pub words: Vec<(u32, u64)>,
    pub resources: Resources,
    pub sources: Vec<SourceChain>,
}

#[derive(Clone, Debug, Default)]
pub struct Line<'a> {
    pub addr: u32,
    pub text: &'a str,
    /// What nvdisasm appends between `(*"` and `"*)`.
    pub annotation: &'a str,
    /// Control codes that the dialect spells out.
    pub control: Option<Control>,
    /// Index into `Listing::sources`.
    pub source: Option<u32>,
    pub spill_mark: bool,
}

impl Listing<'_> {
    pub fn word(&self, addr: u32) -> Option<u64> {
        // Words are nearly always contiguous, which spares the search.
        let guess = addr.checked_sub(self.words.first()?.0)? as usize / 8;
        let at = match self.words.get(guess) {
            Some(&(found, _)) if found == addr => guess,
            _ => self.words.binary_search_by_key(&addr, |&(at, _)| at).ok()?,
        };
        Some(self.words[at].1)
    }
}

pub fn decode(listing: Listing) -> Kernel {
    sass::decode(listing)
}

/// What an instruction does, and what its operands stand for, in plain words.
pub fn explain(kernel: &Kernel, at: InstId) -> Vec<String> {
    sass::explain(kernel, at)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackUse {
    /// A load or a store at a fixed place in the frame.
    Slot {
        offset: u32,
        bytes: u8,
    },
    /// A load or a store at a computed place.
    Indexed,
    AddressTaken(u32),
}

pub fn stack_use(kernel: &Kernel, at: InstId) -> Option<StackUse> {
    sass::frame::stack_use(&kernel.insts[at], kernel.target.stack_pointer()?)
}

/// The number of registers that an instruction leaves its warp with.
pub fn register_budget(inst: &Inst) -> Option<u32> {
    sass::frame::register_budget(inst)
}

/// What stays of an instruction when registers are renamed and code moves.
#[derive(Clone, Debug)]
pub struct Shape {
    pub text: String,
    /// Where the sources that can trade places are printed.
    pub commuting: Vec<u16>,
    /// A code address was left out.
    pub holds_place: bool,
}

pub fn shape(kernel: &Kernel, at: InstId) -> Shape {
    sass::shape::of(kernel, at)
}
