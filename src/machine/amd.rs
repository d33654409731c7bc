//! AMD's chips, with the limits that LLVM's AMDGPU back end has for them.

pub mod occupancy;

use crate::model::Target;

/// Chips that share an instruction set, the earliest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AmdFamily {
    /// GCN 3 and 4. Earlier chips are read as these.
    Gfx8,
    /// GCN 5 and CDNA.
    Gfx9,
    /// RDNA 1 and 2.
    Gfx10,
    /// RDNA 3.
    Gfx11,
    /// RDNA 4.
    Gfx12,
    /// gfx1250 and gfx1251, which are built for compute.
    Gfx12_5,
}

impl AmdFamily {
    /// RDNA runs waves of 32 lanes as well as of 64, never runs out of scalar registers, and counts
    /// stores apart from loads.
    pub fn is_rdna(self) -> bool {
        self >= AmdFamily::Gfx10
    }

    /// Every access to LDS is checked against a size in M0.
    pub fn bounds_lds_by_m0(self) -> bool {
        self == AmdFamily::Gfx8
    }

    /// Loads, samples, LDS and scalar memory have a counter each, in place of vmcnt and lgkmcnt.
    pub fn has_split_counters(self) -> bool {
        self >= AmdFamily::Gfx12
    }

    /// A wave of 32 lanes can issue two vector operations as one instruction.
    pub fn has_vopd(self) -> bool {
        self >= AmdFamily::Gfx11
    }

    /// It also has a longer VOPD encoding, and both halves may read the same register.
    pub fn has_vopd3(self) -> bool {
        self == AmdFamily::Gfx12_5
    }

    /// Two moves in one VOPD instruction may read the same bank of registers.
    pub fn vopd_moves_share_banks(self) -> bool {
        self >= AmdFamily::Gfx12
    }

    /// A wave has up to 1,024 VGPRs, of which `s_set_vgpr_msb` picks 256 for each operand.
    pub fn has_register_banks(self) -> bool {
        self == AmdFamily::Gfx12_5
    }

