//! The wait states that gfx90a, gfx942 and gfx950 need between two instructions, since their hardware does not check.
//!
//! The figures are from section 4.5 and the matrix tables of AMD's CDNA manuals, and agree with LLVM 22. Four rules that
//! only LLVM has are left out, because AMD's own hand-written kernels do without: docs/amd.md lists them.

use super::cdna::{Cdna, Inputs, Mfma, is_transcendental, is_valu};
use crate::model::{Access, Effect, Inst, OperandId, Reg, RegFile, Role, SettingValue, Unit};

/// LLVM 22 counts no further, so its code has 19 states where gfx950's manual asks for 20.
pub const MOST_STATES: u32 = 19;
/// The most that any instruction but an MFMA asks for.
pub const MOST_STATES_AFTER_OTHERS: u32 = 5;

/// The states that an instruction puts between those around it.
pub fn given_by(inst: &Inst) -> u32 {
    let count = inst.operands.first().and_then(|it| it.integer());
    1 + count
        .filter(|_| inst.name() == "s_nop")
        .map_or(0, |it| it as u32 & 0xf)
}

pub struct Need {
    pub states: u32,
    /// The later instruction's access that needs them; `None` where it is for a hardware register.
    pub access: Option<Access>,
    /// Whether it waits for the result of an MFMA, which a nearer MFMA with that result makes needless.
    pub is_for_mfma_result: bool,
}

/// All that `later` needs after `earlier`.
pub fn needs(chip: Cdna, earlier: &Inst, later: &Inst) -> Vec<Need> {
    let mut needs = Vec::new();
    let mfma = Mfma::of(chip, earlier);
    for (_, ours, theirs) in earlier.hazards(later) {
        let (is_result, is_source) = (is_write(ours), !is_write(theirs));
        let states = match (mfma, is_result) {
            (Some(mfma), true) => after_mfma(chip, mfma, ours, later, theirs),
            (Some(mfma), false) => before_overwriting_addend(chip, mfma, ours, later),
            (None, true) if is_valu(earlier) => after_valu(chip, earlier, later, theirs),
            (None, true) => {
                u32::from(is_source && theirs.first == Reg::M0 && needs_settled_m0(later))
            }
            (None, false) => before_overwriting_data(chip, earlier, ours, later),
        };
        needs.extend((states > 0).then_some(Need {
            states: states.min(MOST_STATES),
            access: Some(*theirs),
            is_for_mfma_result: mfma.is_some() && is_result,
        }));
    }
    if earlier.name().starts_with("s_setreg")
        && is_one_of(later, &["s_getreg", "s_setreg"])
        && hardware_register(earlier).is_some_and(|it| hardware_register(later) == Some(it))
    {
        needs.push(Need {
            states: 2,
            access: None,
            is_for_mfma_result: false,
        });
    }
    needs
}

impl Mfma {
    /// Until any instruction can use its result.
    fn latency(self, chip: Cdna) -> u32 {
        match self.inputs {
            Inputs::Doubles if self.passes == 4 => 6,
            Inputs::Doubles if chip == Cdna::Four => 19,
            Inputs::Doubles => 11,
            Inputs::Floats => self.passes + 2,
            Inputs::Narrow => self.passes + 3 + u32::from(chip == Cdna::Four && self.passes > 2),
        }
    }
}

fn after_mfma(chip: Cdna, mfma: Mfma, result: &Access, later: &Inst, access: &Access) -> u32 {
    let is_large_double = mfma.inputs == Inputs::Doubles && mfma.passes > 4;
    match Mfma::of(chip, later) {
        Some(_) if is_write(access) => 0,
        Some(next) if is_addend(later, access) => before_addend(
            chip,
            mfma,
            next,
            (result.first, result.count) == (access.first, access.count),
        ),
        _ if is_write(access) && is_large_double => 11,
        None if !is_valu(later) && mfma.inputs == Inputs::Doubles && !is_write(access) => {
            if is_large_double {
                18
            } else {
                9
            }
        }
        _ => mfma.latency(chip),
    }
}

/// Before the next MFMA adds to the result, or to a part of it.
fn before_addend(chip: Cdna, mfma: Mfma, next: Mfma, is_whole: bool) -> u32 {
    let is_small_double = |it: Mfma| it.inputs == Inputs::Doubles && it.passes == 4;
    match (mfma.inputs, next.inputs) {
        _ if is_whole && is_small_double(mfma) && is_small_double(next) => 4,
        _ if is_whole => {
            if chip > Cdna::Two && mfma.passes == 2 {
                2
            } else {
                0
            }
        }
        (Inputs::Doubles | Inputs::Floats, Inputs::Narrow) => 0,
        (Inputs::Doubles, _) if is_small_double(mfma) => 4,
        (Inputs::Doubles, _) => {
            if chip == Cdna::Four {
                17
            } else {
                9
            }
        }
        (Inputs::Floats, _) => mfma.passes,
        (Inputs::Narrow, next) => match chip {
            Cdna::Two => mfma.passes + u32::from(next == Inputs::Doubles),
            Cdna::Three => mfma.passes + 1,
            Cdna::Four => mfma.passes + 1 + u32::from(next == Inputs::Narrow || mfma.passes > 2),
        },
    }
}

fn before_overwriting_addend(chip: Cdna, mfma: Mfma, source: &Access, later: &Inst) -> u32 {
    let is_read_late = mfma.inputs == Inputs::Narrow
        && source.operand == Some(OperandId::At(3))
        && source.count > 1;
    if is_read_late && Mfma::of(chip, later).is_none() {
        mfma.passes - 1
    } else {
        0
    }
}

