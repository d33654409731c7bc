//! The instructions on integers that each lane runs, and those that go between lanes and scalars.

use super::steps::{
    compare, greatest, least, low_bits, shift, shift_left, shift_right, sign_of, truth_table,
    word_of,
};
use crate::model::{
    Access, Arithmetic, Input, Inst, Marks, Op, OperandId, Reg, RegFile, SettingValue, Sign, Step,
    WARP_LANES,
};

const HALF_WAVE: Input = Input::Number(WARP_LANES as u32);

/// `name` is without its `v_`.
pub fn add(code: &mut Arithmetic, inst: &Inst, name: &str) -> Option<()> {
    let mut name = name.strip_prefix("dual_").unwrap_or(name);
    for encoding in ["_e32", "_e64", "_sdwa"] {
        name = name.strip_suffix(encoding).unwrap_or(name);
    }
    let is_understood = |setting: &str| {
        matches!(setting, "src0_sel" | "src1_sel" | "dst_unused" | "bitop3")
            || (setting == "dst_sel" && word_setting(inst, setting) == Some("DWORD"))
    };
    let mut settings = inst.settings.iter();
    let stops_at_zero =
        matches!(name, "sub_u32" | "sub_nc_u32") && inst.modifiers.spellings() == ["clamp"];
    if !(inst.modifiers.is_empty() || stops_at_zero)
        || !settings.all(|it| is_understood(it.name.as_str()))
    {
        return None;
    }
    if let Some(test) = name.strip_prefix("cmp_").or(name.strip_prefix("cmpx_")) {
        return add_compare(code, inst, test);
    }
    let first = inst.writes().next()?;
    // A carry out stands between the result and the sources.
    let has_carry =
        inst.writes().any(|it| it.carry) || name.contains("_co") || name.contains("64_");
    let mut sources = sources_from(code, inst, 1 + usize::from(has_carry), name)?;
    if stops_at_zero {
        sources[0] = greatest(code, Sign::Unsigned, sources[0], sources[1]);
    }
    let mut value = compute(code, inst, name, sources)?;
    let wraps_if_less = match name {
        "add_co_u32" => Some((value, sources[0])),
        "sub_co_u32" => Some((sources[0], sources[1])),
        "subrev_co_u32" => Some((sources[1], sources[0])),
        _ => None,
    };
    if let Some((a, b)) = wraps_if_less {
        let carries = code.binary(Op::Less(Sign::Unsigned), a, b);
        set_masks(code, inst, carries);
    }
    if name.ends_with("16") {
        // Compilers read no more than the half that is written, unless they name both.
        value = low_bits(code, value, 16, Sign::Unsigned);
        let old = Input::Reg(first.first);
        value = match inst.operands.first()?.suffixes.spellings() {
            ["l"] => code.ternary(
                Op::Logic(truth_table("and_or")?),
                old,
                Input::Number(0xffff_0000),
                value,
            ),
            ["h"] => {
                let raised = shift_left(code, value, Input::Number(16));
                code.ternary(
                    Op::Logic(truth_table("and_or")?),
                    old,
                    Input::Number(0xffff),
                    raised,
                )
            }
            _ => value,
        };
    }
    code.results.push((first.first, value));
    if name == "mov_b64" && first.count == 2 {
        let high = word_of(code, inst.operands.get(1)?, 1)?;
        code.results.push((first.first.plus(1), high));
    }
    Some(())
}

fn word_setting(inst: &Inst, name: &str) -> Option<&'static str> {
    inst.setting(name)?.word()
}

/// The low words of up to three sources, cut to the bits that the instruction reads of each.
fn sources_from(
    code: &mut Arithmetic,
    inst: &Inst,
    first: usize,
    name: &str,
) -> Option<[Input; 3]> {
    let mut sources = [Input::ZERO; 3];
    for (position, operand) in inst.operands.iter().skip(first).take(3).enumerate() {
        let mut source = word_of(code, operand, 0)?;
        let part = ["src0_sel", "src1_sel"].get(position);
        if let Some((unit, index)) = part.and_then(|it| word_setting(inst, it)?.split_once('_')) {
            let bits = if unit == "BYTE" { 8 } else { 16 };
            let index: u8 = index.parse().ok()?;
            let lowered = shift_right(code, source, Input::Number(bits * u32::from(index)));
            let sign = match operand.marks.contains(Marks::SIGN_EXTEND) {
                true => Sign::Signed,
                false => Sign::Unsigned,
            };
            source = low_bits(code, lowered, bits, sign);
        }
        let is_addend = position == 2 && (name.contains("32_") || name.starts_with("cndmask"));
        if let Some(bits) = [16, 24]
            .into_iter()
            .find(|it| name.ends_with(&it.to_string()))
            && !is_addend
        {
            source = low_bits(code, source, bits, sign_of(name));
        }
        sources[position] = source;
    }
    Some(sources)
}

