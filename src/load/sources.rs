//! Numbers the distinct inline chains of a kernel.

use rustc_hash::FxHashMap;

use crate::model::SourceChain;

#[derive(Default)]
pub struct Sources {
    numbers: FxHashMap<SourceChain, u32>,
}

impl Sources {
    /// `None` for an empty chain.
    pub fn intern(&mut self, chain: SourceChain) -> Option<u32> {
        let next = self.numbers.len() as u32;
        (!chain.is_empty()).then(|| *self.numbers.entry(chain).or_insert(next))
    }

    pub fn into_chains(self) -> Vec<SourceChain> {
        let mut chains: Vec<_> = self.numbers.into_iter().collect();
        chains.sort_by_key(|&(_, number)| number);
        chains.into_iter().map(|(chain, _)| chain).collect()
    }
}
