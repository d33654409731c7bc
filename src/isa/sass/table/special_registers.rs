//! The names of the special registers that compute kernels read.

use super::chips::{Chips, SINCE_BLACKWELL, SINCE_HOPPER};

/// The performance counters, each as a low and a high half.
#[rustfmt::skip]
const COUNTERS: [&str; 16] = [
    "SR_PM0", "SR_PM_HI0", "SR_PM1", "SR_PM_HI1", "SR_PM2", "SR_PM_HI2", "SR_PM3", "SR_PM_HI3",
    "SR_PM4", "SR_PM_HI4", "SR_PM5", "SR_PM_HI5", "SR_PM6", "SR_PM_HI6", "SR_PM7", "SR_PM_HI7",
];

pub fn name(number: u8, chip: Chips) -> Option<&'static str> {
    Some(match number {
        0x00 => "SR_LANEID",
        0x02 => "SR_VIRTCFG",
        0x03 => "SR_VIRTID",
        0x20 => "SR_TID",
        0x21 => "SR_TID.X",
        0x22 => "SR_TID.Y",
        0x23 => "SR_TID.Z",
        0x25 => "SR_CTAID.X",
        0x26 => "SR_CTAID.Y",
        0x27 => "SR_CTAID.Z",
        0x28 => "SR_NTID",
        0x2a => "SR_NLATC",
        0x2c => "SR_SM_SPA_VERSION",
        0x2e => "SR_LWINHI",
        0x2f => "SR_SWINHI",
        0x30 => "SR_SWINLO",
        0x31 => "SR_SWINSZ",
        0x32 => "SR_SMEMSZ",
        0x33 => "SR_SMEMBANKS",
        0x34 => "SR_LWINLO",
        0x35 => "SR_LWINSZ",
        0x36 => "SR_LMEMLOSZ",
        0x37 => "SR_LMEMHIOFF",
        0x38 => "SR_EQMASK",
        0x39 => "SR_LTMASK",
        0x3a => "SR_LEMASK",
        0x3b => "SR_GTMASK",
        0x3c => "SR_GEMASK",
        0x3d => "SR_REGALLOC",
        0x3e => "SR_BARRIERALLOC",
        0x43 => "SR_VIRTUALSMID",
        0x44 => "SR_VIRTUALENGINEID",
        0x50 => "SR_CLOCKLO",
        0x51 => "SR_CLOCKHI",
        0x52 => "SR_GLOBALTIMERLO",
        0x53 => "SR_GLOBALTIMERHI",
        0x64..0x74 => COUNTERS[usize::from(number - 0x64)],
        0x88 if SINCE_HOPPER.contains(chip) => "SR_CgaCtaId",
        0x89 if SINCE_HOPPER.contains(chip) => "SR_GpcLocalCgaId",
        0x8a if SINCE_BLACKWELL.contains(chip) => "SR_CgaSize",
        0x8b if SINCE_HOPPER.contains(chip) => "SR_CTARegPoolSz",
        0x8d if SINCE_BLACKWELL.contains(chip) => "SR_TMemSz",
        0xff => "SRZ",
        _ => return None,
    })
}
