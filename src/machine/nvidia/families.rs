//! Which chips run code that was compiled for a whole family.

use std::ops::RangeInclusive;

use crate::model::Target;

/// The chips that take code with the suffix `f`, each that of itself and of those before it. ptxas
/// accepts just these pairs. sm_101 is a family of its own, which was renamed sm_110.
const NVIDIA_FAMILIES: [&[u16]; 2] = [&[100, 103, 107], &[120, 121]];

/// Each generic target by the chip that stands for it, and its members, from LLVM's AMDGPUUsage.
const AMD_FAMILIES: [(u16, &[RangeInclusive<u16>]); 9] = [
    (0x900, &[0x900..=0x906, 0x909..=0x909, 0x90c..=0x90c]),
    (0x942, &[0x942..=0x950]),
    (0x1010, &[0x1010..=0x1013]),
    (0x1030, &[0x1030..=0x1036]),
    (0x1103, &[0x1100..=0x1154]),
    (0x1170, &[0x1170..=0x1172]),
    (0x1200, &[0x1200..=0x1201]),
    (0x1250, &[0x1250..=0x1251]),
    (0x1310, &[0x1310..=0x1310]),
];

impl Target {
    /// Whether this code was compiled for a chip, with any suffix, or for a family that the chip is in.
    pub fn is_meant_for(self, chip: Target) -> bool {
        match (self, chip) {
            (Target::Sm(own, _), Target::Sm(wanted, _)) if own == wanted => true,
            (Target::Sm(own, Some('f')), Target::Sm(wanted, _)) => {
                let has_both = |family: &&[u16]| family.contains(&own) && family.contains(&wanted);
                own < wanted && NVIDIA_FAMILIES.iter().any(has_both)
            }
            (Target::GfxGeneric(own), Target::Gfx(Some(wanted))) => {
                let mut families = AMD_FAMILIES.iter().filter(|(generic, _)| *generic == own);
                families.any(|(_, members)| members.iter().any(|it| it.contains(&wanted)))
            }
            _ => self == chip,
        }
    }
}
