//! What one warp's access costs: sectors of global memory from Volta on, and wavefronts of shared memory.

use super::banks::{BANK_BYTES, Banks, Phases};
use crate::model::{AccessKind, LaneNumbers, LaneSet, lanes_in};

pub const SECTOR_BYTES: u32 = 32;
const CACHE_LINE_BYTES: u32 = 128;
const MATRIX_ROWS: u32 = 8;

/// One execution of an access by one warp.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub kind: AccessKind,
    pub bytes: u32,
    pub banks: Banks,
    /// The lanes that take part.
    pub active: LaneSet,
    pub addresses: LaneNumbers,
    /// For the shared side of a copy, the global addresses, where they are known.
    pub sources: Option<Box<LaneNumbers>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub actual: u32,
    /// With the best addresses for the same lanes.
    pub ideal: u32,
}

impl Request {
    /// Those whose addresses count.
    fn addressing(&self) -> LaneSet {
        match self.kind {
            AccessKind::Matrices(count) => {
                self.active & !LaneSet::MAX.unbounded_shl(count * MATRIX_ROWS)
            }
            _ => self.active,
        }
    }

    pub fn is_of_all_lanes(&self) -> bool {
        self.active.count_ones() as usize == self.addresses.len()
    }

    pub fn active_lanes(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        lanes_in(self.addressing())
    }

    /// An access is aligned to its size, so each lane touches one sector.
    pub fn sectors(&self) -> Cost {
        let actual = distinct(self.addressing(), &self.addresses, SECTOR_BYTES).len() as u32;
        let packed = (self.addressing().count_ones() * self.bytes).div_ceil(SECTOR_BYTES);
        Cost {
            actual,
            ideal: actual.min(packed),
        }
    }

    /// Whether each lane reads what its neighbour does, or each what its neighbour but one does.
    fn lanes_pair_up(&self) -> bool {
        [1, 2].into_iter().any(|distance| {
            self.active_lanes().all(|lane| {
                let other = lane ^ distance;
                self.active >> other & 1 == 0 || self.addresses[other] == self.addresses[lane]
            })
        })
    }

    /// A wide access is served a part of the warp at a time. These have only the active lanes.
    pub fn phases(&self) -> Phases {
        let mut phases = self.banks.phases(self.kind, self.bytes);
        let may_pair = self.banks == Banks::Nvidia && self.kind == AccessKind::Load;
        if may_pair && phases.lanes.len() > 1 && self.lanes_pair_up() {
            let size = phases.lanes[0].count_ones() as usize;
            phases = self.banks.in_order(phases.banks, 2 * size);
        }
        let addressing = self.addressing();
        phases.lanes.iter_mut().for_each(|it| *it &= addressing);
        phases
    }

    /// Each phase takes as many wavefronts as the busiest bank has different words to give.
    pub fn wavefronts(&self) -> Cost {
        let mut cost = Cost {
            actual: self.extra_source_lines(),
            ideal: 0,
        };
        let phases = self.phases();
        for lanes in phases.lanes {
            // The later words of a wide access conflict exactly as its first words do.
            let words = distinct(lanes, &self.addresses, BANK_BYTES);
            let mut words_by_bank = [0_u8; 64];
            for word in &words {
                words_by_bank[(word & (phases.banks - 1)) as usize] += 1;
            }
            cost.actual += u32::from(words_by_bank.into_iter().max().unwrap_or(0));
            cost.ideal += u32::from(!words.is_empty());
        }
        cost
    }

    /// A copy writes what one cache line of its source holds at a time. So each line after a phase's
    /// first costs a wavefront, as the profiler's counters show.
    pub fn extra_source_lines(&self) -> u32 {
        let Some(sources) = &self.sources else {
            return 0;
        };
        let lines = self
            .phases()
            .lanes
            .into_iter()
            .map(|lanes| distinct(lanes, sources, CACHE_LINE_BYTES).len());
        lines.map(|count| count.saturating_sub(1) as u32).sum()
    }
}

/// The numbers of the sectors, words or lines that some lanes touch.
fn distinct(lanes: LaneSet, addresses: &[u32], unit_bytes: u32) -> LaneNumbers {
    let shift = unit_bytes.ilog2();
    let mut units: LaneNumbers = lanes_in(lanes).map(|it| addresses[it] >> shift).collect();
    units.sort_unstable();
    units.dedup();
    units
}
