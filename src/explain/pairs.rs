//! Which swaps are worth the most.

use std::cmp::Reverse;

use strum::VariantArray;

use super::profile::hot::Measured;
use crate::analysis::Analysis;
use crate::analysis::schedule::swaps::pairs::{Pair, Swap};
use crate::model::InstId;

/// Which pairs are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, VariantArray)]
pub enum PairFilter {
    #[default]
    All,
    Safe,
    /// Those that save stall cycles, or could be dual-issued.
    Saving,
}

impl PairFilter {
    /// The pair that starts at an instruction, if it passes.
    pub fn pair_at(self, analysis: &Analysis, first: InstId) -> Option<&Pair> {
        let pair = analysis.pair_at(first)?;
        let passes = match self {
            PairFilter::All => true,
            PairFilter::Safe => pair.swap == Swap::Safe,
            PairFilter::Saving => pair.saves() || pair.could_be_dual(analysis),
        };
        passes.then_some(pair)
    }

    pub fn words(self) -> &'static str {
        match self {
            PairFilter::All => "independent pairs",
            PairFilter::Safe => "pairs that are safe to swap",
            PairFilter::Saving => "pairs that would save cycles",
        }
    }
}

/// The pairs that have a saving or could be dual-issued: those of the main loop first or, with a profile, by the cycles that each would have saved in it.
pub fn ranked(analysis: &Analysis, measured: Option<&Measured>) -> Vec<Pair> {
    let mut pairs = analysis.pairs().to_vec();
    pairs.retain(|pair| pair.saves() || pair.could_be_dual(analysis));
    pairs.sort_by_key(|pair| Reverse((pair.saving, analysis.loop_depth(pair.first))));
    if let Some(main_loop) = analysis.structure.main_loop {
        let is_in_main_loop = |at| {
            analysis
                .loops
                .contains(main_loop, analysis.cfg.block_of(at))
        };
        pairs.sort_by_cached_key(|pair| !is_in_main_loop(pair.first));
    }
    if let Some(measured) = measured {
        pairs.sort_by_key(|pair| {
            let heat = measured.profile.at(pair.first);
            let times = heat.executed.unwrap_or(heat.weight());
            Reverse(times.saturating_mul(pair.saving.unwrap_or(0).into()))
        });
    }
    pairs
}
