//! What the instructions on integers compute, as far as addresses in LDS and masks of lanes come from them.
//!
//! A scalar register holds one number for all lanes, and a mask has a bit for each lane, as in the hardware.

mod scalar;
pub(super) mod steps;
mod vector;

use self::steps::is_any_set;
use crate::isa::facts::MaskChange;
use crate::model::{Arithmetic, Effect, Input, Inst, Reg, Unit};

/// `None` for an instruction that is not followed.
pub fn of(inst: &Inst) -> Option<Arithmetic> {
    let mut code = Arithmetic::default();
    for operation in inst.written_operations() {
        let name = operation.name();
        let is_followed = match name.split_once('_') {
            _ if operation.unit == Unit::Unknown => None,
            Some(("s", name)) => scalar::add(&mut code, operation, name),
            Some(("v", name)) => vector::add(&mut code, operation, name),
            _ => None,
        };
        // The other half of a VOPD line may still be.
        if is_followed.is_none() && inst.halves.is_none() {
            return None;
        }
    }
    Some(code)
}

/// Whether lanes that give it the same sources all get the same result.
pub fn is_same_for_same_sources(inst: &Inst) -> bool {
    let name = inst.name();
    let counts_lanes = name.starts_with("v_mbcnt") || name.starts_with("v_interp");
    let reads_mask = name.contains("cndmask") || inst.reads().any(|it| it.carry);
    inst.effect == Effect::None && inst.unit != Unit::Unknown && !counts_lanes && !reads_mask
}

/// What is not 0 where a branch is taken.
pub fn branch_condition(inst: &Inst) -> Option<(Arithmetic, Input)> {
    let mut code = Arithmetic::default();
    let (first, is_taken_if_set) = match inst.name().strip_prefix("s_cbranch_")? {
        "scc0" => (Reg::SCC, false),
        "scc1" => (Reg::SCC, true),
        "vccz" => (Reg::VCC, false),
        "vccnz" => (Reg::VCC, true),
        "execz" => (Reg::EXEC, false),
        "execnz" => (Reg::EXEC, true),
        _ => return None,
    };
    let words = inst.reads().find(|it| it.first == first)?.regs();
    let is_set = is_any_set(&mut code, words.map(Input::Reg));
    let condition = if is_taken_if_set {
        is_set
    } else {
        code.not(is_set)
    };
    Some((code, condition))
}

/// The part that a write of EXEC plays where LLVM lowers a branch or a loop.
pub fn mask_change(inst: &Inst) -> MaskChange {
    match inst.name() {
        _ if inst.narrows_lanes => MaskChange::Narrows,
        "s_or_b32" | "s_or_b64" => MaskChange::Reconverges,
        "s_mov_b32" | "s_mov_b64" => MaskChange::Sets,
        _ => MaskChange::OtherSide,
    }
}
