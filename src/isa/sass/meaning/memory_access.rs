//! The addresses and sizes of the accesses in which each lane names its own place.

use smallvec::SmallVec;

use super::arithmetic::{address_low_half, source_of};
use super::cooperation;
use super::widths::lists::type_bits;
use super::widths::mma::tile_registers;
use crate::isa::sass::table::opcodes;
use crate::model::{
    Access, AccessKind, Address, Arithmetic, Effect, Input, Inst, MemoryAccess, Operand, OperandId,
    Space, Unit,
};

const MATRIX_ROW_BYTES: u32 = 16;

/// An asynchronous copy makes two accesses.
pub fn of(inst: &Inst) -> SmallVec<[MemoryAccess; 1]> {
    let mut accesses = SmallVec::new();
    if inst.unit != Unit::Memory {
        return accesses;
    }
    let row = opcodes::row(inst.opcode);
    let mut addresses = inst.operands.iter().filter_map(Operand::address);
    let mut add = |space: Space, kind: AccessKind| {
        let address = addresses.next();
        accesses.extend(address.and_then(|address| access(inst, address, space, kind)));
    };
    let moves_matrices = matches!(row.name, "LDSM" | "STSM");
    match row.effect {
        Effect::Copy(from, to) => {
            add(to, AccessKind::Copy);
            add(from, AccessKind::Copy);
        }
        _ if moves_matrices && inst.modifiers.has_any(&["M88", "MT88"]) => {
            let matrices = tile_registers(inst.modifiers).into();
            add(Space::Shared, AccessKind::Matrices(matrices));
        }
        // The other shapes of matrices unpack their elements, at a cost that is not known.
        _ if moves_matrices => {}
        Effect::Load(space) => add(space, AccessKind::Load),
        Effect::Store(space) => add(space, AccessKind::Store),
        // `RED` is `REDG` before Hopper, and shared memory has no such instruction.
        Effect::Atomic(_) if row.name == "RED" => add(Space::Global, AccessKind::Atomic),
        Effect::Atomic(space) => add(space, AccessKind::Atomic),
        _ => {}
    }
    accesses
}

/// False for bulk copies and mbarriers, which the whole warp does at one address.
pub fn has_address_per_lane(inst: &Inst) -> bool {
    inst.unit == Unit::Memory
        && inst.operands.iter().any(|it| it.address().is_some())
        && cooperation::bulk_copy(inst).is_none()
        && cooperation::barrier_use(inst).is_none()
}

fn access(inst: &Inst, address: &Address, space: Space, kind: AccessKind) -> Option<MemoryAccess> {
    if matches!(space, Space::ReadOnly | Space::Tensor) {
        return None;
    }
    let mut code = Arithmetic::default();
    let mut enabled = Input::ONE;
    // Where this predicate is false, a copy reads nothing and fills its target with zeros.
    if space == Space::Global
        && let Some(last) = inst.operands.last().filter(|it| it.is_predicate())
    {
        enabled = source_of(&mut code, last)?;
    }
    let base = address.base.and_then(|term| term.register.reg());
    Some(MemoryAccess {
        space,
        kind,
        bytes: match kind {
            AccessKind::Matrices(_) => MATRIX_ROW_BYTES,
            _ => bytes_per_lane(inst),
        },
        address: address_low_half(&mut code, address)?,
        enabled,
        high_half: base.and_then(|low| low.file().reg(low.number() + 1)),
        data: data_of(inst, kind),
        code,
    })
}

fn data_of(inst: &Inst, kind: AccessKind) -> Option<Access> {
    let last = OperandId::at(inst.operands.len().checked_sub(1)?);
    match kind {
        AccessKind::Load => inst.writes().next().copied(),
        AccessKind::Store => inst.reads().find(|it| it.operand == Some(last)).copied(),
        _ => None,
    }
}

fn bytes_per_lane(inst: &Inst) -> u32 {
    let sizes = inst
        .modifiers
        .spellings()
        .iter()
        .filter_map(|it| type_bits(it));
    (sizes.max().unwrap_or(32) / 8).clamp(1, 32)
}

/// Whether lanes that give it the same sources all get the same result.
pub fn is_same_for_same_sources(inst: &Inst) -> bool {
    let row = opcodes::row(inst.opcode);
    match row.unit {
        Unit::Alu | Unit::Fma | Unit::Half | Unit::Double | Unit::Special => {
            // These two give each lane of a quad its own sign.
            inst.effect == Effect::None && !matches!(row.name, "FSWZADD" | "FSWZ")
        }
        // A generic address can lie in local memory, of which each lane has its own.
        Unit::Memory => matches!(row.name, "LDG" | "LDS" | "LDC"),
        _ => false,
    }
}
