//! The facts about a kernel's machine on which the meaning of its instructions depends.

use crate::isa::amdgcn::table::opcodes;
use crate::isa::listing::Listing;
use crate::machine::AmdFamily;
use crate::model::{Inst, Reg};

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub family: AmdFamily,
    /// 32 or 64 lanes.
    pub wave_size: u8,
}

impl Machine {
    /// What the listing does not state is inferred from its instructions.
    pub fn of(listing: &Listing, insts: &[Inst]) -> Machine {
        let stated_family = listing.target.amd_family();
        let family = stated_family.unwrap_or_else(|| family_by_opcodes(insts));
        let is_wave32 = match listing.resources.wave_size {
            Some(lanes) => lanes == 32,
            None => family.is_rdna() && !insts.iter().any(names_mask_of_64_lanes),
        };
        let wave_size = if is_wave32 { 32 } else { 64 };
        Machine { family, wave_size }
    }

    /// How many registers a mask of lanes takes.
    pub fn mask_width(self) -> u8 {
        self.wave_size / 32
    }
}

/// The latest family that any opcode tells of, and gfx9 where none does.
fn family_by_opcodes(insts: &[Inst]) -> AmdFamily {
    let telltales = insts
        .iter()
        .filter_map(|inst| opcodes::row_by_name(inst.opcode).telltale_of);
    telltales.max().unwrap_or(AmdFamily::Gfx9)
}

/// Code for 32 lanes names `vcc_lo` and `exec_lo` instead.
fn names_mask_of_64_lanes(inst: &Inst) -> bool {
    let mut ranges = inst.operands.iter().filter_map(|it| it.plain_range());
    ranges.any(|range| matches!(range, (Reg::VCC | Reg::EXEC, 2)))
}
