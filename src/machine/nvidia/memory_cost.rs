//! What one warp's access costs, from Volta on: sectors of global memory, and wavefronts of shared memory.

use smallvec::SmallVec;

use crate::model::{AccessKind, WARP_LANES};

pub const SECTOR_BYTES: u32 = 32;
pub const BANKS: u32 = 32;
pub const BANK_BYTES: u32 = 4;
/// What the banks deliver at once.
const WAVEFRONT_BYTES: u32 = BANKS * BANK_BYTES;
const CACHE_LINE_BYTES: u32 = 128;
const MATRIX_ROWS: u32 = 8;

/// One execution of an access by one warp.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub kind: AccessKind,
    pub bytes: u32,
    /// A bit for each lane that takes part.
    pub active: u32,
    pub addresses: [u32; WARP_LANES],
    /// For the shared side of a copy, the global addresses, where they are known.
    pub sources: Option<Box<[u32; WARP_LANES]>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub actual: u32,
    /// With the best addresses for the same lanes.
    pub ideal: u32,
}

impl Request {
    pub fn is_active(&self, lane: usize) -> bool {
        let names_a_row = match self.kind {
            AccessKind::Matrices(count) => (lane as u32) < count * MATRIX_ROWS,
            _ => true,
        };
        names_a_row && self.active >> lane & 1 == 1
    }

    pub fn active_lanes(&self) -> impl Iterator<Item = usize> + Clone {
        (0..WARP_LANES).filter(|&lane| self.is_active(lane))
    }

    /// An access is aligned to its size, so each lane touches one sector.
    pub fn sectors(&self) -> Cost {
        let actual = distinct(self.active_lanes(), &self.addresses, SECTOR_BYTES).len() as u32;
        let packed = (self.active_lanes().count() as u32 * self.bytes).div_ceil(SECTOR_BYTES);
        Cost {
            actual,
            ideal: actual.min(packed),
        }
    }

    /// A wide access is served in phases, a part of the warp at a time. Only lanes of one phase conflict.
    pub fn lanes_per_phase(&self) -> usize {
        let lanes = (WAVEFRONT_BYTES / self.bytes.max(BANK_BYTES)) as usize;
        if lanes < WARP_LANES && self.kind == AccessKind::Load && self.lanes_pair_up() {
            2 * lanes
        } else {
            lanes
        }
    }

    /// Whether each lane reads what its neighbour does, or each what its neighbour but one does.
    fn lanes_pair_up(&self) -> bool {
        [1, 2].into_iter().any(|distance| {
            self.active_lanes().all(|lane| {
                let other = lane ^ distance;
                !self.is_active(other) || self.addresses[other] == self.addresses[lane]
            })
        })
    }

    /// The active lanes of each phase.
    pub fn phases(&self) -> impl Iterator<Item = impl Iterator<Item = usize>> {
        let size = self.lanes_per_phase();
        let firsts = (0..WARP_LANES).step_by(size);
        firsts.map(move |first| (first..first + size).filter(|&lane| self.is_active(lane)))
    }

    /// Each phase takes as many wavefronts as the busiest bank has different words to give.
    pub fn wavefronts(&self) -> Cost {
        let mut cost = Cost {
            actual: self.extra_source_lines(),
            ideal: 0,
        };
        for lanes in self.phases() {
            // The later words of a wide access conflict exactly as its first words do.
            let words = distinct(lanes, &self.addresses, BANK_BYTES);
            let mut words_by_bank = [0; BANKS as usize];
            for word in &words {
                words_by_bank[(word % BANKS) as usize] += 1;
            }
            cost.actual += words_by_bank.into_iter().max().unwrap_or(0);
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
            .map(|lanes| distinct(lanes, sources, CACHE_LINE_BYTES).len());
        lines.map(|count| count.saturating_sub(1) as u32).sum()
    }
}

/// The numbers of the sectors, words or lines that some lanes touch.
fn distinct(
    lanes: impl Iterator<Item = usize>,
    addresses: &[u32; WARP_LANES],
    unit_bytes: u32,
) -> SmallVec<[u32; WARP_LANES]> {
    let mut units: SmallVec<_> = lanes.map(|lane| addresses[lane] / unit_bytes).collect();
    units.sort_unstable();
    units.dedup();
    units
}
