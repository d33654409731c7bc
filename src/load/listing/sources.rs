//! Numbers the distinct inline chains of a kernel.

use rustc_hash::FxHashMap;

use crate::model::SourceChain;

#[derive(Default)]
pub struct Sources {
    numbers: FxHashMap<SourceChain, u32>,
}

impl Sources {
    /// The chain's number, which is new if the chain is. `None` for an empty chain.
    pub fn intern(&mut self, chain: SourceChain) -> Option<u32> {
        if chain.is_empty() {
            return None;
        }
        let next = self.numbers.len() as u32;
        Some(*self.numbers.entry(chain).or_insert(next))
    }

    /// The chains in the order of their numbers.
    pub fn into_chains(self) -> Vec<SourceChain> {
        let mut chains: Vec<_> = self.numbers.into_iter().collect();
        chains.sort_by_key(|&(_, number)| number);
        chains.into_iter().map(|(chain, _)| chain).collect()
    }
}
