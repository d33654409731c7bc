//! The instructions that a wave runs once: on counters, offsets and masks.

use super::steps::{
    compare, greatest, is_any_set, least, low_bits, shift, shift_left, shift_right, sign_of,
    truth_table, word_of,
};
use crate::model::{Arithmetic, Input, Inst, Op, Reg, SettingValue, Sign, Step};

/// `name` is without its `s_`.
pub fn add(code: &mut Arithmetic, inst: &Inst, name: &str) -> Option<()> {
    if name.starts_with("load_dword") || name.starts_with("load_b") {
        return load(code, inst);
    }
    if inst.has_flags_or_settings() {
        return None;
    }
    let (operation, _) = name.rsplit_once('_')?;
    if operation.starts_with("cmp") || operation.starts_with("bitcmp") {
        let holds = test(code, inst, name)?;
        code.results.push((Reg::SCC, holds));
        return Some(());
    }
    let (result, words) = inst.operands.first()?.plain_range()?;
    if let Some(operation) = operation.strip_suffix("_saveexec") {
        let table = truth_table(operation)?;
        let mut mask = Vec::new();
        for word in 0..words.min(2) {
            let source = word_of(code, inst.operands.get(1)?, word)?;
            let exec = Reg::EXEC.plus(word);
            mask.push(code.binary(Op::Logic(table), source, Input::Reg(exec)));
            code.results.push((result.plus(word), Input::Reg(exec)));
            code.results.push((exec, mask[usize::from(word)]));
        }
        let is_set = is_any_set(code, mask.into_iter());
        code.results.push((Reg::SCC, is_set));
        return Some(());
    }

    let mut values = Vec::new();
    let is_bitwise = truth_table(operation).is_some() || matches!(operation, "mov" | "cselect");
    if words > 1 && !is_bitwise {
        return None;
    }
    for word in 0..words {
        let mut source = |position: usize| word_of(code, inst.operands.get(position)?, word);
        let (own, a) = (source(0)?, source(1)?);
        let b = match inst.operands.len() {
            2 => Input::ZERO,
            _ => source(2)?,
        };
        values.push(compute(code, name, [own, a, b])?);
    }
    code.results
        .extend(result.run(words).zip(values.iter().copied()));
    // The flags of the others are carries, which only the high halves of pointers take.
    let is_shift = matches!(operation, "lshl" | "lshr" | "ashr" | "bfe");
    if truth_table(operation).is_some() || is_shift {
        let is_set = is_any_set(code, values.into_iter());
        code.results.push((Reg::SCC, is_set));
    }
    Some(())
}

/// `own` is what the result's register held before.
fn compute(code: &mut Arithmetic, name: &str, [own, a, b]: [Input; 3]) -> Option<Input> {
    let sign = sign_of(name);
    let (operation, number_type) = name.rsplit_once('_')?;
    if !number_type.starts_with(['b', 'i', 'u']) {
        return None;
    }
    if let Some(table) = truth_table(operation) {
        return Some(code.binary(Op::Logic(table), a, b));
    }
    Some(match operation {
        "mov" => a,
        "movk" => low_bits(code, a, 16, Sign::Signed),
        "cselect" => code.select(Input::Reg(Reg::SCC), a, b),
        "add" | "add_co" => code.binary(Op::Add, a, b),
        "sub" | "sub_co" => code.binary(Op::Subtract, a, b),
        "addk" | "addk_co" | "mulk" => {
            let number = low_bits(code, a, 16, Sign::Signed);
            let op = if operation == "mulk" {
                Op::Multiply
            } else {
                Op::Add
            };
            code.binary(op, own, number)
        }
        "mul" => code.binary(Op::Multiply, a, b),
        "mul_hi" => code.binary(Op::MultiplyHigh(sign), a, b),
        "lshl" => shift_left(code, a, b),
        "lshr" | "ashr" => shift(code, Op::ShiftRight(sign), a, b),
        "lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add" => {
            let shifted = shift_left(code, a, Input::Number(operation[4..5].parse().ok()?));
            code.binary(Op::Add, shifted, b)
        }
        "min" => least(code, sign, a, b),
        "max" => greatest(code, sign, a, b),
        "bfe" => {
            // The width is in the upper half, and the position in the lower.
            let Input::Number(field) = b else {
                return None;
            };
            let lowered = shift(code, Op::ShiftRight(sign), a, b);
            low_bits(code, lowered, field >> 16 & 0x7f, sign)
        }
        "sext_i32" => low_bits(code, a, number_type[1..].parse().ok()?, Sign::Signed),
        _ => return None,
    })
}

/// `s_cmp_lt_u32`, `s_cmpk_eq_i32` or `s_bitcmp1_b32`
fn test(code: &mut Arithmetic, inst: &Inst, name: &str) -> Option<Input> {
    let [a, b] = &*inst.operands else {
        return None;
    };
    let sign = sign_of(name);
    let (low_a, mut low_b) = (word_of(code, a, 0)?, word_of(code, b, 0)?);
    match name.split('_').collect::<Vec<_>>()[..] {
        [kind @ ("cmp" | "cmpk"), relation, "i32" | "u32"] => {
            if kind == "cmpk" {
                low_b = low_bits(code, low_b, 16, sign);
            }
            compare(code, relation, sign, low_a, low_b)
        }
        ["cmp", relation @ ("eq" | "lg"), "u64"] => {
            let (high_a, high_b) = (word_of(code, a, 1)?, word_of(code, b, 1)?);
            let (low, high) = (code.xor(low_a, low_b), code.xor(high_a, high_b));
            let differences = code.or(low, high);
            compare(code, relation, sign, differences, Input::ZERO)
        }
        [kind @ ("bitcmp0" | "bitcmp1"), "b32"] => {
            let lowered = shift_right(code, low_a, low_b);
            let bit = code.and(lowered, Input::ONE);
            Some(if kind == "bitcmp0" {
                code.not(bit)
            } else {
                bit
            })
        }
        _ => None,
    }
}

/// The kernel's arguments are taken to lie at address 0. No other pointer is a known number, so only they are read.
fn load(code: &mut Arithmetic, inst: &Inst) -> Option<()> {
    const ARGUMENTS: u8 = 0;
    let [result, base, offset] = &*inst.operands else {
        return None;
    };
    let (result, words) = result.plain_range()?;
    let (base, offset) = (word_of(code, base, 0)?, word_of(code, offset, 0)?);
    let start = code.binary(Op::Add, base, offset);
    let further = match inst.setting("offset") {
        None => 0,
        Some(SettingValue::Integer(bytes)) => bytes as u32,
        Some(_) => return None,
    };
    for (reg, position) in result.run(words).zip(0..) {
        let skipped = Input::Number(further.wrapping_add(4 * position));
        let offset = code.binary(Op::Add, start, skipped);
        let word = code.push(Step::Constant {
            bank: ARGUMENTS,
            offset,
        });
        code.results.push((reg, word));
    }
    Some(())
}
