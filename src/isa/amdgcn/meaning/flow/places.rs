//! Finds the position of the instruction that an address or a label stands for.

use rustc_hash::FxHashMap;

use crate::isa::listing::Listing;
use crate::model::Inst;

/// The size of a branch and of `s_getpc`. Both count from the instruction after them.
pub const WORD_BYTES: i64 = 4;

pub struct Places<'a> {
    listing: &'a Listing<'a>,
    labels: FxHashMap<&'a str, usize>,
}

impl<'a> Places<'a> {
    pub fn of(listing: &'a Listing<'a>) -> Places<'a> {
        let mut labels = FxHashMap::default();
        for &(position, name) in &listing.labels {
            if position < listing.lines.len() {
                labels.insert(name, position);
            }
        }
        Places { listing, labels }
    }

    pub fn label(&self, name: &str) -> Option<usize> {
        self.labels.get(name).copied()
    }

    /// The instruction that lies this many bytes after the end of another.
    pub fn relative_to(&self, inst: &Inst, bytes: i64) -> Option<usize> {
        if self.listing.addrs_are_indices {
            return None;
        }
        let words = inst.encoding.0.len().max(1) as i64;
        let addr = (i64::from(inst.addr) + WORD_BYTES * words).checked_add(bytes)?;
        let lines = &self.listing.lines;
        lines.binary_search_by_key(&addr, |it| it.addr.into()).ok()
    }

    /// Takes a branch that stands at position `at`.
    pub fn branch_target(&self, branch: &Inst, at: usize) -> Option<usize> {
        // The low half of the word is a signed count of words, which llvm-objdump prints as unsigned.
        let by_count = |words: i16| self.relative_to(branch, WORD_BYTES * i64::from(words));
        let target = branch.operands.last()?;
        if let Some(words) = target.integer() {
            return by_count(words as i16);
        }
        let label = target.word()?;
        // Of several labels at one address, llvm-objdump prints only one.
        self.label(label)
            .or_else(|| self.numbered_label(label, at))
            .or_else(|| by_count(*branch.encoding.0.first()? as i16))
    }

    /// `1b` and `1f` are the nearest label `1` before and after the branch.
    fn numbered_label(&self, reference: &str, branch: usize) -> Option<usize> {
        let number = reference.strip_suffix(['b', 'f'])?;
        let labels = self.listing.labels.iter();
        let mut positions = labels
            .filter(|(_, name)| *name == number)
            .map(|&(position, _)| position);
        if reference.ends_with('b') {
            positions.rfind(|&position| position <= branch)
        } else {
            positions.find(|&position| position > branch && position < self.listing.lines.len())
        }
    }
}
