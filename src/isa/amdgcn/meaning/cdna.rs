//! The cycles for which an instruction holds the pipes of gfx90a, gfx942 and gfx950.
//!
//! Those of MFMAs are from AMD's matrix instruction calculator and its CDNA 4 manual. The others are the least gaps between
//! issues in public thread traces.

use crate::model::{Effect, Inst, Pipe, PipeCycles, SettingValue, Space, Target, Unit};

/// A wave of 64 lanes passes through a SIMD of 16.
pub const CYCLES_PER_ISSUE: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cdna {
    Two,
    Three,
    Four,
}

impl Cdna {
    pub fn of(target: Target) -> Option<Cdna> {
        match target.gfx()? {
            0x90a => Some(Cdna::Two),
            0x940..=0x942 => Some(Cdna::Three),
            0x950 => Some(Cdna::Four),
            _ => None,
        }
    }
}

/// For one wave, without its issue or its bank conflicts.
pub fn pipes(chip: Cdna, inst: &Inst) -> Option<PipeCycles> {
    let mut cycles = PipeCycles::default();
    match inst.unit {
        Unit::Unknown => return None,
        Unit::Tensor => {
            let mfma = Mfma::of(chip, inst)?;
            cycles[Pipe::Mma] = CYCLES_PER_ISSUE * u64::from(mfma.passes);
            // With floats or doubles, it keeps other work off the VALU.
            cycles[Pipe::Alu] = if mfma.inputs == Inputs::Narrow || chip == Cdna::Two {
                CYCLES_PER_ISSUE
            } else {
                cycles[Pipe::Mma]
            };
        }
        _ if is_transcendental(inst) => cycles[Pipe::Alu] = if chip == Cdna::Four { 8 } else { 16 },
        _ if is_valu(inst) => cycles[Pipe::Alu] = CYCLES_PER_ISSUE,
        _ if matches!(
            inst.effect,
            Effect::Load(Space::Shared) | Effect::Store(Space::Shared)
        ) =>
        {
            let words = inst
                .accesses
                .iter()
                .filter(|it| it.operand.is_some())
                .map(|it| it.count)
                .max()
                .unwrap_or(1);
            let banks = if chip == Cdna::Four { 64 } else { 32 };
            cycles[Pipe::Shared] = 64 * u64::from(words) / banks;
        }
        _ => {}
    }
    Some(cycles)
}

/// On gfx950 it never runs while an MFMA does, as other VALU instructions can.
pub fn waits_for_mfmas(chip: Cdna, inst: &Inst) -> bool {
    chip == Cdna::Four && ["v_pk_add_f32", "v_pk_mul_f32", "v_pk_fma_f32"].contains(&inst.name())
}

/// The products that are summed into each element of the result: 8 for `v_mfma_f32_32x32x8_f16`.
pub fn depth_of_mfma(inst: &Inst) -> Option<u64> {
    shape_of(inst).map(|(_, depth)| depth.into())
}

/// The rows and the depth.
fn shape_of(inst: &Inst) -> Option<(u32, u32)> {
    if inst.unit != Unit::Tensor {
        return None;
    }
    let shape = inst.name().split('_').find(|it| it.contains('x'))?;
    let mut sizes = shape
        .split(|it: char| !it.is_ascii_digit())
        .map(str::parse::<u16>);
    Some((sizes.next()?.ok()?.into(), sizes.nth(1)?.ok()?.into()))
}

#[derive(Clone, Copy)]
pub(super) struct Mfma {
    /// Its cycles over 4.
    pub passes: u32,
    pub inputs: Inputs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Inputs {
    Doubles,
    /// From CDNA 3 on, those run on the VALU.
    Floats,
    Narrow,
}

impl Mfma {
    /// Reads a name such as `v_mfma_f32_32x32x8_f16`.
    pub fn of(chip: Cdna, inst: &Inst) -> Option<Mfma> {
        let (rows, depth) = shape_of(inst)?;
        let name = inst.name();
        let is_xf32 = name.ends_with("xf32");
        let inputs = match name.ends_with("f32") && !is_xf32 && chip > Cdna::Two {
            _ if name.ends_with("f64") => Inputs::Doubles,
            true => Inputs::Floats,
            false => Inputs::Narrow,
        };
        // Formats 0 and 1 have 8 bits.
        let has_8_bits =
            |format: &str| !matches!(inst.setting(format), Some(SettingValue::Integer(2..)));
        let is_slow = chip == Cdna::Two
            || (depth <= 4 && !is_xf32)
            || (name.contains("f8f6f4") && (has_8_bits("cbsz") || has_8_bits("blgp")));
        let passes = match (rows, inputs) {
            (4, Inputs::Doubles) => 4,
            (4, _) => 2,
            _ if is_slow => rows / 2,
            _ => rows / 4,
        };
        Some(Mfma { passes, inputs })
    }
}

pub(super) fn is_transcendental(inst: &Inst) -> bool {
    inst.unit == Unit::Special && !inst.name().starts_with("v_trig_preop")
}

pub(super) fn is_valu(inst: &Inst) -> bool {
    inst.name().starts_with("v_") && inst.unit != Unit::Unknown
}
