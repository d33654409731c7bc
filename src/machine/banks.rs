//! The banks of shared memory, and which lanes of an access are served together.
//!
//! AMD's groups of lanes were measured by nod-ai/amd-shark-ai, and for gfx950 also by HazyResearch/HipKittens.

use smallvec::SmallVec;

use super::amd::AmdFamily;
use crate::model::{AccessKind, Kernel, LaneSet, WARP_LANES};

pub const BANK_BYTES: u32 = 4;

/// Lanes 0-3 with 20-23, 4-7 with 16-19, 8-11 with 28-31, and 12-15 with 24-27.
const CROSSED_EIGHTS: [LaneSet; 4] = [0x00f0_000f, 0x000f_00f0, 0xf000_0f00, 0x0f00_f000];
/// The first and the last of those, and the middle two.
const CROSSED_SIXTEENS: [LaneSet; 2] = [0x0ff0_f00f, 0xf00f_0ff0];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Banks {
    /// From Volta on.
    Nvidia,
    Cdna3,
    Cdna4,
    /// In waves of 32, as are the next.
    Rdna3,
    Rdna4,
}

/// How an access is served. Only lanes of one phase can conflict.
pub struct Phases {
    pub banks: u32,
    pub lanes: SmallVec<[LaneSet; 8]>,
}

impl Banks {
    /// `None` for the chips of AMD's, and the sizes of waves, for which no measurement is public.
    pub fn of(kernel: &Kernel) -> Option<Banks> {
        if !kernel.target.is_amd() {
            return Some(Banks::Nvidia);
        }
        let chip = kernel.target.amd_chip()?;
        match (chip.version, chip.family, kernel.resources.wave_size?) {
            (0x940..=0x942, _, 64) => Some(Banks::Cdna3),
            (0x950, _, 64) => Some(Banks::Cdna4),
            (_, AmdFamily::Gfx10 | AmdFamily::Gfx11, 32) => Some(Banks::Rdna3),
            (_, AmdFamily::Gfx12, 32) => Some(Banks::Rdna4),
            _ => None,
        }
    }

    /// The lanes of a warp or a wave.
    pub fn lanes(self) -> usize {
        match self {
            Banks::Cdna3 | Banks::Cdna4 => 2 * WARP_LANES,
            _ => WARP_LANES,
        }
    }

    pub fn count(self) -> u32 {
        if self == Banks::Cdna4 { 64 } else { 32 }
    }

    /// `bytes` are those of one lane.
    pub fn phases(self, kind: AccessKind, bytes: u32) -> Phases {
        let is_load = kind == AccessKind::Load;
        let banks = if is_load && bytes != 12 {
            self.count()
        } else {
            32
        };
        let crossed: &[LaneSet] = match (self, bytes) {
            (Banks::Cdna4, 16) if is_load => &CROSSED_SIXTEENS,
            (Banks::Cdna3 | Banks::Cdna4 | Banks::Rdna3, 12 | 16) if is_load => &CROSSED_EIGHTS,
            _ => {
                let size = banks * BANK_BYTES / bytes.max(BANK_BYTES).next_power_of_two();
                return self.in_order(banks, size as usize);
            }
        };
        let halves = (0..self.lanes()).step_by(WARP_LANES);
        let lanes = halves.flat_map(|first| crossed.iter().map(move |group| group << first));
        Phases {
            banks,
            lanes: lanes.collect(),
        }
    }

    /// Phases of so many neighbouring lanes.
    pub(super) fn in_order(self, banks: u32, size: usize) -> Phases {
        let group = !LaneSet::MAX.unbounded_shl(size as u32);
        let firsts = (0..self.lanes()).step_by(size);
        Phases {
            banks,
            lanes: firsts.map(|first| group << first).collect(),
        }
    }

    /// False where the phases are taken from a measurement of another width, direction or chip.
    pub fn is_measured(self, kernel: &Kernel, kind: AccessKind, bytes: u32) -> bool {
        match (self, kind, bytes) {
            (Banks::Nvidia, ..) => true,
            _ if kernel.target.amd_family() == Some(AmdFamily::Gfx10) => false,
            (_, AccessKind::Load, 4 | 8 | 16) => true,
            (Banks::Cdna3, AccessKind::Store, 16) => true,
            (Banks::Cdna4, AccessKind::Store, 8) | (Banks::Cdna4, AccessKind::Load, 12) => true,
            _ => false,
        }
    }
}
