//! Which instructions are plain copies, and which writes of EXEC leave earlier copies valid.

use crate::isa::amdgcn::table::row::{CopyRule, Narrowing, Row};
use crate::model::{Copied, Inst, Operand, Reg, Value};

pub fn copied(inst: &Inst, row: &Row) -> Option<Copied> {
    let rule = row.copy?;
    if inst.has_flags_or_settings() {
        return None;
    }
    let (result, source) = match (rule, &*inst.operands) {
        (CopyRule::Move | CopyRule::ShortMove, [result, source]) => (result, source),
        (CopyRule::ZeroIsNeutral, [result, a, b]) if a.integer() == Some(0) => (result, b),
        _ => return None,
    };
    let (_, width) = result.plain_range()?;
    if let Some((first, count)) = source.plain_range() {
        return (count == width).then_some(Copied::Reg(first));
    }
    // A pair gets the same bits in both registers only from these two numbers.
    if width > 1 && !matches!(source.integer(), Some(0 | -1)) {
        return None;
    }
    let bits = immediate_bits(source)?;
    if rule == CopyRule::ShortMove {
        return Some(Copied::Immediate(bits as i16 as u32));
    }
    Some(Copied::Immediate(bits))
}

/// The 32 bits that an integer or a float stands for.
pub fn immediate_bits(operand: &Operand) -> Option<u32> {
    match operand.value {
        Value::Float(number) => Some((number as f32).to_bits()),
        _ => Some(operand.integer()? as u32),
    }
}

/// Whether a write of EXEC can only switch lanes off.
pub fn narrows_lanes(inst: &Inst, row: &Row) -> bool {
    let is_exec = |position: usize| {
        let range = inst.operands.get(position).and_then(Operand::plain_range);
        matches!(range, Some((Reg::EXEC, _)))
    };
    match row.narrowing {
        Narrowing::Never => false,
        Narrowing::Always => true,
        Narrowing::IfEitherSourceIsExec => is_exec(1) || is_exec(2),
        Narrowing::IfFirstSourceIsExec => is_exec(1),
    }
}

/// Whether the encoding holds the value with no literal.
pub fn is_inline(bits: u32) -> bool {
    const ONE_OVER_TWO_PI: f32 = 0.5 * std::f32::consts::FRAC_1_PI;
    let float = f32::from_bits(bits);
    (-16..=64).contains(&(bits as i32))
        || [0.5, 1.0, 2.0, 4.0].contains(&float.abs())
        || float == ONE_OVER_TWO_PI
}