/// Of a result of 64 bits, the low word.
fn compute(code: &mut Arithmetic, inst: &Inst, name: &str, [a, b, c]: [Input; 3]) -> Option<Input> {
    let sign = sign_of(name);
    let (operation, number_type) = name.rsplit_once('_')?;
    if name == "accvgpr_read" || name == "accvgpr_write" {
        return Some(a);
    }
    let bits: u32 = number_type.strip_prefix(['b', 'i', 'u'])?.parse().ok()?;
    if let Some(table) = truth_table(operation) {
        return Some(code.ternary(Op::Logic(table), a, b, c));
    }
    let shifted = |code: &mut Arithmetic, op: Op, value: Input, count: Input| {
        let count = code.and(count, Input::Number(bits.wrapping_sub(1)));
        code.binary(op, value, count)
    };
    Some(match operation {
        "mov" | "accvgpr_read" | "accvgpr_write" | "accvgpr_mov" => a,
        "add" | "add_nc" | "add_co" => code.binary(Op::Add, a, b),
        "sub" | "sub_nc" | "sub_co" => code.binary(Op::Subtract, a, b),
        "subrev" | "subrev_nc" | "subrev_co" => code.binary(Op::Subtract, b, a),
        "addc_co" | "add_co_ci" => {
            let carry = own_bit(code, inst.reads().find(|it| it.carry)?);
            let sum = code.binary(Op::Add, a, b);
            code.binary(Op::Add, sum, carry)
        }
        "mul_lo" | "mul_u32" | "mul_i32" => code.binary(Op::Multiply, a, b),
        "mul_hi" | "mul_hi_u32" | "mul_hi_i32" => code.binary(Op::MultiplyHigh(sign), a, b),
        "mad" | "mad_legacy" | "mad_u32" | "mad_i32" | "mad_u64" | "mad_i64" | "mad_co_u64"
        | "mad_co_i64" => {
            let product = code.binary(Op::Multiply, a, b);
            code.binary(Op::Add, product, c)
        }
        "add3" | "xad" | "lshl_add" => {
            let first = match operation {
                "add3" => code.binary(Op::Add, a, b),
                "xad" => code.xor(a, b),
                _ => shift_left(code, a, b),
            };
            code.binary(Op::Add, first, c)
        }
        "add_lshl" => {
            let sum = code.binary(Op::Add, a, b);
            shift_left(code, sum, c)
        }
        "lshl_or" => {
            let raised = shift_left(code, a, b);
            code.or(raised, c)
        }
        "lshlrev" => shifted(code, Op::ShiftLeft, b, a),
        "lshrrev" | "ashrrev" if bits < 64 => shifted(code, Op::ShiftRight(sign), b, a),
        "alignbit" => {
            let count = code.and(c, Input::Number(31));
            code.ternary(Op::FunnelRight(Sign::Unsigned), b, a, count)
        }
        "bfe" => {
            let Input::Number(width) = c else {
                return None;
            };
            let lowered = shift(code, Op::ShiftRight(sign), a, b);
            low_bits(code, lowered, width % 32, sign)
        }
        "bfrev" => code.unary(Op::ReverseBits, a),
        "bitop3" => match inst.setting("bitop3")? {
            SettingValue::Integer(table) => code.ternary(Op::Logic(table as u8), a, b, c),
            _ => return None,
        },
        "min" => least(code, sign, a, b),
        "max" => greatest(code, sign, a, b),
        "cndmask" => {
            let mask = inst.reads().find(|it| match it.operand {
                None => it.first == Reg::VCC,
                Some(operand) => operand == OperandId::At(3),
            });
            let picks_second = own_bit(code, mask?);
            code.select(picks_second, b, a)
        }
        "mbcnt_lo_u32" | "mbcnt_hi_u32" => {
            let first = match operation {
                "mbcnt_lo_u32" => Input::ZERO,
                _ => HALF_WAVE,
            };
            let lane = greatest(code, Sign::Unsigned, Input::Lane, first);
            let below = code.binary(Op::Subtract, lane, first);
            let others = code.binary(Op::ShiftLeft, Input::Number(u32::MAX), below);
            let counted = code.binary(Op::Logic(truth_table("andn2")?), a, others);
            let count = code.unary(Op::CountBits, counted);
            code.binary(Op::Add, count, b)
        }
        "readlane" => code.push(Step::FromLane { value: a, lane: b }),
        "readfirstlane" => code.push(Step::FromLane {
            value: a,
            lane: Input::FirstActiveLane,
        }),
        _ => return None,
    })
}

/// Each lane's own bit of a mask.
fn own_bit(code: &mut Arithmetic, mask: &Access) -> Input {
    let mut word = Input::Reg(mask.first);
    if mask.count == 2 {
        let is_low = code.binary(Op::Less(Sign::Unsigned), Input::Lane, HALF_WAVE);
        word = code.select(is_low, word, Input::Reg(mask.first.plus(1)));
    }
    let lowered = shift_right(code, word, Input::Lane);
    code.and(lowered, Input::ONE)
}

/// `test` is `lt_u32` or the like.
fn add_compare(code: &mut Arithmetic, inst: &Inst, test: &str) -> Option<()> {
    let (relation, "i32" | "u32" | "i16" | "u16") = test.split_once('_')? else {
        return None;
    };
    let [a, b, _] = sources_from(code, inst, inst.operands.len().checked_sub(2)?, test)?;
    let holds = compare(code, relation, sign_of(test), a, b)?;
    set_masks(code, inst, holds);
    Some(())
}

/// A lane that is switched off gets a 0.
fn set_masks(code: &mut Arithmetic, inst: &Inst, holds: Input) {
    for mask in inst
        .writes()
        .filter(|it| it.first.file() != RegFile::Vector)
    {
        let halves = [Step::Ballot(holds), Step::UpperBallot(holds)];
        for ((reg, half), exec) in mask.regs().zip(halves).zip(Reg::EXEC.run(2)) {
            let votes = code.push(half);
            let bits = code.and(votes, Input::Reg(exec));
            code.results.push((reg, bits));
        }
    }
}