    /// AMD's names start with the family: all but the last two digits of gfx1170 say gfx11.
    fn named_by(version: u16) -> AmdFamily {
        match version >> 8 {
            0x6..=0x8 => AmdFamily::Gfx8,
            0x9 => AmdFamily::Gfx9,
            0x10 => AmdFamily::Gfx10,
            0x11 => AmdFamily::Gfx11,
            0x12 if version >= 0x1250 => AmdFamily::Gfx12_5,
            // A family that is not known yet is read as the latest RDNA.
            _ => AmdFamily::Gfx12,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct AmdChip {
    /// 0x90a for gfx90a.
    pub version: u16,
    pub family: AmdFamily,
    /// VGPRs and accumulators come out of one file.
    pub unified_accumulators: bool,
    /// Vector registers in one lane of a SIMD. On RDNA, this and the granule are for waves of 32.
    pub(super) vector_file: u32,
    /// A wave's registers are rounded up to a multiple of this.
    pub(super) granule: u32,
    /// On one SIMD.
    pub(super) max_waves: u32,
    /// Of a compute unit or, on RDNA, a workgroup processor.
    pub(super) lds_kib: u32,
    /// A workgroup's LDS is rounded up to a multiple of this many bytes.
    pub(super) lds_granule: u32,
}

const GCN_3: AmdChip = AmdChip {
    version: 0,
    family: AmdFamily::Gfx8,
    unified_accumulators: false,
    vector_file: 256,
    granule: 4,
    max_waves: 10,
    lds_kib: 64,
    lds_granule: 512,
};
const GCN_5: AmdChip = AmdChip {
    family: AmdFamily::Gfx9,
    ..GCN_3
};
const CDNA_2: AmdChip = AmdChip {
    unified_accumulators: true,
    vector_file: 512,
    granule: 8,
    max_waves: 8,
    ..GCN_5
};
const CDNA_4: AmdChip = AmdChip {
    lds_kib: 160,
    lds_granule: 1280,
    ..CDNA_2
};
const RDNA_1: AmdChip = AmdChip {
    family: AmdFamily::Gfx10,
    vector_file: 1024,
    granule: 8,
    max_waves: 20,
    lds_kib: 128,
    ..GCN_5
};
const RDNA_2: AmdChip = AmdChip {
    granule: 16,
    max_waves: 16,
    lds_granule: 1024,
    ..RDNA_1
};
const RDNA_3: AmdChip = AmdChip {
    family: AmdFamily::Gfx11,
    ..RDNA_2
};
/// The larger chips from RDNA 3 on have half as many registers again.
const RDNA_3_LARGE: AmdChip = AmdChip {
    vector_file: 1536,
    granule: 24,
    ..RDNA_3
};
const RDNA_4: AmdChip = AmdChip {
    family: AmdFamily::Gfx12,
    ..RDNA_3_LARGE
};
const GFX_12_5: AmdChip = AmdChip {
    family: AmdFamily::Gfx12_5,
    lds_kib: 320,
    lds_granule: 2048,
    ..RDNA_3
};

#[rustfmt::skip]
static CHIPS: &[AmdChip] = &[
    GCN_3.gfx(0x801), GCN_3.gfx(0x802), GCN_3.gfx(0x803), GCN_3.gfx(0x805), GCN_3.gfx(0x810),
    GCN_5.gfx(0x900), GCN_5.gfx(0x902), GCN_5.gfx(0x904), GCN_5.gfx(0x906), GCN_5.gfx(0x908), GCN_5.gfx(0x909), GCN_5.gfx(0x90c),
    CDNA_2.gfx(0x90a), CDNA_2.gfx(0x940), CDNA_2.gfx(0x941), CDNA_2.gfx(0x942),
    CDNA_4.gfx(0x950),
    RDNA_1.gfx(0x1010), RDNA_1.gfx(0x1011), RDNA_1.gfx(0x1012), RDNA_1.gfx(0x1013),
    RDNA_2.gfx(0x1030), RDNA_2.gfx(0x1031), RDNA_2.gfx(0x1032), RDNA_2.gfx(0x1033),
    RDNA_2.gfx(0x1034), RDNA_2.gfx(0x1035), RDNA_2.gfx(0x1036),
    RDNA_3.gfx(0x1102), RDNA_3.gfx(0x1103), RDNA_3.gfx(0x1150), RDNA_3.gfx(0x1152), RDNA_3.gfx(0x1153),
    RDNA_3.gfx(0x1170), RDNA_3.gfx(0x1171), RDNA_3.gfx(0x1172),
    RDNA_3_LARGE.gfx(0x1100), RDNA_3_LARGE.gfx(0x1101), RDNA_3_LARGE.gfx(0x1151),
    RDNA_4.gfx(0x1200), RDNA_4.gfx(0x1201),
    GFX_12_5.gfx(0x1250), GFX_12_5.gfx(0x1251),
];

impl AmdChip {
    const fn gfx(mut self, version: u16) -> AmdChip {
        self.version = version;
        self
    }
}

impl Target {
    /// `None` for a chip that is not named, not listed, or not AMD's.
    pub fn amd_chip(self) -> Option<&'static AmdChip> {
        let version = self.gfx()?;
        CHIPS.iter().find(|chip| chip.version == version)
    }

    /// `None` for a chip that is not named, or not AMD's. One that is not listed goes by its name.
    pub fn amd_family(self) -> Option<AmdFamily> {
        match self.amd_chip() {
            Some(chip) => Some(chip.family),
            None => Some(AmdFamily::named_by(self.gfx()?)),
        }
    }

    /// The step in which a kernel descriptor counts vector registers.
    pub fn descriptor_granule(self, wave_size: u32) -> u32 {
        match self.amd_family() {
            Some(AmdFamily::Gfx12_5) => 16,
            Some(family) if family.is_rdna() && wave_size == 32 => 8,
            _ if self.has_unified_accumulators() => 8,
            _ => 4,
        }
    }

    pub fn has_unified_accumulators(self) -> bool {
        self.amd_chip()
            .is_some_and(|chip| chip.unified_accumulators)
    }
}
