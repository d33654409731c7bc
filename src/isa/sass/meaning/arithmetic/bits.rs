//! Copies, shifts, and logic on bits and predicates.

use super::operands::{Builder, Half, register_word, word_of};
use crate::model::{
    Arithmetic, Bank, Constant, Input, Marks, Offset, Op, Operand, RegFile, Sign, Step, Value,
};

const LAST_BIT: Input = Input::Number(31);

/// How many registers the first result has.
fn result_words(inst: &Builder) -> u8 {
    inst.inst.writes().next().map_or(0, |result| result.count)
}

pub fn copy(inst: &mut Builder) -> Option<()> {
    inst.allow(&["64", "32"])?;
    // A second source picks the lanes of each quad that a move writes.
    let &[source] = inst.sources.as_slice() else {
        return None;
    };
    if let Some(mask) = source
        .keyword()
        .and_then(|it| lane_mask(&mut inst.code, it))
    {
        inst.write(mask);
        return Some(());
    }
    for index in 0..result_words(inst) {
        inst.write_word(index, word_of(source, index.into())?);
    }
    Some(())
}

/// The special registers with a bit for each lane below, at or above the thread's own.
fn lane_mask(code: &mut Arithmetic, name: &str) -> Option<Input> {
    let (shifted, is_inverted) = match name {
        "SR_EQMASK" => (1, false),
        "SR_GEMASK" => (u32::MAX, false),
        "SR_GTMASK" => (u32::MAX - 1, false),
        "SR_LTMASK" => (u32::MAX, true),
        "SR_LEMASK" => (u32::MAX - 1, true),
        _ => return None,
    };
    let mask = code.binary(Op::ShiftLeft, Input::Number(shifted), Input::Lane);
    Some(if is_inverted { code.invert(mask) } else { mask })
}

pub fn load_constant(inst: &mut Builder) -> Option<()> {
    inst.allow(&["64", "128"])?;
    let source = *inst.sources.first()?;
    for index in 0..result_words(inst) {
        let word = match word_of(source, index.into()) {
            Some(word) => word,
            None => indexed_constant(&mut inst.code, source, index.into())?,
        };
        inst.write_word(index, word);
    }
    Some(())
}

/// One word of `c[0x0][R2+0x160]`, which is how debug builds read their parameters.
fn indexed_constant(code: &mut Arithmetic, operand: &Operand, word: u32) -> Option<Input> {
    let Value::Constant(Constant {
        bank: Bank::Number(bank),
        index: Some(index),
        offset: Offset::Bytes(bytes),
    }) = operand.value
    else {
        return None;
    };
    let fixed = Input::Number((bytes as u32).wrapping_add(4 * word));
    let offset = code.binary(Op::Add, register_word(index, 0)?, fixed);
    Some(code.push(Step::Constant { bank, offset }))
}

/// `HFMA2.MMA R0, -RZ, RZ, 0, 2.38e-07` is how ptxas puts the integer 4 in a register.
pub fn pair_of_halves(inst: &mut Builder) -> Option<()> {
    inst.allow(&["MMA"])?;
    let &[a, b, high, low] = inst.sources.as_slice() else {
        return None;
    };
    if !a.is_zero_register() || !a.marks.contains(Marks::NEGATE) || !b.is_zero_register() {
        return None;
    }
    inst.write(Input::Number(half_bits(high)? << 16 | half_bits(low)?));
    Some(())
}

/// The 16 bits of a finite half-precision number.
fn half_bits(operand: &Operand) -> Option<u32> {
    const FRACTION_BITS: i32 = 10;
    const LOWEST_EXPONENT: i32 = -14;
    const LARGEST: f64 = 65504.0;
    let number = match operand.value {
        Value::Float(number) => number,
        _ => operand.integer()? as f64,
    };
    let magnitude = number.abs();
    if !(0.0..=LARGEST).contains(&magnitude) {
        return None;
    }
    let exponent = (magnitude.log2().floor() as i32).max(LOWEST_EXPONENT);
    // With its leading 1, which adds 1 to the exponent's field as a normal number needs.
    let significand = (magnitude * 2_f64.powi(FRACTION_BITS - exponent)).round() as u32;
    let exponent_field = ((exponent - LOWEST_EXPONENT) as u32) << FRACTION_BITS;
    let sign = u32::from(number.is_sign_negative()) << 15;
    Some(sign | (exponent_field + significand))
}

