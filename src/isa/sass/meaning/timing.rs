//! How each instruction is timed: the class by which its latencies are looked up, and what it asks of the pipes.

use super::memory_access;
use super::widths::mma;
use crate::isa::sass::table::opcodes;
use crate::isa::sass::table::row::{Path, Row, Traits, Width};
use crate::machine::Features;
use crate::model::{Inst, Mma, Role, Target, TimingClass, Unit, Work};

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

pub fn work(inst: &Inst) -> Work {
    let row = opcodes::row(inst.opcode);
    let has_pair = || inst.accesses.iter().any(|access| access.count > 1);
    match row.unit {
        Unit::Alu if inst.timing == TimingClass::DualAlu => Work::DualAlu,
        Unit::Alu => Work::Alu,
        _ if inst.timing == TimingClass::Alu => Work::Alu,
        _ if row.name == "R2UR" => Work::Alu,
        Unit::Fma if row.name == "VIADD" => Work::PackedAdd,
        Unit::Fma if inst.timing == TimingClass::Wide => Work::WideMultiply,
        Unit::Fma if matches!(row.name, "IMAD" | "IMUL" | "IDP") => Work::IntegerMultiply,
        Unit::Fma if row.width == Width::Double => Work::FloatPair,
        Unit::Fma => Work::Float,
        Unit::Half if inst.modifiers.has("MMA") => Work::HalfBesideFma,
        Unit::Half => Work::Half,
        Unit::Double => Work::Double,
        Unit::Special if row.name == "MUFU" && inst.modifiers.has("EX2") => Work::Exponential,
        Unit::Special if has_pair() => Work::WideConversion,
        Unit::Special => Work::Special,
        Unit::Tensor => of_tensor_core(inst, row),
        Unit::Warp if row.name == "SHFL" => Work::LoadStore,
        Unit::Memory if !memory_access::of(inst).is_empty() => Work::LoadStore,
        _ => Work::None,
    }
}

fn of_tensor_core(inst: &Inst, row: &Row) -> Work {
    const WARPS_IN_GROUP: u32 = 4;
    let (usual_bits, warps) = match (row.width, row.name) {
        (Width::Mma { input_bits }, _) => (input_bits, 1),
        (Width::WarpgroupMma, "HGMMA") => (16, WARPS_IN_GROUP),
        (Width::WarpgroupMma, "BGMMA") => (1, WARPS_IN_GROUP),
        (Width::WarpgroupMma, _) => (8, WARPS_IN_GROUP),
        (Width::TensorMemoryMma, _) => return Work::Unknown,
        // The rest copy to tensor memory, or signal barriers.
        _ => return Work::None,
    };
    let Some(products) = mma::products(inst.modifiers) else {
        return Work::Unknown;
    };
    let is_on_floats = matches!(row.name, "HMMA" | "QMMA");
    let has_scales = inst.modifiers.has("SF");
    Work::Mma(Mma {
        products: products / warps,
        input_bits: mma::input_bits(inst.modifiers, usual_bits),
        is_slower_on_geforce: is_on_floats
            && !has_scales
            && !mma::accumulates_halves(inst.modifiers),
    })
}
