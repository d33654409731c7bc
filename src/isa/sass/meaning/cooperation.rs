//! How warps work together: what tells them apart, and how they signal each other through mbarriers.

use super::arithmetic::address_low_half;
use crate::isa::facts::{BarrierUse, BulkCopy, IndexUse};
use crate::model::{Arithmetic, Input, Inst, Operand, Reg, Unit};

const WARP_SIZE: i64 = 32;
/// The bits of a thread's index that number its lane.
const LANE_BITS: i64 = 5;

pub fn barrier_use(inst: &Inst) -> Option<BarrierUse> {
    let has = |modifier| inst.modifiers.has(modifier);
    match inst.name() {
        "SYNCS" | "USYNCS" if has("PHASECHK") => Some(BarrierUse::Wait),
        "SYNCS" | "USYNCS" if has("ARRIVE") => Some(BarrierUse::Arrive),
        "SYNCS" | "USYNCS" if has("EXCH") => Some(BarrierUse::Initialise),
        "ARRIVES" | "UTCBAR" => Some(BarrierUse::Arrive),
        "UTMALDG" => Some(BarrierUse::Copy),
        // The first of the two spaces is the one that is written.
        "UBLKCP" | "UBLKRED" if inst.modifiers.spellings().first() == Some(&"S") => {
            Some(BarrierUse::Copy)
        }
        _ => None,
    }
}

/// The steps that give the address of the mbarrier which an instruction names, and their result.
pub fn barrier_address(inst: &Inst) -> Option<(Arithmetic, Input)> {
    let address = inst.operands.iter().find_map(Operand::address)?;
    let mut code = Arithmetic::default();
    let result = if barrier_use(inst)? == BarrierUse::Copy {
        // A copy names the register with its destination, and the next one holds the barrier.
        let destination = address.uniform.or(address.base)?.register.reg()?;
        Input::Reg(destination.file().reg(destination.number() + 1)?)
    } else {
        address_low_half(&mut code, address)?
    };
    Some((code, result))
}

/// The lanes that a `WARPSYNC` names. Lanes that name different ones go on apart.
pub fn synchronised_lanes(inst: &Inst) -> Option<Input> {
    if inst.unit != Unit::Control || inst.name() != "WARPSYNC" {
        return None;
    }
    let mask = inst
        .operands
        .iter()
        .filter(|it| !it.is_predicate())
        .find_map(Operand::register);
    Some(match mask.and_then(|it| it.reg()) {
        Some(reg) => Input::Reg(reg),
        None => Input::Number(
            inst.operands
                .iter()
                .find_map(Operand::integer)
                .unwrap_or(-1) as u32,
        ),
    })
}

/// The register that says how much tensor memory an instruction allocates.
pub fn tensor_memory_request(inst: &Inst) -> Option<Reg> {
    if inst.name() == "UTCATOMSWS" && inst.modifiers.has("FIND_AND_SET") {
        inst.operands.last()?.register()?.reg()
    } else {
        None
    }
}

pub fn opens_mma_group(inst: &Inst) -> bool {
    inst.name() == "WARPGROUP" && inst.modifiers.has("ARRIVE")
}

pub fn is_poll(inst: &Inst) -> bool {
    match inst.name() {
        "USETMAXREG" => inst.modifiers.has("TRY_ALLOC"),
        "UTCATOMSWS" => true,
        _ => barrier_use(inst) == Some(BarrierUse::Wait),
    }
}

pub fn bulk_copy(inst: &Inst) -> Option<BulkCopy> {
    match inst.name() {
        "UTMALDG" => Some(BulkCopy::Load),
        "UTMASTG" | "UTMAREDG" => Some(BulkCopy::Store),
        "UBLKCP" | "UBLKRED" if barrier_use(inst).is_some() => Some(BulkCopy::Load),
        "UBLKCP" | "UBLKRED" => Some(BulkCopy::Store),
        _ => None,
    }
}

pub fn repeats_for_lanes(branch: &Inst) -> bool {
    branch.name() == "BRA" && branch.modifiers.has("ANY")
}

/// The tensor unit also copies, shifts, allocates and signals, and those have no `MMA` in their names.
pub fn is_mma(inst: &Inst) -> bool {
    inst.name().ends_with("MMA")
}

pub fn index_use(inst: &Inst) -> IndexUse {
    let mut keywords = inst.operands.iter().filter_map(Operand::keyword);
    if let Some(special) = keywords.find(|name| name.starts_with("SR_")) {
        return if special.starts_with("SR_TID") {
            IndexUse::ReadsThreadIndex
        } else {
            IndexUse::ReadsOtherState
        };
    }
    let number = inst.operands.iter().find_map(Operand::integer);
    let drops_lane = match (inst.name(), number) {
        ("R2UR", _) => true,
        ("SHFL", _) => inst.modifiers.has("IDX"),
        ("SHF", Some(bits)) => inst.modifiers.has("R") && bits >= LANE_BITS,
        ("SHR", Some(bits)) => bits >= LANE_BITS,
        ("LOP3", _) => return IndexUse::Logic,
        ("ISETP", Some(limit)) if inst.modifiers.has_any(&["LT", "GE"]) => limit % WARP_SIZE == 0,
        ("ISETP", Some(limit)) if inst.modifiers.has_any(&["LE", "GT"]) => {
            limit.rem_euclid(WARP_SIZE) == WARP_SIZE - 1
        }
        _ => false,
    };
    if drops_lane {
        IndexUse::DropsLane
    } else {
        IndexUse::Computes
    }
}