pub fn select(inst: &mut Builder) -> Option<()> {
    inst.allow(&["64"])?;
    let predicate = inst.predicate(0)?;
    for index in 0..result_words(inst) {
        let if_true = word_of(inst.sources.first()?, index.into())?;
        let if_false = word_of(inst.sources.get(1)?, index.into())?;
        let picked = inst.code.select(predicate, if_true, if_false);
        inst.write_word(index, picked);
    }
    Some(())
}

fn truth_table(operand: &Operand) -> Option<Op> {
    Some(Op::Logic(operand.integer()?.try_into().ok()?))
}

/// `LOP3.LUT P0, R0, R1, R2, R3, 0xc0, !PT`. P0 tells whether any bit of the result is set.
pub fn logic(inst: &mut Builder) -> Option<()> {
    inst.allow(&["LUT", "PAND"])?;
    let a = inst.source(0)?;
    let b = inst.source(1)?;
    let c = inst.source(2)?;
    let table = truth_table(inst.sources.get(3)?)?;
    let result = inst.code.ternary(table, a, b, c);
    inst.write(result);
    if inst.writes_predicate(0) {
        let other = inst.predicate(0)?;
        let has_bits = inst
            .code
            .binary(Op::Less(Sign::Unsigned), Input::ZERO, result);
        let combined = if inst.has("PAND") {
            inst.code.select(other, has_bits, Input::ZERO)
        } else {
            inst.code.select(other, Input::ONE, has_bits)
        };
        inst.write_predicate(0, combined);
    }
    Some(())
}

/// `PLOP3.LUT P0, P1, P2, P3, P4, 0x80, 0x0`, with a table for each result.
pub fn predicate_logic(inst: &mut Builder) -> Option<()> {
    let a = inst.predicate(0)?;
    let b = inst.predicate(1)?;
    let c = inst.predicate(2)?;
    for position in 0..2 {
        if inst.writes_predicate(position) {
            let table = truth_table(inst.sources.get(position)?)?;
            let bits = inst.code.ternary(table, a, b, c);
            let result = inst.code.and(bits, Input::ONE);
            inst.write_predicate(position, result);
        }
    }
    Some(())
}

/// `SHF.R.S32.HI R0, low, count, high`
pub fn funnel_shift(inst: &mut Builder) -> Option<()> {
    let low = inst.source(0)?;
    let high = inst.source(2)?;
    let width = if inst.has("S64") || inst.has("U64") {
        64
    } else {
        32
    };
    let count = bit_count(inst, 1, width)?;
    let sign = inst.sign();
    let result = match (inst.has("L"), inst.has("HI")) {
        (true, false) => inst.code.binary(Op::ShiftLeft, low, count),
        (true, true) => inst.code.ternary(Op::FunnelLeft, low, high, count),
        (false, false) => inst.code.ternary(Op::FunnelRight(sign), low, high, count),
        (false, true) => inst.code.binary(Op::ShiftRight(sign), high, count),
    };
    inst.write(result);
    Some(())
}

/// A source that counts bits. It wraps at `width` with `.W`, and else stops there.
fn bit_count(inst: &mut Builder, position: usize, width: u32) -> Option<Input> {
    let count = inst.source(position)?;
    if inst.has("W") {
        return Some(inst.code.and(count, Input::Number(width - 1)));
    }
    let width = Input::Number(width);
    let fits = inst.code.binary(Op::Less(Sign::Unsigned), count, width);
    Some(inst.code.select(fits, count, width))
}

/// `PRMT R0, low, selectors, high`
pub fn permute(inst: &mut Builder) -> Option<()> {
    inst.allow(&[])?;
    let low = inst.source(0)?;
    let selectors = inst.source(1)?;
    let high = inst.source(2)?;
    let result = inst.code.ternary(Op::Permute, low, high, selectors);
    inst.write(result);
    Some(())
}

