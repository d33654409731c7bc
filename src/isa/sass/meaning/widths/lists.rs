//! The lists of widths that the rules for each kind of instruction fill in.

use crate::model::{Inst, Modifiers, Operand};

/// How many consecutive registers each operand stands for. Predicates take no place in the lists.
#[derive(Clone, Copy, Debug)]
pub struct Widths {
    pub results: [u8; 2],
    /// Every source has a place here, constants and addresses too.
    pub sources: [u8; 8],
}

impl Widths {
    pub fn all(width: u8) -> Widths {
        Widths {
            results: [width; 2],
            sources: [width; 8],
        }
    }

    /// Sources past the given ones are single registers.
    pub fn new(result: u8, leading_sources: &[u8]) -> Widths {
        let mut sources = [1; 8];
        sources[..leading_sources.len()].copy_from_slice(leading_sources);
        Widths {
            results: [result; 2],
            sources,
        }
    }
}

/// The operands that have a place in the lists: first the results, then the sources.
pub fn listed_operands(inst: &Inst) -> impl Iterator<Item = &Operand> + Clone {
    inst.operands
        .iter()
        .filter(|operand| !operand.is_predicate())
}

pub fn pair_if(is_wide: bool) -> u8 {
    if is_wide { 2 } else { 1 }
}

/// Bits in a value of a type such as `U16`, `F64`, `128` or `BF16x8`.
pub fn type_bits(modifier: &str) -> Option<u32> {
    let kinds = ["BF", "F", "SD", "S", "U"];
    let size = kinds
        .iter()
        .find_map(|kind| modifier.strip_prefix(kind))
        .unwrap_or(modifier);
    let (element, count) = match size.bytes().position(|byte| byte == b'x') {
        Some(at) => (&size[..at], size[at + 1..].parse().ok()?),
        None => (size, 1),
    };
    let element_bits: u32 = match element {
        "E4M3" | "E5M2" => 8,
        digits => digits.parse().ok()?,
    };
    element_bits.checked_mul(count)
}

/// Registers of data in a load, store or atomic. A 256-bit access has two such operands.
pub fn data_registers(modifiers: Modifiers) -> u8 {
    let widest = modifiers
        .spellings()
        .iter()
        .filter_map(|modifier| type_bits(modifier))
        .max();
    (widest.unwrap_or(32) / 32).clamp(1, 4) as u8
}
