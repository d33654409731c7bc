//! The addresses and sizes of the accesses to LDS in which each lane names its own place.

use smallvec::SmallVec;

use super::arithmetic::steps::word_of;
use crate::model::{
    AccessKind, Arithmetic, Effect, Input, Inst, MemoryAccess, Op, SettingValue, Space,
};

/// `ds_read2` and `ds_write2` make two accesses. Other memories' are not followed.
pub fn accesses(inst: &Inst) -> SmallVec<[MemoryAccess; 1]> {
    read(inst).unwrap_or_default()
}

pub fn is_access(inst: &Inst) -> bool {
    let spaces = [inst.effect.reads(), inst.effect.writes()];
    spaces.contains(&Some(Space::Shared))
}

fn read(inst: &Inst) -> Option<SmallVec<[MemoryAccess; 1]>> {
    let kind = match inst.effect {
        Effect::Load(Space::Shared) => AccessKind::Load,
        Effect::Store(Space::Shared) => AccessKind::Store,
        Effect::Atomic(Space::Shared) => AccessKind::Atomic,
        _ => return None,
    };
    let name = inst.name().strip_prefix("ds_")?;
    // Nobody has published how a transposing read is served.
    if name.contains("_tr") || name.contains("addtid") || inst.modifiers.has("gds") {
        return None;
    }
    let bits = name.split('_').find_map(|part| {
        let digits = part.strip_prefix(['b', 'u', 'i', 'f'])?;
        digits.parse::<u32>().ok()
    })?;
    let bytes = if name.starts_with("pk_") { 4 } else { bits / 8 };
    if !(1..=16).contains(&bytes) {
        return None;
    }
    let setting = |name: &str| match inst.setting(name) {
        None => Some(0),
        Some(SettingValue::Integer(number)) => Some(number as u32),
        Some(_) => None,
    };
    let operation = name.split('_').next()?;
    let offsets: SmallVec<[u32; 2]> =
        if operation.ends_with('2') || operation.ends_with("2st64") || name.contains("_2addr") {
            let is_strided = name.contains("st64") || name.contains("stride64");
            let unit = if is_strided { 64 * bytes } else { bytes };
            let offsets = [setting("offset0")?, setting("offset1")?];
            offsets.map(|it| it.wrapping_mul(unit)).into()
        } else {
            SmallVec::from_slice(&[setting("offset")?])
        };
    // The address comes first, or after the result.
    let base = inst
        .operands
        .get(usize::from(inst.writes().next().is_some()))?;
    let access = |offset: u32| {
        let mut code = Arithmetic::default();
        let base = word_of(&mut code, base, 0)?;
        Some(MemoryAccess {
            space: Space::Shared,
            kind,
            bytes,
            address: code.binary(Op::Add, base, Input::Number(offset)),
            enabled: Input::ONE,
            high_half: None,
            data: None,
            code,
        })
    };
    offsets.into_iter().map(access).collect()
}
