//! Sums with their carries, products, compares, and the steps of a division.

use smallvec::SmallVec;

use super::operands::{Builder, Half};
use crate::model::{Arithmetic, Input, Marks, Op, Sign};

/// The numbers that one 32-bit add takes, its carries too.
#[derive(Default)]
struct Sum {
    terms: SmallVec<[Input; 6]>,
}

impl Sum {
    /// The adder negates by inverting and adding 1, which decides the carry.
    fn add_marked(&mut self, code: &mut Arithmetic, value: Input, marks: Marks, half: Half) {
        if marks.intersects(Marks::NEGATE | Marks::INVERT) {
            self.terms.push(code.invert(value));
        } else {
            self.terms.push(value);
        }
        if marks.contains(Marks::NEGATE) && half == Half::Low {
            self.terms.push(Input::ONE);
        }
    }

    fn add_source(&mut self, inst: &mut Builder, position: usize, half: Half) -> Option<()> {
        let value = inst.unmarked(position, half)?;
        let marks = inst.marks(position);
        self.add_marked(&mut inst.code, value, marks, half);
        Some(())
    }

    fn add_carries_in(&mut self, inst: &mut Builder) -> Option<()> {
        for position in 0..inst.predicate_sources.len() {
            self.terms.push(inst.predicate(position)?);
        }
        Some(())
    }

    fn total(&self, code: &mut Arithmetic) -> Input {
        let mut total = Input::ZERO;
        for &term in &self.terms {
            total = code.binary(Op::Add, total, term);
        }
        total
    }

    /// The total, and how many times it overflowed.
    fn total_and_carries(&self, code: &mut Arithmetic) -> (Input, Input) {
        let mut total = Input::ZERO;
        let mut carries = Input::ZERO;
        for &term in &self.terms {
            let can_overflow = total != Input::ZERO && term != Input::ZERO;
            total = code.binary(Op::Add, total, term);
            if can_overflow {
                let carry = code.binary(Op::Less(Sign::Unsigned), total, term);
                carries = code.binary(Op::Add, carries, carry);
            }
        }
        (total, carries)
    }

    /// The total, with the carries written to the instruction's predicates.
    fn finish(&self, inst: &mut Builder) -> Input {
        if !inst.writes_predicate(0) && !inst.writes_predicate(1) {
            return self.total(&mut inst.code);
        }
        let (total, carries) = self.total_and_carries(&mut inst.code);
        // Three terms can carry 2, which sets both predicates.
        for position in 0..2 {
            if inst.writes_predicate(position) {
                let fewer = Input::Number(position as u32);
                let is_set = inst.code.binary(Op::Less(Sign::Unsigned), fewer, carries);
                inst.write_predicate(position, is_set);
            }
        }
        total
    }
}

/// `IADD3 R0, P0, R1, -R2, RZ`, and `IADD3.X` with carries in.
pub fn add(inst: &mut Builder) -> Option<()> {
    inst.allow(&["X", "64", "32", "S32"])?;
    let mut sum = Sum::default();
    for position in 0..inst.sources.len() {
        sum.add_source(inst, position, Half::Low)?;
    }
    sum.add_carries_in(inst)?;
    if !inst.has("64") {
        let total = sum.finish(inst);
        inst.write(total);
        return Some(());
    }
    let (low, carries) = sum.total_and_carries(&mut inst.code);
    let mut upper = Sum::default();
    upper.terms.push(carries);
    for position in 0..inst.sources.len() {
        upper.add_source(inst, position, Half::High)?;
    }
    let high = upper.finish(inst);
    inst.write(low);
    inst.write_word(1, high);
    Some(())
}

