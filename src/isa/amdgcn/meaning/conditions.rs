//! What scalar compares test, and when the branches that follow them are taken.

use crate::isa::facts::ScalarTest;
use crate::model::Inst;

/// Reads `s_cmp_le_u32 s4, 2` or `s_cmpk_eq_i32 s4, 0`.
pub fn scalar_test(inst: &Inst) -> Option<ScalarTest> {
    let name = inst.name();
    let kind = name
        .strip_prefix("s_cmp_")
        .or(name.strip_prefix("s_cmpk_"))?;
    let (relation, number_type) = kind.split_once('_')?;
    let [register, constant] = &*inst.operands else {
        return None;
    };
    let (reg, _) = register.plain_range()?;
    let constant = constant.integer()?;
    if !(0..=ScalarTest::LARGEST_CONSTANT).contains(&constant) {
        return None;
    }
    let mut holds_for = 0;
    for (bit, value) in ScalarTest::VALUES.into_iter().enumerate() {
        let value = match number_type {
            "i32" => i64::from(value),
            "u32" => i64::from(value as u32),
            _ => return None,
        };
        let holds = match relation {
            "eq" => value == constant,
            "lg" => value != constant,
            "lt" => value < constant,
            "le" => value <= constant,
            "gt" => value > constant,
            "ge" => value >= constant,
            _ => return None,
        };
        holds_for |= u8::from(holds) << bit;
    }
    Some(ScalarTest { reg, holds_for })
}

/// The value of SCC for which a branch is taken.
pub fn taken_if_flag_is(inst: &Inst) -> Option<bool> {
    match inst.name() {
        "s_cbranch_scc0" => Some(false),
        "s_cbranch_scc1" => Some(true),
        _ => None,
    }
}
