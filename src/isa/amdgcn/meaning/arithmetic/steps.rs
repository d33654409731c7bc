//! The steps that scalar and vector instructions share.

use crate::isa::amdgcn::meaning::copies::immediate_bits;
use crate::model::{Arithmetic, Input, Marks, Op, Operand, Sign, Value};

/// One 32-bit word of a source, from the lowest.
pub fn word_of(code: &mut Arithmetic, operand: &Operand, word: u8) -> Option<Input> {
    match operand.value {
        Value::Range { first, count } if word < count => {
            if !operand.marks.difference(Marks::SIGN_EXTEND).is_empty() {
                return None;
            }
            let whole = Input::Reg(first.plus(word));
            match operand.suffixes.spellings() {
                [] | ["l"] => Some(whole),
                ["h"] => Some(shift_right(code, whole, Input::Number(16))),
                _ => None,
            }
        }
        Value::Integer(_) => Some(Input::Number((operand.integer()? >> (32 * word)) as u32)),
        Value::Float(_) if word == 0 => Some(Input::Number(immediate_bits(operand)?)),
        // From gfx12 on, these hold the workgroup's index.
        Value::Keyword(name) => Some(match name.as_str() {
            "null" => Input::ZERO,
            "ttmp9" => Input::BlockIndex(0),
            "ttmp7" => Input::BlockIndex(1),
            _ => Input::Unknown,
        }),
        Value::Symbol(_) => Some(Input::Unknown),
        _ => None,
    }
}

pub fn is_any_set(code: &mut Arithmetic, words: impl Iterator<Item = Input>) -> Input {
    let all = words.reduce(|all, word| code.or(all, word));
    code.binary(
        Op::Less(Sign::Unsigned),
        Input::ZERO,
        all.unwrap_or(Input::ZERO),
    )
}

pub fn sign_of(name: &str) -> Sign {
    if name.ends_with("i32") || name.ends_with("i24") || name.ends_with("i16") {
        Sign::Signed
    } else {
        Sign::Unsigned
    }
}

/// Only the low five bits of a count are read.
pub fn shift(code: &mut Arithmetic, op: Op, value: Input, count: Input) -> Input {
    let count = code.and(count, Input::Number(31));
    code.binary(op, value, count)
}

pub fn shift_left(code: &mut Arithmetic, value: Input, count: Input) -> Input {
    shift(code, Op::ShiftLeft, value, count)
}

pub fn shift_right(code: &mut Arithmetic, value: Input, count: Input) -> Input {
    shift(code, Op::ShiftRight(Sign::Unsigned), value, count)
}

/// The low bits of a number, with the others cleared or filled with its sign.
pub fn low_bits(code: &mut Arithmetic, value: Input, bits: u32, sign: Sign) -> Input {
    if sign == Sign::Unsigned || bits == 0 {
        return code.and(value, Input::Number(!u32::MAX.unbounded_shl(bits)));
    }
    let others = Input::Number(32_u32.saturating_sub(bits));
    let raised = code.binary(Op::ShiftLeft, value, others);
    code.binary(Op::ShiftRight(sign), raised, others)
}

/// A relation such as `lt` or `lg`, between integers.
pub fn compare(
    code: &mut Arithmetic,
    relation: &str,
    sign: Sign,
    a: Input,
    b: Input,
) -> Option<Input> {
    let (op, a, b, is_negated) = match relation {
        "eq" => (Op::Equal, a, b, false),
        "ne" | "lg" => (Op::Equal, a, b, true),
        "lt" => (Op::Less(sign), a, b, false),
        "ge" => (Op::Less(sign), a, b, true),
        "gt" => (Op::Less(sign), b, a, false),
        "le" => (Op::Less(sign), b, a, true),
        _ => return None,
    };
    let holds = code.binary(op, a, b);
    Some(if is_negated { code.not(holds) } else { holds })
}

pub fn least(code: &mut Arithmetic, sign: Sign, a: Input, b: Input) -> Input {
    let is_less = code.binary(Op::Less(sign), a, b);
    code.select(is_less, a, b)
}

pub fn greatest(code: &mut Arithmetic, sign: Sign, a: Input, b: Input) -> Input {
    let is_less = code.binary(Op::Less(sign), a, b);
    code.select(is_less, b, a)
}

/// The truth table of an operation on bits, in which the sources are 0xf0, 0xcc and 0xaa.
pub fn truth_table(operation: &str) -> Option<u8> {
    const A: u8 = 0xf0;
    const B: u8 = 0xcc;
    const C: u8 = 0xaa;
    Some(match operation {
        "not" => !A,
        "and" => A & B,
        "or" => A | B,
        "xor" => A ^ B,
        "nand" => !(A & B),
        "nor" => !(A | B),
        "xnor" => !(A ^ B),
        "andn1" | "and_not0" => !A & B,
        "andn2" | "and_not1" => A & !B,
        "orn1" | "or_not0" => !A | B,
        "orn2" | "or_not1" => A | !B,
        "and_or" => A & B | C,
        "or3" => A | B | C,
        "xor3" => A ^ B ^ C,
        "bfi" => A & B | !A & C,
        _ => return None,
    })
}