/// `IMAD`. Both `.WIDE` and `.HI` add a 64-bit value to a 64-bit product.
pub fn multiply_add(inst: &mut Builder) -> Option<()> {
    inst.allow(&["MOV", "SHL", "IADD", "U32", "X", "WIDE", "HI"])?;
    let a = inst.source(0)?;
    let b = inst.source(1)?;
    let mut sum = Sum::default();
    sum.terms.push(inst.code.binary(Op::Multiply, a, b));
    sum.add_source(inst, 2, Half::Low)?;
    sum.add_carries_in(inst)?;
    if !inst.has("WIDE") && !inst.has("HI") {
        let total = sum.finish(inst);
        inst.write(total);
        return Some(());
    }
    let (low, carries) = sum.total_and_carries(&mut inst.code);
    let multiply_high = Op::MultiplyHigh(inst.sign());
    let mut upper = Sum::default();
    upper.terms.push(inst.code.binary(multiply_high, a, b));
    upper.terms.push(carries);
    upper.add_source(inst, 2, Half::High)?;
    let high = upper.finish(inst);
    if inst.has("HI") {
        inst.write(high);
    } else {
        inst.write(low);
        inst.write_word(1, high);
    }
    Some(())
}

/// `LEA R0, index, base, shift`, and `LEA.HI R0, low, base, high, shift`.
pub fn shift_add(inst: &mut Builder) -> Option<()> {
    inst.allow(&["HI", "X", "SX32"])?;
    let low = inst.unmarked(0, Half::Low)?;
    let shift = inst.unmarked(inst.sources.len() - 1, Half::Low)?;
    let shifted = if inst.has("SX32") {
        let sign = sign_bits(&mut inst.code, low);
        inst.code.ternary(Op::FunnelLeft, low, sign, shift)
    } else if inst.has("HI") {
        let high = inst.unmarked(2, Half::Low)?;
        inst.code.ternary(Op::FunnelLeft, low, high, shift)
    } else {
        inst.code.binary(Op::ShiftLeft, low, shift)
    };
    let mut sum = Sum::default();
    let marks = inst.marks(0);
    sum.add_marked(&mut inst.code, shifted, marks, Half::Low);
    sum.add_source(inst, 1, Half::Low)?;
    sum.add_carries_in(inst)?;
    let total = sum.finish(inst);
    inst.write(total);
    Some(())
}

fn sign_bits(code: &mut Arithmetic, value: Input) -> Input {
    code.binary(Op::ShiftRight(Sign::Signed), value, Input::Number(31))
}

pub fn magnitude(inst: &mut Builder) -> Option<()> {
    let value = inst.source(0)?;
    let code = &mut inst.code;
    let is_negative = code.binary(Op::Less(Sign::Signed), value, Input::ZERO);
    let negated = code.binary(Op::Subtract, Input::ZERO, value);
    let magnitude = code.select(is_negative, negated, value);
    inst.write(magnitude);
    Some(())
}

/// The smallest of the sources if the predicate holds, and else the largest.
pub fn extreme(inst: &mut Builder) -> Option<()> {
    let first = inst.source(0)?;
    write_extreme(inst, first, 1)
}

pub fn add_then_extreme(inst: &mut Builder) -> Option<()> {
    let a = inst.source(0)?;
    let b = inst.source(1)?;
    let sum = inst.code.binary(Op::Add, a, b);
    write_extreme(inst, sum, 2)
}

fn write_extreme(inst: &mut Builder, first: Input, others_from: usize) -> Option<()> {
    inst.allow(&["U32", "S32"])?;
    let wants_smallest = inst.predicate(0)?;
    let less = Op::Less(inst.sign());
    let mut best = first;
    for position in others_from..inst.sources.len() {
        let other = inst.source(position)?;
        let code = &mut inst.code;
        let is_less = code.binary(less, other, best);
        let is_better = code.binary(Op::Equal, is_less, wants_smallest);
        best = code.select(is_better, other, best);
    }
    inst.write(best);
    Some(())
}

