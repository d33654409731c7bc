//! The longer VOPD encoding of gfx1250. It takes more opcodes, any two results and negated sources,
//! but no literal.

use std::collections::BTreeSet;

use super::banks::BANK_SIZE;
use super::copies;
use crate::isa::amdgcn::table::opcodes;
use crate::isa::amdgcn::table::row::Traits;
use crate::model::{Inst, Marks, Operand, Reg, RegFile, Value};

/// Vector registers lie in four banks, by their number.
pub const BANKS: u16 = 4;
/// The scalar registers and the literal that one instruction can read.
pub const MOST_SCALARS: usize = 2;

#[rustfmt::skip]
const EITHER_HALF: [&str; 16] = [
    "v_mov_b32", "v_cndmask_b32", "v_add_f32", "v_sub_f32", "v_subrev_f32", "v_mul_f32", "v_mul_dx9_zero_f32",
    "v_fma_f32", "v_fmac_f32", "v_min_num_f32", "v_max_num_f32",
    "v_add_nc_u32", "v_sub_nc_u32", "v_lshlrev_b32", "v_lshrrev_b32", "v_ashrrev_i32",
];
const FIRST_ONLY: [&str; 5] = [
    "v_add_f64",
    "v_mul_f64",
    "v_fma_f64",
    "v_min_num_f64",
    "v_max_num_f64",
];
/// The last four are all spelled `v_dual_bitop2_b32`.
const SECOND_ONLY: [&str; 6] = [
    "v_min_i32",
    "v_max_i32",
    "v_and_b32",
    "v_or_b32",
    "v_xor_b32",
    "v_xnor_b32",
];

struct Half {
    name: &'static str,
    result: u16,
    /// The vector register in each of the three source slots.
    vectors: [Option<u16>; 3],
    scalars: Vec<Reg>,
}

/// Takes two independent instructions.
pub fn can_pair(first: &Inst, second: &Inst) -> bool {
    let (Some(a), Some(b)) = (Half::of(first), Half::of(second)) else {
        return false;
    };
    let both_in = |names: &[&str]| names.contains(&a.name) && names.contains(&b.name);
    let share_bank = a.vectors.iter().zip(&b.vectors).any(|pair| match pair {
        (Some(a), Some(b)) => a != b && a % BANKS == b % BANKS,
        _ => false,
    });
    let scalars: BTreeSet<&Reg> = a.scalars.iter().chain(&b.scalars).collect();
    !both_in(&FIRST_ONLY)
        && !both_in(&SECOND_ONLY)
        && !share_bank
        && scalars.len() <= MOST_SCALARS
        && same_high_banks(a.result, a.vectors, b.result, b.vectors)
}

/// Both halves run under one `s_set_vgpr_msb`. Takes the result and the sources of each.
pub fn same_high_banks(
    first_result: u16,
    first_sources: [Option<u16>; 3],
    second_result: u16,
    second_sources: [Option<u16>; 3],
) -> bool {
    let sources_agree = first_sources
        .iter()
        .zip(&second_sources)
        .all(|pair| match pair {
            (Some(a), Some(b)) => a / BANK_SIZE == b / BANK_SIZE,
            _ => true,
        });
    sources_agree && first_result / BANK_SIZE == second_result / BANK_SIZE
}

impl Half {
    fn of(inst: &Inst) -> Option<Half> {
        let name = opcodes::bare_name(inst.opcode);
        let has_opcode = [&EITHER_HALF[..], &FIRST_ONLY, &SECOND_ONLY]
            .iter()
            .any(|it| it.contains(&name));
        if !has_opcode || inst.has_flags_or_settings() {
            return None;
        }
        let row = opcodes::row(inst.opcode);
        let (result, sources) = inst.operands.split_first()?;
        let mut half = Half {
            name,
            result: vector_number(result)?,
            vectors: [None; 3],
            scalars: Vec::new(),
        };
        for (slot, source) in sources.iter().take(3).enumerate() {
            if !(source.marks - Marks::NEGATE).is_empty() {
                return None;
            }
            let may_be_scalar = slot == 0 || (slot == 2 && row.has(Traits::SELECTS));
            half.vectors[slot] = vector_number(source);
            match source.value {
                _ if half.vectors[slot].is_some() => {}
                Value::Range { first, .. } if may_be_scalar => half.scalars.push(first),
                _ if slot == 0 && copies::immediate_bits(source).is_some_and(copies::is_inline) => {
                }
                _ => return None,
            }
        }
        if row.has(Traits::TIED) {
            half.vectors[2] = Some(half.result);
        }
        Some(half)
    }
}

fn vector_number(operand: &Operand) -> Option<u16> {
    match operand.value {
        Value::Range { first, .. } if first.file() == RegFile::Vector => Some(first.number()),
        _ => None,
    }
}