fn after_valu(chip: Cdna, valu: &Inst, later: &Inst, access: &Access) -> u32 {
    let is_read = !is_write(access);
    let from_cdna3 = |states: u32| if chip > Cdna::Two { states } else { 0 };
    let is_mfma = later.unit == Unit::Tensor;
    let is_dpp = later.name().ends_with("_dpp");
    let moves_one_lane = is_one_of(later, &["v_readlane", "v_readfirstlane", "v_writelane"]);
    let permutes_lanes = later.name().starts_with("v_permlane");
    let is_operand = |position: u8| access.operand == Some(OperandId::At(position));
    if is_vector(access) {
        let adds_to_dot =
            later.name() == valu.name() && (!is_read || is_operand(3) || is_operand(0));
        let rules = [
            (
                valu.name().starts_with("v_dot") && !adds_to_dot && (is_read || !is_mfma),
                3,
            ),
            (
                is_read && (is_mfma || permutes_lanes || (is_dpp && is_operand(1))),
                2,
            ),
            (
                is_read && moves_one_lane && !later.name().starts_with("v_writelane"),
                from_cdna3(1),
            ),
            (
                is_read && is_transcendental(valu) && is_valu(later) && !is_transcendental(later),
                from_cdna3(1),
            ),
            (
                is_read && writes_part_of_word(valu) && is_valu(later),
                from_cdna3(1),
            ),
        ];
        return rules
            .iter()
            .filter(|it| it.0)
            .map(|it| it.1)
            .max()
            .unwrap_or(0);
    }
    let takes_mask = is_one_of(later, &["v_cndmask", "v_addc", "v_subb"])
        && !is_one_of(valu, &["v_readlane", "v_readfirstlane"]);
    match () {
        _ if !is_read => 0,
        _ if access.covers(Reg::EXEC) && is_dpp => 5,
        _ if access.covers(Reg::EXEC) => {
            if is_mfma {
                4
            } else {
                from_cdna3(4 * u32::from(moves_one_lane || permutes_lanes))
            }
        }
        _ if is_vector_memory(later) => 5,
        _ if later.name().starts_with("v_div_fmas") && access.operand.is_none() => 4,
        _ if moves_one_lane && is_operand(2) => 4,
        _ if is_valu(later) && !takes_mask => from_cdna3(2),
        _ => 0,
    }
}

/// A store of over 8 bytes reads its data late, but not with an offset in an SGPR.
fn before_overwriting_data(chip: Cdna, store: &Inst, source: &Access, later: &Inst) -> u32 {
    let has_scalar_offset = is_one_of(store, &["buffer_", "tbuffer_"])
        && store
            .operands
            .get(3)
            .is_some_and(|it| it.plain_range().is_some());
    let is_data = is_vector_memory(store)
        && store.effect.writes().is_some()
        && is_vector(source)
        && source.count > 2;
    if is_data && !has_scalar_offset && is_valu(later) {
        1 + u32::from(chip > Cdna::Two)
    } else {
        0
    }
}

fn needs_settled_m0(inst: &Inst) -> bool {
    let copies_to_lds =
        matches!(inst.effect, Effect::Copy(..)) && !inst.name().starts_with("buffer_");
    copies_to_lds || is_one_of(inst, &["s_sendmsg", "s_movrel"]) || inst.name().contains("addtid")
}

/// `HW_REG_MODE` in `hwreg(HW_REG_MODE, 0, 2)`.
fn hardware_register(inst: &Inst) -> Option<&'static str> {
    let inside = inst
        .operands
        .iter()
        .find_map(|it| it.word()?.strip_prefix("hwreg("))?;
    inside.split([',', ')']).next()
}

/// The last bit of `op_sel` picks the half of the result.
fn writes_part_of_word(inst: &Inst) -> bool {
    let by_op_sel = match inst.setting("op_sel") {
        Some(SettingValue::List { items, length })
            if !is_one_of(inst, &["v_pk_", "v_fma_mix", "v_dot"]) =>
        {
            let is_to_bytes = inst.name().contains("_pk_fp8")
                || inst.name().contains("_pk_bf8")
                || inst.name().contains("_sr_");
            (usize::from(length) >= inst.operands.len() && items[usize::from(length) - 1] == 1)
                || (is_to_bytes && items[2..usize::from(length).max(2)].contains(&1))
        }
        _ => false,
    };
    by_op_sel
        || inst
            .setting("dst_sel")
            .and_then(SettingValue::word)
            .is_some_and(|it| it != "DWORD")
}

/// The addend of a sparse MFMA is its result.
fn is_addend(mfma: &Inst, access: &Access) -> bool {
    access.operand
        == Some(OperandId::At(if mfma.name().starts_with("v_smfmac") {
            0
        } else {
            3
        }))
}

fn is_vector_memory(inst: &Inst) -> bool {
    is_one_of(
        inst,
        &[
            "buffer_", "tbuffer_", "global_", "flat_", "scratch_", "image_",
        ],
    )
}

fn is_one_of(inst: &Inst, starts: &[&str]) -> bool {
    starts.iter().any(|it| inst.name().starts_with(it))
}

fn is_vector(access: &Access) -> bool {
    matches!(access.first.file(), RegFile::Vector | RegFile::Accumulator)
}

fn is_write(access: &Access) -> bool {
    access.role == Role::Write
}