/// `ISETP.LT.AND P0, P1, R0, R1, P2`. `.EX` finishes a 64-bit compare, whose low halves gave its last predicate.
pub fn compare(inst: &mut Builder) -> Option<()> {
    let test = *inst.inst.modifiers.spellings().first()?;
    let sign = inst.sign();
    let a = inst.source(0)?;
    let b = inst.source(1)?;
    let outcome = if inst.has("S64") || inst.has("U64") {
        let a_high = inst.unmarked(0, Half::High)?;
        let b_high = inst.unmarked(1, Half::High)?;
        let of_low = apply_test(&mut inst.code, test, Sign::Unsigned, a, b)?;
        test_high_halves(&mut inst.code, test, sign, [a_high, b_high], of_low)?
    } else if inst.has("EX") {
        let of_low = inst.predicate(1).unwrap_or(Input::ONE);
        test_high_halves(&mut inst.code, test, sign, [a, b], of_low)?
    } else {
        apply_test(&mut inst.code, test, sign, a, b)?
    };
    let other = inst.predicate(0)?;
    let first = combine(inst, outcome, other);
    inst.write_predicate(0, first);
    if inst.writes_predicate(1) {
        let opposite = inst.code.not(outcome);
        let second = combine(inst, opposite, other);
        inst.write_predicate(1, second);
    }
    Some(())
}

fn apply_test(code: &mut Arithmetic, test: &str, sign: Sign, a: Input, b: Input) -> Option<Input> {
    let outcome = match test {
        "LT" | "GE" => code.binary(Op::Less(sign), a, b),
        "GT" | "LE" => code.binary(Op::Less(sign), b, a),
        "EQ" | "NE" => code.binary(Op::Equal, a, b),
        _ => return None,
    };
    Some(match test {
        "GE" | "LE" | "NE" => code.not(outcome),
        _ => outcome,
    })
}

fn test_high_halves(
    code: &mut Arithmetic,
    test: &str,
    sign: Sign,
    [a, b]: [Input; 2],
    of_low_halves: Input,
) -> Option<Input> {
    let of_high_halves = apply_test(code, test, sign, a, b)?;
    let are_equal = code.binary(Op::Equal, a, b);
    Some(code.select(are_equal, of_low_halves, of_high_halves))
}

fn combine(inst: &mut Builder, outcome: Input, other: Input) -> Input {
    if inst.has("OR") {
        inst.code.select(other, Input::ONE, outcome)
    } else if inst.has("XOR") {
        inst.code.xor(outcome, other)
    } else {
        inst.code.select(other, outcome, Input::ZERO)
    }
}

/// `I2F.RP` of a divisor, which is never negative.
pub fn to_float(inst: &mut Builder) -> Option<()> {
    inst.allow(&["RP", "U32", "U64"])?;
    if !inst.has("RP") {
        return None;
    }
    let low = inst.source(0)?;
    let high = if inst.has("U64") {
        inst.unmarked(0, Half::High)?
    } else {
        Input::ZERO
    };
    let mut float = inst.code.binary(Op::ToFloat, low, high);
    if inst.sign() == Sign::Signed {
        let is_negative = inst.code.binary(Op::Less(Sign::Signed), low, Input::ZERO);
        float = inst.code.select(is_negative, Input::Unknown, float);
    }
    inst.write(float);
    Some(())
}

/// The hardware's reciprocal can be off in its last bit, which the rest of a division corrects.
pub fn reciprocal(inst: &mut Builder) -> Option<()> {
    if !inst.has("RCP") || !inst.marks(0).is_empty() {
        return None;
    }
    inst.allow(&["RCP"])?;
    let value = inst.source(0)?;
    let reciprocal = inst.code.unary(Op::Reciprocal, value);
    inst.write(reciprocal);
    Some(())
}

pub fn from_float(inst: &mut Builder) -> Option<()> {
    inst.allow(&["FTZ", "U32", "U64", "TRUNC", "NTZ"])?;
    if !inst.has("TRUNC") || inst.sign() == Sign::Signed || !inst.marks(0).is_empty() {
        return None;
    }
    let float = inst.source(0)?;
    let low = inst.code.unary(Op::FromFloat, float);
    let high = inst.code.binary(Op::FromFloat, float, Input::Number(32));
    if inst.has("U64") {
        inst.write(low);
        inst.write_word(1, high);
    } else {
        let saturated = inst.code.select(high, Input::Number(u32::MAX), low);
        inst.write(saturated);
    }
    Some(())
}
