//! What each instruction asks of the pipes.

use super::row::{Row, Width};
use super::{memory_access, mma, opcodes};
use crate::model::{Inst, Mma, TimingClass, Unit, Work};

pub fn of(inst: &Inst) -> Work {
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