/// `SGXT R0, value, bits`
pub fn extend(inst: &mut Builder) -> Option<()> {
    let value = inst.source(0)?;
    let kept = bit_count(inst, 1, 32)?;
    let shift_right = Op::ShiftRight(inst.sign());
    let dropped = inst.code.binary(Op::Subtract, Input::Number(32), kept);
    let at_top = inst.code.binary(Op::ShiftLeft, value, dropped);
    let result = inst.code.binary(shift_right, at_top, dropped);
    inst.write(result);
    Some(())
}

/// `BMSK R0, position, width`
pub fn mask(inst: &mut Builder) -> Option<()> {
    let position = bit_count(inst, 0, 32)?;
    let width = bit_count(inst, 1, 32)?;
    let code = &mut inst.code;
    let past_ones = code.binary(Op::ShiftLeft, Input::ONE, width);
    let ones = code.binary(Op::Subtract, past_ones, Input::ONE);
    let result = code.binary(Op::ShiftLeft, ones, position);
    inst.write(result);
    Some(())
}

pub fn count(inst: &mut Builder) -> Option<()> {
    of_one_source(inst, Op::CountBits)
}

pub fn reverse(inst: &mut Builder) -> Option<()> {
    of_one_source(inst, Op::ReverseBits)
}

/// `FLO.U32`. With `.SH` it counts from the top.
pub fn highest(inst: &mut Builder) -> Option<()> {
    if inst.sign() == Sign::Signed {
        return None;
    }
    if !inst.has("SH") {
        return of_one_source(inst, Op::HighestBit);
    }
    let value = inst.source(0)?;
    let position = inst.code.unary(Op::HighestBit, value);
    let from_top = inst.code.binary(Op::Subtract, LAST_BIT, position);
    let result = inst.code.select(value, from_top, position);
    inst.write(result);
    Some(())
}

fn of_one_source(inst: &mut Builder, op: Op) -> Option<()> {
    let value = inst.source(0)?;
    let result = inst.code.unary(op, value);
    inst.write(result);
    Some(())
}

/// The position of the byte that `.B1`, `.B2` or `.B3` picks.
fn first_bit_of_byte(words: &[&str]) -> u32 {
    match words {
        ["B1"] => 8,
        ["B2"] => 16,
        ["B3"] => 24,
        _ => 0,
    }
}

fn predicate_file(operand: &Operand) -> Option<RegFile> {
    match operand.keyword()? {
        "PR" => Some(RegFile::Predicate),
        "UPR" => Some(RegFile::UniformPredicate),
        _ => None,
    }
}

/// `P2R R0, PR, R1, 0x3` takes the bits under the mask from the predicates, and the others from R1.
pub fn pack_predicates(inst: &mut Builder) -> Option<()> {
    let file = predicate_file(inst.sources.first()?)?;
    let Input::Number(mask) = inst.unmarked(2, Half::Low)? else {
        return None;
    };
    let first_bit = first_bit_of_byte(inst.inst.modifiers.spellings());
    let others = inst.source(1)?;
    let code = &mut inst.code;
    let mut result = code.and(others, Input::Number(!((mask & 0xff) << first_bit)));
    for number in (0..8).filter(|number| mask >> number & 1 == 1) {
        let predicate = Input::Reg(file.reg(number)?);
        let position = Input::Number(first_bit + u32::from(number));
        let bit = code.binary(Op::ShiftLeft, predicate, position);
        result = code.binary(Op::Add, result, bit);
    }
    inst.write(result);
    Some(())
}

/// `R2P PR, R0.B1, 0x3`
pub fn unpack_predicates(inst: &mut Builder) -> Option<()> {
    let file = predicate_file(inst.sources.first()?)?;
    let source = inst.sources.get(1)?;
    let first_bit = first_bit_of_byte(source.suffixes.spellings());
    let packed = word_of(source, 0)?;
    let mask = match inst.sources.get(2) {
        Some(mask) => mask.integer()?,
        None => 0xff,
    };
    let code = &mut inst.code;
    for number in (0..file.size()).filter(|number| mask >> number & 1 == 1) {
        let position = Input::Number(first_bit + u32::from(number));
        let shifted = code.binary(Op::ShiftRight(Sign::Unsigned), packed, position);
        let bit = code.and(shifted, Input::ONE);
        code.results.push((file.reg(number)?, bit));
    }
    Some(())
}
