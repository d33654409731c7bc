//! Whether two independent vector operations could share one VOPD instruction.

use std::collections::BTreeSet;

use super::copies;
use super::vopd3::{self, BANKS, MOST_SCALARS, same_high_banks};
use crate::isa::amdgcn::table::opcodes;
use crate::isa::amdgcn::table::row::{Row, Traits, VopdSources};
use crate::isa::facts::Dual;
use crate::machine::AmdFamily;
use crate::model::{Inst, Kernel, Operand, Reg, RegFile, Value};

/// The rule that a pair breaks, as it is shown.
type Rule = &'static str;

/// One operation, as the fields of the encoding would hold it.
struct Half {
    row: &'static Row,
    result: u16,
    /// The vector register in each of the three source slots.
    vectors: [Option<u16>; 3],
    scalars: Vec<Reg>,
    literal: Option<Literal>,
}

#[derive(Clone, Copy, PartialEq)]
enum Literal {
    Bits(u32),
    /// The assembler or the linker works out the bits.
    Symbolic(Value),
}

pub fn judge(kernel: &Kernel, first: &Inst, second: &Inst) -> Dual {
    let Some(family) = kernel.target.amd_family() else {
        return Dual::No;
    };
    let can_be_half = |inst: &Inst| opcodes::row(inst.opcode).vopd.is_some();
    let has_vopd = family.has_vopd() && kernel.resources.wave_size == Some(32);
    if has_vopd && family.has_vopd3() && vopd3::can_pair(first, second) {
        return Dual::Possible;
    }
    if !has_vopd || !can_be_half(first) || !can_be_half(second) {
        return Dual::No;
    }
    match (Half::of(first), Half::of(second)) {
        (Err(rule), _) | (_, Err(rule)) => Dual::Blocked(rule),
        (Ok(a), Ok(b)) => match broken_rule(&a, &b, family) {
            Some(rule) => Dual::Blocked(rule),
            None => Dual::Possible,
        },
    }
}

fn broken_rule(a: &Half, b: &Half, family: AmdFamily) -> Option<Rule> {
    let share_bank = |slot: usize, banks: u16| match (a.vectors[slot], b.vectors[slot]) {
        (Some(a), Some(b)) if a == b && family.has_vopd3() => false,
        (Some(a), Some(b)) => a % banks == b % banks,
        _ => false,
    };
    let is_move = |half: &Half| half.row.vopd == Some(VopdSources::One);
    let may_share_first_bank = family.vopd_moves_share_banks() && is_move(a) && is_move(b);
    let scalars: BTreeSet<&Reg> = a.scalars.iter().chain(&b.scalars).collect();
    let mut scalar_count = scalars.len();
    if a.literal.is_some() || b.literal.is_some() {
        scalar_count += 1;
    }

    if a.row.has(Traits::VOPD_SECOND_ONLY) && b.row.has(Traits::VOPD_SECOND_ONLY) {
        Some("only one of the two may be an integer operation")
    } else if !same_high_banks(a.result, a.vectors, b.result, b.vectors) {
        Some("two operands in one place lie in different banks of 256")
    } else if a.result % 2 == b.result % 2 {
        Some("one result must be even and one odd")
    } else if share_bank(0, BANKS) && !may_share_first_bank {
        Some("the first sources are in one bank")
    } else if share_bank(1, BANKS) {
        Some("the second sources are in one bank")
    } else if share_bank(2, 2) {
        Some("the third sources are both even or both odd")
    } else if a.literal.is_some() && b.literal.is_some() && a.literal != b.literal {
        Some("there are two literals")
    } else if scalar_count > MOST_SCALARS {
        Some("there are more than two scalars and literals")
    } else {
        None
    }
}

impl Half {
    fn of(inst: &Inst) -> Result<Half, Rule> {
        let row = opcodes::row(inst.opcode);
        let is_modified =
            |operand: &Operand| matches!(operand.value, Value::Range { .. }) && !operand.is_plain();
        if inst.has_flags_or_settings() || inst.operands.iter().any(is_modified) {
            return Err("VOPD has no modifiers");
        }
        let Some(result) = inst.operands.first().and_then(vector_number) else {
            return Err("a result is not a vector register");
        };
        let slots = source_slots(inst, row)?;
        let mut later_sources = slots[1..].iter().flatten();
        if later_sources.any(|source| vector_number(source).is_none()) {
            return Err("a second source is not a vector register");
        }
        let ranges = inst.operands.iter().filter_map(Operand::plain_range);
        let registers = ranges.map(|(first, _)| first);
        Ok(Half {
            row,
            result,
            vectors: slots.map(|slot| slot.and_then(vector_number)),
            scalars: registers
                .filter(|it| it.file() != RegFile::Vector)
                .collect(),
            literal: literal(inst, row),
        })
    }
}

fn source_slots<'a>(inst: &'a Inst, row: &Row) -> Result<[Option<&'a Operand>; 3], Rule> {
    let is_vcc = |mask: &Operand| matches!(mask.plain_range(), Some((Reg::VCC, _)));
    match (row.vopd, &*inst.operands) {
        (Some(VopdSources::One), [_, a]) => Ok([Some(a), None, None]),
        (Some(VopdSources::LiteralFactor), [_, a, _, c]) => Ok([Some(a), None, Some(c)]),
        (Some(VopdSources::TwoAndMask), [_, _, _, mask]) if !is_vcc(mask) => {
            Err("the mask is not VCC")
        }
        (_, [result, a, b, ..]) if row.has(Traits::TIED) => Ok([Some(a), Some(b), Some(result)]),
        (_, [_, a, b, ..]) => Ok([Some(a), Some(b), None]),
        _ => Err("the operands do not fit"),
    }
}

fn vector_number(operand: &Operand) -> Option<u16> {
    let (reg, _) = operand.plain_range()?;
    (reg.file() == RegFile::Vector).then(|| reg.number())
}

/// The first constant that takes a word of its own after the instruction.
fn literal(inst: &Inst, row: &Row) -> Option<Literal> {
    let has_literal_field = matches!(
        row.vopd,
        Some(VopdSources::LiteralAddend | VopdSources::LiteralFactor)
    );
    for (position, operand) in inst.operands.iter().enumerate() {
        if operand.plain_range().is_some() {
            continue;
        }
        // The `K` of `fmaak` and `fmamk` follows the first source, and is a literal whatever its value.
        let is_always_literal = has_literal_field && position > 1;
        match copies::immediate_bits(operand) {
            Some(bits) if copies::is_inline(bits) && !is_always_literal => {}
            Some(bits) => return Some(Literal::Bits(bits)),
            None => return Some(Literal::Symbolic(operand.value)),
        }
    }
    None
}
