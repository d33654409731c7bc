//! Gives an instruction the class by which its latencies are looked up.

use super::opcodes;
use super::row::{Path, Row, Traits};
use crate::machine::Features;
use crate::model::{Inst, Role, Target, TimingClass, Unit};

/// Takes an instruction whose accesses and scoreboard are filled in.
pub fn class(inst: &Inst, row: &Row, target: Target) -> TimingClass {
    if row.has(Traits::UNIFORM_TWIN) {
        return of_uniform_twin(row);
    }
    let class = opcodes::timing(inst, row).unwrap_or_else(|| by_unit(inst, row));
    let has_pair = || inst.accesses.iter().any(|access| access.count > 1);
    match class {
        TimingClass::Alu | TimingClass::DualAlu if has_pair() => TimingClass::Alu64,
        TimingClass::Pair if !has_pair() => TimingClass::DualAlu,
        TimingClass::Half if row.name == "HADD2" && inst.modifiers.has("F32") => {
            TimingClass::HalfF32
        }
        TimingClass::HalfAlu if target.chip().has(Features::HALF_COMPARES_IN_ALU) => {
            TimingClass::Alu
        }
        class => class,
    }
}

fn of_uniform_twin(row: &Row) -> TimingClass {
    let is_on_floats =
        (row.name.starts_with('F') && row.name != "FLO") || row.name.starts_with("I2");
    if row.name == "MOV" {
        TimingClass::Umov
    } else if is_on_floats {
        // Only sm_120 has these, and no figures are known for them.
        TimingClass::Unknown
    } else {
        TimingClass::Uniform
    }
}

fn by_unit(inst: &Inst, row: &Row) -> TimingClass {
    let has_fixed_latency = inst.scoreboard.ends_in.is_none();
    match row.unit {
        Unit::Alu => TimingClass::Alu,
        Unit::Fma => TimingClass::Fma,
        Unit::Half => TimingClass::Half,
        Unit::Double => TimingClass::Fp64Arithmetic,
        Unit::Tensor => of_mma(inst, row),
        Unit::Uniform => TimingClass::Uniform,
        Unit::Special if has_fixed_latency => TimingClass::Alu,
        Unit::Special if row.path == Path::SpecialRegister => TimingClass::S2r,
        Unit::Special | Unit::Texture => TimingClass::Special,
        Unit::Warp => TimingClass::Shuffle,
        Unit::Memory => TimingClass::LoadStore,
        Unit::Control => TimingClass::Control,
        Unit::Unknown => TimingClass::Unknown,
    }
}

fn of_mma(inst: &Inst, row: &Row) -> TimingClass {
    match row.path {
        Path::Warpgroup => return TimingClass::Wgmma,
        Path::Tensor => return TimingClass::Dmma,
        // The MMAs on tensor memory take only addresses.
        Path::Other => return TimingClass::LoadStore,
        _ if inst.modifiers.has("884") => return TimingClass::Mma884,
        _ if inst.modifiers.has("SP") => return TimingClass::Unknown,
        _ => {}
    }
    let mut accesses = inst.accesses.iter();
    let operand_a = accesses.find(|access| access.role == Role::Read && access.slot == Some(0));
    match operand_a.map(|access| access.count) {
        Some(1) => TimingClass::Mma88,
        Some(2) => TimingClass::Mma1x,
        Some(4) => TimingClass::Mma2x,
        _ => TimingClass::Unknown,
    }
}
