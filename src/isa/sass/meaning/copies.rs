//! Recognises a plain copy in any of its spellings.

use smallvec::SmallVec;

use super::widths::lists::listed_operands;
use crate::isa::sass::table::row::{CopyRule, Row};
use crate::model::{Access, Bank, Constant, Copied, Inst, Modifiers, Offset, Operand, Value};

const ZERO: Copied = Copied::Immediate(0);
const ONE: Copied = Copied::Immediate(1);
/// The mask of a MOV that writes all four lanes of each quad.
const ALL_OF_QUAD: Copied = Copied::Immediate(0xf);
/// The selector of a PRMT that leaves each byte of its first source in place.
const SAME_BYTES: Copied = Copied::Immediate(0x3210);

/// Modifiers that only give a size or name a spelling, as in `IMAD.MOV.U32`.
const HARMLESS: [&str; 9] = ["MOV", "U32", "S32", "IADD", "SHL", "64", "32", "128", "LUT"];
/// Modifiers that name the operation of a `LOP`, which `passed_through` looks at.
const LOGIC: [&str; 4] = ["OR", "XOR", "AND", "PASS_B"];

/// What an instruction puts in its result, if it is a `MOV` in disguise. Its accesses must be known,
/// and `row` is its opcode's row in the table.
pub fn copied(inst: &Inst, row: &Row) -> Option<Copied> {
    let rule = row.copy?;
    let mut results = inst.writes();
    let result = results.next()?;
    // This is the one copy that may have several results, and predicates at that.
    if rule == CopyRule::ClearPredicates {
        let source = inst.operands.get(1)?;
        return source.is_zero_register().then_some(ZERO);
    }
    let has_second_result = results.next().is_some();
    if has_second_result || result.first.file().is_predicate() {
        return None;
    }
    if rule == CopyRule::HalfZero {
        let is_zero = |operand: &Operand| operand.is_zero_register() || is_float_zero(operand);
        let all_are_zero = inst.operands[1..].iter().all(is_zero);
        return all_are_zero.then_some(ZERO);
    }
    for word in inst.modifiers.spellings() {
        if !HARMLESS.contains(word) && !LOGIC.contains(word) {
            return None;
        }
    }
    let mut sources: SmallVec<[Copied; 4]> = SmallVec::new();
    for operand in listed_operands(inst).skip(1) {
        sources.push(value(operand)?);
    }
    let source = passed_through(rule, &sources, inst.modifiers)?;
    fills_result(source, result, inst.modifiers).then_some(source)
}

/// Whether a source gives a value to every register of a result, which may be a pair or wider.
fn fills_result(source: Copied, result: &Access, modifiers: Modifiers) -> bool {
    match source {
        // A pair that starts at the last register of its file does not exist.
        Copied::Reg(reg) => reg.number() + u16::from(result.count) <= reg.file().size(),
        Copied::Immediate(_) if result.count == 1 => true,
        // `CS2R R2, SRZ` clears a pair. But `MOV.64` has an immediate of 64 bits, of which
        // `Copied` holds only the low half.
        Copied::Immediate(number) => number == 0 && !modifiers.has("64"),
        Copied::Constant { .. } => true,
    }
}

/// Not -0.0, whose sign bit is set.
fn is_float_zero(operand: &Operand) -> bool {
    matches!(operand.value, Value::Float(number) if number.to_bits() == 0)
}

/// `None` for an operand that is negated, indexed or partial.
fn value(operand: &Operand) -> Option<Copied> {
    if let Some(number) = operand.integer() {
        return Some(Copied::Immediate(number as u32));
    }
    if !operand.is_plain() {
        return None;
    }
    if operand.is_zero_register() || is_float_zero(operand) || operand.keyword() == Some("SRZ") {
        return Some(ZERO);
    }
    match operand.value {
        Value::Register(register) if operand.is_data_register() => register.reg().map(Copied::Reg),
        Value::Constant(Constant {
            bank: Bank::Number(bank),
            index: None,
            offset: Offset::Bytes(offset),
        }) => Some(Copied::Constant {
            bank,
            offset: offset.try_into().ok()?,
        }),
        _ => None,
    }
}

/// The source that comes out unchanged, given the values of the others.
fn passed_through(rule: CopyRule, sources: &[Copied], modifiers: Modifiers) -> Option<Copied> {
    match (rule, sources) {
        (CopyRule::Move, &[source] | &[source, ALL_OF_QUAD]) => Some(source),
        (CopyRule::MultiplyAdd, &[ZERO, _, addend] | &[_, ZERO, addend]) => Some(addend),
        (CopyRule::MultiplyAdd, &[factor, ONE, ZERO] | &[ONE, factor, ZERO]) => Some(factor),
        (CopyRule::Sum, terms) => only_term(terms),
        (CopyRule::Logic, &[_, source]) if modifiers.has("PASS_B") => Some(source),
        // `a AND a` and `a OR a`
        (CopyRule::Logic, &[a, b]) if a == b && !modifiers.has("XOR") => Some(a),
        // `a OR 0` and `a XOR 0`
        (CopyRule::Logic, terms) if !modifiers.has("AND") => only_term(terms),
        (CopyRule::TruthTable, &[a, b, c, Copied::Immediate(table)]) => {
            input_that_lop3_passes([a, b, c], table)
        }
        (CopyRule::Shift, &[source, ZERO]) => Some(source),
        (CopyRule::Permute, &[source, SAME_BYTES, _]) => Some(source),
        (CopyRule::Select, &[a, b]) if a == b => Some(a),
        _ => None,
    }
}

/// The one term that is not zero, or zero where all are.
fn only_term(terms: &[Copied]) -> Option<Copied> {
    let mut nonzero = ZERO;
    for &term in terms {
        if nonzero == ZERO {
            nonzero = term;
        } else if term != ZERO {
            return None;
        }
    }
    Some(nonzero)
}

/// The input that comes out of a `LOP3` unchanged, given which inputs are zero or the same.
/// It runs the truth table on test patterns, and sees whether one of them comes back.
fn input_that_lop3_passes(inputs: [Copied; 3], table: u32) -> Option<Copied> {
    // Bit by bit, 0xf0, 0xcc and 0xaa run through every combination of three bits.
    let pattern_of = |input: Copied| {
        if input == ZERO {
            0
        } else if input == inputs[0] {
            0xf0
        } else if input == inputs[1] {
            0xcc
        } else {
            0xaa
        }
    };
    let result = lop3(inputs.map(pattern_of), table);
    inputs
        .into_iter()
        .find(|&input| pattern_of(input) == result)
}

/// `LOP3.LUT` on bytes: the bits of a, b and c in each position pick one bit of the table.
fn lop3([a, b, c]: [u32; 3], table: u32) -> u32 {
    let bit_of = |number: u32, position: u32| (number >> position) & 1;
    let mut result = 0;
    for position in 0..8 {
        let picked = 4 * bit_of(a, position) + 2 * bit_of(b, position) + bit_of(c, position);
        result |= bit_of(table, picked) << position;
    }
    result
}
