//! What a loader hands over to be decoded.

use std::collections::{BTreeMap, BTreeSet};

use index_vec::IndexVec;

use crate::model::{
    Caveat, Control, Encoding, Extent, Inst, InstId, Kernel, Resources, SourceChain, Target,
};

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
    pub labels: Vec<(usize, &'a str)>,
    /// The 64-bit words of the code that are known, by ascending address.
    pub words: Vec<(u32, u64)>,
    pub resources: Resources,
    pub sources: Vec<SourceChain>,
    pub caveats: BTreeSet<Caveat>,
}

#[derive(Clone, Debug, Default)]
pub struct Line<'a> {
    pub addr: u32,
    /// Empty for a word that nothing could decode.
    pub text: &'a str,
    /// What nvdisasm appends between `(*"` and `"*)`.
    pub annotation: &'a str,
    /// The words that llvm-objdump prints beside it. NVIDIA's are in `Listing::words`.
    pub encoding: Encoding,
    /// Control codes that the dialect spells out.
    pub control: Option<Control>,
    /// Index into `Listing::sources`.
    pub source: Option<u32>,
    pub spill_mark: bool,
    /// A line such as `...` stands before it.
    pub follows_ellipsis: bool,
}

impl<'a> Listing<'a> {
    pub fn new(name: &'a str, target: Target, resources: Resources) -> Listing<'a> {
        Listing {
            name,
            target,
            starts_at_entry: false,
            addrs_are_indices: false,
            lines: Vec::new(),
            labels: Vec::new(),
            words: Vec::new(),
            resources,
            sources: Vec::new(),
            caveats: BTreeSet::new(),
        }
    }

    /// The 64-bit word at an address, where the listing shows it.
    pub fn word(&self, addr: u32) -> Option<u64> {
        let &(first_addr, _) = self.words.first()?;
        // Words are nearly always contiguous, which spares the search.
        let expected = addr.checked_sub(first_addr)? as usize / 8;
        if let Some(&(found_addr, word)) = self.words.get(expected)
            && found_addr == addr
        {
            return Some(word);
        }
        let position = self
            .words
            .binary_search_by_key(&addr, |&(word_addr, _)| word_addr)
            .ok()?;
        let (_, word) = self.words[position];
        Some(word)
    }

    /// Takes the instructions that were made of the lines.
    pub(super) fn into_kernel(
        mut self,
        insts: IndexVec<InstId, Inst>,
        padding_from: InstId,
    ) -> Kernel {
        let has_padding = padding_from < insts.len_idx();
        let has_end = has_padding || insts.last().is_some_and(|last| !last.flow.falls_through());
        let mut extent = Extent::Whole;
        if !self.starts_at_entry || !has_end || self.caveats.contains(&Caveat::Gap) {
            extent = Extent::Fragment;
            self.caveats.insert(Caveat::Fragment);
        }
        let mut labels = BTreeMap::new();
        for &(position, name) in &self.labels {
            // Where an instruction has several labels, the first is the subroutine's name.
            if position < insts.len() {
                labels
                    .entry(InstId::new(position))
                    .or_insert_with(|| name.into());
            }
        }
        Kernel {
            name: self.name.into(),
            target: self.target,
            extent,
            addrs_are_indices: self.addrs_are_indices,
            insts,
            labels,
            padding_from,
            resources: self.resources,
            sources: self.sources,
            ptx: None,
            ttgir: None,
            caveats: self.caveats,
        }
    }
}
